"""Reads a whole reply: joins its blocks into one program, and checks the rules between them."""

import keyword
from collections.abc import Callable
from itertools import islice

from attrs import Factory, define

from ..diagnostics import MAX_PER_SEVERITY, Code, Message, Report, Severity, quote
from . import unread
from .ambiguous_calls import count_named, mark_doubtful_calls
from .fences import find_blocks
from .foreign import foreign_call_message, read_foreign_calls
from .grammar import pattern
from .layout import Block, Layout
from .literals import KEYWORDS
from .nodes import NOTE, Declaration, Lact, OutBlock, Program, note_key, unreadable_entry
from .parser import parse_block
from .scanner import has_open_string

_RESERVED_FOR_CALLS = frozenset(keyword.kwlist) | {
    *("bool", "dict", "float", "int", "len", "list", "print", "set", "str", "tuple", "type")
}
_CUT_TAG = (Code.UNCLOSED_TAG, Code.SYNTAX)
_ONLY_FENCES = "[\\s`~]*+\\Z"


@define
class Reading:
    program: Program
    declared: dict[str, Declaration] = Factory(dict)
    notes: dict[str, Declaration] = Factory(dict)
    #: Names whose declarations were reported as broken; a reference to one is no new error.
    broken: set[str] = Factory(set)
    #: The text outside declarations, as spans of the reply.
    prose: list[tuple[int, int]] = Factory(list)
    #: The reply was cut, so what it lacks is no new error.
    truncated: bool = False


def read_reply(
    reply: str, report: Report, note_is_class: bool = False, truncated: bool | str = False
) -> Reading:
    """Find, repair and parse the LNDL in `reply`.

    `truncated` says that the host saw it cut; as a string, it is the provider's finish reason.
    """
    layout = find_blocks(reply)
    reading = read_blocks(reply, readable_blocks(layout), report, note_is_class=note_is_class)
    program = reading.program
    if program.lacts and (reading.prose or layout.outside):
        mark_doubtful_calls(reply, program, reading.prose, layout)
    if layout.unfenced:
        unread.warn_of_unread_calls(reply, layout, program, report)
        if program.out_block:
            unread.refuse_other_answer(reply, layout, program.out_block, reading.declared, report)
    if truncated or layout.left_open:
        _check_ending(reply, layout, reading, report, truncated)
    if layout.foreign or program.out_block is None:
        _check_presence(reply, layout, reading, report)
    return reading


def readable_blocks(layout: Layout) -> list[Block]:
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


def _check_ending(
    reply: str, layout: Layout, reading: Reading, report: Report, truncated: bool | str
) -> None:
    out, opener = reading.program.out_block, layout.left_open
    cut_out = out is not None and _is_cut(reply, out, report)
    mark = reply[slice(*opener)] if opener else ""
    ends_on_out = layout.out_end and pattern(_ONLY_FENCES).match(reply, layout.out_end)
    if opener and ends_on_out and not (truncated or cut_out):
        message = Message("This fence is never closed.", f"End the block with {mark[:9]}.")
        report.warning(Code.UNCLOSED_FENCE, message, *opener)
        return
    if truncated or (layout.blocks and layout.blocks[-1].end == len(reply)):
        # The construct that the cut fell in is not a fault of its own.
        whole_until = max((node.end for node in reading.declared.values()), default=0)
        if out and cut_out and out.start >= whole_until:
            out.entries = [unreadable_entry(*out.span)]
            report.problems = [found for found in report.problems if found.start < out.start]
        else:
            whole_until = max(whole_until, out.end if out else 0)
            broken = [p for p in report.problems if p.code in _CUT_TAG and p.start >= whole_until]
            if broken:
                report.problems.remove(broken[-1])
    reading.truncated = True
    if opener is None:
        cause = "The reply was cut off before the model finished"
    elif mark[0] not in "`~":
        cause = f"The reply ends inside {quote(mark)}, so it was cut off"
    else:
        cause = "The reply ends inside an open fence, so it was cut off"
    if truncated and isinstance(truncated, str):
        cause += f" (finish reason {quote(truncated)})"
    end = len(reply.rstrip())
    message = Message(f"{cause}.", "Write it again in full, more briefly, and close the block.")
    report.error(Code.TRUNCATED, message, max(end - 1, 0), end)


def _is_cut(reply: str, out: OutBlock, report: Report) -> bool:
    unclosed = any(p.code is Code.UNCLOSED_OUT and p.start == out.start for p in report.problems)
    return unclosed or has_open_string(reply, out.start, out.end)


def _check_presence(reply: str, layout: Layout, reading: Reading, report: Report) -> None:
    program = reading.program
    broken = report.has_errors()
    has_lndl = bool(reading.declared or program.out_block or reading.broken)
    if layout.foreign:
        _report_foreign_calls(reply, layout, report.warning if has_lndl else report.error)
    if program.out_block or reading.truncated or reading.broken:
        return
    if not has_lndl:
        if not (broken or layout.foreign):
            report.error(Code.NO_LNDL, _no_lndl(reply, layout), 0, 0)
        return
    for start, end in reading.prose:
        if found := pattern("$ALMOST_OUT").search(reply, start, end):
            cause = f"{quote(found[0].strip())} is not `OUT{{`."
            message = Message(cause, "Write `OUT{field: [alias]}`.")
            report.error(Code.MISSING_OUT, message, *found.span())
            return
    complete = program.lacts or reading.notes
    if complete and not layout.unfenced:
        return
    strays = unread.outs_after(layout, layout.blocks[-1].start)
    stray = next((out for out in reversed(strays) if unread.starts_line(reply, out.start)), None)
    # If it names only some of the calls, running them all is not what was meant.
    named = count_named(reply[stray.start : stray.end], program.lacts) if stray else 0
    if stray and (not complete or 0 < named < len(program.lacts)):
        cause = "This `OUT` is outside the `lndl` fence, so it is not read."
        report.error(Code.MISSING_OUT, Message(cause, "Move it inside."), stray.start, stray.end)
    elif not complete:
        last = program.lvars[-1]
        advice = f"End it with {quote(f'OUT{{field: [{last.alias}]}}')}."
        message = Message("The reply declares values, but has no `OUT`.", advice)
        report.error(Code.MISSING_OUT, message, last.start, last.end)


def _report_foreign_calls(
    reply: str, layout: Layout, add: Callable[[Code, Message, int, int], None]
) -> None:
    calls = (call for markup in layout.foreign for call in read_foreign_calls(reply, markup))
    for number, call in enumerate(islice(calls, MAX_PER_SEVERITY), 1):
        add(Code.FOREIGN_CALL, foreign_call_message(call, f"c{number}"), *call.span)


def _no_lndl(reply: str, layout: Layout) -> Message:
    edges = [edge for b in layout.blocks + layout.outside for edge in (b.start, b.end)]
    edges = [0, *sorted(edges), len(reply)]
    skipped = (reply[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    if any(map(pattern("$TAG_START|$OUT_START").search, skipped)):
        cause = "The reply's only LNDL is quoted or inside reasoning, where it is not read."
    else:
        cause = "The reply holds no LNDL." if reply.strip() else "The reply is empty."
    return Message(cause, "Write `<lvar>` or `<lact>` tags and `OUT{…}` inside an `lndl` fence.")
