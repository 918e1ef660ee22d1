"""The server's methods. Each takes and gives JSON data, and none keeps any state."""

from typing import Any

import attrs
from pydantic import ConfigDict, validate_call

from lndl_compiler import Compiler, lint
from lndl_compiler.internal import diagnostic_json, result_json, value_json

from ..policy import DEFAULT, Policy
from ..rounds.turn import Turn
from ..values import Reply, ToolError, TurnError
from .protocol import Methods

Json = dict[str, Any]
_checked = validate_call(config=ConfigDict(strict=True))


@_checked
def _compile(
    reply: str | None,
    schema: Json | None = None,
    tools: list[Json] | None = None,
    results: Json | None = None,
    notes: Json | None = None,
    truncated: bool | str | None = False,
    allow: list[str] | None = None,
    chains: bool = False,
) -> Json:
    compiler = Compiler(schema, tools=tools, allow=allow or (), chains=chains)
    result = compiler.compile(reply, results, notes, truncated=truncated or False)
    kept = {key: note for key, note in result.notes.items() if isinstance(note, str)}
    return result_json(result) | {"notes": kept}


@_checked
def _lint(
    text: str,
    schema: Json | None = None,
    tools: list[Json] | None = None,
    markdown: bool = False,
    chains: bool = False,
) -> Json:
    found = lint(text, schema, tools=tools, markdown=markdown, chains=chains)
    return {"diagnostics": [diagnostic_json(each) for each in found]}


def _new_turn(
    instruction: str | list[Any],
    schema: Json | None,
    tools: list[Json] | None,
    policy: str | Json,
    **conversation: Any,
) -> Turn[Any]:
    named = Policy.named(policy) if isinstance(policy, str) else Policy.named(**policy)
    if named.timeout is not None:
        raise ValueError("the server keeps no clock between messages, so the host keeps `timeout`")
    return Turn(instruction, tools=tools or (), target=schema, policy=named, **conversation)


@_checked
def _guidance(
    schema: Json | None = None, tools: list[Json] | None = None, policy: str | Json = DEFAULT
) -> Json:
    return {"guidance": _new_turn("", schema, tools, policy).guidance}


@_checked
def _start(
    instruction: str | list[Any],
    schema: Json | None = None,
    tools: list[Json] | None = None,
    policy: str | Json = DEFAULT,
    system: str | None = None,
    history: list[Json] | None = None,
) -> Json:
    return _step(_new_turn(instruction, schema, tools, policy, system=system, history=history))


@_checked
def _resume(turn: str) -> Json:
    return _step(Turn.restore(turn))


@_checked
def _reply(
    turn: str,
    reply: str | None,
    truncated: bool | str | None = False,
    tool_calls: list[Json] | None = None,
    refusal: str | None = None,
) -> Json:
    restored = Turn.restore(turn)
    native = [(str(call.get("name")), call.get("arguments", {})) for call in tool_calls or ()]
    restored.receive_reply(Reply(reply, truncated or False, tool_calls=native, refusal=refusal))
    return _step(restored)


@_checked
def _begin(turn: str) -> Json:
    restored = Turn.restore(turn)
    restored.begin()
    return _step(restored)


@_checked
def _results(
    turn: str,
    results: Json | None = None,
    errors: dict[str, str] | None = None,
    denied: dict[str, str] | None = None,
    stop: str | None = None,
) -> Json:
    results, errors, denied = results or {}, errors or {}, denied or {}
    if len({*results, *errors, *denied}) < len(results) + len(errors) + len(denied):
        raise ValueError("an alias is in more than one of results, errors and denied")
    restored = Turn._as_saved(turn)
    restored.receive_results(results | {alias: ToolError(text) for alias, text in errors.items()})
    for alias, reason in denied.items():
        restored.deny(alias, reason)
    if stop is not None and restored.state == "results":
        restored.stop(stop)
    return _step(restored)


def _step(turn: Turn[Any]) -> Json:
    """What the host is to do next."""
    step: Json
    if turn.state == "results":
        step = {"next": "run", "calls": [attrs.asdict(call) for call in turn.pending]}
    elif turn.state == "ended":
        try:
            outcome = turn.outcome()
            step = {"next": "end", "value": value_json(outcome.value), "error": None}
            if turn._is_conversation:
                step["messages"] = outcome.messages
        except TurnError as failure:
            step = {"next": "end", "value": None, "error": str(failure)}
    else:
        step = {"next": "ask", "instruction": turn.next_instruction()}
        step |= {"messages": turn.messages, "tools": turn.tool_schemas}
    if turn.interrupted:
        step["interrupted"] = list(map(attrs.asdict, turn.interrupted))
    rounds = [
        {"outcome": each.outcome, "error": each.error, "calls": each.actions_executed}
        for each in turn.trace.rounds
    ]
    return step | {"rounds": rounds, "turn": turn.save()}


METHODS: Methods = {
    "compile": _compile,
    "lint": _lint,
    "guidance": _guidance,
    "turn.start": _start,
    "turn.resume": _resume,
    "turn.reply": _reply,
    "turn.begin": _begin,
    "turn.results": _results,
}
