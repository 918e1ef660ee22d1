"""Builds the Lark parser from `grammar/`, and regular expressions from the same terminals."""

import io
import marshal
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from string import Template

import lark
from lark import Lark, Token
from lark.lark import PostLex
from lark.lexer import TerminalDef
from lark.load_grammar import load_grammar

MAX_DEPTH = 32
_CLOSERS = {
    "OUT_OPEN": "BRACE_CLOSE",
    "EDIT_OPEN": "BRACE_CLOSE",
    "BRACE_OPEN": "BRACE_CLOSE",
    "BRACKET_OPEN": "BRACKET_CLOSE",
    "CALL_OPEN": "PAREN_CLOSE",
    "PAREN_OPEN": "PAREN_CLOSE",
    "TABLE_OPEN": "PAREN_CLOSE",
    "COLUMNS_OPEN": "PAREN_CLOSE",
}
_RUNS = frozenset({"NAMES", "ROWS", "LITERALS"})
_CLOSING = frozenset(_CLOSERS.values())


class TooDeepError(Exception):
    def __init__(self, position: int) -> None:
        self.position = position


class _Nesting(PostLex):
    """Enforces `MAX_DEPTH`, and adds empty closing tokens to an OUT that is never closed."""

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
                del opened[-1:]  # may be empty: the parser reports an unmatched closing bracket
            elif len(opened) >= MAX_DEPTH and kind in _RUNS:  # a run may nest two more levels
                depth = len(opened)
                for mark in pattern("$RUN_STRING|([\\[{])|([\\]}])").finditer(token):
                    if (depth := depth + bool(mark[1]) - bool(mark[2])) > MAX_DEPTH + 1:
                        raise TooDeepError((token.start_pos or 0) + mark.start())
            yield token
        if token and opened and opened[0].type in ("OUT_OPEN", "EDIT_OPEN"):
            missing = ["MISTAKE"] if token.type in ("KEY", "_COLON") else []
            for kind in missing + [_CLOSERS[opener.type] for opener in reversed(opened)]:
                yield Token(kind, "", token.end_pos, end_pos=token.end_pos)


def grammar_text() -> str:
    """The grammar's files as one, lndl.lark first."""
    package = Path(__file__).parent.parent
    folder = package / "grammar"
    if not folder.is_dir():  # a checkout keeps it beside the package, a wheel inside
        folder = package.parent / "grammar"
    files = sorted(folder.glob("*.lark"), key=lambda file: (file.stem != "lndl", file.stem))
    return "\n\n".join(file.read_text(encoding="utf-8") for file in files)


def _portable(regex: str) -> str:
    """Works around a bug before Python 3.11.5: a possessive group keeps its last, failed try.

    Adding an alternative that always fails makes `re` discard that try.
    """
    if sys.version_info >= (3, 11, 5):
        return regex
    return re.sub(r"(?<!\\)\)(?=[*+?]\+)", "|(?!).)", regex)


def _make_portable(terminal: TerminalDef) -> None:
    terminal.pattern.value = _portable(terminal.pattern.value)


def _build(text: str) -> tuple[bytes, dict[str, str]]:
    """The saved parser, and every terminal's pattern, those that no rule uses included."""
    grammar = load_grammar(text, "lndl.lark", [], False)[0]  # type: ignore[no-untyped-call]
    saved = io.BytesIO()
    Lark(
        grammar,
        parser="lalr",
        start=["program", "out", "edit", "table", "call", "operand", "plain"],
        postlex=_Nesting(),
        maybe_placeholders=False,
        edit_terminals=_make_portable,
    ).save(saved, exclude_options=["edit_terminals"])
    terminals = grammar.compile(["program"], {name for name, _ in grammar.term_defs})[0]
    return saved.getvalue(), {each.name: f"(?:{each.pattern.to_regexp()})" for each in terminals}


@cache
def _built() -> tuple[bytes, dict[str, str]]:
    """Returns `_build`'s result, cached in `__pycache__` since it would dominate start-up.

    Lark's own cache would leave out the terminals that only the searching passes use.
    """
    text, here = grammar_text(), Path(__file__)
    source = text, here.stat().st_mtime_ns, lark.__version__, sys.version
    path = here.with_name("__pycache__") / f"grammar.{sys.implementation.cache_tag}.marshal"
    with suppress(OSError, ValueError, EOFError, TypeError):
        built_from, parser, terminals = marshal.loads(path.read_bytes())
        if built_from == source:
            return parser, terminals
    built = _build(text)
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        scratch = path.with_suffix(f".{os.getpid()}")
        scratch.write_bytes(marshal.dumps((source, *built)))
        scratch.replace(path)
    return built


@cache
def lark_parser() -> Lark:
    return Lark.load(io.BytesIO(_built()[0]))


@cache
def pattern(template: str) -> re.Pattern[str]:
    """Compile a regular expression in which `$NAME` stands for the grammar's terminal."""
    return re.compile(_portable(Template(template).substitute(_built()[1])))


@cache
def bare_scalars() -> str:
    """A template for the scalars that OUT takes without quotes, in the order they are tried."""
    rules = (rule.expansion for rule in lark_parser().rules if rule.origin.name == "value")
    names = {str(rule[0].name) for rule in rules if rule[0].is_term} - {"STRING", "MISTAKE", *_RUNS}
    ranked = sorted(names, key=lambda name: -lark_parser().get_terminal(name).priority)
    return "|".join(f"${name}" for name in ranked)
