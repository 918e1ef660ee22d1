"""The system prompt: the rules that the policy allows, then the target, then the tools."""

from lndl_compiler import dumps
from lndl_compiler.internal import as_lact

from ..contract import Contract
from ..policy import is_batched
from .outline import outline, signature
from .samples import NoSample, sample

_OPENING = """\
Reply in LNDL: tags inside one block, which opens with a line ```lndl and closes with a line ```. \
You may think in prose before it.
- `<lvar Model.field alias>value</lvar>` declares a value. Write it as it is, with no quotes or \
escapes. If it holds a tag like these, wrap it in `<![CDATA[...]]>`. Each tag has its own one-word \
alias.
- `OUT{field: [alias]}` ends the block and gives the answer. A group `[a, b]` is an object or a \
list. Numbers, `true`, `false`, `null` and quoted strings may stand for aliases."""
_CALLS = """\
- `<lact alias>tool(name="text", n=1)</lact>` calls a tool. Arguments are literals only. A call \
written any other way does not run."""
_BATCHED = """\
- A round either calls (`<lact>` tags, no OUT) or answers (OUT, no `<lact>`), never both. Results \
come in the next message. Read them, then write the answer yourself: OUT can't name a result."""
_INLINE = """\
- A call's alias in OUT stands for its result, and only the calls that OUT names run."""
_INLINE_LOOK = """\
- To see results first, write calls with no OUT. A later OUT can name their aliases."""
_NOTES = """\
- `<lvar note.key alias>` keeps a value, which a later OUT can name as `note.key`."""
_SEQUENTIAL = "- Calls run in order, and a result may stop the rest."
_OTHER_EXAMPLE = {"title": "text", "tags": ["first", "second"], "count": 1}


def write_guidance(contract: Contract) -> str:
    policy = contract.policy
    parts = [_rules(contract), f"The answer's schema:\n{outline(contract.schema)}"]
    parts.append(_answer_example(contract))
    if contract.tools:
        if policy.name != "lndl":
            tools = contract.tools.values()
            listed = (signature(tool.name, tool.description, tool.parameters) for tool in tools)
            parts.append("The tools:\n" + "\n".join(listed))
        parts += _call_example(contract)
        limit = min(policy.max_calls_per_round, policy.max_total_calls)
        if policy.name == "lndl-calls":
            parts.append(
                f"When you call, ask at once for every read that you already know you need, up to "
                f"{limit} calls. Answer only when you have read what the answer rests on."
            )
        elif policy.name == "lndl":
            parts.append(f"A round may make up to {limit} calls.")
    return "\n\n".join(parts)


def _rules(contract: Contract) -> str:
    policy, lines = contract.policy, [_OPENING]
    if contract.tools:
        lines += [_CALLS, _BATCHED if is_batched(policy) else _INLINE]
        if policy.round_budget > 1:
            lines += [_NOTES] if is_batched(policy) else [_INLINE_LOOK, _NOTES]
        if policy.sequential:
            lines.append(_SEQUENTIAL)
        lines += [f"- No call after `{name}` in a round runs." for name in policy.terminal_tools]
    return "\n".join(lines)


def _answer_example(contract: Contract) -> str:
    for with_optional in (True, False):
        try:
            data = sample(contract.schema, with_optional=with_optional)
            example = dumps(data, contract.target)
        except (NoSample, ValueError, TypeError):
            continue
        if contract.compiler.compile(example).ok:
            return f"An answer, with made-up values:\n{example}"
    # The target's own validators took no made-up value, and an example that fails would mislead.
    return f"An answer to another schema, to show the form:\n{dumps(_OTHER_EXAMPLE)}"


def _call_example(contract: Contract) -> list[str]:
    terminal = contract.policy.terminal_tools
    for tool in sorted(contract.tools.values(), key=lambda tool: tool.name in terminal):
        try:
            arguments = sample(tool.parameters, with_optional=False)
        except NoSample:
            continue
        if isinstance(arguments, dict):
            example = f"```lndl\n{as_lact('r1', tool.name, arguments)}\n```"
            if contract.compiler.compile(example).calls:
                return [f"A round that calls, with made-up arguments:\n{example}"]
    return []
