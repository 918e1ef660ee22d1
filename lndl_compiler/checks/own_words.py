"""Finds LNDL that may not be final: it is in reasoning, or it awaits the user's reply."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from ..diagnostics import Code, Message, Problem, quote
from ..parsed_reply import ParsedReply
from ..reply.blocks import is_between_words
from ..reply.layout import Layout
from ..syntax.grammar import pattern
from ..syntax.nodes import Declaration, EditBlock, Lact, OutBlock
from ..syntax.parser import ParsedBlock
from .surroundings import Prose, has_question_beside, is_part_of_prose, marks_in, paired_sections

_AFTER_REASONING = "Write it again after all reasoning, with no such marker before it."
_MARKERS = "$SPECIAL_TOKEN|$THINKING_MARK"


class _Stretch(NamedTuple):
    start: int
    end: int
    place: str
    advice: str
    holds_only_calls: bool


def not_own_words(parsed: ParsedReply, layout: Layout) -> dict[str, Problem]:
    """Flags LNDL that is in reasoning or awaits the user's reply, keyed by alias ("" for OUT)."""
    reply, program = parsed.reply, parsed.program
    prose: Prose = [*parsed.prose, *layout.outside_prose()]
    if not (program.lacts or any(marks_in("$MARKER_START", reply, prose))):
        return {}
    prose = outside_other_fences(prose, layout)
    stretches = list(_marked(reply, prose))
    if program.lacts:
        stretches += _awaiting_the_user(parsed, prose)
    if not stretches:
        return {}
    nodes: list[Declaration | OutBlock] = [*program.lvars, *program.lacts]
    nodes += filter(None, [program.out_block])
    problems = {}
    for is_call in (True, False):
        # Stretches can overlap. Of those that start before a node, test the one that ends last.
        furthest: list[_Stretch] = []
        for each in sorted(s for s in stretches if is_call or not s.holds_only_calls):
            furthest += [each] if not furthest or each.end > furthest[-1].end else []
        for node in (node for node in nodes if isinstance(node, Lact) is is_call):
            index = bisect_right(furthest, node.start, key=lambda each: each.start)
            if index and node.start < (held := furthest[index - 1]).end:
                alias = getattr(node, "alias", "")
                cause = f"{quote(alias or 'OUT')} is {held.place}, so it may not be meant."
                code = Code.AMBIGUOUS_CALL if is_call else Code.AMBIGUOUS_VALUE
                problems[alias] = Problem(code, Message(cause, held.advice), *node.span)
    return problems


def outside_other_fences(prose: Prose, layout: Layout) -> Prose:
    """Drops the prose in non-LNDL fences, where a marker or `user:` is just XML, YAML or a log."""
    fences = layout.other_fences
    return sorted(
        (start, end)
        for start, end in prose
        if not ((index := bisect_right(fences, (start + 1,))) and start < fences[index - 1].end)
    )


def _marked(reply: str, prose: Prose) -> Iterator[_Stretch]:
    if not (marks := list(marks_in(_MARKERS, reply, prose))):
        return
    paired = set()
    for start, end, _, opener in paired_sections(reply, prose):
        if pattern("$THINKING_MARK").fullmatch(opener):
            paired |= {start, end}
            yield _Stretch(start, end, f"inside {quote(opener)}", _AFTER_REASONING, False)
    for mark in marks:
        is_settled = mark.start() in paired or mark.end() in paired
        if not (is_settled or pattern("$ANSWER_TOKEN|</.*").fullmatch(mark[0])):
            place, is_mention = f"after {quote(mark[0])}", is_between_words(reply, *mark.span())
            yield _Stretch(mark.start(), len(reply), place, _AFTER_REASONING, is_mention)


def _awaiting_the_user(parsed: ParsedReply, prose: Prose) -> Iterator[_Stretch]:
    reply, calls = parsed.reply, parsed.program.lacts
    if turn := next(marks_in("$USER_TURN", reply, prose), None):
        advice = "Write only your own turn, and wait for the user's."
        yield _Stretch(turn.start(), len(reply), "after a user's turn", advice, True)
    if has_question_beside(reply, prose, calls[0].start, calls[-1].end):
        advice = "To ask first, write the question with no call. To run it, leave the question out."
        yield _Stretch(0, len(reply), "beside a question", advice, True)


def without_mentioned_edits(
    reply: str, blocks: list[ParsedBlock], has_draft: bool
) -> list[ParsedBlock]:
    """Drops each `EDIT{…}` that is inside a sentence, since the model is only talking about it.

    They are all kept if there is a draft to amend and the reply has no other OUT or EDIT.
    """
    mentions = [
        out.span
        for block in blocks
        for out in block.outs
        if type(out) is EditBlock and is_part_of_prose(reply, block.prose, out.span)
    ]
    if not mentions or (has_draft and len(mentions) == sum(len(each.outs) for each in blocks)):
        return blocks

    def is_mentioned(start: int) -> bool:
        index = bisect_right(mentions, start, key=lambda span: span.start)
        return bool(index) and start <= mentions[index - 1].end

    return [
        block._replace(
            outs=[out for out in block.outs if not is_mentioned(out.start)],
            problems=[each for each in block.problems if not is_mentioned(each.start)],
        )
        for block in blocks
    ]
