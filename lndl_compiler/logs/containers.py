"""Splits a log file into rows, each a record as JSON. CSV's reader is in csv_files.py."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import IO, Any, NamedTuple

from pydantic_core import to_jsonable_python

from ..diagnostics import Message
from ..providers.responses import role_of
from .lines import bounded_lines


class CsvLine(NamedTuple):
    #: As the file has it, with its line end.
    text: str
    cells: list[str]
    delimiter: str


class CsvRow(NamedTuple):
    header: CsvLine
    #: Each column's key in the record.
    names: list[str]
    line: CsvLine


class Row(NamedTuple):
    number: int
    #: Its JSON, or why there is none.
    source: bytes | Message
    csv: CsvRow | None = None


class UnreadableError(ValueError):
    """The rest of the file can't be read. The records before the fault still count."""


class NotALogError(ValueError):
    """The file is not what its name says, or must be saved another way."""


@contextmanager
def as_text(
    source: IO[bytes], errors: str = "strict", encoding: str = "utf-8-sig"
) -> Iterator[IO[str]]:
    """Line ends stay as they are, and `source` stays open."""
    text = io.TextIOWrapper(source, encoding, errors, newline="")
    try:
        yield text
    finally:
        text.detach()


_CHUNK = 64 * 1024
# Only a value's end is wanted here, so numbers are not converted.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_NEXT_RECORD = re.compile(r'\n(?=[{"\[])')
_LINES_OF_ARRAYS = re.compile(r"\[.*\]\s*\n\[")


def jsonl_rows(source: IO[bytes], max_bytes: int) -> Iterator[Row]:
    for number, line in bounded_lines(source, max_bytes):
        yield Row(number, line or Message(f"The line is over {max_bytes:,} bytes long."))


def json_rows(source: IO[bytes], max_bytes: int) -> Iterator[Row]:
    """Each top-level value, numbered by its line, or an array's items, numbered from 1."""
    with as_text(source, "surrogateescape") as file:
        scanner = _Scanner(file, max_bytes)
        arrays_are_records = scanner.sees(_LINES_OF_ARRAYS)
        while first := scanner.peek():
            is_array = first == "[" and not arrays_are_records
            if is_array and not _starts_a_conversation(scanner.first_item()):
                yield from _items(scanner)
            else:
                yield Row(scanner.line, _encoded(scanner.value() or scanner.skip_record()))


def _starts_a_conversation(item: Any) -> bool:
    """[{"role": "user", "content": …}, …] is one record, and not a record for each message."""
    is_message = isinstance(item, dict) and not item.keys().isdisjoint(
        ("content", "value", "parts")
    )
    return is_message and role_of(item) in ("system", "user")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _items(scanner: "_Scanner") -> Iterator[Row]:
    scanner.take(1)
    for number in count(1):
        if scanner.peek() == "]":
            break
        if not (item := scanner.value()):
            raise UnreadableError(f"the JSON is broken in the item at line {scanner.line}")
        yield Row(number, _encoded(item))
        if scanner.peek() == ",":
            scanner.take(1)
        elif scanner.peek() != "]":
            raise UnreadableError(f"the array needs a `,` or a `]` at line {scanner.line}")
    scanner.take(1)


class _Scanner:
    """Cuts a file into JSON values, holding one at a time.

    ijson can't do this: it gives neither a value's text nor its line, and stops at the first fault.
    """

    def __init__(self, file: IO[str], max_chars: int) -> None:
        self._file, self._max_chars = file, max_chars
        self._text, self._at = "", 0
        self.line = 1

    def peek(self) -> str:
        """Passes over white space, and gives the next character, or "" at the end."""
        while True:
            self.take(self._past_space(self._at) - self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def sees(self, pattern: re.Pattern[str]) -> bool:
        """Whether `pattern` matches what comes next, as far as the file has been read."""
        return bool(self.peek() and pattern.match(self._text, self._at))

    def take(self, length: int) -> str:
        taken = self._text[self._at : self._at + length]
        self._at += len(taken)
        self.line += taken.count("\n")
        return taken

    def value(self) -> str:
        """The text of the next value, or "" if it is broken."""
        return self.take(self._decode(0)[1])

    def first_item(self) -> Any:
        """Looks into the array that comes next, and takes nothing."""
        return self._decode(1)[0]

    def _decode(self, skip: int) -> tuple[Any, int]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._past_space(self._at + skip))
            except RecursionError:
                return None, 0
            except json.JSONDecodeError as failure:
                # No token spans lines, so more text can only mend a fault in the last line.
                if self._text.find("\n", failure.pos) >= 0 or not self._read_more():
                    return None, 0
            else:
                length = end - self._at
                if end < len(self._text) or not self._read_more():
                    return value, length

    def _past_space(self, position: int) -> int:
        found = _NOT_SPACE.search(self._text, position)
        return found.start() if found else len(self._text)

    def skip_record(self) -> str:
        """The text up to the next line that starts a record."""
        while not (found := _NEXT_RECORD.search(self._text, self._at)) and self._read_more():
            pass
        return self.take((found.end() if found else len(self._text)) - self._at)

    def _read_more(self) -> bool:
        rest = self._text[self._at :]
        if len(rest) > self._max_chars:
            raise UnreadableError(f"a record is over {self._max_chars:,} bytes long")
        more = self._file.read(max(len(rest), _CHUNK))
        self._text, self._at = rest + more, 0
        return bool(more)


_BATCH_ROWS = 256
_BUFFER_BYTES = 1024 * 1024


def parquet_rows(source: IO[bytes]) -> Iterator[Row]:
    """Each row, numbered from 1. It needs the extra `parquet`."""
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
    """Python's times have none, so pyarrow would refuse to give the row."""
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
    """Some writers store text as bytes."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return to_jsonable_python(value, fallback=str)
