"""What must hold between a stream and `compile`, for any reply in any chunks."""

from lndl_compiler.reply.blocks import find_blocks
from lndl_compiler.streaming.partial import _GROWING
from lndl_compiler.syntax.grammar import pattern


def chunked(text, sizes):
    position = index = 0
    while position < len(text):
        size = sizes[index % len(sizes)]
        yield text[position : position + size]
        position, index = position + size, index + 1


def check_stream(compiler, reply, sizes, **earlier):
    """Returns the events since the last reset, and the result."""
    stream, events = compiler.stream(**earlier), []
    for event in stream.events(chunked(reply, sizes)):
        events.append(event)
        if event.kind == "reset":
            events.clear()
        assert isinstance(stream.partial, dict | list) or compiler.compile(reply).program.out_block
        assert _GROWING not in repr(stream.partial)
    result = stream.close()
    assert result == compiler.compile(reply, **earlier)

    if error := next((event.diagnostic for event in events if event.kind == "error"), None):
        # Only a later reasoning closer with no opener can take an error back.
        assert not result.ok or pattern("$REASONING_CLOSE").search(reply, error.span.start)
    elif result.ok:
        nodes = sorted((*result.program.lvars, *result.program.lacts), key=lambda node: node.start)
        declared = [
            (node.alias, getattr(node, "content", getattr(node, "call", ""))) for node in nodes
        ]
        reported = [(event.alias, event.text) for event in events if event.kind == "close"]
        blocks = find_blocks(reply).blocks
        if blocks and blocks[-1].fence is not None:
            assert reported == declared, events
        else:  # tags in a fence with another label are left for close()
            remaining = iter(declared)
            assert all(each in remaining for each in reported), events
    return events, result
