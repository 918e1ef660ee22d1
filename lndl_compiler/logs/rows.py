"""What every container gives: each record as JSON, with its number."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from ..diagnostics import Message

#: A record's number, and its JSON or why there is none.
Row = tuple[int, bytes | Message]


class UnreadableError(ValueError):
    """The rest of the file is lost. The records before it stand."""


class NotALogError(ValueError):
    """The file is not what its name says, or must be saved another way."""


@contextmanager
def as_text(source: IO[bytes], errors: str = "strict") -> Iterator[IO[str]]:
    """Line ends stay as they are, and `source` stays open."""
    text = io.TextIOWrapper(source, "utf-8-sig", errors, newline="")
    try:
        yield text
    finally:
        text.detach()
