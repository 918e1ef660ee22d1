"""`Stream` takes a reply chunk by chunk, and returns events as its parts arrive."""

from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar

from ..passes import Passes
from ..result import Result
from .allowance import Allowance
from .endings import LAST_OF_CLOSER
from .event_builder import EventBuilder
from .events import StreamEvent
from .follower import Follower
from .items import Items

T = TypeVar("T")
#: The cost of rechecking one of the follower's guesses, as a number of characters searched.
_COST_OF_A_GUESS = 500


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
        passes: Passes,
        starts_in_reasoning: bool = False,
        has_draft: bool = False,
        items: Items | None = None,
    ) -> None:
        self._compile, self._max_chars = compile_text, passes.max_chars
        self._chunks: list[str] = []
        self._length = 0
        self._closed = False
        self._builder = EventBuilder(
            passes,
            lambda text: compile_text(text, False),
            lambda end: self._reply()[:end],
            items,
            has_draft,
        )
        self._starts_in_reasoning = starts_in_reasoning
        self._follower: Follower | None = None
        self._rereading = Allowance(8, free=1 << 20)
        self._checking = Allowance(64, free=1 << 20)
        self._restarting = Allowance(2, free=1 << 14)
        self._may_have_closed = False
        self._held: list[str] = []

    @property
    def partial(self) -> Any:
        """The value so far, as plain data that is not validated. Don't change it in place."""
        return self._builder.partial(self._length)

    def feed(self, chunk: str | None) -> list[StreamEvent]:
        """Adds the next chunk of the reply, and returns any new events."""
        if self._closed:
            raise RuntimeError("this stream is closed")
        if chunk is not None and not isinstance(chunk, str):
            raise TypeError(f"a chunk is a str or None, not {type(chunk).__name__}")
        if not chunk or self._length > self._max_chars:
            return []
        self._chunks.append(chunk)
        self._length += len(chunk)
        builder = self._builder
        if self._length > self._max_chars:
            builder.fail(self._compile(self._reply(), False).diagnostics)
        elif chunk.isspace():
            # Buffer white space: it can't end a tag or OUT, and would be rescanned on every chunk.
            self._held.append(chunk)
        elif not builder.failed:
            if self._held:
                chunk, self._held = "".join([*self._held, chunk]), []
            if self._follower is None or (self._follower.guesses and self._guessed_wrong(chunk)):
                self._follow_from_start()
            else:
                self._walk.send(chunk)
            builder.report_items()
        events, builder.events = builder.events, []
        return events

    def _follow_from_start(self) -> None:
        self._builder.reset()
        self._follower = Follower(self._reply(), self._builder, self._rereading)
        self._walk = self._follower.follow(self._starts_in_reasoning)
        next(self._walk)

    def _guessed_wrong(self, chunk: str) -> bool:
        assert self._follower
        self._may_have_closed |= LAST_OF_CLOSER.search(chunk) is not None
        cost = self._length + _COST_OF_A_GUESS * len(self._follower.guesses)
        if not (self._may_have_closed and self._checking.take(cost, self._length)):
            return False
        self._may_have_closed = False
        is_wrong = self._follower.guessed_wrong(self._reply())
        return is_wrong and self._restarting.take(self._length, self._length)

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
