"""Finds calls to known tools that stand in an `lndl` block with no `<lact>` round them."""

from collections.abc import Container

from ..diagnostics import Code, Message, Report, quote
from ..reply.blocks import find_blocks
from ..syntax.grammar import pattern
from ..syntax.nodes import Lact
from ..syntax.reader import Reading
from .call_needs import by_name, named_by

_LINE = "(?m)^[ \\t]*+($BARE_CALL)[ \\t\\r;,]*+$$"
_LONGEST_EXAMPLE = 200


def warn_of_untagged_calls(reading: Reading, report: Report, tools: Container[str]) -> None:
    reply = report.reply
    lines = (line for span in reading.prose for line in pattern(_LINE).finditer(reply, *span))
    tagged = {node.call for node in reading.program.lacts}
    calls = [line for line in lines if line[1] not in tagged and _tool_of(line[1]) in tools]
    # With no fence the prose is the model's own, and may show a call without meaning it.
    if not calls or any(block.fence is None for block in find_blocks(reply).blocks):
        return
    for line in calls:
        cause = f"This call to {quote(_tool_of(line[1]))} has no `<lact>` tag, so it does not run."
        message = Message(cause, f"Write {_as_lact(line[1])}, or remove it.")
        report.warning(Code.UNREAD_CALL, message, *line.span(1))


def warn_of_calls_in_values(reading: Reading, report: Report, tools: Container[str]) -> None:
    """`<lvar a>find(id=1)</lvar> <lact b>send(to=a)</lact>` would send to the text `find(id=1)`."""
    declared = by_name(reading.program)
    for node in (each for call in reading.program.lacts for each in named_by(call, declared)):
        if not isinstance(node, Lact) and pattern("$BARE_CALL").fullmatch(node.content):
            if (tool := _tool_of(node.content)) in tools:
                message = Message(
                    f"This call to {quote(tool)} is in an `<lvar>`, so it is passed on as text.",
                    f"To run it, write {_as_lact(node.content)}. To pass text, write it in quotes.",
                )
                report.warning(Code.UNREAD_CALL, message, *node.span)


def _tool_of(call: str) -> str:
    return call.partition("(")[0]


def _as_lact(call: str) -> str:
    example = call if len(call) < _LONGEST_EXAMPLE else f"{_tool_of(call)}(…)"
    return quote(f"<lact r1>{example}</lact>", 2 * _LONGEST_EXAMPLE)
