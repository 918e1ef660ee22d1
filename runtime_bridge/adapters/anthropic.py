"""The adapter for Anthropic's SDK, which also works with any server that has its Messages API."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from lndl_compiler import ActionCall, DecodingGrammar
from lndl_compiler.internal import NativeCall, round_report

from . import needs
from ._sdks import Answered, Json, SdkChat, plain, without_phase

with needs("anthropic"):
    from anthropic import Anthropic, AsyncAnthropic

__all__ = ["AnthropicChat", "from_tool_call", "to_tool_call"]
_MOST_MARKS = 4


class AnthropicChat(SdkChat):
    """A `chat` for `run` and `arun`. `options` go to `client.messages.create`.

    A `grammar` is sent at the dotted path `grammar_field`, for a server that takes one.
    `finish_reasons` are extra finish reasons that mark a complete reply. With `cache`, the system
    prompt and the conversation are marked for caching, as every round sends them again.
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
            definitions, messages=[m for m in without_phase(messages) if m["role"] != "system"]
        )
        contents = [self._system, *(m["content"] for m in messages if m["role"] == "system")]
        if system := [block for content in contents for block in _blocks(content)]:
            request["system"] = system
        if self._caches:
            _mark_for_cache(request)
        return self._read(self._client.messages.create(**request), "anthropic")


def _blocks(content: Any) -> list[dict[str, Any]]:
    listed = [content] if isinstance(content, str) else content
    return [{"type": "text", "text": each} if isinstance(each, str) else each for each in listed]


def _mark_for_cache(request: Json) -> None:
    """Adds cache breakpoints after the conversation and the system prompt, up to the API's limit.

    They go on blocks: a top-level `cache_control` would land on a repair's error message, and
    Bedrock rejects it for some models. Ours use the shortest TTL and come after the host's, since a
    breakpoint may not have a longer TTL than an earlier one.
    """
    body, messages = request | dict(request.get("extra_body") or {}), request["messages"]
    if body.get("cache_control") or any(_marks_in(messages)):
        return  # the host already controls how the conversation is cached
    room = _MOST_MARKS - len([*_marks_in(body.get("tools")), *_marks_in(body.get("system"))])
    last = len(messages) - 1 - bool(messages and _is_repair(messages[-1]))
    if room > 0 and last >= 0 and (marked := _marked(messages[last]["content"])):
        messages[last], room = messages[last] | {"content": marked}, room - 1
    if room > 0 and (marked := _marked(request.get("system", []))):
        request["system"] = marked


def _marks_in(content: Any) -> Iterator[Any]:
    """Yields every `cache_control`, including those nested in tool results and documents."""
    for each in content if isinstance(content, list | tuple) else [content]:
        if isinstance(each, dict):
            if mark := each.get("cache_control"):
                yield mark
            yield from _marks_in(each.get("content") or each.get("source"))


def _is_repair(message: Json) -> bool:
    """Whether a message asks for a repair. Later requests omit its error, so caching is no use."""
    text = message["content"] if isinstance(message["content"], str) else ""
    refusals = (round_report.REPLY_REFUSED, round_report.ANSWER_REFUSED, round_report.DRAFT_KEPT)
    return any(line in refusals for line in round_report.read_report(text).remarks)


def _marked(content: Any) -> list[Json] | None:
    """Adds `cache_control` to the last block. None if that block has it or can't take it."""
    *earlier, last = _blocks(content) or [{"text": ""}]
    is_thinking = last.get("type") in ("thinking", "redacted_thinking")
    if "cache_control" in last or is_thinking or last.get("text") == "":
        return None
    return [*earlier, last | {"cache_control": {"type": "ephemeral"}}]


def to_tool_call(call: ActionCall, call_id: str | None = None) -> dict[str, Any]:
    """A `tool_use` block. Its id is the alias, unless `call_id` is given."""
    native = NativeCall.of(call, call_id)
    return {"type": "tool_use", "id": native.id, "name": native.function, "input": native.arguments}


def from_tool_call(block: Any) -> ActionCall:
    """Converts a `tool_use` block (SDK object or dict). The block's id becomes the call's name."""
    fields = plain(block)
    if fields.get("type") != "tool_use":
        raise ValueError(f"a block of type {fields.get('type')!r} is not a tool call")
    return NativeCall(fields["id"], fields["name"], fields["input"]).action_call()
