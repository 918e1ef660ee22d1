"""The explanation of each code, for `lndl explain` and the rule reference."""

import textwrap
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from attrs import frozen

from ..diagnostics import Code

_HEADINGS = {"error": "Errors", "warning": "Warnings", "info": "Repairs"}
_WIDTH = 100


@frozen
class Rule:
    code: Code
    severity: str
    reason: str
    bad: str
    good: str
    #: The `[given.NAME]` table in rules.toml with the schema or tools that the examples need.
    given: str | None = None


@cache
def _source() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "rules.toml").read_text(encoding="utf-8"))


def rules() -> dict[Code, Rule]:
    return {Code(code): Rule(Code(code), **rule) for code, rule in _source()["rules"].items()}


def setting(rule: Rule) -> dict[str, Any]:
    """Returns the target, tools or draft for a rule's examples. The `shown` key describes them."""
    return dict(_source()["given"][rule.given]) if rule.given else {}


def explanation(rule: Rule) -> str:
    given = f" {setting(rule)['shown']}" if rule.given else ""
    paragraphs = [
        f"### {rule.code}",
        textwrap.fill(f"{rule.severity.capitalize()}. {rule.reason}{given}", _WIDTH),
        "Bad:",
        _fenced(rule, rule.bad, "lndl wrong"),
        "Good:",
        _fenced(rule, rule.good, "lndl"),
    ]
    return "\n\n".join(paragraphs)


def _fenced(rule: Rule, example: str, label: str) -> str:
    if (
        "```" in example
        or rule.code in (Code.BAD_RECORD, Code.UNCHECKED_LNDL)
        or rule.given == "draft"
    ):
        return f"````text\n{example}\n````"
    return f"```{label}\n{example}\n```"


def reference() -> str:
    parts = ["# Rules", "`lndl explain --all` writes this page, and `lndl explain CODE` one entry."]
    for severity, heading in _HEADINGS.items():
        parts.append(f"## {heading}")
        parts += [explanation(rule) for rule in rules().values() if rule.severity == severity]
    return "\n\n".join(parts)
