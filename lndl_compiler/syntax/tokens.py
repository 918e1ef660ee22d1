"""Lark's tokens at the size that `Lexer` shows: one for a tag, and one for a table's header."""

from collections.abc import Iterator
from contextlib import suppress

from lark import UnexpectedInput

from .grammar import TooDeepError, lark_parser, pattern

_RUNS_OF_TAGS = {"LVARS": "LVAR", "FLAT_LACTS": "LACT"}


def readable_tokens(text: str) -> Iterator[tuple[str, str]]:
    """The terminal and text of each token, up to the first thing that can't be read."""
    with suppress(UnexpectedInput, TooDeepError):
        yield from _tokens(text, "program")


def _tokens(text: str, rule: str) -> Iterator[tuple[str, str]]:
    header = ""
    for token in lark_parser().parse_interactive(text, rule).iter_parse():
        if token.type in ("LVAR_OPEN", "LACT_OPEN"):
            return  # a well-formed tag would have been one token
        if token.type in ("NAMES_OUT", "DATA_OUT"):
            yield from _tokens(token.value, "out")
        elif tag := _RUNS_OF_TAGS.get(token.type):
            yield from ((tag, found[0]) for found in pattern(f"${tag}").finditer(token))
        elif token.type == "_COLON":
            yield "KEY", header + token.value
            header = ""
        elif header or token.type == "TABLE_OPEN":
            header += token.value
        elif token.value:
            yield token.type.lstrip("_"), token.value
