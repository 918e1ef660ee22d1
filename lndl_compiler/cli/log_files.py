"""Maps a function over a log's compiled records, in order and in constant memory."""

import gzip
import os
import signal
import sys
import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import closing, nullcontext
from functools import partial
from typing import IO, Any, TypeVar

from ..logs.lines import bounded_lines
from ..logs.providers import BadRecordError
from ..logs.records import Record, compile_record
from .inputs import MAX_BYTES, STDIN, InputError, Setup, open_bytes
from .progress_bar import progress_bar

T = TypeVar("T")
Line = tuple[int, bytes | BadRecordError]

_BATCH_LINES = 500
_BATCH_BYTES = 1024 * 1024
_BATCHES_PER_JOB = 3


def map_records(
    path: str,
    setup: Setup,
    field: str | None,
    jobs: int,
    function: Callable[[Record], T],
    prints: bool = True,
) -> Iterator[T]:
    """With several jobs, `function` and what it returns must pickle.

    Where the caller `prints` to the terminal as it goes, that shows progress, and no bar is drawn.
    """
    work = partial(_work, setup, field, function)
    unpack: Any = gzip.open if path.lower().endswith(".gz") else nullcontext
    with open_bytes(path) as file, unpack(file) as source:
        size = 0 if path == STDIN else os.fstat(file.fileno()).st_size
        lines = _lines(source)
        if jobs == 1:
            done = (work([line]) for line in lines)
        else:
            done = _in_processes(work, _batches(lines), jobs)
        hidden = prints and sys.stdout.isatty()
        with closing(done), progress_bar(path, size or None, "records", hidden) as advance:
            for batch in done:
                yield from batch
                advance(len(batch), file.tell if size else None)


def _lines(source: IO[bytes]) -> Iterator[Line]:
    number = 0
    try:
        for number, line in bounded_lines(source, MAX_BYTES):
            yield number, line or BadRecordError(f"The line is over {MAX_BYTES:,} bytes long.")
    except (OSError, EOFError, zlib.error) as failure:
        yield number + 1, BadRecordError(f"The log can't be read from here on: {failure}.")


def _work(
    setup: Setup, field: str | None, function: Callable[[Record], T], lines: list[Line]
) -> list[T]:
    compiler = setup.compiler()
    return [function(compile_record(number, line, compiler, field)) for number, line in lines]


def _batches(lines: Iterator[Line]) -> Iterator[list[Line]]:
    batch, size = [], 0
    for number, line in lines:
        batch.append((number, line))
        size += len(line) if isinstance(line, bytes) else 0
        if len(batch) == _BATCH_LINES or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _in_processes(
    work: Callable[[list[Line]], list[T]], batches: Iterator[list[Line]], jobs: int
) -> Generator[list[T], None, None]:
    from concurrent.futures import ProcessPoolExecutor

    # Ctrl-C reaches every process, and only this one is to act on it.
    ignore = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(jobs, initializer=ignore)
    # `pool.map` would read the whole log first.
    running: deque[Future[list[T]]] = deque()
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
