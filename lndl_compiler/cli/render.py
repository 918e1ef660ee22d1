"""The formats of a finding. A reply can hold anything, so none is built from a markup string."""

import re
from functools import cache
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ..as_json import diagnostic_json
from ..diagnostics import printable
from .findings import Finding

COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}
_IN_GITHUB_DATA = str.maketrans({"%": "%25"})
_IN_GITHUB_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which here means a bad reply


@cache
def console(stderr: bool = False) -> Console:
    return _Console(stderr=stderr, soft_wrap=True, markup=False, emoji=False, highlight=False)


def inert(line: str) -> str:
    """GitHub's runner acts on a line that starts with `::`, and on `##[` anywhere in one."""
    return re.sub(r"^(\s*):(?=:)", r"\1\\x3a", line).replace("##[", "##\\[")


def concise(finding: Finding, message: str | None = None) -> Text:
    found, (line, column) = finding.diagnostic, finding.place
    return Text.assemble(
        (inert(f"{printable(finding.path)}:{line}:{column}: "), "bold"),
        (f"{found.severity}[{found.code}]", f"bold {COLOURS[found.severity]}"),
        f" {inert(message or finding.message)}",
    )


def full(finding: Finding) -> Text:
    found = finding.diagnostic
    before, marked, _ = finding.excerpt
    gutter = " " * len(str(found.line))
    text = concise(finding, finding.message.removesuffix(found.advice).rstrip())
    if source := "".join(finding.excerpt):
        text.append(f"\n {found.line} | ", "blue").append(inert(source))
        text.append(f"\n {gutter} | ", "blue").append(" " * cell_len(inert(before)))
        text.append("^" * max(cell_len(marked), 1), f"bold {COLOURS[found.severity]}")
    advice = inert(found.advice) or f"See `lndl explain {found.code}`."
    return text.append(f"\n {gutter} = help: ", "blue").append(f"{advice}\n")


def github(finding: Finding) -> str:
    found, (line, column) = finding.diagnostic, finding.place
    level = "notice" if found.severity == "info" else found.severity
    path = printable(finding.path).translate(_IN_GITHUB_PROPERTY)
    properties = f"title=lndl ({found.code}),file={path},line={line},col={column}"
    return f"::{level} {properties}::{inert(finding.message).translate(_IN_GITHUB_DATA)}"


def as_json(finding: Finding) -> dict[str, Any]:
    found, (line, column) = finding.diagnostic, finding.place
    fields = {"path": finding.path, **diagnostic_json(found), "line": line, "column": column}
    if finding.record:
        fields |= {"reply_line": found.line, "reply_column": found.column, **dict(finding.which)}
    return fields | {"fixable": finding.fixable}
