"""Counts how the replies in a log fail."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from math import isfinite
from os.path import commonprefix
from typing import Any, NamedTuple

from ..diagnostics import Code, Severity, printable
from .expected import MOST_FIELDS, Comparison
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
    #: The first finding of each code in the record.
    sightings: list[Sighting]
    comparison: Comparison | None = None
    #: Whether the host refused one of a transcript's rounds.
    was_refused: bool = False

    @property
    def is_wrong_answer(self) -> bool:
        """Whether the reply compiles, but not to the expected value."""
        return bool(self.comparison and not self.comparison.right) and not self.has_failed

    @property
    def has_failed(self) -> bool:
        return self.outcome in ("failed", "truncated")


def summarize(record: Record, comparison: Comparison | None) -> Summary:
    """Returns a record's outcome and codes. One that needed a retry counts as "repaired"."""
    sightings: dict[Code, Sighting] = {}
    for reply in record.replies:
        for found in reply.result.diagnostics:
            if found.code not in sightings:
                start = max(found.span.start - found.column + 1, found.span.start - 40)
                text = reply.text[start : start + _LONGEST_EXAMPLE].partition("\n")[0].strip()
                sightings[found.code] = Sighting(
                    found.code.value, found.severity.value, record.line, text, found.message
                )
    was_refused = any(reply.refused for reply in record.replies)
    if not record.ok:
        codes = (found.code for reply in record.judged for found in reply.result.diagnostics)
        outcome = "truncated" if Code.TRUNCATED in codes else "failed"
    else:
        repaired = any(each.severity == Severity.INFO for each in sightings.values())
        outcome = "repaired" if repaired or was_refused else "clean"
    return Summary(outcome, list(sightings.values()), comparison, was_refused)


class Tally:
    def __init__(self) -> None:
        self._outcomes = dict.fromkeys(OUTCOMES, 0)
        self._counts: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], dict[str, Any]] = {}
        # These count right (True) and wrong (False) answers, whole and for each field.
        self._whole: Counter[bool] = Counter()
        self._fields: dict[str, Counter[bool]] = {}
        self._invented: Counter[str] = Counter()
        self._deepest: Counter[str] = Counter()
        self._wrong_answers = self._failed_whole = self._refused = 0
        self._has_more_fields = False

    def add(self, summary: Summary, path: str | None) -> None:
        self._outcomes[summary.outcome] += 1
        self._refused += summary.was_refused and not summary.has_failed
        for code, severity, line, text, message in summary.sightings:
            self._counts[code, severity] += 1
            if (code, severity) not in self._examples:
                example = {"line": line, "text": text, "message": message}
                self._examples[code, severity] = {"path": path} | example if path else example
        if summary.comparison:
            self._whole[summary.comparison.right] += 1
            self._wrong_answers += summary.is_wrong_answer
            self._failed_whole += summary.comparison.failed_whole
            deepest = summary.comparison.deepest_wrong
            for name, right in summary.comparison.fields.items():
                if name in self._fields or len(self._fields) < MOST_FIELDS:
                    self._fields.setdefault(name, Counter())[right] += 1
                    self._invented[name] += name in summary.comparison.invented
                    self._deepest[name] += name in deepest
                else:
                    self._has_more_fields = True

    def as_json(self, with_expected: bool) -> dict[str, Any]:
        total = sum(self._outcomes.values())
        codes = [
            {"code": key[0], "severity": key[1], "records": count, "example": self._examples[key]}
            for key, count in self._counts.most_common()
        ]
        shares = {name: count / max(total, 1) for name, count in self._outcomes.items()}
        counted: dict[str, Any] = {"records": total, **self._outcomes, "refused": self._refused}
        counted |= {"shares": shares, "codes": codes}
        if with_expected:
            names = sorted(self._fields, key=lambda n: (-self._deepest[n], natural_order(n)))
            counted["expected"] = _score(self._whole) | {
                "wrong_answers": self._wrong_answers,
                "failed_whole": self._failed_whole,
                "fields": {name: self._field_score(name) for name in names},
                "more_fields": self._has_more_fields,
            }
        return counted

    def _field_score(self, name: str) -> dict[str, Any]:
        """Scores one field. If no expected answer has it, replies that omit it count as right."""
        counts, invented = self._fields[name], self._invented[name]
        if invented == counts.total():
            compiled = self._whole[True] + self._wrong_answers
            counts = Counter({False: invented, True: compiled - invented})
        return _score(counts) | {"invented": invented, "deepest": self._deepest[name]}


def _score(counts: Counter[bool]) -> dict[str, Any]:
    total = counts.total()
    return {"records": total, "right": counts[True], "share": counts[True] / max(total, 1)}


def natural_order(name: str) -> tuple[int, float, list[str]]:
    """A sort key that orders numbers by value, alone or inside a name.

    >>> sorted(["run10", "run9", "10", "0.5", "0.25", "-1"], key=natural_order)
    ['-1', '0.25', '0.5', '10', 'run9', 'run10']
    """
    with suppress(ValueError):
        if isfinite(number := float(name)):
            return 0, number, [name]
    return 1, 0, [re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name), name]


def labels_of(names: Iterable[str], longest: int = 60) -> dict[str, str]:
    """A short label for each name, and no two alike.

    A long name keeps its start and its end. If others share those, it also shows where it differs.
    """
    labels, used, third = {}, Counter[str](), longest // 3
    shown = {name: printable(name) or "(empty)" for name in sorted(names, key=natural_order)}
    alike: dict[str, list[str]] = {}
    for text in shown.values():
        alike.setdefault(text[:third] + text[-2 * third :], []).append(text)
    for name, label in shown.items():
        if len(label) > longest:
            others = [each for each in alike[label[:third] + label[-2 * third :]] if each != label]
            at = max((len(commonprefix([label, each])) for each in others), default=0)  # noqa: RUF071
            middle = f"{label[at - third // 2 : at + third // 2]}…" if at else ""
            label = f"{label[:third]}…{middle}{label[-third * (1 if at else 2) :]}"
        used[label] += 1
        labels[name] = label if used[label] == 1 else f"{label} ({used[label]})"
    return labels
