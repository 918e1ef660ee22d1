"""Finds the parts of a whole reply that are read as LNDL."""

import re

from .grammar import pattern
from .layout import Block as Block
from .layout import ForeignMarkup, Layout
from .walker import Walker


def find_blocks(reply: str) -> Layout:
    layout = Walker(reply).run()
    if layout.other_fences:
        _settle_fenced_foreign_calls(reply, layout)
    if layout.foreign and (result := pattern("$RESULT_OPEN").search(reply)):
        for markup in layout.foreign:
            markup.quoted |= markup.start > result.start()
    if not layout.blocks:
        layout.blocks, layout.outside, layout.unfenced = layout.outside, [], []
    return layout


def _settle_fenced_foreign_calls(reply: str, layout: Layout) -> None:
    """Beside an `lndl` block, markup in another fence is an example. A `tool_code` fence is not."""
    markups, foreign = layout.foreign[::-1], []
    for start, end in layout.other_fences:
        while markups and markups[-1].start < end:
            markup = markups.pop()
            if markup.start < start or not layout.blocks:
                foreign.append(markup)
        if reply.startswith("tool_code", start + 3):
            if pattern("$TOOL_CODE_CALL").fullmatch(reply, start, end):
                foreign.append(ForeignMarkup(start, end, quoted=False))
    layout.foreign = foreign + markups[::-1]


def unindent(text: str, indent: int) -> str:
    """Read CRLF as LF, and take a fence's indent off every line but the first."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    return re.sub(rf"\n[ \t]{{1,{indent}}}", "\n", text) if indent else text


def block_text(reply: str, block: Block) -> str:
    return unindent("\n" + reply[block.start : block.end], block.indent)[1:]
