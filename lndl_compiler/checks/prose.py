"""Reads a reply with no LNDL as the answer, if the host allows prose and the target is text."""

from collections.abc import Iterator
from typing import NamedTuple

from ..diagnostics import Code, Message, Problem, Span, has_errors, quote
from ..parsed_reply import ParsedReply
from ..prompting.round_report import PAGING_TOOL
from ..reply.blocks import find_blocks, is_between_words
from ..reply.layout import Layout
from ..syntax.grammar import pattern
from ..syntax.nodes import Entry, Literal, Object, OutBlock, Program
from ..targets.shapes import ANYTHING, Model, takes_text
from ..targets.target import VALUE_KEY, Target
from .calls_in_prose import Parameters, first_call, has_other_words
from .own_words import outside_other_fences
from .surroundings import is_part_of_prose, marks_in
from .unread import untagged

#: The only field of `Answer`, the class that a turn returns when it has no target.
ANSWER_KEY = "answer"
_AS_OUT = 'If the answer is this very text, write it as `OUT{{{}:r"""…"""}}`.'
_TO_CALL = "To call a tool, write `<lact r1>tool(name=value)</lact>`, and stop."


class _Doubt(NamedTuple):
    code: Code
    cause: str
    advice: str
    span: tuple[int, int]


def prose_key(target: Target) -> str | None:
    """The OUT key to put a plain-text reply under, or None if the target takes no text."""
    shape = target.shape
    if isinstance(shape, Model) and "Answer" in shape.names and len(shape.fields) == 1:
        field = shape.fields[0]
        return ANSWER_KEY if field.key == ANSWER_KEY and takes_text(field.shape) else None
    return VALUE_KEY if takes_text(shape) and shape is not ANYTHING else None


def as_answer(parsed: ParsedReply, layout: Layout, key: str, tools: Parameters) -> ParsedReply:
    """Wraps a prose reply in an OUT, or adds an error. A reply that has LNDL is not wrapped."""
    reply, problems = parsed.reply, parsed.problems
    others = [problem for problem in problems if problem.code is not Code.NO_LNDL]
    if has_errors(others):
        return parsed

    def problem(doubt: _Doubt) -> Problem:
        message = Message(doubt.cause, f"{doubt.advice} {_AS_OUT.format(key)}")
        return Problem(doubt.code, message, *doubt.span)

    if len(others) == len(problems):
        mention = _out_in_sentence(parsed)
        return parsed._replace(problems=[*problems, problem(mention)]) if mention else parsed
    text = start, end = _text_span(reply, layout)
    if start >= end:
        empty = Message("The reply is empty.", "Write your answer.", "no-call-or-answer")
        return parsed._replace(problems=[Problem(Code.MISSING_OUT, empty, 0, 0)])
    call = _attempted_call(reply, text, tools)
    is_only_call = call and not has_other_words(reply, text, tools)
    if doubt := next(_doubts(reply, layout, text), call if is_only_call else None):
        return parsed._replace(problems=[problem(doubt)])
    body = Object(
        [Entry((key,), Literal(reply[start:end], None, start, end), start, end)], start, end
    )
    program = Program([], [], OutBlock.of(body), 0, len(reply))
    has_tools = any(name != PAGING_TOOL for name in tools)
    call = call or (_announced_call(reply, text) if has_tools else None)
    return ParsedReply(
        reply, program, {}, is_prose=True, prose_doubt=problem(call) if call else None
    )


def _attempted_call(reply: str, text: Span, tools: Parameters) -> _Doubt | None:
    found = first_call(reply, text, tools)
    return _Doubt(Code.UNREAD_CALL, untagged(found[0]), _TO_CALL, found[1]) if found else None


def _announced_call(reply: str, text: Span) -> _Doubt | None:
    if colon := pattern("$ANNOUNCEMENT_END").search(reply, max(text.end - 4, 0), text.end):
        cause = "The reply ends in a colon, and no call follows it."
        return _Doubt(Code.UNREAD_CALL, cause, _TO_CALL, colon.span())
    return None


def _out_in_sentence(parsed: ParsedReply) -> _Doubt | None:
    """Returns a doubt if the OUT is inside a sentence, since the sentence may be the answer."""
    out = parsed.program.out_block
    if not (out and is_part_of_prose(parsed.reply, parsed.prose, out.span)):
        return None
    cause = "This `OUT` is inside a sentence, so the answer could be either."
    return _Doubt(Code.AMBIGUOUS_VALUE, cause, "Write the `OUT` alone, on its own line.", out.span)


def prose_so_far(reply: str) -> tuple[str, bool]:
    """Returns the prose answer so far, and whether plain chunks can extend it without a reparse."""
    layout = find_blocks(reply)
    text = reply[_text_start(reply, layout) :]
    is_reasoning = layout.left_open or len(layout.reasoning) > 1
    if (is_reasoning and not layout.other_fences) or layout.foreign:
        return "", False
    if pattern("$NO_PLAIN_ANSWER").search(text):
        return "", False
    begun = pattern("$MARK_BEGUN").search(text, max(len(text) - 50, 0))
    return (text[: begun.start()], False) if begun else (text, True)


def without_reasoning(reply: str) -> str | None:
    """Returns the reply without its leading reasoning, or None if that reasoning never ends."""
    layout = find_blocks(reply)
    start = _text_start(reply, layout)
    return None if layout.left_open and layout.left_open.start < start else reply[start:]


def _text_start(reply: str, layout: Layout) -> int:
    """Returns the offset after any reasoning and special tokens that the reply opens with."""
    start = int(reply.startswith("\ufeff"))
    for section in [*layout.reasoning, None]:
        lead = pattern("$LEADING_TOKENS").match(reply, start)
        start = lead.end() if lead else start
        if section and section.start <= start:
            start = max(start, section.end)
    return start


def _text_span(reply: str, layout: Layout) -> Span:
    end = len(reply.rstrip())
    if token := pattern("$TRAILING_TOKEN").search(reply, max(end - 80, 0), end):
        end = len(reply[: token.start()].rstrip())
    return Span(_text_start(reply, layout), end)


def _doubts(reply: str, layout: Layout, text: Span) -> Iterator[_Doubt]:
    """Yields each reason why the text can't be taken as an answer."""
    read = [(max(b.start, text.start), min(b.end, text.end)) for b in layout.blocks]
    fence = next((b.fence for b in layout.blocks if b.fence is not None), None)
    marks = (found.span() for found in marks_in("$LNDL_IN_PROSE", reply, read))
    if span := (next(marks, None) if fence is None else (fence, fence + 1)):
        cause = "The reply has what looks like LNDL, but no call and no `OUT{…}`."
        yield _Doubt(Code.MISSING_OUT, cause, _TO_CALL, span)
    own = outside_other_fences(read, layout)
    for found in marks_in("$RESULT_OPEN|$USER_TURN|(?P<label>$RESULT_LABEL)", reply, own):
        if "observation" in (found["label"] or "").lower():
            continue  # with no call before it, "Observation:" labels a remark, not a result
        cause = f"{quote(found[0].strip())} starts a result or a user's turn, which is not yours."
        yield _Doubt(Code.AMBIGUOUS_VALUE, cause, "Write only your own turn.", found.span())
    unknown = marks_in("$SPECIAL_TOKEN|$THINKING_MARK", reply, own)
    spans = [found.span() for found in unknown if not is_between_words(reply, *found.span())]
    spans += [section for section in layout.reasoning if section.start > text.start]
    if found_closer := pattern("$CLOSER_AFTER_WORD|\\A$SPELLED_REASONING").search(reply):
        is_opened = pattern("\\W*+(?:$REASONING_OPEN|$MAYBE_REASONING)").match(reply)
        spans += [] if is_opened else [found_closer.span()]
    for span in spans:
        cause = "This may mark reasoning, so it is not clear which part is the answer."
        advice = "Write the answer alone, with no such marker."
        yield _Doubt(Code.AMBIGUOUS_VALUE, cause, advice, span)
