"""Checks for calls and answers that would go unread: outside the fence, or without their tag."""

from collections.abc import Container, Iterator, Mapping
from typing import Any

from ..diagnostics import MAX_PER_SEVERITY, Code, Message, Report, has_errors, quote
from ..normalize import normalize
from ..parsed_reply import ParsedReply
from ..reply.fences import LONGEST_PREFIX
from ..reply.layout import Block, Construct, Layout
from ..syntax.grammar import pattern
from ..syntax.nodes import Declaration, Lact, OutBlock, Reference, walk
from ..syntax.parser import ParsedBlock
from . import surroundings

_LONGEST_EXAMPLE = 200


def check_unfenced_calls(parsed: ParsedReply, layout: Layout, report: Report) -> None:
    """Warns of each call outside the fence, unless the fence repeats it or it is plainly quoted."""
    reply, program = parsed.reply, parsed.program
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


def check_untagged_calls(
    parsed: ParsedReply, layout: Layout, tools: Container[str], report: Report
) -> None:
    """Warns of calls to known tools that lack a `<lact>`: on their own line, or in an `<lvar>`."""
    reply, program = parsed.reply, parsed.program
    # Skip the prose around an unfenced answer: a call there may be only an illustration.
    is_fenced = all(block.fence is not None for block in layout.blocks)
    prose = parsed.prose if is_fenced or (program.lacts and not program.out_block) else ()
    tagged = {node.call for node in program.lacts}
    for tool, (start, end) in call_lines(reply, prose, tools):
        if (call := reply[start:end].rstrip("`*;,. \t\r")) not in tagged:
            message = Message(untagged(tool), f"Write {_as_lact(call)}, or remove it.")
            report.warning(Code.UNREAD_CALL, message, start, start + len(call))
    # A call written in an `<lvar>` never runs: a `<lact>` that uses its alias gets the call's text.
    nodes = (node for call in program.lacts for node in walk(call)) if program.lvars else ()
    for value in (parsed.declared.get(n.name) for n in nodes if isinstance(n, Reference)):
        if value and not isinstance(value, Lact) and pattern("$BARE_CALL").fullmatch(value.content):
            if (tool := _tool_of(value.content)) in tools:
                message = Message(
                    f"This call to {quote(tool)} is in an `<lvar>`, so it is passed on as text.",
                    f"To run it, write {_as_lact(value.content)}. For text, write it in quotes.",
                )
                report.warning(Code.UNREAD_CALL, message, *value.span)


def untagged(tool: str) -> str:
    return f"This call to {quote(tool)} has no `<lact>` tag, so it does not run."


def call_lines(
    reply: str, prose: surroundings.Prose, tools: Container[str]
) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yields the tool's name and the call's span, for each line of prose that is only a call."""
    search = pattern("$CALL_LEAD(?P<call>(?P<tool>$TOOL_NAME)$CALL_REST)").finditer
    for line in (line for span in prose for line in search(reply, *span)):
        if line["tool"] in tools:
            yield line["tool"], line.span("call")


def _tool_of(call: str) -> str:
    return call.partition("(")[0]


def _as_lact(call: str) -> str:
    example = (
        call if len(call) < _LONGEST_EXAMPLE and call.endswith(")") else f"{_tool_of(call)}(…)"
    )
    return quote(f"<lact r1>{example}</lact>", 2 * _LONGEST_EXAMPLE)


def outs_after(layout: Layout, position: int) -> list[Construct]:
    return [each for each in layout.unfenced if each.kind == "out" and each.start > position]


def starts_line(reply: str, start: int) -> bool:
    before = reply[max(start - LONGEST_PREFIX, 0) : start].rpartition("\n")[2]
    return not any(map(str.isalpha, before))


def check_other_answers(parsed: ParsedReply, layout: Layout, report: Report) -> None:
    """Reports an OUT after the fence that gives a different answer from the OUT inside it."""
    reply, declared, out = parsed.reply, parsed.declared, parsed.program.out_block
    if not (out and (strays := outs_after(layout, out.start)[-MAX_PER_SEVERITY:])):
        return
    later = [e for e in layout.unfenced if e.kind in ("plain", "tag") and e.start > out.start]
    bodies = {alias: _body(node) for alias, node in declared.items()}
    fields = _meaning(out.fields, bodies)
    bodies |= {node.alias: _body(node) for node in _declarations(reply, later)}
    for _, start, end in strays:
        block = _parse(reply, start, end)
        if has_errors(block.problems) or not block.outs:
            continue
        other = _meaning(OutBlock.of(block.outs[0].body, declared).fields, bodies)
        if starts_line(reply, start) and pattern("[^\\w\\n]*+(?![^\\n])").match(reply, end):
            differs = bool(other) and other != fields
        else:  # in a sentence, only a new value for one of the answer's own keys counts
            differs = any(key in fields and fields[key] != value for key, value in other.items())
        if differs:
            message = Message(
                "This `OUT` is outside the `lndl` fence, and differs from the one inside.",
                "Write exactly one, inside the fence, with the final answer.",
            )
            report.error_unless_allowed(Code.MULTIPLE_OUT, message, start, end)


def _parse(reply: str, start: int, end: int) -> ParsedBlock:
    return normalize(reply, Block(start, end)).parsed()


def _declarations(reply: str, tags: list[Construct]) -> Iterator[Declaration]:
    for _, start, end in tags:
        yield from _parse(reply, start, end).declarations


def _meaning(value: Any, bodies: Mapping[str, str]) -> Any:
    """Replaces each alias in `value` by its tag's body, so that `[a]` can equal `"Paris"`."""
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
