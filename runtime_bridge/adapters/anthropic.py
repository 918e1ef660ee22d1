"""Anthropic's SDK, and so any server with its messages API."""

from collections.abc import Awaitable, Sequence
from typing import Any

from lndl_compiler import ActionCall, DecodingGrammar

from ..values import Reply
from . import _providers
from ._extras import needs

with needs("anthropic"):
    from anthropic import Anthropic, AsyncAnthropic

__all__ = ["AnthropicChat", "from_tool_call", "to_tool_call"]


class AnthropicChat:
    """A `chat` for `run` and `arun`. `options` go to `client.messages.create`.

    A `grammar` is sent at the dotted path `grammar_field`, for a server that takes one.
    """

    def __init__(
        self,
        client: Anthropic | AsyncAnthropic,
        model: str,
        *,
        max_tokens: int = 4096,
        grammar: DecodingGrammar | str | None = None,
        grammar_field: str = "grammar",
        **options: Any,
    ) -> None:
        if options.get("stream"):
            raise ValueError("a chat gives one whole reply, so it does not take `stream`")
        self._client = client
        self._system = options.pop("system", None) or []
        options |= {"model": model, "max_tokens": max_tokens}
        self._options = _providers.with_grammar(options, grammar, grammar_field)

    def __call__(
        self, messages: list[dict[str, Any]], tools: Sequence[dict[str, Any]] = ()
    ) -> Reply | Awaitable[Reply]:
        request: dict[str, Any] = self._options | {
            "messages": [m for m in messages if m["role"] != "system"]
        }
        own = [self._system] if isinstance(self._system, str) else self._system
        if system := [*own, *(m["content"] for m in messages if m["role"] == "system")]:
            request["system"] = [
                {"type": "text", "text": s} if isinstance(s, str) else s for s in system
            ]
        if tools:
            request["tools"] = [
                {
                    "name": t["name"],
                    "description": t["description"],
                    "input_schema": t["parameters"],
                }
                for t in tools
            ]
        response = self._client.messages.create(**request)
        return _providers.read_when_ready(response, _providers.anthropic_reply)


def to_tool_call(call: ActionCall, call_id: str | None = None) -> dict[str, Any]:
    """A `tool_use` block. Its id is the alias, unless `call_id` is given."""
    arguments = _providers.named_arguments(call)
    return {
        "type": "tool_use",
        "id": call_id or call.name,
        "name": call.function,
        "input": arguments,
    }


def from_tool_call(block: Any) -> ActionCall:
    """Takes the SDK's `tool_use` block or a dict. The call's `name` is its id."""
    fields = _providers.plain(block)
    if fields.get("type") != "tool_use":
        raise ValueError(f"a block of type {fields.get('type')!r} is not a tool call")
    return _providers.action_call(fields["id"], fields["name"], fields["input"])
