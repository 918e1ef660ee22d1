"""Loads `grammar/`, and lends its terminals to the passes that search text."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from string import Template

from lark import Lark, Token
from lark.lark import PostLex
from lark.load_grammar import Grammar, load_grammar

MAX_DEPTH = 32
_FILES = ("lndl.lark", "reply.lark", "repairs.lark")
_CLOSERS = {
    "OUT_OPEN": "BRACE_CLOSE",
    "BRACE_OPEN": "BRACE_CLOSE",
    "BRACKET_OPEN": "BRACKET_CLOSE",
    "CALL_OPEN": "PAREN_CLOSE",
    "PAREN_OPEN": "PAREN_CLOSE",
}
_LEVELS_INSIDE = {"NAMES": 1, "ROWS": 2}
_CLOSING = frozenset(_CLOSERS.values())


class TooDeepError(Exception):
    def __init__(self, position: int) -> None:
        self.position = position


class _Nesting(PostLex):
    """Stops at the first bracket past the limit, and ends an open OUT with empty tokens."""

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        opened: list[Token] = []
        token = None
        for token in stream:
            kind = token.type
            if kind in _CLOSERS:
                if len(opened) > MAX_DEPTH:
                    raise TooDeepError(token.start_pos or 0)
                opened.append(token)
            elif kind in _CLOSING:
                opened.pop()
            elif len(opened) + _LEVELS_INSIDE.get(kind, 0) > MAX_DEPTH + 1:
                raise TooDeepError(token.start_pos or 0)
            yield token
        if token and opened and opened[0].type == "OUT_OPEN":
            missing = ["MISTAKE"] if token.type == "KEY" else []
            for kind in missing + [_CLOSERS[opener.type] for opener in reversed(opened)]:
                yield Token(kind, "", token.end_pos, end_pos=token.end_pos)


def grammar_text() -> str:
    """The whole grammar as one Lark file."""
    package = Path(__file__).parent.parent
    folder = package / "grammar"
    if not folder.is_dir():  # a checkout keeps it beside the package, a wheel inside
        folder = package.parent / "grammar"
    return "\n\n".join((folder / name).read_text(encoding="utf-8") for name in _FILES)


@cache
def _grammar() -> Grammar:
    grammar: Grammar = load_grammar(grammar_text(), "lndl.lark", [], False)[0]  # type: ignore[no-untyped-call]
    return grammar


@cache
def lark_parser() -> Lark:
    return Lark(
        _grammar(),
        parser="lalr",
        start=["program", "call", "literal"],
        postlex=_Nesting(),
        maybe_placeholders=False,
    )


@cache
def _terminals() -> dict[str, str]:
    grammar = _grammar()
    names = {name for name, _ in grammar.term_defs}
    terminals = grammar.compile(["program"], names)[0]
    return {terminal.name: f"(?:{terminal.pattern.to_regexp()})" for terminal in terminals}


@cache
def pattern(template: str) -> re.Pattern[str]:
    """Compile a regular expression in which `$NAME` stands for the grammar's terminal."""
    return re.compile(Template(template).substitute(_terminals()))
