"""Finds calls that are valid LNDL, but that the model may not have meant to run."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from ..diagnostics import Code, Message, Problem, Severity, Span, quote
from ..parsed_reply import ParsedReply
from ..reply.fences import LONGEST_PREFIX
from ..reply.foreign import unended_calls
from ..reply.layout import ForeignMarkup, Layout
from ..syntax.grammar import pattern
from ..syntax.nodes import Lact, Program
from . import surroundings
from .surroundings import Prose, Section

_Span = TypeVar("_Span", Span, Section)

_OWN_LINE = "To run it, put it on a line of its own in an `lndl` fence."
_UNMARK = "Remove the call, or the marks."


class _Doubt(NamedTuple):
    place: str
    advice: str


_QUOTED = _Doubt("quoted", _OWN_LINE)
_IN_SENTENCE = _Doubt("inside a sentence", f"{_OWN_LINE} Otherwise leave the tag out.")
_AFTER_RESULT = _Doubt(
    "in or after a result or a turn that the reply itself wrote",
    "Write only calls, and wait for their results.",
)
_IN_REASONING = _Doubt("in reasoning", "Put the calls to run in one `lndl` fence, after it.")
_IN_FOREIGN_CALL = _Doubt("inside a call in other markup that never ends", _OWN_LINE)
_KNOWN_SECTIONS = {
    ("$REASONING_OPEN|$MAYBE_REASONING", "$REASONING_CLOSE|$TOKEN_END"): _Doubt(
        "in reasoning inside the block", "Move the reasoning before the fence."
    ),
    ("$ASIDE_OPEN", "$ASIDE_CLOSE"): _Doubt("inside `/* */`", _UNMARK),
}


def doubtful_calls(parsed: ParsedReply, layout: Layout) -> dict[str, Problem]:
    """Returns a problem for each call that may not be meant to run, keyed by its alias."""
    reply, program, prose = parsed.reply, parsed.program, parsed.prose
    has_mark = pattern("$SIGN_OF_MARK").search
    marked = [span for span in (*prose, *layout.outside_prose()) if has_mark(reply, *span)]
    reasoning = pattern("$SPELLED_REASONING").match(reply)
    if not (prose or marked or reasoning):
        return {}
    calls = _Calls(reply, program, prose, sorted(marked))
    doubts = dict(calls.on_their_lines())
    in_sentences = {index for index, doubt in doubts.items() if doubt is _IN_SENTENCE}
    # If every call is inside a sentence, that may be the model's style, so use CALL_IN_SENTENCE.
    warned = in_sentences if len(in_sentences) == len(program.lacts) else set()
    if marked or reasoning or layout.other_fences or layout.foreign:
        # A later doubt about a call replaces an earlier one, so the strongest come last.
        known = calls.marked(layout.foreign, reasoning.end() if reasoning else 0)
        for index, doubt in (*calls.set_apart(layout.other_fences), *known):
            doubts[index] = doubt
            warned.discard(index)
    problems = {}
    for index, (place, advice) in doubts.items():
        node = program.lacts[index]
        cause = f"The call {quote(node.alias)} is {place}, so it may not be meant to run."
        problem = Problem(Code.AMBIGUOUS_CALL, Message(cause, advice), *node.span)
        if index in warned:
            problem = Problem(Code.CALL_IN_SENTENCE, problem.message, *node.span, Severity.WARNING)
        problems[node.alias] = problem
    return problems


class _Calls:
    """Each public method applies one rule, and yields `(index in lacts, doubt)` per call caught."""

    def __init__(self, reply: str, program: Program, prose: Prose, with_marks: Prose) -> None:
        self.reply, self.prose, self.with_marks = reply, prose, with_marks
        self.lacts, self.out = program.lacts, program.out_block
        self.starts = [node.start for node in self.lacts]

    def on_their_lines(self) -> Iterator[tuple[int, _Doubt]]:
        reply, lead_ins = self.reply, {end: start for start, end in self.prose}
        for index, node in enumerate(self.lacts):
            lead_in = lead_ins.get(node.start, node.start)
            is_first = lead_in == node.start or reply[node.start - 1] == "\n"
            after = reply[node.end : node.end + 2]
            if is_first and after[:1] in "\n" and not after.islower():
                continue
            if doubt := self._doubt_from_line(lead_in, node):
                yield index, doubt

    def set_apart(self, fences: list[Span]) -> Iterator[tuple[int, _Doubt]]:
        """Finds calls that a section such as `<example>`, or a fence, sets apart from the rest."""
        reply, out = self.reply, self.out
        if len(self.lacts) < 2 or (out and self._all_are_named(reply[out.start : out.end])):
            return
        by_name: dict[str, list[Section]] = defaultdict(list)
        paired = surroundings.paired_sections(reply, self.with_marks)
        for section in (*paired, *surroundings.fenced_sections(reply, fences)):
            by_name[section.name].append(section)
        uneven = [
            section
            for sections in by_name.values()
            if sum(len(held) for held, _ in self._held_by(sections)) < len(self.lacts)
            for section in sections
            if self._is_unconfirmed(section)
        ]
        for held, section in self._held_by(uneven):
            place = f"in a section marked {quote(section.mark)}, unlike another call"
            doubt = _Doubt(place, "Put the calls to run in one `lndl` fence, and remove the rest.")
            yield from ((index, doubt) for index in held)

    def marked(
        self, foreign: list[ForeignMarkup], reasoning_end: int
    ) -> Iterator[tuple[int, _Doubt]]:
        """Calls in quotes, reasoning, `/* */` or unfinished markup, or after a made-up result."""
        reply, prose = self.reply, self.with_marks
        marked = {
            _QUOTED: list(filter(self._is_unconfirmed, surroundings.quotations(reply, prose)))
        }
        for (opener, closer), doubt in _KNOWN_SECTIONS.items():
            marked[doubt] = surroundings.known_sections(opener, closer, reply, prose)
        marked[_IN_REASONING] = list(filter(self._is_unconfirmed, [Span(0, reasoning_end)]))
        result = surroundings.first_result(reply, prose, self.starts[0])
        marked[_AFTER_RESULT] = [Span(result, len(reply))]
        if foreign:
            marked[_IN_FOREIGN_CALL] = list(unended_calls(reply, foreign))
        for doubt, spans in marked.items():
            yield from ((index, doubt) for held, _ in self._held_by(spans) for index in held)

    def _doubt_from_line(self, lead_in: int, node: Lact) -> _Doubt | None:
        reply = self.reply
        if pattern("$TRAILING_REMARK").match(reply, lead_in, node.start):
            return _Doubt("after a comment mark", "Put the comment on a line of its own.")
        near = max(lead_in, node.start - LONGEST_PREFIX)
        if pattern("$STRUCK_OUT").search(reply, near, node.start):
            return _Doubt("struck out", _UNMARK)
        if self.out:  # an OUT that refers to a call shows that the call is meant to run
            return None
        if surroundings.is_mentioned(reply, lead_in, *node.span):
            return _QUOTED
        return _IN_SENTENCE if surroundings.is_in_sentence(reply, lead_in, *node.span) else None

    def _all_are_named(self, out_text: str) -> bool:
        return count_named(out_text, self.lacts) == len(self.lacts)

    def _is_unconfirmed(self, span: Section | Span) -> bool:
        """Whether there is no OUT outside `span` to confirm that the calls in it are meant."""
        return not self.out or span.start < self.out.start < span.end

    def _held_by(self, spans: Iterable[_Span]) -> Iterator[tuple[range, _Span]]:
        """Yields the indexes of the calls in each span, and the span. No call is yielded twice."""
        done = 0
        for span in sorted(spans):
            first, last = (bisect_left(self.starts, edge) for edge in span[:2])
            if last > (first := max(first, done)):
                yield range(first, last), span
                done = last


def count_named(out_text: str, lacts: Sequence[Lact]) -> int:
    names = set(pattern("$NAME").findall(out_text))
    return sum(node.alias in names for node in lacts)
