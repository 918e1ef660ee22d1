"""The system prompt: the rules that the policy allows, then the target, then the tools."""

from typing import NamedTuple

from lndl_compiler.internal import Outline, Tool, prompt

from ..contract import Contract
from ..policy import Policy, is_batched
from .sending import joined

_BATCHED = (
    "- A round either calls (no OUT) or answers (no `<lact>`), never both. Read the results, \
then write the answer yourself."
)
_TAGS = "- `<lvar Model.field alias>value</lvar>` declares a value, with no quotes or escapes."
_TAGS_OUT = """\
- `OUT{field: [alias]}` gives the answer. A number, `true`, `false`, `null` or a quoted string may \
stand for an alias."""
_TAG_AS_ARGUMENT = "- An argument may be the alias of an `<lvar a>text</lvar>`."
_CHAINS = "- An argument may be another call's result, or a part of it: `r1`, `r1.id`, `r1[0].id`."
_NOTES = "- `<lvar note.key a>` keeps a value, which later rounds can name as `note.key`."
_SEQUENTIAL = "- Calls run in order, and a result may stop the rest."
# A small model does what it read last, so the guidance ends on how to start.
_START_ANSWER = "Start your reply with ```lndl and {}, and fill in the real values."
_START_CALLS = "To call tools, start your reply with ```lndl and <lact r1>, and fill in the real \
values. If the user asks for several things, make a call for each of them:"
_CALLS_SHOWN = 3
_LONGEST_EXAMPLE = 200


class _ShownTool(NamedTuple):
    lines: list[str]
    outline: Outline


def write_guidance(contract: Contract) -> str:
    policy, compact = contract.policy, contract.policy.form == "compact"
    answer = Outline.in_form(policy.form, contract.schema)
    out = answer.out(contract.passes.target, in_fence=not contract.tools)
    remarks = answer.remarks()
    title = "" if answer.name in (None, "Answer") else f" ({answer.name})"
    tools = [_show_tool(tool, policy) for tool in contract.tools.values()]
    outlines = [tool.outline for tool in tools]
    rules = _rules(policy, bool(tools), any(outline.has_text for outline in outlines))
    if compact and (tables := [each.table for each in [answer, *outlines] if each.table]):
        header = tables[0] if len(tables[0]) <= _LONGEST_EXAMPLE else "items(name,count)"
        rules.append(prompt.TABLES.format(header))
    if tools:
        listed = [line for tool in tools for line in tool.lines]
        parts = [
            [f"After any calls, the answer{title} must have this schema:", out, *remarks],
            ["The tools:", *listed] if listed else [],
            _how_to_call(policy),
        ]
    else:
        start = _START_ANSWER.format("OUT{" if compact else "the tags")
        parts = [[f"The answer{title} must have this schema:", out, *remarks], [start]]
    return joined(["\n".join(part) for part in [rules, *parts] if part])


def _rules(policy: Policy, has_tools: bool, takes_text: bool) -> list[str]:
    rules, has_rounds = [prompt.OPENING], has_tools and policy.round_budget > 1
    if has_tools:
        rules += [prompt.CALLS, _BATCHED if is_batched(policy) else prompt.RESULT_IN_OUT]
        rules += [prompt.LOOK_FIRST] if has_rounds and not is_batched(policy) else []
        rules += [_CHAINS] if policy.chains else []
        rules += [_SEQUENTIAL] if policy.sequential else []
        rules += [f"- Make no call after `{name}` in a round." for name in policy.terminal_tools]
    if policy.form == "compact":
        use = ", or as an argument" if takes_text else ""
        rules += [prompt.COMPACT_OUT, f"{prompt.TEXT_IN_TAG}{use}. {prompt.EXACT_TEXT}"]
    else:
        rules += [
            f"{_TAGS} {prompt.EXACT_TEXT}",
            _TAGS_OUT,
            *([_TAG_AS_ARGUMENT] if takes_text else []),
        ]
    return [*rules, _NOTES] if has_rounds else rules


def _show_tool(tool: Tool, policy: Policy) -> _ShownTool:
    """What it is for, then the tag to write. In the other order a small model picks wrong tools."""
    outline = Outline(tool.parameters)
    tags = [f"<lact r1>{tool.name}({arguments})</lact>" for arguments in outline.arguments()]
    returns = _returns(tool) if policy.chains else []
    if policy.name == "lndl":  # its host sends the definitions, which say nothing of results
        return _ShownTool([tool.name, *_indented(returns)] if returns else [], outline)
    first, *rest = tool.description.strip().splitlines() or [tool.name]
    below = _indented(outline.remarks() + returns)
    return _ShownTool([f"- {first}", *_indented(rest), *tags, *below], outline)


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}".rstrip() for line in lines]


def _returns(tool: Tool) -> list[str]:
    if not tool.returns:
        return []
    result = Outline(tool.returns)
    return [f"returns {result.value('result')}", *result.remarks()]


def _how_to_call(policy: Policy) -> list[str]:
    """The example names no tool and has several calls, since small models copy both."""
    limit = min(policy.max_calls_per_round, policy.max_total_calls)
    if policy.name == "lndl-calls":
        bound = f"Ask at once for every read that you already know you need, up to {limit} calls."
    else:
        bound = f"A round may make up to {limit} calls."
    tags = (f"<lact r{number + 1}>...</lact>" for number in range(min(limit, _CALLS_SHOWN)))
    return [bound, _START_CALLS, "```lndl", *tags, "```"]
