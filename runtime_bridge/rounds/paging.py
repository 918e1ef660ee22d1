"""A result as the model is shown it: in the compact form, and in parts if it is long."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from lndl_compiler.internal import DataForm, exact_numbers, key_text

from .state import Part

_FORM = DataForm()
#: The compact form rarely shrinks JSON more than this, so JSON over this many pages long is split
#: without first checking whether its compact form fits on one page.
_MOST_SAVING = 8
_DEEPEST = 8
_LONGEST_KEY = 80


class _TooLong(Exception):
    pass


def parts_of(pieces: Iterable[Any], limit: int, most: int = 0) -> tuple[list[Part], bool]:
    """Splits text and JSON data into parts of at most `limit` characters.

    Returns `(parts, is_all)`. If the total exceeds `most` characters, only the first part is kept.

    >>> parts, _ = parts_of([[{"id": n, "sku": "ink"} for n in range(5)]], 42, 1000)
    >>> [(part.extent, part.text) for part in parts][1]
    ('rows 4-5 of 5', '(id,sku):[[3,"ink"],[4,"ink"]]')
    """
    pager, is_all = _Pager(limit, most), True
    try:
        for piece in pieces:
            pager.add(_decoded_if_long(piece, limit), "", 0)
    except _TooLong:
        is_all = False
    parts = [
        Part(text="\n".join(texts), extent="; ".join(filter(None, extents)) or f"part {number}")
        for number, page in enumerate(pager.pages if is_all else pager.pages[:1], 1)
        for texts, extents in [zip(*page, strict=True)]
    ]
    return [Part(text=parts[0].text)] if is_all and len(parts) == 1 else parts, is_all


def _decoded_if_long(piece: Any, limit: int) -> Any:
    """Parses long one-line JSON, as MCP tools return it, so that it can be split between rows."""
    if isinstance(piece, str) and len(piece) > limit and "\n" not in piece.rstrip():
        with suppress(ValueError, RecursionError):
            if isinstance(data := exact_numbers.from_exact_json(piece), dict | list):
                return data
    return piece


class _Pager:
    def __init__(self, limit: int, most: int) -> None:
        self._limit, self._left, self._room = limit, most, limit
        #: For each page, the text and extent (such as "rows 1-3 of 9") of each piece on it.
        self.pages: list[list[tuple[str, str]]] = [[]]

    def add(self, data: Any, key: str, level: int) -> None:
        if (text := self._whole(data, key)) is not None:
            self._put(text)
        elif data and isinstance(data, list) and level < _DEEPEST:
            self._rows(data, key, level)
        elif data and isinstance(data, dict) and level < _DEEPEST:
            self._entries(data, key, level)
        else:
            self._lines(data if isinstance(data, str) else _FORM.text(data), key)

    def _whole(self, data: Any, key: str) -> str | None:
        if isinstance(data, str) and not key:
            text = data
        elif len(json.dumps(data, ensure_ascii=False)) > _MOST_SAVING * self._limit:
            return None
        else:
            text = _FORM.text(data, key)
        return text if len(text) <= self._limit else None

    def _put(self, text: str, extent: str = "") -> None:
        if len(text) > self._room:
            self._turn_page()
        self.pages[-1].append((text, extent))
        self._room -= len(text) + 1
        self._left -= len(text) + 1
        if self._left < 0 and len(self.pages) > 1:
            raise _TooLong

    def _turn_page(self) -> None:
        if self.pages[-1]:
            self.pages.append([])
            self._room = self._limit

    def _rows(self, items: list[Any], key: str, level: int) -> None:
        start = 0
        while start < len(items):
            end, size = start, 0
            while end < len(items) and size <= _MOST_SAVING // 2 * self._limit:
                end, size = end + 1, size + len(json.dumps(items[end], ensure_ascii=False))
            header, rows = _FORM.rows(items[start:end], key)
            if taken := self._as_many_as_fit(rows, header):
                extent = f"rows {start + 1}-{start + len(taken)} of {len(items)}"
                self._put(f"{header}[{','.join(taken)}]", extent)
            else:
                self.add(items[start], f"{key}[{start}]", level + 1)
            start += len(taken) or 1

    def _entries(self, data: dict[str, Any], key: str, level: int) -> None:
        """Adds an object's entries, short ones first, so a total appears with the first rows."""
        keys = {name: key_text(name)[:_LONGEST_KEY] for name in data}
        texts = {name: self._whole(data[name], key_text(name)) for name in data}
        header, room = f"{key}:" * bool(key), self._limit - len(key) - 3
        short = {name: text for name, text in texts.items() if text and len(text) <= room}
        pairs, start = list(short.values()), 0
        while start < len(pairs):
            taken = self._as_many_as_fit(map(pairs.__getitem__, range(start, len(pairs))), header)
            extent = f"keys {start + 1}-{start + len(taken)} of {len(data)}"
            self._put(f"{header}{{{','.join(taken)}}}", extent * (len(taken) < len(pairs)))
            start += len(taken)
        for name in (name for name in data if name not in short):
            self.add(data[name], f"{key}.{keys[name]}".lstrip("."), level + 1)

    def _as_many_as_fit(self, texts: Iterable[str], header: str) -> list[str]:
        """Returns the leading `texts` that fit on this page, or on a new one if none fits here."""
        taken, size = list[str](), len(header) + 1
        for text in texts:
            size += len(text) + 1
            if self._room < size <= self._limit and not taken:
                self._turn_page()
            if size > self._room:
                break
            taken.append(text)
        return taken

    def _lines(self, text: str, key: str) -> None:
        header, start, line = f"{key}:\n" * bool(key), 0, 1
        total = text.count("\n") + (not text.endswith("\n"))
        while True:
            if self._room < self._limit // 4:
                self._turn_page()
            end = min(start + max(self._room - len(header), 1), len(text))
            end = end if end == len(text) else text.rfind("\n", start, end) + 1 or end
            last = line + text.count("\n", start, end - 1)
            extent = f"lines {line}-{last} of {total}"
            if not all(edge in (0, len(text)) or text[edge - 1] == "\n" for edge in (start, end)):
                extent = f"characters {start + 1}-{end} of {len(text)}"
            self._put(header + text[start:end], extent)
            if end == len(text):
                return
            start, line = end, last + (text[end - 1] == "\n")
            self._turn_page()
