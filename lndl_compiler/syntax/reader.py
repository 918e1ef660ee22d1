"""Reads a whole reply: joins its blocks into one program, and checks the rules between them."""

import keyword

from ..checks import unread
from ..checks.completeness import check_ending, check_presence
from ..checks.doubtful_calls import mark_doubtful_calls
from ..diagnostics import Code, Message, Report, Severity, quote
from ..reply.blocks import find_blocks
from ..reply.layout import Block, Layout
from .grammar import pattern
from .literals import KEYWORDS
from .nodes import NOTE, Declaration, Lact, OutBlock, Program, note_key, unreadable_entry
from .parser import parse_block
from .reading import Reading as Reading

_RESERVED_FOR_CALLS = frozenset(keyword.kwlist) | {
    *("bool", "dict", "float", "int", "len", "list", "print", "set", "str", "tuple", "type")
}


def read_reply(
    reply: str, report: Report, note_is_class: bool = False, truncated: bool | str = False
) -> Reading:
    """Find, repair and parse the LNDL in `reply`.

    `truncated` says that the host saw it cut; as a string, it is the provider's finish reason.
    """
    layout = find_blocks(reply)
    blocks = readable_blocks(reply, layout)
    reading = read_blocks(reply, blocks, report, note_is_class=note_is_class)
    program = reading.program
    if program.lacts and (reading.prose or layout.outside):
        mark_doubtful_calls(reply, program, reading.prose, layout)
    if layout.unfenced:
        unread.warn_of_unread_calls(reply, layout, program, report)
        if program.out_block:
            unread.refuse_other_answer(reply, layout, program.out_block, reading.declared, report)
    if truncated or layout.left_open:
        check_ending(reply, layout, reading, report, truncated)
    if layout.foreign or program.out_block is None:
        check_presence(reply, layout, reading, report)
    return reading


def readable_blocks(reply: str, layout: Layout) -> list[Block]:
    """The blocks, cut around foreign calls, since a tag in one of their arguments is only text."""
    if not layout.foreign:
        return layout.blocks
    blocks = []
    markups = sorted(layout.foreign, key=lambda markup: -markup.start)
    for block in layout.blocks:
        start = block.start
        while markups and markups[-1].start < block.end:
            markup = markups.pop()
            if markup.start >= start:
                blocks.append(Block(start, markup.start, block.indent))
                start = min(markup.end, block.end)
                # In `<tool_call># …` the mark starts no line, so it must not start a block.
                if pattern("$INDENT$COMMENT").match(reply, start, block.end):
                    start -= 1
        blocks.append(Block(start, block.end, block.indent))
    return blocks


def read_blocks(
    reply: str,
    blocks: list[Block],
    report: Report,
    *,
    repair: bool = True,
    note_is_class: bool = False,
) -> Reading:
    reading = Reading(Program([], [], None, 0, len(reply)))
    declarations: list[Declaration] = []
    outs: list[OutBlock] = []
    for block in blocks:
        text = reply[block.start : block.end]
        parsed = parse_block(text, block.start, block.indent, repair, note_is_class)
        declarations += parsed.declarations
        outs += parsed.outs
        reading.prose += parsed.prose
        reading.broken |= parsed.broken_aliases
        report.problems += parsed.problems
    if outs:
        reading.program.out_block = _choose_out(outs, report)
        reading.program.out_block.declared = reading.declared
    _declare(reading, declarations, report)
    return reading


def _choose_out(outs: list[OutBlock], report: Report) -> OutBlock:
    # An empty OUT{} before another is only the writer talking about it.
    first, *others = [out for out in outs[:-1] if out.entries] + outs[-1:]
    for out in others:
        message = Message("This is a second `OUT{`.", "Write exactly one, with the final answer.")
        report.error_unless_allowed(Code.MULTIPLE_OUT, message, out.start, out.start + len("OUT{"))
    if others and Code.MULTIPLE_OUT not in report.allow:
        first.entries = [*first.entries, unreadable_entry(*first.span)]
    for problem in report.problems:
        if problem.code is Code.UNCLOSED_OUT:
            if Code.UNCLOSED_OUT in report.allow:
                problem.severity = Severity.WARNING
            elif problem.start == first.start:
                first.entries = [*first.entries, unreadable_entry(*first.span)]
    return first


def _declare(reading: Reading, declarations: list[Declaration], report: Report) -> None:
    program, declared = reading.program, reading.declared
    out_start = program.out_block.start if program.out_block else program.end
    for node in declarations:
        alias, repeated_note = node.alias, False
        if isinstance(node, Lact):
            program.lacts.append(node)
            reserved = alias in _RESERVED_FOR_CALLS
        else:
            program.lvars.append(node)
            reserved = False
        if getattr(node, "model", None) == NOTE:
            repeated_note = _declare_note(reading, node, report)
        if declared.setdefault(alias, node) is not node and not repeated_note:
            message = Message(
                f"The alias {quote(alias)} is already declared.", "Give each tag its own alias."
            )
            report.error(Code.DUPLICATE_ALIAS, message, node.start, node.end)
            reading.broken.add(alias)
        if node.start > out_start:
            message = Message(f"{quote(alias)} is declared after `OUT`.", "Move it before `OUT`.")
            report.warning(Code.DECLARATION_AFTER_OUT, message, node.start, node.end)
        if reserved or alias.lower() in KEYWORDS:
            message = Message(f"The alias {quote(alias)} is a reserved word.", "Choose another.")
            report.warning(Code.RESERVED_ALIAS, message, node.start, node.end)


def _declare_note(reading: Reading, node: Declaration, report: Report) -> bool:
    """Whether the note's key was taken."""
    key = note_key(node) or ""
    if reading.notes.setdefault(key, node) is node:
        return False
    message = Message(f"The note {quote(key)} is declared twice.", "Give each note its own key.")
    report.error(Code.DUPLICATE_NOTE, message, node.start, node.end)
    return True
