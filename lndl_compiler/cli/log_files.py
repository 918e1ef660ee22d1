"""Maps a function over a log's compiled records, in order and in constant memory."""

import gzip
import os
import signal
import sys
import threading
import zlib
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from concurrent import futures
from contextlib import closing, nullcontext
from functools import partial
from typing import IO, Any, TypeVar

import click

from ..diagnostics import Message
from ..logs.containers import NotALogError, Row, UnreadableError, eval_rows, parquet_rows
from ..logs.csv_files import csv_rows
from ..logs.json_files import json_rows, jsonl_rows
from ..logs.records import Record, compile_record, lacks_finish_reason, needs_earlier_rounds
from ..providers.finish_reasons import finished_reasons
from .inputs import MAX_BYTES, STDIN, InputError, Setup, open_bytes, warn
from .options import LogReading
from .outputs import check_not_printed_to, progress_bar

T = TypeVar("T")

_BATCHES_PER_JOB = 3
_BATCH_ROWS = 500
_BATCH_BYTES = 1024 * 1024
# Each warning is given once for a log, with the count of the records that it is about.
_PASSED_OVER = "passed over {:,} span(s) or run(s) that are not a model's"
_MORE_CHOICES = (
    "only the first choice was read in {:,} record(s) that have several; add --all-choices"
)
_NO_REASON = "{:,} record(s) have no finish reason, so a reply that was cut off may pass as whole"
_HAS_ROUNDS = (
    "{:,} failed record(s) are conversations, read without their earlier rounds; add --transcript"
)


def read_log(
    path: str,
    setup: Setup,
    reading: LogReading,
    function: Callable[[Record], T],
    prints: bool = True,
) -> Iterator[T]:
    """Yields `function(record)` for each record. Parallel jobs pickle `function` and its results.

    `prints` says that the caller prints as it goes. On a terminal, that hides the progress bar.
    """
    if reading.transcript:  # a transcript doesn't say whether chains and bare JSON were allowed
        setup = setup._replace(chains=True, allow=(*setup.allow, "bare-json"))
    work = partial(_compile_row, setup, reading, finished_reasons(reading.finish_reasons), function)
    counts, has_records = Counter[str](), False
    for outputs, warnings in map_rows(path, reading, work, prints):
        counts.update(warnings)
        has_records |= bool(outputs)
        yield from outputs
    for warning, count in counts.items():
        warn(f"{path}: {warning.format(count)}")
    if not has_records:
        _note_empty(path)


def _note_empty(path: str) -> None:
    """Records that the log at `path` is empty. Raises if all of the command's logs are empty."""
    context = click.get_current_context()
    empty = context.meta.setdefault(f"{__name__}.empty", set())
    empty.add(path)
    arguments = (each for each in context.command.params if isinstance(each, click.Argument))
    if empty.issuperset(context.params[str(next(arguments).name)] or [STDIN]):
        raise InputError("no record was read")


def _compile_row(
    setup: Setup,
    reading: LogReading,
    finished: frozenset[str],
    function: Callable[[Record], T],
    row: Row,
) -> tuple[list[T], list[str]]:
    given = row.number, row.source, setup.compiler(), reading.field, finished, reading.transcript
    record = compile_record(*given, 0 if reading.all_choices else None)
    if not record.replies:
        return [], [_PASSED_OVER]
    outputs = [function(record._replace(csv=row.csv, ends_log=row.ends_log))]
    if reading.all_choices:
        others = (compile_record(*given, n) for n in range(1, record.choices))
        outputs += [function(each._replace(csv=row.csv)) for each in others]
    applies = {
        _MORE_CHOICES: record.choices > len(outputs),
        _NO_REASON: lacks_finish_reason(record, reading.field),
        _HAS_ROUNDS: not reading.transcript
        and needs_earlier_rounds(record, setup.compiler(), reading.field),
    }
    return outputs, list(filter(applies.get, applies))


def map_rows(
    path: str, reading: LogReading, work: Callable[[Row], T], prints: bool = True
) -> Iterator[T]:
    check_not_printed_to(path)
    unpack: Any = gzip.open if path.lower().endswith(".gz") else nullcontext
    with (
        open_bytes(path) as file,
        unpack(file) as source,
        closing(_rows(path, source, reading)) as rows,
    ):
        size = 0 if path == STDIN else os.fstat(file.fileno()).st_size
        if reading.jobs == 1:
            done = ([work(row)] for row in rows)
        else:
            done = _in_processes(work, rows, reading.jobs)
        hidden = prints and sys.stdout.isatty()
        with closing(done), progress_bar(path, size or None, "records", hidden) as advance:
            for batch in done:
                yield from batch
                advance(len(batch), file.tell if size else None)


def _rows(path: str, source: IO[bytes], reading: LogReading) -> Generator[Row, None, None]:
    readers = {
        "jsonl": partial(jsonl_rows, source, MAX_BYTES, reading.field),
        "json": partial(json_rows, source, MAX_BYTES, reading.field),
        "csv": partial(csv_rows, source, MAX_BYTES, reading.field),
        "parquet": partial(parquet_rows, source),
        "eval": partial(eval_rows, source, MAX_BYTES),
    }
    number = 0
    try:
        for row in readers[reading.container_of(path)]():
            number = row.number
            yield row
    except NotALogError as failure:
        raise InputError(f"can't read {path}: {failure}") from None
    except (UnreadableError, OSError, EOFError, zlib.error) as failure:
        rest = Message(f"The log can't be read from here on: {failure}.")
        yield Row(number + 1, rest, ends_log=True)
    else:
        if not number:
            warn(f"{path} holds no records")


def _work_on_batch(work: Callable[[Row], T], rows: list[Row]) -> list[T]:
    return list(map(work, rows))


def _batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(row.csv.line.text if row.csv else row.source)
        if len(batch) == _BATCH_ROWS or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def _in_processes(
    work: Callable[[Row], T], rows: Iterator[Row], jobs: int
) -> Generator[list[T], None, None]:
    pool = futures.ProcessPoolExecutor(jobs, initializer=_start_worker)
    # Keep only a few batches in flight. `pool.map` would read the whole log into memory first.
    running: deque[futures.Future[list[T]]] = deque()
    try:
        for batch in _batches(rows):
            running.append(pool.submit(_work_on_batch, work, batch))
            if len(running) > jobs * _BATCHES_PER_JOB:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except futures.BrokenExecutor:
        raise InputError("a worker process was killed, perhaps for lack of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker() -> None:
    # Ctrl-C reaches every process, and only the parent is to act on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Exits this worker when its parent ends, since a killed parent can't stop its workers."""
    import multiprocessing

    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
