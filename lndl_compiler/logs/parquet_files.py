"""Reads a Parquet file's rows as records. It needs the extra `parquet`."""

import json
from collections.abc import Iterator
from typing import IO, Any

from pydantic_core import to_jsonable_python

from .rows import NotALogError, Row, UnreadableError

_BATCH_ROWS = 256
_BUFFER_BYTES = 1024 * 1024


def parquet_rows(source: IO[bytes]) -> Iterator[Row]:
    """Each row, by position."""
    try:
        from pyarrow import ArrowException
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise NotALogError("Parquet needs an extra; install lndl-compiler[parquet]") from None
    try:
        # With a buffer, a column is read a piece at a time, however large its row group is.
        file = ParquetFile(source, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    except (ArrowException, OSError) as failure:
        raise NotALogError(f"it is not a whole Parquet file ({failure})") from None
    try:
        batches = file.iter_batches(_BATCH_ROWS, use_threads=False)
        rows = (row for batch in batches for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            yield Row(number, json.dumps(row, default=_plain).encode())
    except (ArrowException, ValueError, OverflowError) as failure:
        raise UnreadableError(str(failure)) from None


def _plain(value: Any) -> Any:
    """Some writers store text as bytes."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return to_jsonable_python(value, fallback=str)
