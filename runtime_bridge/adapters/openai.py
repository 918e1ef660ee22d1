"""OpenAI's SDK, and so any server with its chat completions."""

import json
from collections.abc import Awaitable, Sequence
from typing import Any

from lndl_compiler import ActionCall, DecodingGrammar

from ..values import Reply
from . import _providers
from ._extras import needs

with needs("openai"):
    from openai import AsyncOpenAI, OpenAI

__all__ = ["OpenAIChat", "from_tool_call", "to_tool_call"]


class OpenAIChat:
    """A `chat` for `run` and `arun`. `options` go to `client.chat.completions.create`.

    A `grammar` is sent at the dotted path `grammar_field` of the request's body.
    """

    def __init__(
        self,
        client: OpenAI | AsyncOpenAI,
        model: str,
        *,
        grammar: DecodingGrammar | str | None = None,
        grammar_field: str = "grammar",
        **options: Any,
    ) -> None:
        if options.get("stream") or options.get("n", 1) != 1:
            raise ValueError("a chat gives one whole reply, so it takes neither `stream` nor `n`")
        self._client = client
        self._options = _providers.with_grammar(options | {"model": model}, grammar, grammar_field)

    def __call__(
        self, messages: list[dict[str, Any]], tools: Sequence[dict[str, Any]] = ()
    ) -> Reply | Awaitable[Reply]:
        request: dict[str, Any] = self._options | {"messages": messages}
        if tools:
            request["tools"] = [{"type": "function", "function": tool} for tool in tools]
        response = self._client.chat.completions.create(**request)
        return _providers.read_when_ready(response, _providers.openai_reply)


def to_tool_call(call: ActionCall, call_id: str | None = None) -> dict[str, Any]:
    """An entry for a message's `tool_calls`. Its id is the alias, unless `call_id` is given."""
    function = {"name": call.function, "arguments": json.dumps(_providers.named_arguments(call))}
    return {"id": call_id or call.name, "type": "function", "function": function}


def from_tool_call(tool_call: Any) -> ActionCall:
    """Takes the SDK's object or a dict. The call's `name` is its id."""
    fields = _providers.plain(tool_call)
    if not (function := fields.get("function")):
        raise ValueError(f"a tool call of type {fields.get('type')!r} has no function")
    return _providers.action_call(fields["id"], function["name"], function.get("arguments") or "")
