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
from typing import Any

import lark
from lark import Lark, Token, UnexpectedCharacters
from lark.common import LexerConf
from lark.lexer import Lexer, TerminalDef
from lark.load_grammar import load_grammar

MAX_DEPTH = 32
_CLOSERS = {
    "BRACKET_OPEN": "BRACKET_CLOSE",
    **dict.fromkeys(("OUT_OPEN", "EDIT_OPEN", "BRACE_OPEN"), "BRACE_CLOSE"),
    **dict.fromkeys(("CALL_OPEN", "PAREN_OPEN", "TABLE_OPEN", "COLUMNS_OPEN"), "PAREN_CLOSE"),
}
_RUNS = frozenset({"NAMES", "ROWS", "LITERALS"})
_CLOSING = frozenset(_CLOSERS.values())


class TooDeepError(Exception):
    def __init__(self, position: int) -> None:
        self.position = position


class _Lexer(Lexer):
    """Tries the terminals that the parser can take next, by rank, and enforces `MAX_DEPTH`.

    Lark's own lexer is slower, as it also counts lines and columns. The input is `(text, start)`.
    An OUT that is never closed gets empty closing tokens.
    """

    __future_interface__ = 2  # asks Lark to pass `lex` the parser's state

    def __init__(self, conf: LexerConf) -> None:
        self._ranked = sorted(conf.terminals, key=lambda each: (-each.priority, each.name))
        self._by_state: dict[int, re.Pattern[str]] = {}

    def _pattern_at(self, parser: Any) -> re.Pattern[str]:
        accepted = (t for t in self._ranked if t.name in parser.parse_conf.states[parser.position])
        regex = "|".join(f"(?P<{t.name}>{t.pattern.to_regexp()})" for t in accepted)
        return self._by_state.setdefault(parser.position, re.compile(regex or "(?!)"))

    def lex(self, lexer_state: Any, parser_state: Any) -> Iterator[Token]:
        text, start = lexer_state.text
        opened: list[str] = []
        kind = ""
        while start < len(text):
            terminals = self._by_state.get(parser_state.position) or self._pattern_at(parser_state)
            if not (found := terminals.match(text, start)):
                raise UnexpectedCharacters(text, start, 0, 0, set(terminals.groupindex))  # type: ignore[no-untyped-call]
            kind, end = found.lastgroup or "", found.end()
            if kind in _CLOSERS:
                if len(opened) > MAX_DEPTH:
                    raise TooDeepError(start)
                opened.append(kind)
            elif kind in _CLOSING:
                del opened[-1:]  # may be empty: the parser reports an unmatched closing bracket
            elif len(opened) >= MAX_DEPTH and kind in _RUNS:  # a run may nest two more levels
                depth = len(opened)
                for mark in pattern("$RUN_STRING|([\\[{])|([\\]}])").finditer(text, start, end):
                    if (depth := depth + bool(mark[1]) - bool(mark[2])) > MAX_DEPTH + 1:
                        raise TooDeepError(mark.start())
            yield Token(kind, found[0], start, None, None, None, None, end)
            start = end
        if opened and opened[0] in ("OUT_OPEN", "EDIT_OPEN"):
            missing = ["MISTAKE"] if kind in ("KEY", "_COLON") else []
            for kind in missing + [_CLOSERS[opener] for opener in reversed(opened)]:
                yield Token(kind, "", start, end_pos=start)


def grammar_text() -> str:
    """The grammar's files as one, lndl.lark first."""
    package = Path(__file__).parent.parent
    folder = package / "grammar"
    if not folder.is_dir():  # grammar/ is inside the package in a wheel, beside it in a checkout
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
    """Returns the serialized parser, and the regex of every terminal, even an unused one."""
    grammar = load_grammar(text, "lndl.lark", [], False)[0]  # type: ignore[no-untyped-call]
    saved = io.BytesIO()
    Lark(
        grammar,
        parser="lalr",
        start=["program", "out", "edit", "table", "call", "operand", "plain"],
        lexer=_Lexer,
        maybe_placeholders=False,
        edit_terminals=_make_portable,
    ).save(saved, exclude_options=["edit_terminals"])
    terminals = grammar.compile(["program"], {name for name, _ in grammar.term_defs})[0]
    return saved.getvalue(), {each.name: f"(?:{each.pattern.to_regexp()})" for each in terminals}


@cache
def _built() -> tuple[bytes, dict[str, str]]:
    """Returns `_build`'s result, cached in `__pycache__` since it would dominate start-up.

    Lark's own cache would leave out the terminals that no rule uses, which `pattern` needs.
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


def parse_tree(text: str, rule: str, start: int = 0) -> Any:
    return lark_parser().parse((text, start), rule)


@cache
def pattern(template: str) -> re.Pattern[str]:
    """Compile a regular expression in which `$NAME` stands for the grammar's terminal."""
    return re.compile(_portable(Template(template).substitute(_built()[1])))


@cache
def bare_scalars() -> str:
    """Returns a regex, for `pattern`, of OUT's unquoted scalars in the order they are tried."""
    rules = (rule.expansion for rule in lark_parser().rules if rule.origin.name == "value")
    names = {str(rule[0].name) for rule in rules if rule[0].is_term} - {"STRING", "MISTAKE", *_RUNS}
    ranked = sorted(names, key=lambda name: -lark_parser().get_terminal(name).priority)
    return "|".join(f"${name}" for name in ranked)
