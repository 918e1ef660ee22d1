"""Converts a provider's response or stream to a `Reply`, and holds the adapters' shared helpers."""

import inspect
import re
import zlib
from collections.abc import AsyncIterator, Awaitable, Iterable, Iterator, Mapping
from typing import Any

from attrs import evolve
from pydantic import BaseModel

from lndl_compiler import DecodingGrammar
from lndl_compiler.internal import ReplyReader

from ..host_types import Reply

Json = dict[str, Any]
Chunks = Iterator[str | Reply] | AsyncIterator[str | Reply]
_LEGAL_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
Answered = Reply | Awaitable[Reply] | Chunks


def reply_from(response: Any, finish_reasons: Iterable[str] = ()) -> Reply:
    """The `Reply` in a provider's response: an SDK's object, or its JSON as a dict.

    `finish_reasons` are extra finish reasons by which your server marks a complete reply. A
    response that holds no reply is a `ValueError`.

    >>> reply_from({"message": {"content": "OUT{n:"}, "done_reason": "length"}).cut_reason
    'length'
    """
    return Reply(**ReplyReader(finish_reasons).read(plain(response)))


def plain(given: Any) -> Json:
    data = given.model_dump(warnings=False) if isinstance(given, BaseModel) else given
    if not isinstance(data, Mapping):  # for a non-JSON response body, the SDKs return a string
        raise ValueError(f"expected the provider's JSON, and got {str(given)[:200]!r}")
    return dict(data)


def without_phase(messages: list[Json]) -> list[Json]:
    """Removes each message's `phase`, which only OpenAI's Responses API accepts."""
    return [{key: value for key, value in each.items() if key != "phase"} for each in messages]


class SdkChat:
    """Holds the options that go with every request, and reads each response."""

    def __init__(
        self,
        options: Json,
        grammar: DecodingGrammar | str | None,
        grammar_field: str,
        finish_reasons: Iterable[str],
    ) -> None:
        # An SDK would send None as null. `timeout` is not sent, and None there means no limit.
        options = {k: v for k, v in options.items() if v is not None or k == "timeout"}
        for name in ("messages", "input"):
            if name in options:
                raise ValueError(
                    f"the turn writes each request's `{name}`; give yours to `run` as `system=` "
                    "and `history=`"
                )
        for name in ("conversation", "previous_response_id"):
            if options.get(name):
                raise ValueError(f"each request has the whole history, so `{name}` would repeat it")
        if options.get("background"):
            raise ValueError("a turn waits for each reply, so it does not take `background`")
        if options.get("n", 1) != 1:
            raise ValueError("a chat gives one reply, so it does not take `n`")
        self._options = _with_grammar(options, grammar, grammar_field)
        self._reader = ReplyReader(finish_reasons)
        #: The real name of each renamed tool, keyed by the name that the provider was sent.
        self._names: dict[str, str] = {}

    def _legal(self, tool: Json) -> Json:
        """Renames a tool whose name providers would reject, such as MCP's `files.read`."""
        if _LEGAL_NAME.fullmatch(name := tool["name"]):
            return tool
        stem = re.sub(r"[^a-zA-Z0-9_-]", "_", name)[:55]
        self._names[sent := f"{stem}_{zlib.crc32(name.encode()):08x}"] = name
        said = f"Call it as `{name}`. {tool['description']}".strip()
        return tool | {"name": sent, "description": said}

    def _request(self, tools: list[Json], **fields: Any) -> Json:
        request = self._options | fields
        if tools:
            request["tools"] = [*(request.get("tools") or ()), *tools]
        return request

    def _read(self, response: Any, provider: str) -> Answered:
        async def later() -> Reply:
            return self._reply(await response)

        if self._options.get("stream"):
            return self._chunks(response, provider)
        return later() if inspect.isawaitable(response) else self._reply(response)

    def _reply(self, response: Any) -> Reply:
        reply = Reply(**self._reader.read(plain(response)))
        calls = [(self._names.get(name, name), given) for name, given in reply.tool_calls]
        return evolve(reply, tool_calls=calls)

    def _chunks(self, stream: Any, provider: str) -> Chunks:
        """Yields text chunks, then a `Reply` with the metadata. Closing this closes `stream`."""
        events = self._reader.events(provider)

        def chunks_in(event: Json) -> Iterator[str | Reply]:
            if text := events.text_in(event):
                # Every chunk carries the phase, so that a stream that is closed early still has it.
                yield Reply(text, phase=events.phase) if events.phase else text
            if events.has_usage(event):  # sent now, in case the stream is closed early
                reply = self._reply(events.body)
                yield evolve(reply, text=None, tool_calls=(), truncated=False, refusal=None)

        def last() -> Reply:
            if not events.ended:
                raise ConnectionError(
                    "the stream broke off before the provider gave a finish reason"
                )
            reply = self._reply(events.body)
            events.check()
            return evolve(reply, text=None)

        def read() -> Iterator[str | Reply]:
            with stream:
                for event in stream:
                    yield from chunks_in(plain(event))
            yield last()

        async def read_async() -> AsyncIterator[str | Reply]:
            async with await stream as opened:
                async for event in opened:
                    for chunk in chunks_in(plain(event)):
                        yield chunk
            yield last()

        return read_async() if inspect.isawaitable(stream) else read()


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
