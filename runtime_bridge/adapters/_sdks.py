"""A provider's response or stream as a `Reply`, and what the adapters for SDKs share."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping
from typing import Any, Protocol

from attrs import evolve
from pydantic import BaseModel

from lndl_compiler import ActionCall, DecodingGrammar
from lndl_compiler.internal import (
    POSITIONAL,
    REFUSED,
    Response,
    blocks_of,
    call_text,
    error_in,
    finished_reasons,
    first_choice,
    lookup,
    native_arguments,
    read_response,
    refusal_in,
    text_of,
)

from ..values import Reply

Json = dict[str, Any]
# A native call is a block of one of these types, or is held under one of these keys.
_CALL_TYPES = ("tool_use", "function_call", "custom_tool_call")
_CALL_KEYS = ("function", "custom", "function_call", "functionCall", "toolUse")


def reply_from(response: Any, finish_reasons: Iterable[str] = ()) -> Reply:
    """The `Reply` in a provider's response: an SDK's object, or its JSON as a dict.

    `finish_reasons` are your server's own words for a whole reply. A response that holds no
    reply is a `ValueError`.

    >>> reply_from({"message": {"content": "OUT{n:"}, "done_reason": "length"}).cut_reason
    'length'
    """
    body = plain(response)
    found = read_response([[body]], finished_reasons(finish_reasons))
    if not (found and found.choices[0].text) and (error := error_in(body)):
        raise ValueError(f"the request failed: {error}")  # some gateways send it with status 200
    if found is None:
        if refusal := refusal_in(body):
            return Reply(refusal=refusal)
        raise ValueError(f"the response holds no reply; it has {', '.join(map(repr, body))}")
    text, cut = found.choices[0]
    counts: dict[str, Any] = {
        name: _total(body, paths) for name, paths in found.provider.usage._asdict().items()
    }
    refusal = refusal_in(body) or refusal_for(cut)
    return Reply(text, cut, tool_calls=list(_native_calls(found)), refusal=refusal, **counts)


def refusal_for(cut: str | bool) -> str | None:
    """What to say for a finish reason after which asking again is no use."""
    if str(cut).lower() not in REFUSED:
        return None
    if cut == "refusal":
        return "It gave no reason."
    return f"The provider's content filter stopped the reply ({cut})."


def plain(given: Any) -> Json:
    data = given.model_dump(warnings=False) if isinstance(given, BaseModel) else given
    if not isinstance(data, Mapping):  # the SDKs hand back a body that is not JSON as text
        raise ValueError(f"expected the provider's JSON, and got {str(given)[:200]!r}")
    return dict(data)


def _total(body: Json, paths: Iterable[str]) -> int | None:
    counts = [count for path in paths if (count := lookup(body, path)) is not None]
    return sum(counts) if counts else None


def _native_calls(response: Response) -> Iterator[tuple[str, Any]]:
    provider, choice = response.provider, first_choice(response)
    for block in blocks_of(lookup(choice, provider.content)):
        if block.get("type") in _CALL_TYPES or any(map(block.get, _CALL_KEYS)):
            yield _call_in(block)
    for listed in filter(None, (lookup(choice, path) for path in provider.calls)):
        yield from map(_call_in, [listed] if isinstance(listed, dict) else listed)


def _call_in(entry: Json) -> tuple[str, Any]:
    call = next(filter(None, map(entry.get, _CALL_KEYS)), entry)
    given = (call.get(key) for key in ("arguments", "input", "args"))
    return call.get("name") or "", next((each for each in given if each is not None), "")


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


Answered = Reply | Awaitable[Reply] | Chunks


class SdkChat:
    """Holds the options that go with every request, and reads each response."""

    def __init__(
        self,
        options: Json,
        grammar: DecodingGrammar | str | None,
        grammar_field: str,
        finish_reasons: Iterable[str],
    ) -> None:
        for name in ("messages", "input"):
            if name in options:
                raise ValueError(
                    f"the turn writes each request's `{name}`; give yours to `run` as `system=` "
                    "and `history=`"
                )
        if options.get("n", 1) != 1:
            raise ValueError("a chat gives one reply, so it does not take `n`")
        self._options = _with_grammar(options, grammar, grammar_field)
        self._finished = finished_reasons(finish_reasons)

    def _request(self, tools: list[Json], **fields: Any) -> Json:
        request = self._options | fields
        if tools:
            request["tools"] = [*(request.get("tools") or ()), *tools]
        return request

    def _read(self, response: Any, events: Events) -> Answered:
        async def later() -> Reply:
            return self._reply(await response)

        if self._options.get("stream"):
            return chunks_of(response, events, self._reply)
        return later() if inspect.isawaitable(response) else self._reply(response)

    def _reply(self, response: Any) -> Reply:
        return reply_from(response, self._finished)


def _with_grammar(options: Json, grammar: DecodingGrammar | str | None, field: str) -> Json:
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
