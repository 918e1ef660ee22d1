"""Applies edits to a text, and maps offsets in the result back to the original."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from ..diagnostics import Edit


class EditedText:
    """`edits` must not overlap."""

    def __init__(self, original: str, edits: Iterable[Edit]) -> None:
        self._edits = sorted(edits)
        self._starts: list[int] = []
        pieces = []
        copied = length = 0
        for start, end, text in self._edits:
            pieces += [original[copied:start], text]
            self._starts.append(length + start - copied)
            length = self._starts[-1] + len(text)
            copied = end
        self.text = "".join([*pieces, original[copied:]])

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        first = self._original(start, bisect_right(self._starts, start) - 1)
        return first, max(first, self._original(end, bisect_left(self._starts, end) - 1))

    def _original(self, offset: int, index: int) -> int:
        if index < 0:
            return offset
        edit = self._edits[index]
        inside = offset - self._starts[index]
        if inside < len(edit.text):
            return min(edit.start + inside, edit.end)
        return edit.end + inside - len(edit.text)
