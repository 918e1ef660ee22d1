"""The page that `lndl stats --html` writes, and its sample of failing replies."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

from ...diagnostics import Code, Diagnostic, Severity, printable
from ...linting.rules import rules
from ..expected import Comparison, Difference
from ..records import Record, Reply
from ..tally import OUTCOMES

#: Shown in place of a code where a reply compiled, but not to the expected value.
WRONG_ANSWER = "wrong answer"
PER_CODE_AND_GROUP = 5
MOST_EXAMPLES = 200
_MOST_FINDINGS = 8
_LONGEST_WHOLE = 2000
_CONTEXT = 200


class Piece(NamedTuple):
    text: str
    #: The numbers of the findings that start here.
    marks: tuple[int, ...] = ()
    #: `text` stands for a part that is left out.
    is_gap: bool = False


class Example(NamedTuple):
    line: int
    label: str
    codes: tuple[str, ...]
    pieces: list[Piece]
    findings: list[Diagnostic]
    more_findings: int
    differences: list[Difference]


def example_of(record: Record, comparison: Comparison | None) -> Example | None:
    """None for a record with nothing wrong."""
    reply = next((each for each in record.judged if not each.result.ok), None)
    if reply is None:
        if comparison is None or comparison.right:
            return None
        reply = record.replies[-1]
        pieces = _pieces(reply.text, [])
        return Example(
            record.line, reply.label, (WRONG_ANSWER,), pieces, [], 0, comparison.differences
        )
    diagnostics = reply.result.diagnostics
    codes = tuple(dict.fromkeys(found.code.value for found in diagnostics))
    shown = _first_findings(reply)
    if Code.BAD_RECORD in codes:  # it has no reply, so the record itself is shown
        pieces = _pieces((record.source or b"").decode(errors="backslashreplace").strip(), [])
    else:
        pieces = _pieces(reply.text, shown)
    return Example(
        record.line, reply.label, codes, pieces, shown, len(diagnostics) - len(shown), []
    )


def _first_findings(reply: Reply) -> list[Diagnostic]:
    """The few to show, in the order of the text. Errors are picked before the others."""
    ranked = sorted(reply.result.diagnostics, key=lambda d: d.severity is not Severity.ERROR)
    return sorted(ranked[:_MOST_FINDINGS], key=lambda found: found.span)


def _pieces(text: str, findings: list[Diagnostic]) -> list[Piece]:
    """Cuts `text` at each finding, to be highlighted. An overlap ends where the next begins."""
    starts = sorted({found.span.start for found in findings})
    room = _LONGEST_WHOLE if len(text) <= _LONGEST_WHOLE or not findings else 2 * _CONTEXT
    pieces: list[Piece] = []
    position = 0
    for start, limit in zip(starts, [*starts[1:], len(text)], strict=False):
        here = {n: found for n, found in enumerate(findings, 1) if found.span.start == start}
        end = min(max(found.span.end for found in here.values()), limit, start + room)
        pieces += _shortened(text[position:start], room)
        pieces.append(Piece(_visible(text[start:end]), tuple(here)))
        position = end
    return [*pieces, *_shortened(text[position:], room)]


def _shortened(text: str, room: int) -> Iterator[Piece]:
    if len(text) <= room:
        yield Piece(_visible(text))
    else:
        yield Piece(_visible(text[: room // 2]))
        yield Piece(f"{len(text) - room:,} characters left out", is_gap=True)
        yield Piece(_visible(text[-room // 2 :]))


def _visible(text: str) -> str:
    lines = text.replace("\r\n", "\n").replace("\t", "    ").split("\n")
    return "\n".join(map(printable, lines))


class Sample:
    """Keeps the first few examples of each code in each group. Every code gets at least one."""

    def __init__(self) -> None:
        #: Each with its file and its group.
        self.kept: list[tuple[str, str, Example]] = []
        self.offered = 0
        self.codes: Counter[str] = Counter()
        self._in_groups: Counter[tuple[str, str]] = Counter()

    def offer(self, path: str, group: str, example: Example) -> None:
        self.offered += 1
        keys = [(group, code) for code in example.codes]
        is_wanted = any(self._in_groups[key] < PER_CODE_AND_GROUP for key in keys)
        has_new_code = any(code not in self.codes for code in example.codes)
        if has_new_code or (is_wanted and len(self.kept) < MOST_EXAMPLES):
            self.kept.append((path, group, example))
            self.codes.update(example.codes)
            self._in_groups.update(keys)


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
    from jinja2 import Environment, StrictUndefined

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
