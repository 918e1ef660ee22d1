"""A diagnostic with its place in a file, and the line that it is about."""

from typing import Any, NamedTuple

from ..diagnostics import Code, Diagnostic, printable

_CONTEXT = 80


class Finding(NamedTuple):
    path: str
    diagnostic: Diagnostic
    #: The source line before, in and after the span, made safe to print.
    excerpt: tuple[str, ...]
    #: In a log, the record's line. The diagnostic's own place is then within the reply.
    record: int | None = None
    #: Which of the record's replies it is, as in (("round", 2),).
    which: tuple[tuple[str, int], ...] = ()
    #: `--fix` can mend it. A log is never rewritten.
    fixable: bool = False

    @classmethod
    def of(cls, path: str, source: str, found: Diagnostic, **more: Any) -> "Finding":
        return cls(path, found, _excerpt(source, *found.span), **more)

    @property
    def place(self) -> tuple[int, int]:
        """The line and column in the file."""
        return (self.record, 1) if self.record else (self.diagnostic.line, self.diagnostic.column)

    @property
    def message(self) -> str:
        found = self.diagnostic
        if self.record and found.code is not Code.BAD_RECORD:
            which = "".join(f"{name} {number}, " for name, number in self.which)
            return f"({which}reply {found.line}:{found.column}) {found.message}"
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
