"""Anthropic's SDK, and so any server with its messages API."""

from collections.abc import Iterable, Sequence
from typing import Any

from lndl_compiler import ActionCall, DecodingGrammar
from lndl_compiler.internal import NativeCall

from . import needs
from ._sdks import Answered, SdkChat, plain

with needs("anthropic"):
    from anthropic import Anthropic, AsyncAnthropic

__all__ = ["AnthropicChat", "from_tool_call", "to_tool_call"]


class AnthropicChat(SdkChat):
    """A `chat` for `run` and `arun`. `options` go to `client.messages.create`.

    A `grammar` is sent at the dotted path `grammar_field`, for a server that takes one.
    `finish_reasons` are your server's own words for a whole reply.
    """

    def __init__(
        self,
        client: Anthropic | AsyncAnthropic,
        model: str,
        *,
        max_tokens: int = 4096,
        grammar: DecodingGrammar | str | None = None,
        grammar_field: str = "grammar",
        finish_reasons: Iterable[str] = (),
        **options: Any,
    ) -> None:
        self._client = client
        self._system = options.pop("system", None) or []
        options |= {"model": model, "max_tokens": max_tokens}
        super().__init__(options, grammar, grammar_field, finish_reasons)

    def __call__(
        self, messages: list[dict[str, Any]], tools: Sequence[dict[str, Any]] = ()
    ) -> Answered:
        definitions = [
            {"name": t["name"], "description": t["description"], "input_schema": t["parameters"]}
            for t in tools
        ]
        request = self._request(
            definitions, messages=[m for m in messages if m["role"] != "system"]
        )
        own = [self._system] if isinstance(self._system, str) else self._system
        if system := [*own, *(m["content"] for m in messages if m["role"] == "system")]:
            request["system"] = [
                {"type": "text", "text": s} if isinstance(s, str) else s for s in system
            ]
        return self._read(self._client.messages.create(**request), "anthropic")


def to_tool_call(call: ActionCall, call_id: str | None = None) -> dict[str, Any]:
    """A `tool_use` block. Its id is the alias, unless `call_id` is given."""
    native = NativeCall.of(call, call_id)
    return {"type": "tool_use", "id": native.id, "name": native.function, "input": native.arguments}


def from_tool_call(block: Any) -> ActionCall:
    """Takes the SDK's `tool_use` block or a dict. The call's `name` is its id."""
    fields = plain(block)
    if fields.get("type") != "tool_use":
        raise ValueError(f"a block of type {fields.get('type')!r} is not a tool call")
    return NativeCall(fields["id"], fields["name"], fields["input"]).action_call()
