"""Prints the linter's findings as they come, and works out the summary and the exit status."""

import sys
from collections import Counter

from ..as_json import json_text
from ..diagnostics import Severity
from . import render
from .findings import Finding
from .inputs import InputError
from .sarif import sarif_log

FORMATS = ("full", "concise", "json", "github", "sarif")
_NOUNS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.INFO: "repair"}


class LintReport:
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
            self._write(f"{separator}\n  {json_text(render.as_json(finding))}")
        elif self.style == "sarif":
            self._held.append(finding)
        elif self.style == "github":
            self._write(f"{render.github(finding)}\n")
        else:
            shown = render.full if self.style == "full" else render.concise
            render.console(self._to_stderr).print(shown(finding))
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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
