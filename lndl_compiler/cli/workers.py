"""Runs batches of work in other processes, in order and in constant memory."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import TypeVar

from .inputs import InputError

Batch = TypeVar("Batch")
Done = TypeVar("Done")
_BATCHES_PER_JOB = 3


def in_processes(
    work: Callable[[Batch], Done], batches: Iterator[Batch], jobs: int
) -> Generator[Done, None, None]:
    pool = ProcessPoolExecutor(jobs, initializer=_start_worker)
    # `pool.map` would read the whole log first.
    running: deque[Future[Done]] = deque()
    try:
        for batch in batches:
            running.append(pool.submit(work, batch))
            if len(running) > jobs * _BATCHES_PER_JOB:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenExecutor:
        raise InputError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    # Ctrl-C reaches every process, and only the parent is to act on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed can't stop its workers, so each one watches for that itself."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
