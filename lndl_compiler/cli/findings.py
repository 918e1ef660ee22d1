"""A diagnostic with its place in a file, and the formats in which it is printed."""

import re
import sys
from collections import Counter
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ..diagnostics import Code, Diagnostic, Severity, counted, printable
from ..linting.positions import Positions
from ..linting.rules import rules
from ..writer.as_json import diagnostic_json, json_text
from .inputs import InputError

_CONTEXT = 80
_EDIT_KEYS = ("line", "column", "end_line", "end_column", "text")


class Finding(NamedTuple):
    path: str
    diagnostic: Diagnostic
    #: The source line in three pieces (before, in and after the span), made safe to print.
    excerpt: tuple[str, ...]
    #: For a log, the record's line number. The diagnostic's line is then relative to the reply.
    record: int | None = None
    #: Which of the record's replies holds the diagnostic, such as (("round", 2),).
    which: tuple[tuple[str, int], ...] = ()
    #: Whether `--fix` can repair the problem. It never can in a log.
    fixable: bool = False
    #: The line and column just after the span. `edits` also uses lines and columns.
    end: tuple[int, int] = (0, 0)
    edits: tuple[tuple[int, int, int, int, str], ...] = ()

    @classmethod
    def of(cls, path: str, source: str, found: Diagnostic, **more: Any) -> "Finding":
        def place(offset: int) -> tuple[int, int]:
            line, column = _positions(source).of(offset)
            return line + 1, column + 1

        fix = (found.fix or ()) if more.get("fixable") else ()
        edits = tuple((*place(start), *place(end), text) for start, end, text in fix)
        excerpt, end = _excerpt(source, *found.span), place(found.span.end)
        return cls(path, found, excerpt, end=end, edits=edits, **more)

    @property
    def place(self) -> tuple[int, int]:
        return (self.record, 1) if self.record else (self.diagnostic.line, self.diagnostic.column)

    @property
    def message(self) -> str:
        found = self.diagnostic
        if self.record and found.code is not Code.BAD_RECORD:
            which = "".join(f"{name} {number}, " for name, number in self.which)
            return f"({which}reply {found.line}:{found.column}) {found.message}"
        return found.message


@lru_cache(maxsize=1)
def _positions(source: str) -> Positions:
    return Positions(source, line_end="\n")


def _excerpt(source: str, start: int, end: int) -> tuple[str, ...]:
    before = source[max(start - _CONTEXT, 0) : start].rpartition("\n")[2]
    rest = source[start : start + _CONTEXT].partition("\n")[0].removesuffix("\r")
    parts = (
        "…" * (len(before) == _CONTEXT) + before,
        rest[: end - start],
        rest[end - start :] + "…" * (len(rest) == _CONTEXT),
    )
    return tuple(printable(part.replace("\t", "    ")) for part in parts)


COLOURS = {"error": "red", "warning": "yellow", "info": "cyan"}
_IN_GITHUB_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich's default is exit status 1, which we use for a bad reply


@cache
def console(stderr: bool = False) -> Console:
    return _Console(stderr=stderr, soft_wrap=True, markup=False, emoji=False, highlight=False)


def inert(line: str) -> str:
    """Escapes a leading `::` and any `##[`, which GitHub's runner would take as commands."""
    return re.sub(r"^(\s*):(?=:)", r"\1\\x3a", line).replace("##[", "##\\[")


# Text is assembled from pieces, since rich would read brackets in a reply as markup.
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
    return f"::{level} {properties}::{inert(finding.message).replace('%', '%25')}"


def as_json(finding: Finding) -> dict[str, Any]:
    found, (line, column) = finding.diagnostic, finding.place
    fields = {"path": finding.path, **diagnostic_json(found), "line": line, "column": column}
    if finding.record:
        fields |= {"reply_line": found.line, "reply_column": found.column, **dict(finding.which)}
    ends = ("reply_end_line", "reply_end_column") if finding.record else _EDIT_KEYS[2:4]
    edits = [dict(zip(_EDIT_KEYS, edit, strict=True)) for edit in finding.edits]
    fields |= dict(zip(ends, finding.end, strict=True))
    return fields | {"fixable": finding.fixable, "edits": edits}


_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def sarif_log(findings: list[Finding]) -> dict[str, Any]:
    """Returns the findings as a SARIF 2.1.0 log, the format that code-scanning services read."""
    codes, explained = sorted({finding.diagnostic.code for finding in findings}), rules()
    described = [
        {"id": code, "shortDescription": _sarif_text(explained[code].reason)} for code in codes
    ]
    driver = {"name": "lndl", "version": version("lndl-compiler"), "rules": described}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_sarif_result, findings)),
    }
    return {"version": "2.1.0", "runs": [run]}


def _sarif_text(text: str) -> dict[str, str]:
    """Escapes `text` for SARIF, where `{0}` is a placeholder and `[a](b)` is a link."""
    escaped = re.sub(r"(\\*+)([\[\]])", r"\1\1\\\2", text)
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}


def _sarif_result(finding: Finding) -> dict[str, Any]:
    found, (line, column), path = finding.diagnostic, finding.place, Path(finding.path)
    uri = path.as_uri() if path.is_absolute() else ("/" / path).as_uri().removeprefix("file:///")
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line, "startColumn": column}}
    return {
        "ruleId": found.code,
        "level": _LEVELS[found.severity],
        "message": _sarif_text(finding.message),
        "locations": [{"physicalLocation": place}],
    }


FORMATS = ("full", "concise", "json", "github", "sarif")
_NOUNS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "repair"}


class LintReport:
    """Prints findings as they come, and works out the summary and the exit status."""

    def __init__(self, style: str, to_stderr: bool) -> None:
        self.style, self._to_stderr = style, to_stderr
        self.status = self.files = self.fixed = 0
        self._fixable = 0
        self._held: list[Finding] = []
        self._counts: Counter[Severity] = Counter()

    def add(self, finding: Finding, strict: bool) -> None:
        severity = finding.diagnostic.severity
        if self.style == "json":
            separator = "," if self._counts else "["
            self._write(f"{separator}\n  {json_text(as_json(finding))}")
        elif self.style == "sarif":
            self._held.append(finding)
        elif self.style == "github":
            self._write(f"{github(finding)}\n")
        else:
            shown = full if self.style == "full" else concise
            console(self._to_stderr).print(shown(finding))
        self._counts[severity] += 1
        self._fixable += finding.fixable
        if severity is Severity.ERROR or (strict and severity is Severity.WARNING):
            self.status = max(self.status, 1)

    def unreadable(self, failure: InputError | OSError) -> None:
        error = failure if isinstance(failure, InputError) else InputError(str(failure))
        error.show()
        self.status = error.exit_code

    def close(self) -> None:
        if self.style == "json":
            self._write("\n]\n" if self._counts else "[]\n")
        elif self.style == "sarif":
            self._write(f"{json_text(sarif_log(self._held), indent=2)}\n")

    def summary(self) -> str:
        found = [counted(self._counts[s], noun) for s, noun in _NOUNS.items() if self._counts[s]]
        text = f"Checked {counted(self.files, 'file')}: {', '.join(found) or 'no problems'}."
        if self.fixed:
            text += f" Fixed {self.fixed}."
        return (
            f"{text} --fix can make {counted(self._fixable, 'repair')}." if self._fixable else text
        )

    def _write(self, text: str) -> None:
        (sys.stderr if self._to_stderr else sys.stdout).write(text)
