"""The types for a log's rows and replies, and the readers of Inspect and Parquet files."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, NamedTuple

from pydantic_core import to_jsonable_python

from ..diagnostics import Message
from ..result import Result


class CsvLine(NamedTuple):
    #: The raw line, with its line ending.
    text: str
    cells: list[str]
    delimiter: str


class CsvRow(NamedTuple):
    header: CsvLine
    #: For each column, the key that its cell gets when the row is turned into JSON.
    names: list[str]
    line: CsvLine


class Row(NamedTuple):
    number: int
    #: The row's JSON, or a message that says why it could not be read.
    source: bytes | Message
    csv: CsvRow | None = None
    ends_log: bool = False


class Reply(NamedTuple):
    text: str
    result: Result[Any]
    #: Which of the record's replies this is: {}, {"round": 2} or {"choice": 1}.
    place: dict[str, int]
    #: Whether the host rejected this reply and asked again. Its errors then don't fail the record.
    refused: bool = False
    #: What the host told the model about a refused reply, without the tool results beside it.
    told: str = ""

    @property
    def label(self) -> str:
        return " ".join(f"{name} {number}" for name, number in self.place.items())


class UnreadableError(ValueError):
    """The rest of the file can't be read. The records before the error still count."""


class NotALogError(ValueError):
    """A whole log file can't be read: it is damaged, say, or has no clear column of replies."""


@contextmanager
def as_text(
    source: IO[bytes], errors: str = "strict", encoding: str = "utf-8-sig"
) -> Iterator[IO[str]]:
    """Wraps `source` as text, without translating its line endings or closing it."""
    text = io.TextIOWrapper(source, encoding, errors, newline="")
    try:
        yield text
    finally:
        text.detach()


def eval_rows(source: IO[bytes], max_bytes: int) -> Iterator[Row]:
    """Yields each sample of an Inspect AI `.eval` log (a zstd zip file), numbered from 1."""
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile
    try:
        archive = zipfile.ZipFile(source)
    except (zipfile.BadZipFile, OSError):
        raise NotALogError("it is not a whole Inspect log, which is a zip file") from None
    # Inspect lists a rewritten sample twice. Read each name once, which gives the later copy.
    names = dict.fromkeys(name for name in archive.namelist() if name.startswith("samples/"))
    for number, name in enumerate((name for name in names if name.endswith(".json")), 1):
        if archive.getinfo(name).file_size > max_bytes:
            yield Row(number, Message(f"The sample is over {max_bytes:,} bytes long."))
            continue
        try:
            yield Row(number, archive.read(name))
        except (zipfile.BadZipFile, ZstdError, RuntimeError) as failure:
            raise UnreadableError(str(failure)) from None


_BATCH_ROWS = 256
_BUFFER_BYTES = 1024 * 1024


def parquet_rows(source: IO[bytes]) -> Iterator[Row]:
    """Yields each row of a Parquet file, numbered from 1. Needs the `parquet` extra."""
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
        readable = (batch.cast(_without_nanoseconds(batch.schema), safe=False) for batch in batches)
        rows = (row for batch in readable for row in batch.to_pylist(maps_as_pydicts="lossy"))
        for number, row in enumerate(rows, 1):
            yield Row(number, json.dumps(row, default=_plain).encode())
    except (ArrowException, ValueError, OverflowError) as failure:
        raise UnreadableError(str(failure)) from None


def _without_nanoseconds(schema: Any) -> Any:
    """Changes `schema`'s nanosecond types to microseconds, so pyarrow can make Python times."""
    import pyarrow as pa

    def changed(field: Any) -> Any:
        kind = field.type
        if getattr(kind, "unit", None) == "ns":
            made = {"timestamp": partial(pa.timestamp, tz=getattr(kind, "tz", None))}
            kind = made.get(name := str(kind).partition("[")[0], getattr(pa, name))("us")
        elif pa.types.is_struct(kind):
            kind = pa.struct(map(changed, kind))
        elif pa.types.is_map(kind):
            kind = pa.map_(changed(kind.key_field), changed(kind.item_field))
        elif pa.types.is_list(kind) or pa.types.is_large_list(kind):
            kind = pa.large_list(changed(kind.value_field))
        return field.with_type(kind)

    return pa.schema(map(changed, schema))


def _plain(value: Any) -> Any:
    """Converts a value for JSON. Bytes are decoded, since some writers store text as bytes."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return to_jsonable_python(value, fallback=str)
