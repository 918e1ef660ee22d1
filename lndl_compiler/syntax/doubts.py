"""Finds calls that the rules would run, but that the writer may well have set aside."""

from ..diagnostics import Code, Problem, Span, quote
from .grammar import pattern
from .nodes import Lact

_MARKS = "(?P<open>$REASONING_OPEN)|$REASONING_CLOSE"


def mark_doubtful_calls(reply: str, lacts: list[Lact], prose: list[tuple[int, int]]) -> None:
    """Give a problem to each call after a trailing comment mark, or in reasoning inside a block.

    Like any problem of a call, it counts only if the call is to run.
    """
    before = {end: start for start, end in prose}
    sections = _reasoning_sections(reply, prose)[::-1]
    for node in lacts:
        while sections and sections[-1].end <= node.start:
            sections.pop()
        start = before.get(node.start)
        if sections and sections[-1].start < node.start:
            place, advice = "in reasoning inside the block", "Move the reasoning before the fence"
        elif start and pattern("$TRAILING_REMARK").match(reply, start, node.start):
            place, advice = "after a comment mark", "Put the comment on a line of its own"
        else:
            continue
        message = (
            f"The call {quote(node.alias)} is {place}, so it may not be meant to run. {advice}."
        )
        if node.parsed:
            node.parsed.problems.append(Problem(Code.AMBIGUOUS_CALL, message, *node.span))


def _reasoning_sections(reply: str, prose: list[tuple[int, int]]) -> list[Span]:
    sections, opened = [], None
    for start, end in prose:
        for found in pattern(_MARKS).finditer(reply, start, end):
            if found.lastgroup:
                opened = found.start() if opened is None else opened
            elif opened is not None:
                sections.append(Span(opened, found.end()))
                opened = None
    return sections


def leaves_out_a_call(out_text: str, lacts: list[Lact]) -> bool:
    """Whether an OUT that is not read would have run some of the calls, but not all."""
    named = set(pattern("$NAME").findall(out_text))
    return 0 < sum(node.alias in named for node in lacts) < len(lacts)
