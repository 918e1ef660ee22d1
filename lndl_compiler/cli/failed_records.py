"""Copies a log's failed records to the file that `--failed` names."""

import csv
import gzip
import io
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from typing import Any, NamedTuple, Self

from ..logs.containers import CsvLine, CsvRow
from ..logs.records import Record, decode_record
from .inputs import InputError, warn
from .options import LogReading
from .outputs import check_output, replacing

_BOM = "\ufeff"
_FORMULA_STARTS = tuple("=+-@\t\r")
#: Identifies a CSV column by its name, or by its position if it has no name.
_Column = str | int


class Failure(NamedTuple):
    line: int
    source: bytes | None
    csv: CsvRow | None

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(record.line, record.source, record.csv)


class FailedRecords:
    """The file for `--failed`. Records wait in a temporary file until all input is read."""

    def __init__(self, path: str, inputs: Iterable[str], reading: LogReading, force: bool) -> None:
        self._path, self._container = path, LogReading().container_of(path)
        all_csv = all(reading.container_of(each) == "csv" for each in inputs)
        if self._container in ("parquet", "eval") or (self._container == "csv" and not all_csv):
            raise InputError(f"these records can't be written to {path}; name a .jsonl file")
        check_output(path, inputs, force)
        self._count = self._left_out = 0
        self._last: tuple[str, Failure] | None = None

    def __enter__(self) -> Self:
        self._aside = tempfile.TemporaryFile()
        return self

    def add(self, path: str, failure: Failure) -> None:
        """Queues a failed record for the file, only once even if several of its choices fail."""
        if self._last == (path, failure):
            return
        self._last = path, failure
        if copy := failure.csv if self._container == "csv" else self._json(failure.source):
            pickle.dump(copy, self._aside)
            self._count += 1
        else:
            self._left_out += 1

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        with self._aside:
            # A live feed ends with Ctrl-C or a closed pipe, so the records are saved then too.
            if kind is None or (self._count and kind in (KeyboardInterrupt, BrokenPipeError)):
                self._save()

    def _save(self) -> None:
        pack: Any = gzip.open if self._path.lower().endswith(".gz") else lambda f, _: nullcontext(f)
        pieces = self._table() if self._container == "csv" else self._records()
        with replacing(self._path) as file, pack(file, "wb") as sink:
            # `surrogateescape` gives back the bytes of a line that was not UTF-8.
            sink.writelines(piece.encode(errors="surrogateescape") for piece in pieces)
        if self._left_out:
            warn(f"{self._left_out:,} failed record(s) could not be copied to {self._path}")

    def _held(self) -> Iterator[Any]:
        self._aside.seek(0)
        return (pickle.load(self._aside) for _ in range(self._count))

    def _json(self, source: bytes | None) -> str | None:
        if source is None:
            return None
        text = source.decode(errors="surrogateescape").removeprefix(_BOM).strip()
        if self._container == "json" or "\n" in text:
            try:
                decode_record(source)
            except ValueError:  # invalid JSON can be copied only as one line of JSON Lines
                return None
        return text

    def _records(self) -> Iterator[str]:
        if self._container == "json":
            yield from ((",\n" if at else "[\n") + text for at, text in enumerate(self._held()))
            yield "\n]\n" if self._count else "[]\n"
        else:
            for text in self._held():  # safe to join: JSON strings hold no line breaks
                yield "".join(line.strip() for line in text.split("\n")) + "\n"

    def _table(self) -> Iterator[str]:
        """Yields the records as CSV, under one header that has the columns of every input file."""
        if (first := next(self._held(), None)) is None:
            return
        is_tsv = self._path.lower().removesuffix(".gz").endswith(".tsv")
        delimiter = "\t" if is_tsv else first.header.delimiter.replace("\t", ",")
        headings: dict[_Column, str] = {}
        for row in self._held():
            for column, heading in zip(_columns(row), _cells(row.header), strict=True):
                headings.setdefault(column, heading)

        def written(row: CsvRow, line: CsvLine, cells: dict[_Column, str] | None = None) -> str:
            own = _columns(row)
            if own == list(headings) and line.delimiter == delimiter:
                text = line.text.removeprefix(_BOM)
                return text if text.endswith(("\r", "\n")) else text + "\n"
            given = _cells(line)
            cells = cells or dict(zip(own, given, strict=False))
            moved = [cells.get(column, "") for column in headings] + given[len(own) :]
            csv.writer(sink := io.StringIO(), delimiter=delimiter).writerow(moved)
            return sink.getvalue()

        yield _BOM * first.header.text.startswith(_BOM)  # without it, Excel misreads UTF-8
        yield written(first, first.header, headings)
        yield from (written(row, row.line) for row in self._held())


def _columns(row: CsvRow) -> list[_Column]:
    return [name or at for at, name in enumerate(row.names)]


def _cells(line: CsvLine) -> list[str]:
    """Returns a line's cells. A formula like ` =1+1` keeps its space, so Excel won't run it."""
    text = io.StringIO(line.text.removeprefix(_BOM), newline="")
    as_written = next(csv.reader(text, delimiter=line.delimiter))
    return [
        " " * (cell.startswith(_FORMULA_STARTS) and as_written[at : at + 1] != [cell]) + cell
        for at, cell in enumerate(line.cells)
    ]
