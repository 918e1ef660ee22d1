"""What the text round a program shows: that it was cut, or that a call may not be meant."""

from collections.abc import Collection, Container

from ..diagnostics import Code, Report
from ..reading import Reading
from ..reply.layout import Layout
from .completeness import check_presence, with_its_ending
from .doubtful_calls import doubtful_calls
from .own_words import not_own_words
from .surroundings import has_words
from .unread import check_other_answers, check_unfenced_calls, check_untagged_calls


def check(
    reading: Reading,
    layout: Layout,
    truncated: bool | str,
    allow: Collection[Code],
    tools: Container[str],
) -> Reading:
    """The same program, with what the checks find."""
    program, report = reading.program, Report(allow)
    if reading.prose or layout.outside:
        doubts = not_own_words(reading, layout)
        report.problems += [doubts.pop("")] if "" in doubts else []
        if doubts := doubts | (doubtful_calls(reading, layout) if program.lacts else {}):
            reading = reading._replace(doubts=doubts)
        if program.lacts and has_words(reading.reply, [*reading.prose, *layout.outside_prose()]):
            reading = reading._replace(has_calls_in_prose=True)
    if truncated or layout.left_open:
        reading = with_its_ending(reading, layout, truncated)
    if layout.unfenced:
        check_unfenced_calls(reading, layout, report)
        check_other_answers(reading, layout, report)
    if tools:
        check_untagged_calls(reading, layout, tools, report)
    if layout.foreign or program.out_block is None:
        check_presence(reading, layout, report)
    if not report.problems:
        return reading
    return reading._replace(problems=[*reading.problems, *report.problems])
