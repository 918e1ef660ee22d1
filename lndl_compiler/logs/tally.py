"""Counts how the replies in a log fail."""

from collections import Counter
from typing import Any, NamedTuple

from ..diagnostics import Code, Severity
from .expected import Comparison
from .records import Record

OUTCOMES = ("clean", "repaired", "failed", "truncated")
#: Bounds memory, since a dict field may have new keys in every record.
_MOST_FIELDS = 200
_LONGEST_EXAMPLE = 200


class Sighting(NamedTuple):
    code: str
    severity: str
    line: int
    text: str
    message: str


class Summary(NamedTuple):
    outcome: str
    #: The first of each code in the record.
    sightings: list[Sighting]
    comparison: Comparison | None = None


def summarize(record: Record, comparison: Comparison | None = None) -> Summary:
    """A round that a transcript's host refused is a repair, and its codes are counted."""
    sightings: dict[Code, Sighting] = {}
    for reply in record.replies:
        for found in reply.result.diagnostics:
            if found.code not in sightings:
                start = max(found.span.start - found.column + 1, found.span.start - 40)
                text = reply.text[start : start + _LONGEST_EXAMPLE].partition("\n")[0].strip()
                sightings[found.code] = Sighting(
                    found.code.value, found.severity.value, record.line, text, found.message
                )
    if not record.ok:
        codes = (found.code for reply in record.judged for found in reply.result.diagnostics)
        outcome = "truncated" if Code.TRUNCATED in codes else "failed"
    else:
        repaired = any(each.severity == Severity.INFO for each in sightings.values())
        outcome = "repaired" if repaired or any(r.refused for r in record.replies) else "clean"
    return Summary(outcome, list(sightings.values()), comparison)


class Tally:
    def __init__(self) -> None:
        self._outcomes = dict.fromkeys(OUTCOMES, 0)
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], dict[str, Any]] = {}
        # How many were right and how many wrong.
        self._whole: Counter[bool] = Counter()
        self._fields: dict[str, Counter[bool]] = {}
        self._has_more_fields = False

    def add(self, summary: Summary, path: str | None = None) -> None:
        self._outcomes[summary.outcome] += 1
        for code, severity, line, text, message in summary.sightings:
            self._counts[code, severity] += 1
            if (code, severity) not in self._examples:
                example = {"line": line, "text": text, "message": message}
                self._examples[code, severity] = {"path": path} | example if path else example
        if summary.comparison:
            self._whole[summary.comparison.right] += 1
            for name, right in summary.comparison.fields.items():
                if name in self._fields or len(self._fields) < _MOST_FIELDS:
                    self._fields.setdefault(name, Counter())[right] += 1
                else:
                    self._has_more_fields = True

    def as_json(self, with_expected: bool = False) -> dict[str, Any]:
        total = sum(self._outcomes.values())
        codes = [
            {"code": key[0], "severity": key[1], "records": count, "example": self._examples[key]}
            for key, count in self._counts.most_common()
        ]
        shares = {name: count / max(total, 1) for name, count in self._outcomes.items()}
        counted = {"records": total, **self._outcomes, "shares": shares, "codes": codes}
        if with_expected:
            fields = {name: _score(self._fields[name]) for name in sorted(self._fields)}
            more = {"fields": fields, "more_fields": self._has_more_fields}
            counted["expected"] = _score(self._whole) | more
        return counted


def _score(counts: Counter[bool]) -> dict[str, Any]:
    total = counts.total()
    return {"records": total, "right": counts[True], "share": counts[True] / max(total, 1)}
