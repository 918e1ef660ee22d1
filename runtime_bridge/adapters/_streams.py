"""An SDK's stream of events as a turn's chunks: each piece of text, then a `Reply` for the rest."""

import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, Protocol

from attrs import evolve

from lndl_compiler.internal import lookup, text_of

from ..values import Reply
from ._replies import Json, plain

Chunks = Iterator[str | Reply] | AsyncIterator[str | Reply]


class Events(Protocol):
    """Puts one provider's response together from its events, leaving out the text."""

    #: The response so far.
    body: Json
    #: The provider has said that the reply is over.
    ended: bool

    def feed(self, event: Json) -> str | None:
        """The text that `event` adds."""


def chunks_of(stream: Any, events: Events, reply_in: Callable[[Json], Reply]) -> Chunks:
    """Closing what this gives closes the provider's stream. An async client's is awaitable."""
    reader = _Reader(events, reply_in)

    def read() -> Iterator[str | Reply]:
        with stream:
            for event in stream:
                yield from reader.feed(event)
        yield reader.end()

    async def read_async() -> AsyncIterator[str | Reply]:
        async with await stream as opened:
            async for event in opened:
                for chunk in reader.feed(event):
                    yield chunk
        yield reader.end()

    return read_async() if inspect.isawaitable(stream) else read()


class _Reader:
    def __init__(self, events: Events, reply_in: Callable[[Json], Reply]) -> None:
        self._events, self._reply_in = events, reply_in

    def feed(self, event: Any) -> Iterator[str | Reply]:
        data = plain(event)
        if text := self._events.feed(data):
            yield text
        # Told as soon as it is known, so that a stream which is closed early still counts.
        if data.get("usage") or data.get("type") == "message_start":
            yield evolve(self._reply(), tool_calls=(), truncated=False, refusal=None)

    def end(self) -> Reply:
        if not self._events.ended:
            raise ConnectionError("the stream broke off before the provider gave a finish reason")
        return self._reply()

    def _reply(self) -> Reply:
        return evolve(self._reply_in(self._events.body), text=None)


class CompletionEvents:
    """OpenAI's chat completions."""

    def __init__(self) -> None:
        self._calls: dict[Any, Json] = {}
        self._message: Json = {"content": "", "refusal": ""}
        self._choice: Json = {"message": self._message}
        self.body: Json = {"choices": [self._choice]}
        self.ended = False

    def feed(self, event: Json) -> str | None:
        self.body["usage"] = event.get("usage") or self.body.get("usage")
        choice = (event.get("choices") or [{}])[0]
        delta = choice.get("delta") or {}
        # A gateway's last chunk may say "stop" after the model's own "length".
        if (reason := choice.get("finish_reason")) and not (self.ended and reason == "stop"):
            self._choice |= {key: value for key, value in choice.items() if key != "message"}
            self.ended = True
        self._message["refusal"] += delta.get("refusal") or ""
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for piece in delta.get("tool_calls") or legacy:
            call = self._calls.setdefault(piece.get("index"), {"name": "", "arguments": ""})
            for key in call:
                call[key] += (piece.get("function") or {}).get(key) or ""
            self._message["tool_calls"] = list(self._calls.values())
        return text_of(delta.get("content"))


class ResponseEvents:
    """OpenAI's Responses API, whose last event holds the whole response."""

    def __init__(self) -> None:
        self._item: int | None = None
        self.body: Json = {}
        self.ended = False

    def feed(self, event: Json) -> str | None:
        kind = event.get("type")
        if kind == "error":
            raise ValueError(f"the request failed: {event.get('message')}")
        if kind in ("response.completed", "response.incomplete", "response.failed"):
            self.body, self.ended = event["response"], True
        if kind != "response.output_text.delta":
            return None
        earlier, self._item = self._item, event.get("output_index")
        gap = "" if earlier in (None, self._item) else "\n"  # as `text_of` joins messages
        return f"{gap}{event['delta']}"


class MessageEvents:
    """Anthropic's messages."""

    def __init__(self) -> None:
        self._usage: Json = {}
        self._calls: dict[int, Json] = {}
        self.body: Json = {"content": [], "usage": self._usage}
        self.ended = False

    def feed(self, event: Json) -> str | None:
        usage = event.get("usage") or lookup(event, "message.usage") or {}
        self._usage |= {key: count for key, count in usage.items() if count is not None}
        block, delta = event.get("content_block") or {}, event.get("delta") or {}
        if block.get("type") == "tool_use":
            self._calls[event["index"]] = block | {"input": ""}
            self.body["content"] = list(self._calls.values())
        elif delta.get("partial_json") and event["index"] in self._calls:
            self._calls[event["index"]]["input"] += delta["partial_json"]
        elif delta.get("stop_reason"):
            self.body |= delta
        self.ended |= event.get("type") == "message_stop" or "stop_reason" in self.body
        return block.get("text") or delta.get("text")
