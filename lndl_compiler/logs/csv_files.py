"""Reads a CSV file's rows as records."""

import csv
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from ..diagnostics import Message, quote, quote_all
from ..providers.records import BadRecordError, replies_in
from ..providers.table import TRANSCRIPTS
from .records import is_saved_record
from .rows import NotALogError, Row, UnreadableError, as_text

_DELIMITERS = ",;\t|"
_LINES_BEFORE_HEADER = 20


def csv_rows(source: IO[bytes], max_bytes: int, field: str | None) -> Iterator[Row]:
    """Each row that is not blank, by the line on which it starts."""
    csv.field_size_limit(max_bytes)
    with as_text(source) as file:
        lines = iter(partial(file.readline, max_bytes + 1), "")
        try:
            head = list(islice(lines, _LINES_BEFORE_HEADER + 1))
            if any(line.strip() for line in head):
                skipped, delimiter, names = _header(head, field)
                yield from _rows(chain(head[skipped:], lines), skipped, delimiter, names, field)
        except UnicodeDecodeError:
            raise NotALogError("it is not UTF-8; save it as CSV in UTF-8") from None


def _header(head: list[str], field: str | None) -> tuple[int, str, list[str]]:
    """The header is the first line that names the reply's column, which settles the delimiter."""
    widest: list[str] = []
    for number, line in enumerate(head, 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            names = [name.strip() for name in next(csv.reader([line], delimiter=delimiter), [])]
            if any(_leads_to_reply(name, field) for name in names):
                if twice := [name for at, name in enumerate(names) if name and name in names[:at]]:
                    raise NotALogError(f"it has two columns named {quote(twice[0])}")
                return number, delimiter, names
            if len(widest) < 2 and any(names):
                widest = max(widest, names, key=len)
    lack = f"it has no column {quote(field)}" if field else "no column is known to hold a reply"
    raise NotALogError(f"{lack}; name one of {quote_all(filter(None, widest))} with --field")


def _leads_to_reply(column: str, field: str | None) -> bool:
    if field is not None:
        return f"{field}.".startswith(f"{column}.")
    try:
        return column in TRANSCRIPTS or bool(replies_in({column: "some text"}))
    except BadRecordError:
        return False


def _rows(
    lines: Iterator[str], skipped: int, delimiter: str, names: list[str], field: str | None
) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, strict=True)
    texts = {n for n in names if _leads_to_reply(n, field) and n not in TRANSCRIPTS}
    texts &= {field} if field else texts
    number = skipped + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells[len(names) :])):
                cause = f"The row has {len(cells)} cells, and the header has {len(names)}."
                yield number, Message(cause, f"Quote a cell that holds {quote(delimiter)}.")
            elif any(map(str.strip, cells)) and cells != names:  # joined files repeat the header
                record = {n: _cell(c, n in texts) for n, c in zip(names, cells, strict=False)}
                yield number, json.dumps(record, ensure_ascii=False).encode()
            number = skipped + reader.line_num + 1
    except csv.Error as failure:
        raise UnreadableError(f"the row at line {number} is not valid CSV ({failure})") from None


def _cell(text: str, may_be_reply: bool) -> Any:
    """A cell that holds a JSON object or array is that data, unless it is the reply itself."""
    if text.startswith(("{", "[")) and (not may_be_reply or is_saved_record(text)):
        with suppress(ValueError, RecursionError):
            return json.loads(text)
    return text
