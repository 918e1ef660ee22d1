"""Says whether a reply is whole: not cut off, and with an OUT or calls."""

from collections.abc import Callable, Iterable
from itertools import islice

from attrs import evolve

from ..codes import Trait
from ..diagnostics import (
    MAX_PER_SEVERITY,
    Code,
    Message,
    Problem,
    Report,
    Severity,
    has_errors,
    quote,
)
from ..parsed_reply import ParsedReply
from ..reply.foreign import foreign_call_message, read_foreign_calls
from ..reply.layout import Layout
from ..syntax.grammar import pattern
from ..syntax.nodes import OutBlock, note_name
from ..syntax.parser import ParsedBlock
from ..syntax.scanner import has_open_string
from . import unread
from .doubtful_calls import count_named

_ONLY_FENCES = "[\\s`~]*+\\Z"


def with_its_ending(parsed: ParsedReply, layout: Layout, truncated: bool | str) -> ParsedReply:
    """Reports a reply that the host saw cut off, or that ends inside a fence or reasoning."""
    reply, out, opener = parsed.reply, parsed.program.out_block, layout.left_open
    problems, cut_out = list(parsed.problems), out is not None and _is_cut_inside(parsed, out)
    mark = reply[slice(*opener)] if opener else ""
    ends_on_out = layout.out_end and pattern(_ONLY_FENCES).match(reply, layout.out_end)
    if opener and ends_on_out and not (truncated or cut_out):
        message = Message("This fence is never closed.", f"End the block with {mark[:9]}.")
        unclosed = Problem(Code.UNCLOSED_FENCE, message, *opener, Severity.WARNING)
        return parsed._replace(problems=[*problems, unclosed])
    if truncated or (layout.blocks and layout.blocks[-1].end == len(reply)):
        # Drop the syntax errors that the cut itself caused.
        whole_until = max((node.end for node in parsed.declared.values()), default=0)
        if out and cut_out and out.start >= whole_until:
            parsed = parsed._replace(out_is_cut=True)
            problems = [found for found in problems if found.start < out.start]
        else:
            whole_until = max(whole_until, out.end if out else 0)
            last = [
                p for p in problems if Trait.AFTER_A_CUT in p.code.traits and p.start >= whole_until
            ][-1:]
            problems = [found for found in problems if found not in last]
    if opener is None:
        cause = "The reply was cut off before the model finished"
    elif mark[0] not in "`~":
        cause = f"The reply ends inside {quote(mark)}, so it was cut off"
    else:
        cause = "The reply ends inside an open fence, so it was cut off"
    if truncated and isinstance(truncated, str):
        cause += f" (finish reason {quote(truncated)})"
    end = len(reply.rstrip())
    message = Message(f"{cause}.", "Write it again from its start, and leave out no data.")
    cut = Problem(Code.TRUNCATED, message, max(end - 1, 0), end)
    return parsed._replace(problems=[*problems, cut])


def is_cut(problems: Iterable[Problem]) -> bool:
    return any(
        Trait.CUT in each.code.traits and each.severity is Severity.ERROR for each in problems
    )


def with_what_had_ended(parsed: ParsedReply, start: ParsedBlock) -> ParsedReply:
    """Returns `parsed` with `ended` set to a copy whose OUT is only the finished part, `start`."""
    out = start.outs[0].of(start.outs[0].body, parsed.declared)
    before = [p for p in parsed.problems if p.start <= out.start and Trait.CUT not in p.code.traits]
    ended = parsed._replace(
        program=evolve(parsed.program, out_block=out),
        problems=[*before, *start.problems],
        out_is_cut=False,
        out_lacks_entries=False,
    )
    return parsed._replace(ended=ended)


def _is_cut_inside(parsed: ParsedReply, out: OutBlock) -> bool:
    unclosed = any(p.code is Code.UNCLOSED_OUT and p.start == out.start for p in parsed.problems)
    return unclosed or has_open_string(parsed.reply, out.start, out.end)


def check_presence(parsed: ParsedReply, layout: Layout, report: Report) -> None:
    """Reports a missing OUT, a reply with no LNDL, and calls in other markup."""
    reply, program = parsed.reply, parsed.program
    has_lndl = bool(parsed.declared or program.out_block or parsed.broken)
    if layout.foreign:
        _report_foreign_calls(reply, layout, report.warning if has_lndl else report.error)
    if program.out_block or parsed.broken or any(p.code is Code.TRUNCATED for p in parsed.problems):
        return
    if not has_lndl:
        if not (has_errors(parsed.problems) or layout.foreign):
            report.error(Code.NO_LNDL, _no_lndl(reply, layout), 0, 0)
        return
    for start, end in parsed.prose:
        if found := pattern("$ALMOST_OUT").search(reply, start, end):
            cause = f"{quote(found[0].strip())} is not `OUT{{`."
            message = Message(cause, "Write `OUT{field: [alias]}`.")
            report.error(Code.MISSING_OUT, message, *found.span())
            return
    complete = program.lacts or any(map(note_name, program.lvars))
    if complete and not layout.unfenced:
        return
    strays = unread.outs_after(layout, layout.blocks[-1].start)
    stray = next((out for out in reversed(strays) if unread.starts_line(reply, out.start)), None)
    # If the unfenced OUT names only some of the calls, running them all is not what was meant.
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
