"""A diagnostic with its place in a file, and the line that it is about."""

from typing import NamedTuple

from ..diagnostics import Code, Diagnostic, printable

_CONTEXT = 80


class Finding(NamedTuple):
    path: str
    diagnostic: Diagnostic
    #: The source line before, in and after the span, made safe to print.
    excerpt: tuple[str, ...]
    #: In a log, the record's line. The diagnostic's own place is then within the reply.
    record: int | None = None

    @classmethod
    def of(cls, path: str, source: str, found: Diagnostic, record: int | None = None) -> "Finding":
        return cls(path, found, _excerpt(source, *found.span), record)

    @property
    def place(self) -> tuple[int, int]:
        """The line and column in the file."""
        return (self.record, 1) if self.record else (self.diagnostic.line, self.diagnostic.column)

    @property
    def fixable(self) -> bool:
        """A log is never rewritten."""
        return bool(self.diagnostic.fix) and not self.record

    @property
    def message(self) -> str:
        found = self.diagnostic
        if self.record and found.code is not Code.BAD_RECORD:
            return f"(reply {found.line}:{found.column}) {found.message}"
        return found.message


def _excerpt(source: str, start: int, end: int) -> tuple[str, ...]:
    before = source[max(start - _CONTEXT, 0) : start].rpartition("\n")[2]
    rest = source[start : start + _CONTEXT].partition("\n")[0].removesuffix("\r")
    parts = (
        "…" * (len(before) == _CONTEXT) + before,
        rest[: end - start],
        rest[end - start :] + "…" * (len(rest) == _CONTEXT),
    )
    return tuple(printable(part.replace("\t", "    ")) for part in parts)
