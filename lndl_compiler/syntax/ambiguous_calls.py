"""Finds calls that the rules would run, but that the writer may well have set aside."""

from ..diagnostics import Code, Problem, Span, quote
from .fence_lines import LONGEST_PREFIX
from .grammar import pattern
from .nodes import Lact, Program

_SECTIONS = {
    "(?P<open>$REASONING_OPEN)|$REASONING_CLOSE": (
        "in reasoning inside the block",
        "Move the reasoning before the fence",
    ),
    "(?P<open>$ASIDE_OPEN)|$ASIDE_CLOSE": ("inside `/* */`", "Remove the call, or the marks"),
}


def mark_doubtful_calls(reply: str, program: Program, prose: list[tuple[int, int]]) -> None:
    """Give each such call a problem. Like any of a call's, it counts only if the call is to run."""
    before = {end: start for start, end in prose}
    sections = {doubt: _sections(marks, reply, prose)[::-1] for marks, doubt in _SECTIONS.items()}
    for node in program.lacts:
        doubt = None
        if (start := before.get(node.start)) is not None:
            doubt = _doubt_from_line(reply, start, node, program.out_block is not None)
        for around, spans in sections.items():
            while spans and spans[-1].end <= node.start:
                spans.pop()
            if spans and spans[-1].start < node.start:
                doubt = around
        if doubt and node.parsed:
            place, advice = doubt
            message = f"The call {quote(node.alias)} is {place}, so it may not be meant to run."
            problem = Problem(Code.AMBIGUOUS_CALL, f"{message} {advice}.", *node.span)
            node.parsed.problems.append(problem)


def _doubt_from_line(reply: str, prose: int, node: Lact, has_out: bool) -> tuple[str, str] | None:
    """Where the call stands and what to do about it, going by the prose from `prose` up to it."""
    if pattern("$TRAILING_REMARK").match(reply, prose, node.start):
        return "after a comment mark", "Put the comment on a line of its own"
    near = reply, max(prose, node.start - LONGEST_PREFIX), node.start
    if pattern("$STRUCK_OUT").search(*near):
        return "struck out", "Remove the call, or the marks"
    if has_out:  # an OUT that names a call shows that it is meant
        return None
    is_mentioned = reply[node.start - 1] == "`" == reply[node.end : node.end + 1] and (
        pattern("$CODE_AFTER_WORDS").search(*near)
        or pattern("$CODE_BEFORE_WORDS").match(reply, node.end, node.end + LONGEST_PREFIX)
    )
    if is_mentioned or pattern("$BLOCKQUOTED").search(*near):
        return "quoted", "To run it, put it on a line of its own in an `lndl` fence"
    return None


def _sections(marks: str, reply: str, prose: list[tuple[int, int]]) -> list[Span]:
    sections, opened = [], None
    for start, end in prose:
        for found in pattern(marks).finditer(reply, start, end + 1):  # a mark may touch a tag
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
