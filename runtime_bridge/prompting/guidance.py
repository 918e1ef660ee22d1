"""The system prompt: the rules that the policy allows, then the target, then the tools."""

from typing import NamedTuple

from lndl_compiler.internal import (
    Tool,
    fenced,
    is_out_itself,
    look_alike_names,
    prompt,
    target_of,
    whole_key,
)

from ..contract import Contract
from ..policy import Policy, is_batched
from .echoes import is_unfilled
from .objects import type_name
from .outline import Outline
from .sending import joined
from .tag_outline import TagOutline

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
_START_CALLS = "To call tools, start your reply with ```lndl and write a line for each call that \
you need, with the real tool and arguments:"
_LONGEST_EXAMPLE = 200


class _ShownTool(NamedTuple):
    #: Each way to call it, with types for the arguments.
    calls: list[str]
    lines: list[str]
    outline: Outline


def write_guidance(contract: Contract) -> str:
    policy, target = contract.policy, target_of(contract.compiler)
    compact = policy.form == "compact"
    answer = (Outline if compact else TagOutline)(contract.schema, look_alike_names(target))
    out = answer.out(None if is_out_itself(target) else whole_key(target))
    remarks = answer.remarks()
    title = f" ({name})" if (name := type_name(contract.schema)) not in (None, "Answer") else ""
    tools = {tool.name: _show_tool(tool, policy) for tool in contract.tools.values()}
    outlines = [tool.outline for tool in tools.values()]
    rules = _rules(policy, bool(tools), any(outline.has_text for outline in outlines))
    if compact and (tables := [each.table for each in [answer, *outlines] if each.table]):
        header = tables[0] if len(tables[0]) <= _LONGEST_EXAMPLE else "items(name,count)"
        rules.append(prompt.TABLES.format(header))
    if tools:
        listed = [line for tool in tools.values() for line in tool.lines]
        parts = [
            [f"After any calls, the answer{title} must have this schema:", out, *remarks],
            ["The tools:", *listed] if listed else [],
            [_call_limit(policy), _START_CALLS, _calling_round(tools, policy)],
        ]
    else:
        start = _START_ANSWER.format("OUT{" if compact else "the tags")
        parts = [[f"The answer{title} must have this schema:", fenced(out), *remarks], [start]]
    return joined(["\n".join(part) for part in [rules, *parts] if part])


def _rules(policy: Policy, has_tools: bool, takes_text: bool) -> list[str]:
    rules, has_rounds = [prompt.OPENING], has_tools and policy.round_budget > 1
    if has_tools:
        rules += [prompt.CALLS, _BATCHED if is_batched(policy) else prompt.RESULT_IN_OUT]
        rules += [prompt.LOOK_FIRST] if has_rounds and not is_batched(policy) else []
        rules += [_CHAINS] if policy.chains else []
        rules += [_SEQUENTIAL] if policy.sequential else []
        rules += [f"- No call after `{name}` in a round runs." for name in policy.terminal_tools]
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
    outline = Outline(tool.parameters)
    calls = [f"{tool.name}({arguments})" for arguments in outline.arguments()]
    heads, below = calls, [*tool.description.strip().splitlines(), *outline.remarks()]
    returns = _returns(tool) if policy.chains else []
    if policy.name == "lndl":  # its host sends the definitions, which say nothing of results
        heads, below = [tool.name] if returns else [], []
    return _ShownTool(calls, [*heads, *(f"  {line}".rstrip() for line in below + returns)], outline)


def _returns(tool: Tool) -> list[str]:
    if not tool.returns:
        return []
    result = Outline(tool.returns)
    return [f"returns {result.value('result')}", *result.remarks()]


def _call_limit(policy: Policy) -> str:
    limit = min(policy.max_calls_per_round, policy.max_total_calls)
    if policy.name == "lndl-calls":
        return f"Ask at once for every read that you already know you need, up to {limit} calls."
    return f"A round may make up to {limit} calls."


def _calling_round(tools: dict[str, _ShownTool], policy: Policy) -> str:
    """Two calls, or a small model stops at one. Never `reset()`, a copy of which would run."""
    calls = [tool.calls[0] for name, tool in tools.items() if name not in policy.terminal_tools]
    fit = [call for call in calls if is_unfilled(call) and len(call) <= _LONGEST_EXAMPLE]
    first, second, *_ = (fit or ["tool(...)"]) * 2
    return fenced(f"<lact r1>{first}</lact>\n<lact r2>{second}</lact>")
