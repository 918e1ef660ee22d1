"""Serves the compiler and the bridge to non-Python programs, as line-delimited JSON-RPC 2.0.

The server keeps no state: a turn travels in the messages, as the text that `Turn.save` gives.
"""

import json
import math
from collections.abc import Callable
from textwrap import dedent
from typing import Any, BinaryIO

import attrs
from pydantic import ConfigDict, ValidationError, validate_call

from lndl_compiler import Compiler, Draft, lint
from lndl_compiler.internal import as_json, bounded_lines, exact_numbers, note_text

from .host_types import Reply, ToolError, TurnError
from .policy import DEFAULT, Policy
from .rounds.turn import Turn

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
    draft: str | None = None,
) -> Json:
    compiler = Compiler(schema, tools=tools, allow=allow or (), chains=chains)
    earlier = None if draft is None else Draft.restore(draft)
    # The client sends each note untrimmed, and the compiler needs the trimmed text as well.
    notes = {
        key: note_text(dedent(note).strip(), note) if isinstance(note, str) else note
        for key, note in (notes or {}).items()
    }
    result = compiler.compile(reply, results, notes, truncated=truncated or False, draft=earlier)
    kept = {k: getattr(n, "exact", n) for k, n in result.notes.items() if isinstance(n, str)}
    return as_json.result_json(result) | {"notes": kept} | _draft_json(result.draft)


def _draft_json(draft: Draft | None) -> Json:
    if draft is None:
        return {}
    return {"draft": {"saved": draft.save(), "data": draft.data, "prompt": draft.prompt}}


@_checked
def _lint(
    text: str,
    schema: Json | None = None,
    tools: list[Json] | None = None,
    markdown: bool = False,
    chains: bool = False,
) -> Json:
    found = lint(text, schema, tools=tools, markdown=markdown, chains=chains)
    return {"diagnostics": [as_json.diagnostic_json(each) for each in found]}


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
    kept: Json | None = None,
) -> Json:
    earlier = {"system": system, "history": history, "kept": kept}
    return _step(_new_turn(instruction, schema, tools, policy, **earlier))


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
def _hold(turn: str, calls: list[str]) -> Json:
    restored = Turn.restore(turn)
    restored.hold(*calls)
    return _step(restored)


@_checked
def _approve(turn: str, name: str, arguments: Json | None = None) -> Json:
    restored = Turn.restore(turn)
    restored.approve(name, arguments)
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
    if stop is not None and restored.pending:
        restored.stop(stop)
    return _step(restored)


def _step(turn: Turn[Any]) -> Json:
    """Builds the response for a turn: what the host must do next, and the saved turn."""
    step: Json
    if turn.pending:
        calls = [attrs.asdict(call) for call in turn.pending]
        step = {"next": "run", "calls": calls}
        if held := turn._engine.held():
            step |= {"next": "approve", "message": turn._engine.approval_message(held)}
    elif turn.state == "ended":
        try:
            outcome = turn.outcome()
            step = {"next": "end", "value": as_json.value_json(outcome.value), "error": None}
            if turn._is_conversation:
                step |= {"messages": outcome.messages, "kept": outcome.kept}
        except TurnError as failure:
            step = {"next": "end", "value": None, "error": str(failure)}
            step |= _draft_json(failure.draft)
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


METHODS: dict[str, Callable[..., Json]] = {
    "compile": _compile,
    "lint": _lint,
    "guidance": _guidance,
    "turn.start": _start,
    "turn.resume": _resume,
    "turn.reply": _reply,
    "turn.begin": _begin,
    "turn.hold": _hold,
    "turn.approve": _approve,
    "turn.results": _results,
}


_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_NO_SUCH_METHOD = -32601
_INVALID_PARAMS = -32602
_INTERNAL_ERROR = -32603
_OUT_OF_ORDER = -32000
_ENCODER = json.JSONEncoder(allow_nan=False)


def serve(source: BinaryIO, sink: BinaryIO, max_bytes: int) -> None:
    for _, line in bounded_lines(source, max_bytes):
        if line is None:
            response = _error(None, _INVALID_REQUEST, f"the message is over {max_bytes:,} bytes")
        else:
            response = _answer_line(line)
        if response:
            sink.write(response.encode() + b"\n")
            sink.flush()


def _finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError(f"{text[:40]} is not a finite number")
    return exact_numbers.unrounded(text)


def _answer_line(line: bytes) -> str:
    try:
        message = json.loads(line.decode("utf-8-sig"), parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError) as failure:
        return _error(None, _PARSE_ERROR, f"the line is not JSON in UTF-8: {failure}")
    if not (isinstance(message, list) and message):
        return _answer(message)
    responses = [response for each in message if (response := _answer(each))]
    return f"[{', '.join(responses)}]" if responses else ""


def _answer(request: Any) -> str:
    """Returns the JSON response to one request, or "" for a notification (one with no id)."""
    if not isinstance(request, dict) or isinstance(request.get("id"), bool | list | dict):
        return _error(None, _INVALID_REQUEST, "a request is an object, with a string or number id")
    if request.get("jsonrpc") != "2.0" or not isinstance(request.get("method"), str):
        message = 'a request has "jsonrpc": "2.0" and a "method"'
        return _error(request.get("id"), _INVALID_REQUEST, message)
    if "id" not in request:
        return ""  # a notification gets no response, and no method has side effects to run
    identity, name, params = request["id"], request["method"], request.get("params", {})
    if name not in METHODS:
        message = f"there is no method {name[:80]!r}; the methods are {', '.join(METHODS)}"
        return _error(identity, _NO_SUCH_METHOD, message)
    if not isinstance(params, dict):
        return _error(identity, _INVALID_PARAMS, "params are given by name, in an object")
    try:
        result = METHODS[name](**params)
        return exact_numbers.exact_json(
            {"jsonrpc": "2.0", "id": identity, "result": result}, _ENCODER.encode
        )
    except ValidationError as failure:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in failure.errors()[:10])
        return _error(identity, _INVALID_PARAMS, "; ".join(problems))
    except RecursionError:
        return _error(identity, _INVALID_PARAMS, "the params are nested too deeply")
    except (ValueError, TypeError) as failure:
        return _error(identity, _INVALID_PARAMS, str(failure))
    except RuntimeError as failure:
        return _error(identity, _OUT_OF_ORDER, str(failure))
    except Exception as failure:  # one bad message must not stop the server
        return _error(identity, _INTERNAL_ERROR, f"{type(failure).__name__}: {failure}")


def _error(identity: Any, code: int, message: str) -> str:
    error = {"code": code, "message": message}
    return exact_numbers.exact_json({"jsonrpc": "2.0", "id": identity, "error": error})
