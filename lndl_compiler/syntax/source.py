"""The text that nodes are built from."""

from ..diagnostics import Code, Message, Problem, Severity


class Source:
    """A block's text, which starts at `offset` in the reply, and the problems found in it."""

    __slots__ = ("indent", "offset", "problems", "text")

    def __init__(self, text: str, offset: int, indent: int) -> None:
        self.text, self.offset, self.indent = text, offset, indent
        self.problems: list[Problem] = []

    def report(
        self,
        code: Code,
        message: Message | str,
        start: int,
        end: int,
        severity: Severity = Severity.ERROR,
    ) -> None:
        span = self.offset + start, self.offset + end
        self.problems.append(Problem(code, message, *span, severity))
