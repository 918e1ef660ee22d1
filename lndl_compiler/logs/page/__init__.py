"""The page that `lndl stats --html` writes: one file, which loads nothing else."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from ...diagnostics import printable
from ...linting.rules import rules
from ..examples import MOST_EXAMPLES, PER_CODE_AND_GROUP, WRONG_ANSWER, Sample
from ..tally import OUTCOMES

#: The charts of codes and fields have a column for each of the largest groups.
_MOST_COLUMNS = 8
_QUOTED = re.compile(r"(?<!`)`([^`]+)`(?!`)")


def write_page(
    paths: Sequence[str],
    by: str | None,
    schema: str | None,
    counted: dict[str, Any],
    sample: Sample,
) -> str:
    """`counted` is what `--format json` prints."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"printable": printable, "count": "{:,}".format, "percent": _percent}
    environment.filters["split_at_quotes"] = _QUOTED.split
    groups, script = counted.get("groups", {}), _source("filter.js")
    largest = sorted(groups, key=lambda name: -groups[name]["records"])[:_MOST_COLUMNS]
    return environment.from_string(_source("page.html")).render(
        style=_source("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        paths=paths,
        by=by,
        schema=schema,
        whole=counted,
        groups=groups,
        columns=[("all", counted), *((name, groups[name]) for name in sorted(largest))],
        outcomes=OUTCOMES,
        reasons={code.value: rule.reason for code, rule in rules().items()},
        sample=sample,
        wrong_answer=WRONG_ANSWER,
        per_code=PER_CODE_AND_GROUP,
        most=MOST_EXAMPLES,
    )


def _source(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _percent(share: float) -> str:
    """One failure in a thousand is neither 0% nor 100%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
