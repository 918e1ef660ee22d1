"""Finds a call that stands on a line of an `lndl` block with no `<lact>` round it."""

from collections.abc import Container

from ..diagnostics import Code, Message, Report, quote
from ..syntax.fences import find_blocks
from ..syntax.grammar import pattern
from ..syntax.reader import Reading

_LINE = "(?m)^[ \\t]*+(($TOOL_NAME)\\([^\\n]*\\))[ \\t\\r;,]*+$$"
_LONGEST_EXAMPLE = 200


def warn_of_untagged_calls(reading: Reading, report: Report, tools: Container[str]) -> None:
    reply = report.reply
    lines = (line for span in reading.prose for line in pattern(_LINE).finditer(reply, *span))
    tagged = {node.call for node in reading.program.lacts}
    calls = [line for line in lines if line[1] not in tagged and line[2] in tools]
    # With no fence the prose is the model's own, and may show a call without meaning it.
    if not calls or any(block.fence is None for block in find_blocks(reply).blocks):
        return
    for line in calls:
        example = line[1] if len(line[1]) < _LONGEST_EXAMPLE else f"{line[2]}(…)"
        message = Message(
            f"This call to {quote(line[2])} has no `<lact>` tag, so it does not run.",
            f"Write {quote(f'<lact r1>{example}</lact>', 2 * _LONGEST_EXAMPLE)}, or remove it.",
        )
        report.warning(Code.UNREAD_CALL, message, *line.span(1))
