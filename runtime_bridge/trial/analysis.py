"""Computes the statistics that compare a trial's two setups (arms)."""

import math
import statistics
from collections import Counter
from typing import Any

from .formats import Reading, Row

_MEASURES = ("requests", "tool_calls", "wall_seconds", "input_tokens", "output_tokens")
Json = dict[str, Any]


def analyse_trial(rows: list[Row], readings: list[Reading], baseline: str | None = None) -> Json:
    """Computes the report's figures from the tasks that were run in both arms."""
    runs = {(row.task, row.arm): row for row in rows}
    _refuse_repeats("row", [(row.task, row.arm) for row in rows])
    _refuse_repeats("reading", [(each.task, each.arm) for each in readings])
    for each in readings:
        if (key := (each.task, each.arm)) not in runs:
            raise ValueError(f"there is a reading for {each.task!r} in {each.arm!r}, but no run")
        runs[key] = runs[key].model_copy(update={"reading": each.reading})
    base, other = _arms(rows, baseline)
    tasks = list(dict.fromkeys(row.task for row in rows))
    paired = [task for task in tasks if (task, base) in runs and (task, other) in runs]
    if not paired:
        raise ValueError("no task has a run in both arms")
    sides = {arm: [runs[task, arm] for task in paired] for arm in (base, other)}
    totals = {arm: _totals(side) for arm, side in sides.items()}
    shown = {*_MEASURES, "check", "reading"}
    figures = {
        "baseline": base,
        "candidate": other,
        "tasks": {
            t: {arm: runs[t, arm].model_dump(include=shown) for arm in sides} for t in paired
        },
        "unpaired": [task for task in tasks if task not in paired],
        "totals": totals,
        "differences": _differences(sides[base], sides[other]),
        "rule": {
            way: _meets_rule(totals[base], totals[other], way) for way in ("check", "reading")
        },
    }
    if len({side[0].chains for side in sides.values()}) == 2:
        figures["chains"] = _chains(*sorted(sides.values(), key=lambda side: side[0].chains))
    return figures


def _refuse_repeats(noun: str, keys: list[tuple[str, str]]) -> None:
    for (task, arm), count in Counter(keys).items():
        if count > 1:
            raise ValueError(f"the task {task!r} has more than one {noun} for {arm!r}")


def _arms(rows: list[Row], baseline: str | None) -> tuple[str, str]:
    loops = {row.arm: row.loop or row.arm for row in rows}
    if len(loops) != 2:
        raise ValueError(f"a report compares two arms, and the rows have {len(loops)}")
    if baseline is not None and baseline not in loops:
        raise ValueError(f"there is no arm {baseline!r}; there are {' and '.join(loops)}")
    chained = {row.arm for row in rows if row.chains}
    base, other = sorted(
        loops, key=lambda arm: (arm != baseline, loops[arm] != "react", arm in chained)
    )
    return base, other


def _accepted(row: Row) -> bool:
    return row.check if row.reading is None else row.reading


def _totals(rows: list[Row]) -> Json:
    totals: Json = {}
    for measure in _MEASURES:
        values = [getattr(row, measure) for row in rows]
        totals[measure] = None if None in values else round(sum(values), 3)
    accepted = {"check": sum(row.check for row in rows), "reading": sum(map(_accepted, rows))}
    requests = totals["requests"]
    batches = [count for row in rows for count in row.calls_per_round or () if count]
    causes = Counter(cause for row in rows for cause in row.repair_causes or () if cause)
    recorded = all(row.repair_causes is not None for row in rows)
    return totals | {
        "accepted": accepted,
        "read": sum(row.reading is not None for row in rows),
        "errors": sum(row.error is not None for row in rows),
        "requests_per_accepted": {way: requests / n if n else None for way, n in accepted.items()},
        "calls_per_request": totals["tool_calls"] / requests if requests else None,
        "calls_per_calling_round": statistics.fmean(batches) if batches else None,
        "repair_rounds": dict(causes.most_common()) if recorded else None,
    }


def _differences(base: list[Row], other: list[Row]) -> Json:
    """For each measure, the mean per-task difference (other minus base) and its standard error."""
    pairs = list(zip(base, other, strict=True))
    samples = {m: [(getattr(a, m), getattr(b, m)) for a, b in pairs] for m in _MEASURES}
    samples["accepted"] = [(_accepted(a), _accepted(b)) for a, b in pairs]
    differences = {}
    for measure, sample in samples.items():
        if gaps := [b - a for a, b in sample if a is not None and b is not None]:
            error = statistics.stdev(gaps) / math.sqrt(len(gaps)) if len(gaps) > 1 else None
            mean = statistics.fmean(gaps)
            differences[measure] = {"mean": mean, "standard_error": error, "pairs": len(gaps)}
    return differences


def _chains(without: list[Row], chained: list[Row]) -> Json:
    """Totals requests with and without chains, for all tasks and for those both arms passed."""
    pairs = list(zip(without, chained, strict=True))
    groups = {"all": pairs, "accepted": [pair for pair in pairs if all(map(_accepted, pair))]}
    return {
        name: {
            "tasks": len(group),
            "without": sum(row.requests for row, _ in group),
            "with": sum(row.requests for _, row in group),
        }
        for name, group in groups.items()
    }


def _meets_rule(base: Json, other: Json, way: str) -> bool:
    """Whether `other` needs fewer requests per accepted task, with no fewer tasks accepted."""
    ours, theirs = (side["requests_per_accepted"][way] for side in (other, base))
    cheaper = ours is not None and (theirs is None or ours < theirs)
    return cheaper and bool(other["accepted"][way] >= base["accepted"][way])
