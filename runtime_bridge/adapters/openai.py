"""Adapters for OpenAI's SDK. They work with any Chat Completions or Responses API server."""

from collections.abc import Iterable, Sequence
from typing import Any

from lndl_compiler import ActionCall, DecodingGrammar
from lndl_compiler.internal import NativeCall, exact_numbers, text_of

from ..host_types import Reply, cut_at_cap
from . import needs
from ._sdks import Answered, SdkChat, plain, without_phase

with needs("openai"):
    from openai import AsyncOpenAI, OpenAI

    from ._with_lndl import JobEvent, with_lndl

__all__ = [
    "JobEvent",
    "OpenAIChat",
    "OpenAIResponses",
    "from_tool_call",
    "to_tool_call",
    "with_lndl",
]


class OpenAIChat(SdkChat):
    """A `chat` for `run` and `arun`. `options` go to `client.chat.completions.create`.

    A `grammar` is sent at the dotted path `grammar_field` of the request's body. `finish_reasons`
    are extra finish reasons by which your server marks a complete reply.
    """

    def __init__(
        self,
        client: OpenAI | AsyncOpenAI,
        model: str,
        *,
        grammar: DecodingGrammar | str | None = None,
        grammar_field: str = "grammar",
        finish_reasons: Iterable[str] = (),
        **options: Any,
    ) -> None:
        if options.get("stream"):  # a stream reports token usage only if asked to
            options.setdefault("stream_options", {"include_usage": True})
        super().__init__(options | {"model": model}, grammar, grammar_field, finish_reasons)
        self._client = client

    def __call__(
        self, messages: list[dict[str, Any]], tools: Sequence[dict[str, Any]] = ()
    ) -> Answered:
        functions = [{"type": "function", "function": self._legal(tool)} for tool in tools]
        request = self._request(functions, messages=without_phase(messages))
        return self._read(self._client.chat.completions.create(**request), "openai-chat")


class OpenAIResponses(SdkChat):
    """Like `OpenAIChat`, for the Responses API. `options` go to `client.responses.create`."""

    def __init__(
        self,
        client: OpenAI | AsyncOpenAI,
        model: str,
        *,
        grammar: DecodingGrammar | str | None = None,
        grammar_field: str = "grammar",
        finish_reasons: Iterable[str] = (),
        **options: Any,
    ) -> None:
        super().__init__(options | {"model": model}, grammar, grammar_field, finish_reasons)
        self._client = client

    def __call__(
        self, messages: list[dict[str, Any]], tools: Sequence[dict[str, Any]] = ()
    ) -> Answered:
        # This API's default is strict, which would make every optional parameter required.
        functions = [{"type": "function", "strict": False, **self._legal(tool)} for tool in tools]
        request = self._request(functions, input=[m for m in messages if m["role"] != "system"])
        system = [text_of(m["content"]) or "" for m in messages if m["role"] == "system"]
        if system := list(filter(None, [request.get("instructions"), *system])):
            request["instructions"] = "\n\n".join(system)
        return self._read(self._client.responses.create(**request), "openai-responses")

    def _reply(self, response: Any) -> Reply:
        return cut_at_cap(super()._reply(response), self._options.get("max_output_tokens"))


def to_tool_call(call: ActionCall, call_id: str | None = None) -> dict[str, Any]:
    """An entry for a message's `tool_calls`. Its id is the alias, unless `call_id` is given."""
    native = NativeCall.of(call, call_id)
    function = {"name": native.function, "arguments": exact_numbers.exact_json(native.arguments)}
    return {"id": native.id, "type": "function", "function": function}


def from_tool_call(tool_call: Any) -> ActionCall:
    """Converts a tool call (SDK object or dict) to an `ActionCall` whose `name` is the call id."""
    fields = plain(tool_call)
    if not (function := fields.get("function")):
        raise ValueError(f"a tool call of type {fields.get('type')!r} has no function")
    return NativeCall(fields["id"], function["name"], function.get("arguments") or "").action_call()
