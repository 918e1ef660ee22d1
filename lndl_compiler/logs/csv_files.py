"""Reads a CSV file's rows as records."""

import csv
import json
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import IO

from ..diagnostics import Message, quote, quote_all
from ..providers.records import REPLY_NAMES, AmbiguousRecordError, BadRecordError, replies_in
from ..providers.table import REASON_KEYS, TOOLS, TRANSCRIPTS
from .containers import CsvLine, CsvRow, NotALogError, Row, UnreadableError, as_text
from .wrappers import is_saved_record

_DELIMITERS = ",;\t|"
_LINES_BEFORE_HEADER = 20
_string = json.JSONEncoder(ensure_ascii=False).encode
_FINISH_COLUMNS = {"truncated", *(key for key in REASON_KEYS if "reason" in key)}


def csv_rows(source: IO[bytes], max_bytes: int, field: str | None) -> Iterator[Row]:
    """Yields each row that is not blank, numbered by the line on which it starts."""
    csv.field_size_limit(max_bytes)
    with as_text(source, encoding="utf-8") as file:
        lines = iter(partial(file.readline, max_bytes + 1), "")
        try:
            first = next(lines, "")
            bom = "\ufeff" * first.startswith("\ufeff")
            head = [first.removeprefix(bom), *islice(lines, _LINES_BEFORE_HEADER)]
            if any(line.strip() for line in head):
                skipped, delimiter = _header(head, field)
                yield from _rows(chain(head[skipped:], lines), skipped, delimiter, field, bom)
        except UnicodeDecodeError:
            raise NotALogError("it is not UTF-8; save it as CSV in UTF-8") from None


def _header(head: list[str], field: str | None) -> tuple[int, str]:
    """Finds the first line that names the reply's column, and returns its index and delimiter."""
    offered: list[str] = []
    for skipped, line in enumerate(head):
        delimiter, names = _split(line, field)
        if _has_reply(names, field) and (len(names) > 1 or not _is_title(head, skipped, field)):
            return skipped, delimiter
        if len(offered) < 2:  # the error below suggests these names, so look past a one-cell title
            offered = max(offered, names, key=len)
    lack = f"it has no column {quote(field)}" if field else "no column is known to hold a reply"
    raise NotALogError(f"{lack}; name one of {quote_all(offered)} with --field")


def _split(line: str, field: str | None) -> tuple[str, list[str]]:
    """Returns a line's delimiter and headings, preferring a split that has a reply column."""
    splits = []
    for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        splits.append((delimiter, [_name(cell, field) for cell in cells if cell.strip()]))
    return next((each for each in splits if _has_reply(each[1], field)), splits[0])


def _is_title(head: list[str], at: int, field: str | None) -> bool:
    """Whether a one-cell line is a title above the header, as `Output` is above `id,response`."""
    _, below = _split(next(filter(str.strip, head[at + 1 :]), ""), field)
    return len(below) > 1 and _has_reply(below, field)


def _has_reply(names: list[str], field: str | None) -> bool:
    is_tools = field is None and any({*tool.marks} <= {*names} for tool in TOOLS.values())
    return is_tools or any(_leads_to_reply(name, field) for name in names)


def _name(heading: str, field: str | None) -> str:
    """Normalizes a known heading (`Finish Reason` to `finish_reason`). Others stay as written."""
    name = heading.strip()
    plain = re.sub(r"[\s-]+", "_", name.lower())
    may_be_reply = field is None and (plain in REPLY_NAMES or _leads_to_reply(plain, None))
    return plain if may_be_reply or plain in _FINISH_COLUMNS else name


def _leads_to_reply(column: str, field: str | None) -> bool:
    if field is not None:
        return f"{field}.".startswith(f"{column}.")
    try:
        return column in TRANSCRIPTS or bool(replies_in({column: "some text"}))
    except BadRecordError:
        return False


def _text_column(names: list[str], field: str | None) -> str | None:
    """Returns the name of the column that holds the reply's text, or None if none is found."""
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise NotALogError(f"it has two columns named {quote(twice[0])}")
    if field is not None:
        return field
    try:
        return replies_in({name: name for name in names})[0].text
    except AmbiguousRecordError as failure:
        columns = quote_all(failure.places)
        raise NotALogError(f"{columns} may each hold the reply; name one with --field") from None
    except BadRecordError:
        return None


def _rows(
    lines: Iterator[str], skipped: int, delimiter: str, field: str | None, bom: str
) -> Iterator[Row]:
    number, split = skipped + 1, _split_rows(lines, delimiter)
    try:
        written, headings = next(split)
        header = CsvLine(bom + "".join(written), headings, delimiter)
        names = [_name(cell, field) for cell in headings]
        column = _text_column(names, field)
        number += len(written)
        for written, cells in split:
            if any(map(str.strip, cells)) and cells != headings:  # joined files repeat the header
                row = CsvRow(header, names, CsvLine("".join(written), cells, delimiter))
                yield Row(number, _record(row, column), row)
            number += len(written)
    except csv.Error as failure:
        raise UnreadableError(f"the row at line {number} is not valid CSV ({failure})") from None


def _split_rows(lines: Iterator[str], delimiter: str) -> Iterator[tuple[list[str], list[str]]]:
    """Yields each row's raw lines and cells. A TSV line with stray quotes is just split at tabs."""
    written, again, tabs = list[str](), deque[str](), None

    def next_line() -> str:
        if line := again.popleft() if again else next(lines, ""):
            written.append(line)
        return line

    while True:
        reader = csv.reader(
            iter(next_line, ""), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        try:
            for cells in reader:
                yield written, cells
                written, tabs = [], len(cells) - 1 if tabs is None else tabs
            return
        except csv.Error as failure:
            # If a quote opens on the last line and never closes, the file was truncated.
            is_cut = "end of data" in str(failure) and len(written) < 2
            if (
                delimiter != "\t"
                or is_cut
                or any(x.count("\t") != tabs for x in written if x.strip())
            ):
                raise
        again.extendleft(reversed(written[1:]))
        yield written[:1], written[0].rstrip("\r\n").split("\t")
        written = []


def _record(row: CsvRow, text_column: str | None) -> bytes | Message:
    names, (_, cells, delimiter) = row.names, row.line
    if any(map(str.strip, cells[len(names) :])):
        cause = f"The row has {len(cells)} cells, and the header has {len(names)}."
        return Message(cause, f"Quote a cell that holds {quote(delimiter)}.")
    named = dict(zip(names, cells, strict=False))
    pairs = (f"{_string(name)}: {_json(cell, name == text_column)}" for name, cell in named.items())
    return f"{{{', '.join(pairs)}}}".encode()


def _json(cell: str, may_be_reply: bool) -> str:
    """Serializes a cell. A JSON object or array is copied unquoted, unless it is the reply."""
    if cell.startswith(("{", "[")) and (not may_be_reply or is_saved_record(cell)):
        with suppress(ValueError, RecursionError):
            json.loads(cell)
            return cell
    return _string(cell)
