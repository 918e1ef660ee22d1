"""Converts between offsets in a text and its lines and columns, which count from 0."""

import re
from bisect import bisect_right

_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Positions:
    """Converts between offsets, counted from after any BOM, and zero-based lines and columns.

    Columns count code units of `encoding`. By default, a line ends at CR, LF or CRLF.
    """

    def __init__(self, text: str, encoding: str = "utf-32", line_end: str = r"\r\n?|\n") -> None:
        self._text, (self._codec, self._unit) = text, _CODECS[encoding]
        self._starts = [0, *(found.end() for found in re.finditer(line_end, text))]
        self._is_ascii, self._bom = text.isascii(), int(text.startswith("\ufeff"))

    def of(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset := offset + self._bom) - 1
        if self._is_ascii or self._unit == 4:
            return line, offset - self._starts[line]
        return line, self.width(self._text[self._starts[line] : offset])

    def width(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit

    def offset(self, line: int, column: int) -> int:
        """Converts a line and column to an offset, clamped to the end of the line or the text."""
        start, end, *_ = *self._starts[line : line + 2], len(self._text), len(self._text)
        text = self._text[start:end].rstrip("\r\n")
        start -= self._bom
        return start + bisect_right(
            range(len(text)), column, key=lambda n: self.width(text[: n + 1])
        )
