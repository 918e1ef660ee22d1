"""Reads a reply that the host's `chat` function streams in chunks."""

import asyncio
import inspect
from collections.abc import AsyncIterable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from attrs import asdict, evolve, frozen

from ..host_types import Reply
from .workers import Workers

END = object()


def is_chunked(value: Any) -> bool:
    return isinstance(value, Iterable | AsyncIterable) and not isinstance(
        value, str | bytes | Mapping
    )


class ReplySoFar:
    """Merges chunks. Text and tool calls accumulate, and other fields take their latest value."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._rest = Reply()

    def add(self, chunk: Any) -> str:
        if isinstance(chunk, Reply):
            fields = asdict(chunk, recurse=False)
            changes = {key: v for key, v in fields.items() if v is not None and v is not False}
            changes["tool_calls"] = (*self._rest.tool_calls, *chunk.tool_calls)
            self._rest, chunk = evolve(self._rest, **changes), chunk.text
        elif not isinstance(chunk, str | None):
            raise TypeError(f"a chunk is a str, a Reply or None, not {type(chunk).__name__}")
        self._texts.append(chunk or "")
        return self._texts[-1]

    def reply(self) -> Reply:
        return evolve(self._rest, text="".join(self._texts))


@frozen
class _Request:
    chunk: Future[Any]
    #: A future for the next request to read a chunk. It resolves to None when reading must stop.
    following: "Future[_Request | None]"


class ChunkReader:
    """Reads one chunk at a time, and only when asked, so that nothing is read after a close.

    One thread or task reads them all, as a generator may hold a context or a cancel scope open.
    """

    def __init__(self, chunks: Any, workers: Workers, *, here: bool) -> None:
        self._requests: Future[_Request | None] = Future()
        self._steps = None
        #: Completes once the stream is closed. Its result is a `Raised` if reading failed.
        self.closed: Future[Any]
        if isinstance(chunks, AsyncIterable):
            self.closed = workers.start(partial(_aread, chunks, self._requests), here=True)
        elif here:
            self._steps, self.closed = _read(chunks, self._requests), Future()
        else:
            self.closed = workers.start(partial(list, _read(chunks, self._requests)))

    def next(self) -> Future[Any]:
        """Asks for the next chunk, and returns a future for it, or for `END` if none is left."""
        request = _Request(Future(), Future())
        asked, self._requests = self._requests, request.following
        asked.set_result(request)
        if self._steps:
            next(self._steps)
        return request.chunk

    def close(self) -> None:
        if not self._requests.done():
            self._requests.set_result(None)
        if self._steps and not self.closed.done():
            next(self._steps, None)
            self.closed.set_result(None)


def _read(chunks: Iterable[Any], requests: Future[_Request | None]) -> Iterator[None]:
    iterator = iter(chunks)
    try:
        while request := requests.result():
            request.chunk.set_result(next(iterator, END))
            requests = request.following
            yield
    finally:
        for close in _closers(iterator, chunks):
            with suppress(Exception):  # a failed close must not hide the reply or another error
                close()


async def _aread(chunks: AsyncIterable[Any], requests: Future[_Request | None]) -> None:
    iterator = aiter(chunks)
    try:
        while request := await asyncio.shield(asyncio.wrap_future(requests)):
            request.chunk.set_result(await anext(iterator, END))
            requests = request.following
    finally:
        for close in _closers(iterator, chunks):
            with suppress(Exception):
                if inspect.isawaitable(closing := close()):
                    await closing


def _closers(iterator: Any, chunks: Any) -> list[Any]:
    """Returns the close methods of a stream and of its iterator, which may be separate objects."""
    owners = [chunks] if iterator is chunks else [iterator, chunks]
    found = (getattr(each, "aclose", None) or getattr(each, "close", None) for each in owners)
    return [close for close in found if close]
