"""`Stream`: chunks in, events out."""

from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Callable,
    Collection,
    Iterable,
    Iterator,
)
from typing import Any, Generic, TypeVar

from ..assembly.target import Target
from ..diagnostics import Code
from ..result import Result
from .event_builder import Progress
from .events import StreamEvent
from .follower import Follower

T = TypeVar("T")
# The follower copies what it holds at each step, so it is given a long chunk in parts.
_PART = 512


class Stream(Generic[T]):
    """One reply, read as it is written. `Compiler.stream()` makes one.

    >>> from lndl_compiler import Compiler
    >>> stream = Compiler().stream()
    >>> [event.kind for event in stream.feed("<lvar Trip.city c>Ly")], stream.partial
    (['open', 'text'], {'city': 'Ly'})
    >>> _ = stream.feed("on</lvar> OUT{c}")
    >>> stream.close().value
    {'city': 'Lyon'}
    """

    def __init__(
        self,
        compile_text: Callable[[str, bool | str], Result[T]],
        target: Target,
        allow: Collection[Code],
        max_chars: int,
        starts_in_reasoning: bool,
    ) -> None:
        self._compile, self._max_chars = compile_text, max_chars
        self._chunks: list[str] = []
        self._length = 0
        self._closed = False
        self._progress = Progress(
            target, allow, lambda text: compile_text(text, False), lambda end: self._reply()[:end]
        )
        self._follower = Follower(self._progress).run(starts_in_reasoning)
        next(self._follower)
        self._spaces: list[str] = []

    @property
    def partial(self) -> Any:
        """The value so far, as plain data that is not validated. Don't change it in place."""
        return self._progress.partial()

    def feed(self, chunk: str | None) -> list[StreamEvent]:
        """Add the next piece of the reply, and get the events that it settles."""
        if self._closed:
            raise RuntimeError("this stream is closed")
        if chunk is not None and not isinstance(chunk, str):
            raise TypeError(f"a chunk is a str or None, not {type(chunk).__name__}")
        if not chunk or self._length > self._max_chars:
            return []
        self._chunks.append(chunk)
        self._length += len(chunk)
        progress = self._progress
        if self._length > self._max_chars:
            progress.fail(self._compile(self._reply(), False).diagnostics)
        for start in range(0, len(chunk), _PART):
            part = chunk[start : start + _PART]
            if progress.failed:
                break
            # White space settles nothing, and a long run of it would be searched again and again.
            if part.isspace():
                self._spaces.append(part)
                continue
            if self._spaces:
                part, self._spaces = "".join(self._spaces) + part, []
            self._follower.send(part)
        events, progress.events = progress.events, []
        return events

    def events(self, chunks: Iterable[str | None]) -> Iterator[StreamEvent]:
        """Feed each chunk, and yield the events. Call `close` afterwards."""
        for chunk in chunks:
            yield from self.feed(chunk)

    async def aevents(self, chunks: AsyncIterable[str | None]) -> AsyncIterator[StreamEvent]:
        """As `events`, for an async iterable."""
        async for chunk in chunks:
            for event in self.feed(chunk):
                yield event

    def close(self, *, truncated: bool | str = False) -> Result[T]:
        """What `compile` gives for the whole reply. Only this result holds calls to run."""
        self._closed = True
        return self._compile(self._reply(), truncated)

    def _reply(self) -> str:
        self._chunks[:] = ["".join(self._chunks)]
        return self._chunks[0]
