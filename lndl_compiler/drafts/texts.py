"""Makes an `EDIT` or a cut `OUT` into text that the passes read as any other."""

from typing import NamedTuple

from ..reading import Reading
from ..reply.blocks import find_blocks, readable_blocks
from ..syntax.grammar import pattern
from ..syntax.scanner import Out, Scanner

#: As long as `EDIT`, so that every place in the reply stays where it is.
_AS_OUT = " OUT"
_MARKS = "$QUOTED_VALUE|$COMMENT|\\\\.|(?P<cut>$OPENING_QUOTE)|[\\[\\]{}(),\\n]|$FULL_WIDTH_COMMA"
_CLOSERS = {"{": "}", "[": "]", "(": ")"}


def all_as_out(text: str) -> str:
    return pattern("$EDIT_WORD").sub(_AS_OUT, text)


def edits_as_outs(reply: str) -> str:
    """Each `EDIT{` that stands where an OUT could. In a string, a tag or reasoning it is text."""
    if (probe := all_as_out(reply)) == reply:
        return reply
    layout = find_blocks(probe)
    starts = {each.start - 1 for each in layout.unfenced if each.kind == "out"}
    for block in readable_blocks(probe, layout):
        constructs = Scanner(probe[block.start : block.end]).constructs()
        starts |= {block.start + each.start - 1 for each in constructs if isinstance(each, Out)}
    return pattern("$EDIT_WORD").sub(lambda m: _AS_OUT if m.start() in starts else m[0], reply)


class Ended(NamedTuple):
    """A cut reply, closed after the last item that had ended in the outermost open list."""

    reply: str
    #: The brackets that were open there, OUT's own first.
    open: str


def what_had_ended(reading: Reading) -> Ended | None:
    """None if the reply goes on past an OUT that was left open, since that is no cut."""
    reply, out = reading.reply, reading.program.out_block
    assert out
    stack, end, kept = "", 0, ""
    for mark in pattern(_MARKS).finditer(reply, reply.index("{", out.start)):
        text = mark[0]
        if mark.lastgroup:
            break
        if text in _CLOSERS:
            stack += text
        elif text in "}])" and len(text) == 1:
            if text != _CLOSERS[stack[-1]]:
                return None
            if not (stack := stack[:-1]):
                return Ended(reply[: mark.end()], "")
        is_end = text in ("[", "]", "}", ",", "，", "\n") or (
            text[-1] in "\"'" and stack[-1] == "["
        )
        if is_end and stack.rstrip("[").strip("{") == "" and stack.count("[") < 2:
            if text != "\n" or not pattern("[:=]\\s*+\\Z").search(reply, end, mark.start()):
                end, kept = mark.end(), stack
    else:
        if reply[out.end :].strip():
            return None
    closers = "".join(_CLOSERS[opener] for opener in reversed(kept))
    return Ended(f"{reply[:end]}\n{closers}", kept) if kept else None
