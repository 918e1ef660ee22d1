"""Holds a block's text and problems while it is parsed, and locates Lark's nodes and errors."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from lark import Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from ..diagnostics import Code, Message, Problem, Severity
from . import messages
from .grammar import pattern
from .literals import split_number
from .nodes import Mistake, Node


class Source:
    """A block's text, which starts at `offset` in the reply, and the problems found in it."""

    mistake_code = Code.SYNTAX

    def __init__(self, text: str, offset: int = 0, indent: int = 0) -> None:
        self.text, self.offset, self.indent = text, offset, indent
        self.problems: list[Problem] = []

    @cached_property
    def uses_crlf(self) -> bool:
        """Whether every line ends in CRLF, as it does once a file has been saved on Windows."""
        return self.text.count("\r\n") == self.text.count("\n")

    def report(
        self,
        code: Code,
        message: Message,
        start: int,
        end: int,
        severity: Severity = Severity.ERROR,
    ) -> None:
        span = self.offset + start, self.offset + end
        self.problems.append(Problem(code, message, *span, severity))

    def report_at(self, code: Code, message: Message, node: Node) -> None:
        self.problems.append(Problem(code, message, node.start, node.end))

    def mistake(self, message: Message, start: int, end: int) -> Mistake:
        self.report(self.mistake_code, message, start, end)
        return Mistake(self.offset + start, self.offset + end)

    def split_number_in(self, nodes: Iterable[Node], takes_cents: bool = False) -> Mistake | None:
        """Refuses adjacent items that may be one number, as in `[1,249.50]`."""
        spans = [(node.start - self.offset, node.end - self.offset) for node in nodes]
        if span := split_number(spans, self.text, takes_cents):
            return self.mistake(messages.thousands(self.text[span[0] : span[1]]), *span)
        return None


def span_of(node: Any) -> tuple[int, int]:
    first = last = node
    while isinstance(first, Tree):
        first = first.children[0]
    while isinstance(last, Tree):
        last = last.children[-1]
    return first.start_pos, last.end_pos


def failure_position(failure: UnexpectedInput, text: str) -> int:
    # Lark's end token borrows the position of the token before it.
    if isinstance(failure, UnexpectedToken) and failure.token.type == "$END":
        return len(text)
    gap = pattern("$GAP").match(text, failure.pos_in_stream or 0)
    return gap.end() if gap else len(text)


def expected_terminals(failure: UnexpectedInput) -> set[str]:
    """The names of the terminals that the parser would have accepted where it failed."""
    if isinstance(failure, UnexpectedCharacters):
        return failure.allowed
    return failure.expected if isinstance(failure, UnexpectedToken) else set()
