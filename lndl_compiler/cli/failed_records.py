"""`--failed`: a copy of the records that failed, in the container that the file's name asks for."""

import csv
import gzip
import json
from collections.abc import Iterable
from typing import IO, Any

from ..logs.records import decode_record
from .inputs import InputError, check_output, warn
from .log_reading import LogReading


class FailedRecords:
    def __init__(self, path: str, inputs: Iterable[str], reading: LogReading) -> None:
        self._path, self._container = path, LogReading().container_of(path)
        check_output(path, inputs)
        all_csv = all(reading.container_of(each) == "csv" for each in inputs)
        if self._container == "parquet" or (self._container == "csv" and not all_csv):
            raise InputError(f"these records can't be written to {path}; name a .jsonl file")
        opener: Any = gzip.open if path.lower().endswith(".gz") else open
        # The escapes carry a broken line's bytes through unchanged.
        self._file: IO[str] = opener(
            path, "wt", encoding="utf-8", errors="surrogateescape", newline=""
        )
        self._table: csv.DictWriter[str] | None = None
        self._written = self._left_out = 0

    def add(self, source: bytes | None) -> None:
        try:
            if source is None:
                raise ValueError("it could not be read")
            self._write(source)
            self._written += 1
        except ValueError:
            self._left_out += 1

    def _write(self, source: bytes) -> None:
        text = source.decode(errors="surrogateescape").removeprefix("\ufeff").strip()
        if self._container == "json" or "\n" in text:
            decode_record(source)  # a broken record can only be copied as a line of its own
        if self._container == "csv":
            self._write_row(decode_record(source))
        elif self._container == "json":
            self._file.write((",\n" if self._written else "[\n") + text)
        else:
            # JSON has line breaks only between tokens.
            self._file.write("".join(line.strip() for line in text.split("\n")) + "\n")

    def _write_row(self, record: dict[str, Any]) -> None:
        if self._table is None:
            delimiter = "\t" if ".tsv" in self._path.lower() else ","
            self._table = csv.DictWriter(self._file, list(record), delimiter=delimiter)
            self._table.writeheader()
        self._table.writerow(
            {
                name: cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
                for name, cell in record.items()
            }
        )

    def close(self) -> None:
        if self._container == "json":
            self._file.write("\n]\n" if self._written else "[]\n")
        self._file.close()
        if self._left_out:
            warn(f"{self._left_out:,} failed record(s) could not be copied to {self._path}")
