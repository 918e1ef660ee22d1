"""Splits JSON and JSON Lines into rows. In a tracing or eval tool's log, each entry is a row."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import IO, Any

from ..diagnostics import Message
from ..providers.entries import tool_of
from ..providers.responses import role_of
from ..providers.table import TOOLS
from .containers import Row, UnreadableError, as_text
from .lines import bounded_lines

_CHUNK = 64 * 1024
# Only a value's end is wanted here, so numbers are not converted.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str)
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_NEXT_RECORD = re.compile(r'\n(?=[{"\[])')
_LINES_OF_ARRAYS = re.compile(r"\[.*\]\s*\n\[")
_LISTS = [path.split(".") for tool in TOOLS.values() for path in tool.lists]
_MAY_LIST = re.compile(rf'"({"|".join(path[0] for path in _LISTS)})"\s*:\s*[\[{{]'.encode())
#: The key under which a LangSmith run lists the runs nested in it.
_CHILDREN = "child_runs"
#: JSON that holds no entries is skipped as one value from this depth on. Nearer the root it may be
#: huge, so it is skipped member by member.
_SKIPPED_WHOLE = 4


def jsonl_rows(source: IO[bytes], max_bytes: int, field: str | None) -> Iterator[Row]:
    lists = _lists_beside(field)
    for number, line in bounded_lines(source, max_bytes):
        if line:
            yield from _split(number, line, lists)
        else:
            yield Row(number, Message(f"The line is over {max_bytes:,} bytes long."))


def json_rows(source: IO[bytes], max_bytes: int, field: str | None) -> Iterator[Row]:
    """Yields a row for each top-level value, or for each item if the value is a list of records."""
    lists, position, may_list = _lists_beside(field), count(1), True
    with as_text(source, "surrogateescape") as file:
        scanner = _Scanner(file, max_bytes)
        arrays_are_records = scanner.sees(_LINES_OF_ARRAYS)
        while first := scanner.peek():
            if may_list:
                may_list = False
                for entry in _entries(scanner, [each for each in lists if each[0] != _CHILDREN]):
                    may_list = True
                    yield from _split(next(position), _encoded(entry), lists)
            elif first == "[" and not (
                arrays_are_records or _starts_a_conversation(scanner.next_value(1))
            ):
                for number, _ in enumerate(scanner.members(), 1):
                    yield from _split(number, _encoded(scanner.whole_value()), lists)
            else:
                line, text = scanner.line, scanner.value() or scanner.skip_record()
                yield from _split(line, _encoded(text), lists)


def _lists_beside(field: str | None) -> list[list[str]]:
    """Returns the paths where eval and tracing logs list entries, except any that `field` is in."""
    return [path for path in _LISTS if path[0] != (field or "").partition(".")[0]]


def _split(number: int, record: bytes, lists: list[list[str]]) -> Iterator[Row]:
    """Yields the record as a row, or a row for each entry listed in it, at any depth."""
    pending = [record]
    while pending:
        record, entries, is_entry = pending.pop(), [], None
        if _MAY_LIST.search(record):
            text = record.decode("utf-8-sig", "surrogateescape")
            with suppress(ValueError, RecursionError):  # invalid JSON is yielded whole
                is_entry = tool_of(_DECODER.decode(text))
                entries = list(_entries(_Scanner(io.StringIO(text), len(text)), lists))
        if not entries or is_entry:
            yield Row(number, record)
        pending += map(_encoded, reversed(entries))


def _entries(scanner: "_Scanner", lists: list[list[str]]) -> Iterator[str]:
    """Yields the log entries at the key paths in `lists`. Rewinds `scanner` if it finds none."""

    def walk(paths: list[list[str]], depth: int) -> Iterator[str]:
        if [] in paths and (not scanner.is_pinned or tool_of(scanner.next_value())):
            scanner.unpin()
            yield scanner.whole_value()
        elif scanner.peek() in ("{", "[") and (
            any(paths) or (depth < _SKIPPED_WHOLE and not scanner.is_pinned)
        ):
            for key in scanner.members():
                yield from walk([path[1:] for path in paths if path[:1] == [key]], depth + 1)
        else:
            scanner.whole_value()

    if scanner.peek() == "{":
        scanner.pin()
        try:
            yield from walk(lists, 0)
        except UnreadableError:
            if not scanner.is_pinned:
                raise
        scanner.rewind()


def _starts_a_conversation(item: Any) -> bool:
    """Whether `item` is a system or user message. An array that starts with one is one record."""
    is_message = isinstance(item, dict) and not item.keys().isdisjoint(
        ("content", "value", "parts")
    )
    return is_message and role_of(item) in ("system", "user")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


class _Scanner:
    """Cuts a file into JSON values, holding one at a time.

    ijson can't do this: it gives neither a value's text nor its line, and stops at the first error.
    """

    def __init__(self, file: IO[str], max_chars: int) -> None:
        self._file, self._max_chars = file, max_chars
        self._text, self._at = "", 0
        self.line = 1
        #: The offset and line that `pin` saved, for `rewind` to return to.
        self._pin: tuple[int, int] | None = None

    @property
    def is_pinned(self) -> bool:
        return self._pin is not None

    def pin(self) -> None:
        self._pin = self._at, self.line

    def unpin(self) -> None:
        self._pin = None

    def rewind(self) -> None:
        (self._at, self.line), self._pin = self._pin or (self._at, self.line), None

    def peek(self) -> str:
        """Passes over white space, and gives the next character, or "" at the end."""
        while True:
            self.take(self._past_space(self._at) - self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def sees(self, pattern: re.Pattern[str]) -> bool:
        """Whether `pattern` matches at the current position, in the text read so far."""
        return bool(self.peek() and pattern.match(self._text, self._at))

    def take(self, length: int) -> str:
        taken = self._text[self._at : self._at + length]
        self._at += len(taken)
        self.line += taken.count("\n")
        return taken

    def value(self) -> str:
        """Consumes the next value and returns its text, or returns "" if it is invalid JSON."""
        return self.take(self._decode(0)[1])

    def whole_value(self) -> str:
        if not (text := self.peek() and self.value()):
            raise UnreadableError(f"the JSON is broken in the item at line {self.line}")
        return text

    def next_value(self, skip: int = 0) -> Any:
        """Parses the value after `skip` characters, without consuming it."""
        return self._decode(skip)[0]

    def members(self) -> Iterator[str]:
        """Yields each key of the next object, or `*` per array item. The caller reads values."""
        kind, end = ("array", "]") if self.take(1) == "[" else ("object", "}")
        while self.peek() != end:
            key = "*" if kind == "array" else self.whole_value().strip('"')
            if kind == "object" and (self.peek(), self.take(1)) != (":", ":"):
                raise UnreadableError(f"the object needs a `:` at line {self.line}")
            yield key
            if self.peek() == ",":
                self.take(1)
            elif self.peek() != end:
                raise UnreadableError(f"the {kind} needs a `,` or a `{end}` at line {self.line}")
        self.take(1)

    def _decode(self, skip: int) -> tuple[Any, int]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._past_space(self._at + skip))
            except RecursionError:
                return None, 0
            except json.JSONDecodeError as failure:
                # No token spans lines, so reading more can only fix an error in the last line.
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
        """Consumes and returns the text up to the next line that starts a record."""
        while not (found := _NEXT_RECORD.search(self._text, self._at)) and self._read_more():
            pass
        return self.take((found.end() if found else len(self._text)) - self._at)

    def _read_more(self) -> bool:
        kept = self._pin[0] if self._pin else self._at
        rest = self._text[kept:]
        if len(rest) > self._max_chars:
            raise UnreadableError(f"a record is over {self._max_chars:,} bytes long")
        more = self._file.read(max(len(rest), _CHUNK))
        self._text, self._at = rest + more, self._at - kept
        self._pin = self._pin and (0, self._pin[1])
        return bool(more)
