"""The text that nodes are built from."""

from ..diagnostics import Code, Message, Problem, Severity
from .nodes import Node


class Source:
    """A block's text, which starts at `offset` in the reply, and the problems found in it."""

    __slots__ = ("_uses_crlf", "indent", "offset", "problems", "text")

    def __init__(self, text: str, offset: int, indent: int) -> None:
        self.text, self.offset, self.indent = text, offset, indent
        self.problems: list[Problem] = []
        self._uses_crlf: bool | None = None

    @property
    def uses_crlf(self) -> bool:
        """Whether every line ends in CRLF, as it does once a file has been saved on Windows."""
        if self._uses_crlf is None:
            self._uses_crlf = self.text.count("\r\n") == self.text.count("\n")
        return self._uses_crlf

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
