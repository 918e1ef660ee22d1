"""The system prompt: the rules that the policy allows, then the target, then the tools."""

from lndl_compiler import prompt
from lndl_compiler.internal import Tool, target_of
from lndl_compiler.spelling import fenced, is_out_itself, look_alike_names, whole_key

from ..contract import Contract
from ..policy import Policy, is_batched
from .outline import Outline
from .sending import joined
from .tag_outline import TagOutline

_BATCHED = (
    "- A round either calls (no OUT) or answers (no `<lact>`), never both. Read the results, \
then write the answer yourself."
)
_TAGS_OUT = """\
- `<lvar Model.field alias>value</lvar>` declares a value, as it is, with no quotes or escapes.
- `OUT{field: [alias]}` gives the answer. A number, `true`, `false`, `null` or a quoted string may \
stand for an alias."""
_TEXT_ARGUMENT = "- An argument may be the alias of an `<lvar a>text</lvar>`."
_CHAINS = "- An argument may be another call's result, or a part of it: `r1`, `r1.id`, `r1[0].id`."
_NOTES = "- `<lvar note.key a>` keeps a value, which later rounds can name as `note.key`."
_SEQUENTIAL = "- Calls run in order, and a result may stop the rest."


def write_guidance(contract: Contract) -> str:
    policy, target = contract.policy, target_of(contract.compiler)
    form = Outline if policy.form == "compact" else TagOutline
    answer = form(contract.schema, look_alike_names(target))
    out = answer.out(None if is_out_itself(target) else whole_key(target))
    shown = ["The answer must have this schema:", fenced(out), *answer.remarks()]
    outlines = [
        Outline(tool.parameters, tables=policy.form == "compact")
        for tool in contract.tools.values()
    ]
    pairs = zip(contract.tools.values(), outlines, strict=True)
    tools = [line for tool, outline in pairs for line in _tool(tool, outline, policy)]
    rules = _rules(contract, takes_text=any(outline.has_text for outline in outlines))
    if policy.form == "compact" and any(outline.has_rows for outline in [answer, *outlines]):
        rules.append(prompt.TABLES)
    parts = ["\n".join(rules), "\n".join(shown)]
    if tools:
        parts.append("\n".join(["The tools:", *tools]))
    return joined([*parts, _closing(contract)])


def _rules(contract: Contract, takes_text: bool) -> list[str]:
    policy, rules = contract.policy, [prompt.OPENING]
    if contract.tools:
        rules += [prompt.CALLS, _BATCHED if is_batched(policy) else prompt.RESULT_IN_OUT]
        rules += [prompt.LOOK_FIRST] * (policy.round_budget > 1 and not is_batched(policy))
        rules += [_CHAINS] * policy.chains
        rules += [_SEQUENTIAL] * policy.sequential
        rules += [f"- No call after `{name}` in a round runs." for name in policy.terminal_tools]
    if policy.form == "compact":
        as_argument = ", or as an argument" * takes_text
        rules += [prompt.COMPACT_OUT, f"{prompt.TEXT_IN_TAG}{as_argument}. {prompt.CDATA}"]
    else:
        rules += [_TAGS_OUT, *[_TEXT_ARGUMENT] * takes_text, f"- {prompt.CDATA}"]
    return rules + [_NOTES] * (bool(contract.tools) and policy.round_budget > 1)


def _tool(tool: Tool, outline: Outline, policy: Policy) -> list[str]:
    """A tool as a call, with its description and those of its parameters under it."""
    calls = [f"{tool.name}({arguments})" for arguments in outline.arguments()]
    below = [*tool.description.strip().splitlines(), *outline.remarks()]
    if policy.name == "lndl":  # its host sends the definitions, which say nothing of results
        calls, below = [tool.name], []
    if policy.chains and tool.returns:
        result = Outline(tool.returns, tables=False)
        below += [f"returns {result.value('result')}", *result.remarks()]
    elif policy.name == "lndl":
        return []
    return [*calls, *(f"  {line}".rstrip() for line in below)]


def _closing(contract: Contract) -> str:
    policy = contract.policy
    if not contract.tools:
        return "Start your reply with ```lndl and OUT{, and fill in the real values."
    limit = min(policy.max_calls_per_round, policy.max_total_calls)
    if policy.name == "lndl-calls":
        return f"Ask at once for every read that you already know you need, up to {limit} calls."
    return f"A round may make up to {limit} calls."
