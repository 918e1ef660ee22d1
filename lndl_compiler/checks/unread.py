"""Checks the LNDL that stands outside a reply's `lndl` fences, where it is not read."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..diagnostics import MAX_PER_SEVERITY, Code, Message, Report, Severity, quote
from ..reply.fences import LONGEST_PREFIX
from ..reply.layout import Construct, Layout
from ..syntax.builder import Builder
from ..syntax.grammar import pattern
from ..syntax.nodes import Declaration, Lact, OutBlock, Program
from ..syntax.parser import parse_block
from . import surroundings


def warn_of_unread_calls(reply: str, layout: Layout, program: Program, report: Report) -> None:
    """Known to be safe are a call that the fence repeats, and one that is plainly quoted."""
    tags = [each for each in layout.unfenced if each.kind in ("plain", "tag")]
    tags = [each for each in tags if "lact" in reply[each.start : each.end]]
    if not tags:
        return
    prose = layout.outside_prose()
    lead_ins = {end: start for start, end in prose}
    quotations = sorted(surroundings.quotations(reply, prose), reverse=True)
    read = {_without_spaces(node.call) for node in program.lacts}
    for node in _declarations(reply, tags):
        if not (isinstance(node, Lact) and pattern("$CALL_OPEN").match(node.call)):
            continue
        while quotations and quotations[-1].end <= node.start:
            quotations.pop()
        if (quotations and quotations[-1].start < node.start) or _without_spaces(node.call) in read:
            continue
        if not surroundings.is_mentioned(reply, lead_ins.get(node.start, node.start), *node.span):
            message = Message(
                f"The call {quote(node.alias)} is outside the `lndl` fence, so it does not run.",
                "Move it inside, or remove it.",
            )
            report.warning(Code.UNREAD_CALL, message, node.start, node.end)


def outs_after(layout: Layout, position: int) -> list[Construct]:
    return [each for each in layout.unfenced if each.kind == "out" and each.start > position]


def starts_line(reply: str, start: int) -> bool:
    before = reply[max(start - LONGEST_PREFIX, 0) : start].rpartition("\n")[2]
    return not any(map(str.isalpha, before))


def refuse_other_answer(
    reply: str, layout: Layout, out: OutBlock, declared: Mapping[str, Declaration], report: Report
) -> None:
    """An OUT after the fence may repeat the answer or mention `OUT{…}`, but not change it."""
    strays = outs_after(layout, out.start)[-MAX_PER_SEVERITY:]
    if not strays:
        return
    later = [e for e in layout.unfenced if e.kind in ("plain", "tag") and e.start > out.start]
    bodies = {alias: _body(node) for alias, node in declared.items()}
    fields = _meaning(out.fields, bodies)
    bodies |= {node.alias: _body(node) for node in _declarations(reply, later)}
    for _, start, end in strays:
        parsed = _parse(reply, start, end)
        if any(found.severity is Severity.ERROR for found in parsed.problems) or not parsed.outs:
            continue
        parsed.outs[0].declared = declared
        other = _meaning(parsed.outs[0].fields, bodies)
        if starts_line(reply, start) and pattern("[^\\w\\n]*+(?![^\\n])").match(reply, end):
            differs = bool(other) and other != fields
        else:  # in a sentence, `OUT{field: value}` is a mention, and `OUT{city: "Lyon"}` is not
            differs = any(key in fields and fields[key] != value for key, value in other.items())
        if differs:
            message = Message(
                "This `OUT` is outside the `lndl` fence, and differs from the one inside.",
                "Write exactly one, inside the fence, with the final answer.",
            )
            report.error_unless_allowed(Code.MULTIPLE_OUT, message, start, end)


def _parse(reply: str, start: int, end: int) -> Builder:
    return parse_block(reply[start:end], start, 0)


def _declarations(reply: str, tags: list[Construct]) -> Iterator[Declaration]:
    for _, start, end in tags:
        yield from _parse(reply, start, end).declarations


def _meaning(value: Any, bodies: Mapping[str, str]) -> Any:
    """An OUT's fields with each alias spelled out, so that `[a]` and `"Paris"` can be the same."""
    if isinstance(value, dict):
        return {key: _meaning(member, bodies) for key, member in value.items()}
    if isinstance(value, list):
        items = [_meaning(item, bodies) for item in value]
        return items[0] if len(items) == 1 else items
    return bodies.get(str(value), str(value))


def _body(node: Declaration) -> str:
    return node.call if isinstance(node, Lact) else node.content


def _without_spaces(text: str) -> str:
    return "".join(text.split())
