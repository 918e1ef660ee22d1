"""Shows diagnostics to a person, with the source line and a caret."""

from collections.abc import Iterable

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ..diagnostics import Diagnostic, Severity, printable

_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.INFO: "cyan"}
_CONTEXT = 80


def show(path: str, source: str, diagnostics: Iterable[Diagnostic], console: Console) -> None:
    # Text objects, never markup strings: a reply can hold anything.
    for diagnostic in diagnostics:
        console.print(_describe(path, source, diagnostic), soft_wrap=True)


def _describe(path: str, source: str, found: Diagnostic) -> Text:
    colour = f"bold {_COLOURS[found.severity]}"
    before, marked, after = _excerpt(source, *found.span)
    gutter = " " * len(str(found.line))
    return Text.assemble(
        (f"{printable(path)}:{found.line}:{found.column}: ", "bold"),
        (f"{found.severity}[{found.code}]", colour),
        f" {found.message}\n",
        (f" {found.line} | ", "blue"),
        f"{before}{marked}{after}\n",
        (f" {gutter} | ", "blue"),
        " " * cell_len(before),
        ("^" * max(cell_len(marked), 1), colour),
    )


def _excerpt(source: str, start: int, end: int) -> tuple[str, str, str]:
    """The line around a span, in three parts, cut short where it is long."""
    before = source[max(start - _CONTEXT, 0) : start].rpartition("\n")[2]
    rest = source[start : start + _CONTEXT].partition("\n")[0].removesuffix("\r")
    parts = ("…" * (len(before) == _CONTEXT) + before, rest[: end - start], rest[end - start :])
    first, second, third = (printable(part.replace("\t", "    ")) for part in parts)
    return first, second, third + "…" * (len(rest) == _CONTEXT)
