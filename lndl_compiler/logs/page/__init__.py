"""The page that `lndl stats --html` writes: the commonest failures, with examples."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from math import sqrt
from typing import Any, NamedTuple

from ...diagnostics import printable
from ...linting.rules import rules
from ..tally import OUTCOMES, labels_of
from .examples import REFUSED, WRONG_ANSWER, Example, Sample

_QUOTED = re.compile(r"(?<!`)`([^`]+)`(?!`)")
#: The longest group label in the menu, which doesn't wrap and must fit on a phone.
_LONGEST_CHOICE = 36
_GRAVITY = {"error": 0, "wrong": 0, "refused": 0, "warning": 1, "info": 2}
#: A group, code or field needs this many faults to be named the worst. Fewer may be chance.
_FEWEST_FAULTS = 3


class Bar(NamedTuple):
    #: The URL fragment that selects this bar's examples, such as `code=syntax`.
    key: str
    label: str
    title: str
    #: The number of records in each coloured segment, out of `total`.
    parts: dict[str, int]
    total: int
    remark: str = ""
    #: The score that bars are ranked by. The page never names a bar that scores 0 as the worst.
    badness: float = 0

    @property
    def records(self) -> int:
        return sum(self.parts.values())


def write_page(
    paths: Sequence[str],
    by: str | None,
    schema: str | None,
    counted: dict[str, Any],
    sample: Sample,
) -> str:
    """Returns the page's HTML. `counted` is what `--format json` prints."""
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"printable": printable, "count": "{:,}".format, "percent": _percent}
    environment.filters |= {"split_at_quotes": _QUOTED.split, "worst": _worst}
    groups, script = counted.get("groups", {}), _source("filter.js")
    # A group's or field's name may be any text, so the URL fragment uses its index.
    group_keys = {name: f"group={at}" for at, name in enumerate(groups)}
    field_keys = {name: f"field={at}" for at, name in enumerate(_fields(counted))}
    labels, counts = labels_of(groups), _counts(counted, field_keys)
    bars = [_group_bar(group_keys[name], labels[name], name, groups[name]) for name in groups]
    examples = []
    for path, group, example in sorted(sample.kept, key=lambda kept: _rank(kept[2], counts)):
        keys = [group_keys.get(group), *map(_code_key, example.codes)]
        keys += map(field_keys.get, example.wrong_fields)
        faults = [*map(_code_key, example.faults), *map(field_keys.get, example.wrong_fields)]
        listed = (" ".join(filter(None, each)) for each in (keys, faults))
        examples.append((path, labels.get(group), *listed, example))
    return environment.from_string(_source("page.html")).render(
        style=_source("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        paths=paths,
        by=by,
        schema=schema,
        whole=counted,
        overall=_headline(counted),
        outcomes=OUTCOMES,
        groups=sorted(bars, key=lambda bar: (-bar.badness, -bar.records / bar.total)),
        codes=_code_bars(counted),
        fields=_field_bars(counted, field_keys),
        counts=counts,
        choices=[
            (group_keys[name], label, _counts(groups[name], field_keys))
            for name, label in labels_of(groups, _LONGEST_CHOICE).items()
        ],
        examples=examples,
    )


def _rank(example: Example, counts: dict[str, int]) -> tuple[bool, int]:
    """A sort key that puts failures before repairs, and the commonest codes first."""
    return not example.is_bad, -max((counts[_code_key(c)] for c in example.codes), default=0)


def _fields(tally: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return dict(tally.get("expected", {}).get("fields", {}))


def _wrong_answers(tally: dict[str, Any]) -> int:
    return int(tally.get("expected", {}).get("wrong_answers", 0))


def _code_key(code: str) -> str:
    return f"code={code.replace(' ', '-')}"


def _counts(tally: dict[str, Any], field_keys: dict[str, str]) -> dict[str, int]:
    """Counts the records per code and per wrong field. Keys are URL fragments, and "" is all."""
    counts = Counter({"": tally["records"], _code_key(WRONG_ANSWER): _wrong_answers(tally)})
    counts[_code_key(REFUSED)] = tally["refused"]
    for each in tally["codes"]:
        counts[_code_key(each["code"])] += each["records"]
    for name, score in _fields(tally).items():
        if name in field_keys:
            counts[field_keys[name]] = score["records"] - score["right"]
    return dict(+counts)


def _group_bar(key: str, label: str, name: str, tally: dict[str, Any]) -> Bar:
    """Builds a group's bar for all records or those with an expected answer, whichever is worse."""
    parts = {each: tally[each] for each in ("failed", "truncated", "refused")}
    total, score, wrong = tally["records"], tally.get("expected"), _wrong_answers(tally)
    unlabelled = total - score["records"] if score else 0
    listed = parts | {"wrong": wrong, "repaired": tally["repaired"] - tally["refused"]}
    listed["with no expected answer"] = unlabelled
    remark = " · ".join(f"{count:,} {kind}" for kind, count in listed.items() if count)
    bars = [Bar(key, label, printable(name[:1000]), parts, total, remark)]
    if score and score["records"]:
        failed = {"failed": score["records"] - score["right"] - wrong}
        faults = failed if unlabelled else {each: parts[each] for each in ("failed", "truncated")}
        bars.insert(0, bars[0]._replace(parts=faults | {"wrong": wrong}, total=score["records"]))
    rated = (bar._replace(badness=_least_share(bar.records, bar.total)) for bar in bars)
    return max(rated, key=lambda bar: (bar.badness, bar.records / max(bar.total, 1)))


def _headline(counted: dict[str, Any]) -> Bar:
    """Builds the overall bar. If it counts wrong answers, it omits compiled, unscored records."""
    bar, score = _group_bar("", "", "", counted), counted.get("expected")
    if not score or "wrong" not in bar.parts:
        return bar
    parts = {"failed": counted["failed"] + counted["truncated"], "wrong": score["wrong_answers"]}
    return bar._replace(parts=parts, total=sum(parts.values()) + score["right"])


def _least_share(faults: int, total: int) -> float:
    """The lower bound of the fault rate's Wilson score interval, with z = 3."""
    if faults < _FEWEST_FAULTS:
        return 0
    return (faults + 4.5 - 3 * sqrt(faults * (total - faults) / total + 2.25)) / (total + 9)


def _worst(bars: list[Bar]) -> Bar | None:
    """The first of the ranked `bars`, unless it has few faults or is tied with the next."""
    is_tied = len(bars) > 1 and bars[0].badness == bars[1].badness
    is_clear = bars and bars[0].badness and bars[0].records >= _FEWEST_FAULTS and not is_tied
    return bars[0] if is_clear else None


def _code_bars(counted: dict[str, Any]) -> list[Bar]:
    reasons = {code.value: rule.reason for code, rule in rules().items()}
    parts: dict[str, dict[str, int]] = {}
    for each in counted["codes"]:
        parts.setdefault(each["code"], {})[each["severity"]] = each["records"]
    if wrong := _wrong_answers(counted):
        parts[WRONG_ANSWER] = {"wrong": wrong}
        reasons[WRONG_ANSWER] = "It compiles, but not to the expected value."
    if counted["refused"]:
        parts[REFUSED] = {"refused": counted["refused"]}
        reasons[REFUSED] = "The host refused a round, and the model then got through."
    bars = []
    for code, counts in parts.items():
        remark = " · ".join(k.replace("info", "repair") for k in counts if _GRAVITY[k])
        # On a tie, rank a diagnostic code above "refused", since the code is more informative.
        badness = sum(counts.values()) - (code == REFUSED) / 2
        total = (counted["expected"] if code == WRONG_ANSWER else counted)["records"]
        bars.append(Bar(_code_key(code), code, reasons[code], counts, total, remark, badness))
    return sorted(bars, key=lambda bar: (min(_GRAVITY[kind] for kind in bar.parts), -bar.badness))


def _field_bars(counted: dict[str, Any], keys: dict[str, str]) -> list[Bar]:
    labels = labels_of(keys)
    return [
        Bar(
            keys[name],
            labels[name],
            printable(name[:1000]),
            {"wrong": score["records"] - score["right"]},
            score["records"],
            _field_remark(score),
            score["deepest"],
        )
        for name, score in _fields(counted).items()
        if score["right"] < score["records"]
    ]


def _field_remark(score: dict[str, Any]) -> str:
    inside = score["records"] - score["right"] - score["deepest"]
    remarks = {f"invented in {score['invented']:,}": score["invented"]}
    remarks[f"{inside:,} through a field inside it"] = inside
    return " · ".join(remark for remark, count in remarks.items() if count)


def _source(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _percent(share: float) -> str:
    """Formats a share as a percentage, never rounding it to 0% or 100%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
