"""What the providers' shapes have in common. It works on plain data, so it needs neither SDK."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from pydantic import BaseModel

from lndl_compiler import ActionCall, DecodingGrammar
from lndl_compiler.internal import CUT_REASONS, POSITIONAL, call_text, lookup, text_at

from ..rounds.foreign_calls import native_arguments
from ..values import Reply

Json = dict[str, Any]
_ANTHROPIC_INPUT = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def plain(given: Any) -> Json:
    data = given.model_dump(warnings=False) if isinstance(given, BaseModel) else given
    if not isinstance(data, Mapping):  # the SDKs hand back a body that is not JSON as text
        raise ValueError(f"expected the provider's JSON, and got {str(given)[:200]!r}")
    return dict(data)


def read_when_ready(response: Any, read: Callable[[Json], Reply]) -> Reply | Awaitable[Reply]:
    async def later() -> Reply:
        return read(plain(await response))

    return later() if inspect.isawaitable(response) else read(plain(response))


def openai_reply(completion: Json) -> Reply:
    message, reason = (lookup(completion, f"choices.0.{k}") for k in ("message", "finish_reason"))
    if not isinstance(message, dict):  # some gateways send an error with the status 200
        raise ValueError(
            f"the completion has no message: {completion.get('error') or 'no choices'}"
        )
    calls = [call.get("function") or call.get("custom") for call in message.get("tool_calls") or ()]
    filtered = (
        "The provider's content filter stopped the reply." if reason == "content_filter" else None
    )
    return Reply(
        text_at(message.get("content"), "content"),
        truncated=reason in CUT_REASONS,
        input_tokens=lookup(completion, "usage.prompt_tokens"),
        output_tokens=lookup(completion, "usage.completion_tokens"),
        tool_calls=[
            (call["name"], call.get("arguments") or call.get("input") or "")
            for call in filter(None, [*calls, message.get("function_call")])
        ],
        refusal=message.get("refusal") or filtered,
    )


def anthropic_reply(message: Json) -> Reply:
    blocks, reason = message.get("content"), message.get("stop_reason")
    if not isinstance(blocks, list):
        raise ValueError(f"the message has no content: {message.get('error') or reason}")
    counts = [n for key in _ANTHROPIC_INPUT if (n := lookup(message, f"usage.{key}")) is not None]
    explanation = lookup(message, "stop_details.explanation") or "It gave no reason."
    return Reply(
        text_at(blocks, "content"),
        truncated=reason in CUT_REASONS,
        input_tokens=sum(counts) if counts else None,
        output_tokens=lookup(message, "usage.output_tokens"),
        tool_calls=[(each["name"], each["input"]) for each in blocks if each["type"] == "tool_use"],
        refusal=explanation if reason == "refusal" else None,
    )


def with_grammar(options: Json, grammar: DecodingGrammar | str | None, field: str) -> Json:
    """`options`, with the grammar at the dotted path `field` of the request's body."""
    if grammar is None:
        return options
    *parents, last = ["extra_body", *field.split(".")]
    here = options = dict(options)
    for key in parents:
        here[key] = here = dict(here.get(key) or {})
    here[last] = str(grammar)
    return options


def named_arguments(call: ActionCall) -> Json:
    if any(name.startswith(POSITIONAL) for name in call.arguments):
        raise ValueError(
            f"{call.name!r} has positional arguments; compile with `tools` to name them"
        )
    return call.arguments


def action_call(identity: str, function: str, arguments: Any) -> ActionCall:
    try:
        parsed = native_arguments(arguments)
    except (ValueError, RecursionError) as failure:
        raise ValueError(
            f"the arguments of {function!r} are not a JSON object: {failure}"
        ) from None
    return ActionCall(identity, function, parsed, call_text(function, parsed))
