"""The linter's findings as SARIF 2.1.0, which code-scanning services read."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..linting.rules import rules
from .findings import Finding

_LEVELS = {"error": "error", "warning": "warning", "info": "note"}


def sarif_log(findings: list[Finding]) -> dict[str, Any]:
    codes, explained = sorted({finding.diagnostic.code for finding in findings}), rules()
    described = [
        {"id": code, "shortDescription": {"text": explained[code].reason}} for code in codes
    ]
    driver = {"name": "lndl", "version": version("lndl-compiler"), "rules": described}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, findings)),
    }
    return {"version": "2.1.0", "runs": [run]}


def _result(finding: Finding) -> dict[str, Any]:
    found, (line, column), path = finding.diagnostic, finding.place, Path(finding.path)
    uri = path.as_uri() if path.is_absolute() else ("/" / path).as_uri().removeprefix("file:///")
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": line, "startColumn": column}}
    return {
        "ruleId": found.code,
        "level": _LEVELS[found.severity],
        "message": {"text": finding.message},
        "locations": [{"physicalLocation": place}],
    }
