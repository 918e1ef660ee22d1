"""Chooses the example replies for the HTML report, and shortens them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from pygments.token import STANDARD_TYPES, Text

from ...assembly.validate import Places, span_at
from ...diagnostics import Code, Diagnostic, Severity, Span, printable
from ...passes import Passes
from ...syntax.colours import LndlLexer
from ..containers import Reply
from ..expected import MOST_FIELDS, Difference
from ..records import Record
from ..tally import Summary

#: Shown in place of a code where a reply compiled, but not to the expected value.
WRONG_ANSWER = "wrong answer"
#: Shown in place of a code where the host refused a round.
REFUSED = "refused"
PER_KIND = 3
MOST_FOR_PAIRS = 1000
_MOST_ROUNDS = 4
_MOST_FINDINGS = 8
_LONGEST_WHOLE = 2000
_CONTEXT = 200
_MOST_COLOURED = 100_000


class Piece(NamedTuple):
    text: str
    #: The numbers, as listed on the page, of the diagnostics that start at this piece.
    marks: tuple[int, ...] = ()
    #: Whether `text` is a notice in place of omitted text.
    is_gap: bool = False
    #: The CSS class that colours `text`: the short name of its Pygments token type.
    colour: str = ""
    #: Whether `text` is a value that differs from the expected one.
    is_wrong: bool = False


class Shown(NamedTuple):
    """One reply, or one round of a transcript, prepared for display."""

    label: str
    pieces: list[Piece]
    findings: list[Diagnostic]
    more_findings: int
    #: What the host told the model, if it refused this round.
    told: str


class Example(NamedTuple):
    line: int
    #: One of `OUTCOMES`, or `WRONG_ANSWER`.
    verdict: str
    codes: tuple[str, ...]
    #: The entries of `codes` that are failures, not just warnings or repairs.
    faults: tuple[str, ...]
    wrong_fields: tuple[str, ...]
    replies: list[Shown]
    more_rounds: int
    differences: list[Difference]
    more_differences: int

    @property
    def is_bad(self) -> bool:
        return bool(self.faults)


def example_of(record: Record, summary: Summary, passes: Passes) -> Example | None:
    """Prepares the record for display, or returns None if it is clean and has no findings."""
    is_wrong, comparison = summary.is_wrong_answer, summary.comparison
    own = (WRONG_ANSWER,) * is_wrong + (REFUSED,) * (summary.was_refused and not summary.has_failed)
    codes = own + tuple(each.code for each in summary.sightings)
    if not codes and summary.outcome == "clean":
        return None
    shown, more_rounds, seen = list[Shown](), 0, set[Code]()
    for reply in record.replies:
        found, is_last = {d.code for d in reply.result.diagnostics}, reply is record.replies[-1]
        if is_last or found - seen or ((found or reply.refused) and len(shown) < _MOST_ROUNDS):
            differences = comparison.differences if comparison and is_last else []
            shown.append(_shown(reply, record, _wrong_spans(reply.text, differences, passes)))
        else:
            more_rounds += bool(found or reply.refused)
        seen |= found
    fields = comparison.fields if comparison else {}
    return Example(
        record.line,
        WRONG_ANSWER if is_wrong else summary.outcome,
        codes,
        own + tuple(each.code for each in summary.sightings if each.severity == Severity.ERROR),
        tuple(name for name, right in fields.items() if not right),
        shown,
        more_rounds,
        comparison.differences if comparison else [],
        comparison.more_differences if comparison else 0,
    )


def _wrong_spans(reply: str, differences: list[Difference], passes: Passes) -> list[Span]:
    """Returns the wrong values' spans. A missing value, or one from a call, has no span."""
    if not differences:
        return []
    bound = passes.bind(passes.resolve(passes.read(reply), {}))
    places, out = bound.places or Places(passes.target, None), bound.resolved.out
    paths = [each.steps for each in differences[:_MOST_FINDINGS] if each.steps]
    # Don't highlight a whole list of the wrong length if that would hide wrong cells inside it.
    paths = [
        path for path in paths if not any(other[: len(path)] == path != other for other in paths)
    ]
    spans = (span_at(places, bound.data, out, path) for path in paths if out)
    return [Span(*span) for span in spans if span]


def _shown(reply: Reply, record: Record, wrong: list[Span]) -> Shown:
    findings = _first_findings(reply)
    if findings and findings[0].code is Code.BAD_RECORD:  # there is no reply, so show the record
        pieces = _pieces((record.source or b"").decode(errors="backslashreplace").strip(), [], [])
    else:
        pieces = _pieces(reply.text, findings, wrong)
    label = reply.label + ", refused" * reply.refused
    more = len(reply.result.diagnostics) - len(findings)
    return Shown(label, pieces, findings, more, _visible(reply.told[:_LONGEST_WHOLE]))


def _first_findings(reply: Reply) -> list[Diagnostic]:
    """Picks the diagnostics to show, favouring the first of each code and then errors."""
    diagnostics = reply.result.diagnostics
    firsts = {found.code: found for found in reversed(diagnostics)}
    ranked = sorted(
        diagnostics, key=lambda d: (d is not firsts[d.code], d.severity is not Severity.ERROR)
    )
    return sorted(ranked[:_MOST_FINDINGS], key=lambda found: found.span)


def _pieces(text: str, findings: list[Diagnostic], wrong: list[Span]) -> list[Piece]:
    """Splits `text` into plain and highlighted pieces. Each highlight stops at the next one."""
    spans = [*(found.span for found in findings), *wrong]
    starts = sorted({span.start for span in spans})
    room = _LONGEST_WHOLE if len(text) <= _LONGEST_WHOLE or not spans else 2 * _CONTEXT
    pieces: list[Piece] = []
    position, tokens = 0, list(LndlLexer().get_tokens_unprocessed(text[:_MOST_COLOURED]))
    tokens.append((_MOST_COLOURED, Text, text[_MOST_COLOURED:]))
    for start, limit in zip(starts, [*starts[1:], len(text)], strict=False):
        here = {n: found for n, found in enumerate(findings, 1) if found.span.start == start}
        end = min(max(span.end for span in spans if span.start == start), limit, start + room)
        pieces += _shortened(tokens, position, start, room)
        pieces.append(Piece(_visible(text[start:end]), tuple(here), is_wrong=not here))
        position = end
    return [*pieces, *_shortened(tokens, position, len(text), room)]


def _shortened(tokens: list[Any], start: int, end: int, room: int) -> Iterator[Piece]:
    """Yields the highlighted text from `start` to `end`. If over `room`, its middle is omitted."""
    if end - start > room:
        yield from _shortened(tokens, start, start + room // 2, room)
        yield Piece(f"{end - start - room:,} characters left out", is_gap=True)
        start = end - room // 2
    for at, token, written in tokens:
        if at < end and (part := written[max(start - at, 0) : end - at]):
            yield Piece(_visible(part), colour=STANDARD_TYPES[token])


def _visible(text: str) -> str:
    lines = text.replace("\r\n", "\n").replace("\t", "    ").split("\n")
    return "\n".join(map(printable, lines))


class Sample:
    """Keeps the first few examples of each group, code and field, wherever they stand in the log.

    Until it holds `MOST_FOR_PAIRS`, it also keeps one of each (group, code) and (group, field).
    """

    def __init__(self) -> None:
        #: The chosen examples, as (log path, `--by` group, example).
        self.kept: list[tuple[str, str, Example]] = []
        self._counts: Counter[tuple[object, ...]] = Counter()
        self._fields: set[str] = set()

    def offer(self, path: str, group: str, example: Example) -> None:
        for name in example.wrong_fields:
            if len(self._fields) < MOST_FIELDS:
                self._fields.add(name)
        # Failed replies and wrong answers have separate quotas, so neither crowds the other out.
        is_wrong = example.verdict == WRONG_ANSWER
        kinds: list[tuple[object, ...]] = [("code", code, example.is_bad) for code in example.codes]
        kinds += [("field", n, is_wrong) for n in example.wrong_fields if n in self._fields]
        alone, pairs = [("group", group, example.is_bad), *kinds], [(group, *k) for k in kinds]
        if any(self._counts[key] < PER_KIND for key in alone) or (
            len(self.kept) < MOST_FOR_PAIRS and not all(map(self._counts.get, pairs))
        ):
            self.kept.append((path, group, example))
            self._counts.update(alone + pairs)
