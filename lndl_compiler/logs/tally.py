"""Counts how the replies in a log fail."""

from collections import Counter
from typing import Any, NamedTuple

from ..diagnostics import Code, Severity
from .records import Record

OUTCOMES = ("clean", "repaired", "failed", "truncated")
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


def summarize(record: Record) -> Summary:
    sightings: dict[Code, Sighting] = {}
    for found in record.result.diagnostics:
        if found.code not in sightings:
            start = max(found.span.start - found.column + 1, found.span.start - 40)
            text = record.reply[start : start + _LONGEST_EXAMPLE].partition("\n")[0].strip()
            sightings[found.code] = Sighting(
                found.code.value, found.severity.value, record.line, text, found.message
            )
    if Code.TRUNCATED in sightings:
        outcome = "truncated"
    elif not record.result.ok:
        outcome = "failed"
    else:
        repaired = any(each.severity == Severity.INFO for each in sightings.values())
        outcome = "repaired" if repaired else "clean"
    return Summary(outcome, list(sightings.values()))


class Tally:
    def __init__(self) -> None:
        self._outcomes = dict.fromkeys(OUTCOMES, 0)
        self._counts: Counter[tuple[str, str]] = Counter()
        self._first: dict[tuple[str, str], Sighting] = {}

    def add(self, summary: Summary) -> None:
        self._outcomes[summary.outcome] += 1
        for sighting in summary.sightings:
            self._counts[sighting.code, sighting.severity] += 1
            self._first.setdefault((sighting.code, sighting.severity), sighting)

    def as_json(self) -> dict[str, Any]:
        total = sum(self._outcomes.values())
        codes = []
        for key, count in self._counts.most_common():
            code, severity, line, text, message = self._first[key]
            example = {"line": line, "text": text, "message": message}
            codes.append({"code": code, "severity": severity, "records": count, "example": example})
        shares = {name: count / max(total, 1) for name, count in self._outcomes.items()}
        return {"records": total, **self._outcomes, "shares": shares, "codes": codes}
