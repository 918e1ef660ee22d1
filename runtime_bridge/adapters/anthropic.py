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
    `finish_reasons` are your server's own words for a whole reply. With `cache`, the tools and the
    system prompt are marked for caching, as every round sends them again.
    """

    def __init__(
        self,
        client: Anthropic | AsyncAnthropic,
        model: str,
        *,
        max_tokens: int = 4096,
        cache: bool = True,
        grammar: DecodingGrammar | str | None = None,
        grammar_field: str = "grammar",
        finish_reasons: Iterable[str] = (),
        **options: Any,
    ) -> None:
        self._client, self._caches = client, cache
        self._system = options.pop("system", None) or []
        options |= {"model": model, "max_tokens": max_tokens}
        super().__init__(options, grammar, grammar_field, finish_reasons)

    def __call__(
        self, messages: list[dict[str, Any]], tools: Sequence[dict[str, Any]] = ()
    ) -> Answered:
        definitions = [
            {"name": t["name"], "description": t["description"], "input_schema": t["parameters"]}
            for t in map(self._legal, tools)
        ]
        request = self._request(
            definitions, messages=[m for m in messages if m["role"] != "system"]
        )
        contents = [self._system, *(m["content"] for m in messages if m["role"] == "system")]
        if system := [block for content in contents for block in _blocks(content)]:
            request["system"] = system
            if self._caches and _may_mark(request):
                system[-1] = {"cache_control": {"type": "ephemeral"}, **system[-1]}
        return self._read(self._client.messages.create(**request), "anthropic")


def _blocks(content: Any) -> list[dict[str, Any]]:
    listed = [content] if isinstance(content, str) else content
    return [{"type": "text", "text": each} if isinstance(each, str) else each for each in listed]


def _may_mark(request: dict[str, Any]) -> bool:
    """A request may have four marks, and a host that marks its messages has a plan of its own."""
    later = [request, *(block for m in request["messages"] for block in _blocks(m["content"]))]
    earlier = [*request.get("tools", ()), *request["system"]]
    marks = [[each for each in part if each.get("cache_control")] for part in (earlier, later)]
    return len(marks[0]) < 4 and not marks[1]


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
