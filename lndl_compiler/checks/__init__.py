"""Checks the text around a program for signs that it was cut off, or that a call isn't meant."""

from collections.abc import Collection, Container

from ..diagnostics import Code, Report
from ..parsed_reply import ParsedReply
from ..reply.layout import Layout
from .completeness import check_presence, with_its_ending
from .doubtful_calls import doubtful_calls
from .own_words import not_own_words
from .surroundings import has_words
from .unread import check_other_answers, check_unfenced_calls, check_untagged_calls


def check(
    parsed: ParsedReply,
    layout: Layout,
    truncated: bool | str,
    allow: Collection[Code],
    tools: Container[str],
) -> ParsedReply:
    """Returns `parsed` with the problems and doubts that the checks find."""
    program, report = parsed.program, Report(allow)
    if parsed.prose or layout.outside:
        doubts = not_own_words(parsed, layout)
        report.problems += [doubts.pop("")] if "" in doubts else []
        if doubts := doubts | (doubtful_calls(parsed, layout) if program.lacts else {}):
            parsed = parsed._replace(doubts=doubts)
        if program.lacts and has_words(parsed.reply, [*parsed.prose, *layout.outside_prose()]):
            parsed = parsed._replace(has_calls_in_prose=True)
    if truncated or layout.left_open:
        parsed = with_its_ending(parsed, layout, truncated)
    if layout.unfenced:
        check_unfenced_calls(parsed, layout, report)
        check_other_answers(parsed, layout, report)
    if tools:
        check_untagged_calls(parsed, layout, tools, report)
    if layout.foreign or program.out_block is None:
        check_presence(parsed, layout, report)
    if not report.problems:
        return parsed
    return parsed._replace(problems=[*parsed.problems, *report.problems])
