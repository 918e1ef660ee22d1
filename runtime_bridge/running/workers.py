"""Runs a host's functions, sync or async, so that the caller can stop waiting for them."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any

from attrs import frozen

#: How long cancelled coroutines get to clean up.
GRACE_SECONDS = 0.2


@frozen
class Raised:
    error: BaseException


class Workers:
    """Runs functions on daemon threads, since a pool's threads would delay the program's exit.

    An awaitable that one returns runs on `loop`, or else on a loop made for the turn.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self._loop = loop
        self._own_thread: threading.Thread | None = None
        self._lock = threading.Lock()
        self._closed = False
        #: The shared thread's work queue, once it has started. A None in the queue ends the thread.
        self._queue: SimpleQueue[Callable[[], Any] | None] | None = None
        #: The handle that cancels each coroutine, keyed by the future that `start` returned.
        self._awaiting: dict[Future[Any], Future[None]] = {}
        #: The future of each coroutine that has started. It is done once the coroutine has exited.
        self.coroutines: list[Future[Any]] = []

    def start(
        self, function: Callable[[], Any], *, here: bool = False, shared: bool = False
    ) -> Future[Any]:
        """Starts `function`, and returns a future for its value, or for a `Raised` if it fails.

        It runs on this thread if `here`, on the shared thread if `shared`, or else on a new one.
        """
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()
        if here:
            self._call(function, future)
            return future
        work = partial(contextvars.copy_context().run, self._call, function, future)
        if not shared:
            threading.Thread(target=work, daemon=True).start()
            return future
        if self._queue is None:
            self._queue = SimpleQueue()
            threading.Thread(target=_work_through, args=(self._queue,), daemon=True).start()
        self._queue.put(work)
        return future

    def close(self) -> None:
        """Cancels the coroutines. A thread can't be stopped, so its result is just ignored."""
        with self._lock:
            self._closed = True
        if self._queue:
            self._queue.put(None)
        if self._loop and self._own_thread:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._own_thread.join(GRACE_SECONDS)
        else:
            self.cancel(list(self._awaiting))

    def cancel(self, futures: Iterable[Future[Any]]) -> None:
        for future in futures:
            if future in self._awaiting:
                self._awaiting[future].cancel()

    def _call(self, function: Callable[[], Any], future: Future[Any]) -> None:
        try:
            value = function()
        except BaseException as error:
            value = Raised(error)
        if not inspect.isawaitable(value):
            future.set_result(value)
            return
        with self._lock:
            if not self._closed:
                waiter = self._await(value, future)
                self._awaiting[future] = asyncio.run_coroutine_threadsafe(
                    waiter, self._event_loop()
                )
            elif inspect.iscoroutine(value):
                value.close()

    async def _await(self, awaitable: Awaitable[Any], future: Future[Any]) -> None:
        self.coroutines.append(future)
        try:
            future.set_result(await awaitable)
        except BaseException as error:
            future.set_result(Raised(error))

    def _event_loop(self) -> asyncio.AbstractEventLoop:
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            self._own_thread = threading.Thread(target=_serve, args=(self._loop,), daemon=True)
            self._own_thread.start()
        return self._loop


def _work_through(queue: SimpleQueue[Callable[[], Any] | None]) -> None:
    while work := queue.get():
        work()


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    # Leaving the runner cancels what is still running, and closes the loop.
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        runner.get_loop().run_forever()
