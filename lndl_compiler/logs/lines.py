"""Reads lines of bounded length."""

from collections.abc import Iterator
from typing import IO

_CHUNK = 1024 * 1024


def bounded_lines(source: IO[bytes], max_bytes: int) -> Iterator[tuple[int, bytes | None]]:
    """Yields each non-blank line with its number. An overlong line is skipped, and gives None."""
    number = 0
    while line := source.readline(max_bytes + len(b"\r\n")):
        number += 1
        if len(line) > max_bytes and len(line.removesuffix(b"\n").removesuffix(b"\r")) > max_bytes:
            while line and not line.endswith(b"\n"):
                line = source.readline(_CHUNK)
            yield number, None
        elif line.removeprefix("\ufeff".encode()).strip():
            yield number, line
