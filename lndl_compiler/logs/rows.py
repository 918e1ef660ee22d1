"""What every container gives: each record as JSON, with its number."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from ..diagnostics import Message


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
    """The rest of the file is lost. The records before it stand."""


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
