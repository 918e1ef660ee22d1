"""The trial's baseline: an ordinary agent loop that uses the provider's native tool calls."""

from collections.abc import Callable
from concurrent.futures import wait
from contextlib import closing
from functools import partial
from typing import Any

from lndl_compiler import ActionCall
from lndl_compiler.internal import exact_numbers, halt_of

from ..contract import Contract
from ..host_types import AbortTurn, Reply, ToolError
from ..prompting.sending import in_history, sendable
from ..rounds import batch
from ..rounds.results import as_text, drained
from ..rounds.state import BatchCall
from ..running.workers import Raised, Workers
from ..spend import Meter

_SYSTEM = (
    "Use the tools to find the answer. Ask at once for every read that you already know you need."
)
_ANSWER = "Now give your final answer."
_CUT = "Your reply was cut off, so nothing in it ran. Write it again, more briefly."


def react(
    question: str,
    chat: Callable[..., Reply],
    contract: Contract,
    answer_request: bool,
    meter: Meter,
) -> Reply:
    """Runs the loop and returns its last reply. Calls are checked and capped as in an LNDL turn."""
    messages: list[dict[str, Any]] = [{"role": "system", "content": _SYSTEM}]
    messages.append({"role": "user", "content": question})

    def ask(tools: list[dict[str, Any]]) -> Reply:
        meter.requests += 1
        meter.add_calls(meter.requests, 0)
        reply = chat(messages, tools)
        meter.add_usage(reply)
        messages.append({"role": "assistant", "content": in_history(reply.text)})
        return reply

    for number in range(1, contract.policy.round_budget + 1):
        reply = ask(contract.definitions())
        if reply.refusal or halt_of(reply.cut_reason or ""):
            return reply
        if not (reply.truncated or reply.tool_calls or answer_request):
            return reply
        if reply.truncated:
            meter.causes[number] = "truncated"
            messages.append({"role": "user", "content": _CUT})
        elif reply.tool_calls:
            messages[-1:] = _run_calls(reply, contract, meter)
        else:
            break
    messages.append({"role": "user", "content": _ANSWER})
    return ask([])


def _run_calls(reply: Reply, contract: Contract, meter: Meter) -> list[dict[str, Any]]:
    """Runs a reply's tool calls. Returns the assistant message, then one message per result."""
    found = contract.passes.foreign_calls("", reply.tool_calls)
    with closing(Workers()) as workers:
        running = {
            index: workers.start(partial(lambda call: contract.prepared(call).run(), each.call))
            for index, each in enumerate(found)
            if each.call and not each.problems
        }
        wait(running.values())
    meter.add_calls(meter.requests, len(running))
    if not running:
        problems = found[0].problems
        meter.causes[meter.requests] = problems[0].code.value if problems else "invalid-call"
    calls, results = [], []
    for index, ((name, _), each) in enumerate(zip(reply.tool_calls, found, strict=True)):
        call = each.call or ActionCall("", name, {}, "")
        refusal = (
            " ".join(str(p.message) for p in each.problems) or "The arguments are not valid JSON."
        )
        result = running[index].result() if index in running else ToolError(refusal)
        result = result.error if isinstance(result, Raised) else drained(result)
        if isinstance(result, AbortTurn) or batch.is_exit(result):
            raise result
        batched, identity = BatchCall.of(call), f"call_{meter.requests}_{index}"
        # The baseline shows results as JSON, as most tool loops do.
        shown = result if isinstance(result, BaseException) else as_text(result)
        batch.record(batched, shown, contract.policy)
        function = {"name": sendable(name), "arguments": exact_numbers.exact_json(call.arguments)}
        calls.append({"id": identity, "type": "function", "function": function})
        text = sendable(batched.shown) + (f" ({batched.extent})" if batched.extent else "")
        results.append({"role": "tool", "tool_call_id": identity, "content": text})
    prose = sendable(reply.text or "").strip()
    return [{"role": "assistant", "content": prose or None, "tool_calls": calls}, *results]
