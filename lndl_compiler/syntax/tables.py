"""Turns the rows of a table into objects: `items(n):[[2]]` is `items:[{n:2}]`."""

from collections.abc import Sequence
from typing import Any

from attrs import define

from ..diagnostics import Code, Message, quote
from .grammar import pattern
from .nodes import Entry, Group, Literal, Mistake, Node, Object, Value
from .source import Source

_SHOWN_COLUMNS = 12
_HEADER_AS_ROW = Message(
    "This row could be the header again, or data.",
    "Remove it, or if it is data, write it as an object: `{field:value}`.",
)


@define
class Column(Node):
    """A key in a table's header. With `columns`, what stands under it is a list of rows."""

    #: Empty where the key was refused.
    key: tuple[Any, ...]
    columns: "list[Column] | None"
    start: int
    end: int

    @property
    def name(self) -> str:
        return ".".join(map(str, self.key))


def rows_as_objects(source: Source, header: Column, value: Value) -> Value:
    """What is wrong is reported to `source`, and a Mistake stands in its place."""
    columns = header.columns
    if columns is None or type(value) is Mistake or _is_null(value):
        return value
    if type(value) is not Group or _is_flat(value):
        return _refuse(source, _not_rows(header, columns), value)
    if not all(column.key for column in columns):
        return Mistake(*value.span)
    rows = list(value.items)
    if rows and type(rows[0]) is Group:
        cells = [cell.value if type(cell) is Literal else None for cell in rows[0].items]
        if repeats_header([column.name for column in columns], cells):
            source.report_at(Code.AMBIGUOUS_VALUE, _HEADER_AS_ROW, rows[0])
            rows[0] = Mistake(*rows[0].span)
    return Group([_row(source, header, columns, row) for row in rows], *value.span)


def repeats_header(names: Sequence[str], cells: Sequence[Any]) -> bool:
    """Whether a first row only spells the columns again, as `["Name","Age"]` does `(name,age)`."""
    return len(names) == len(cells) and all(
        type(cell) is str and cell.casefold() == name.casefold()
        for name, cell in zip(names, cells, strict=True)
    )


def _row(source: Source, header: Column, columns: list[Column], row: Value) -> Value:
    if type(row) is Mistake or (type(row) is Object and _spells_out(row, columns)):
        return row
    if type(row) is not Group:
        return _refuse(source, _not_rows(header, columns), row)
    if len(row.items) != len(columns):
        if any(type(cell) is Mistake for cell in row.items):
            return Mistake(*row.span)  # the comma in unquoted text is no second error
        return _refuse(source, _wrong_length(source, header, columns, row), row)
    cells = [
        Entry(column.key, rows_as_objects(source, column, cell), *column.span, is_cell=True)
        for column, cell in zip(columns, row.items, strict=True)
    ]
    return Object(cells, *row.span)


def _is_null(value: Value) -> bool:
    return type(value) is Literal and value.value is None


def _is_flat(rows: Group) -> bool:
    """`["Ann", 30]`, where `[["Ann", 30]]` belongs, is one error and not one for each cell."""
    return bool(rows.items) and not any(
        isinstance(row, Group | Object | Mistake) for row in rows.items
    )


def _spells_out(row: Object, columns: list[Column]) -> bool:
    """Whether a row was written as the very object that it stands for."""
    return (
        len(row.entries) == len(columns)
        and {entry.key for entry in row.entries} == {column.key for column in columns}
        and not any(column.columns for column in columns)
    )


def _refuse(source: Source, message: Message, node: Value) -> Mistake:
    source.report_at(Code.ROW_LENGTH, message, node)
    return Mistake(*node.span)


def _sample_row(columns: list[Column]) -> str:
    names = [column.name[:30] for column in columns[:_SHOWN_COLUMNS]]
    return f"[{','.join(names)}{',…' * (len(columns) > _SHOWN_COLUMNS)}]"


def _not_rows(header: Column, columns: list[Column]) -> Message:
    return Message(
        f"{quote(header.name)} has columns, so it takes a list of rows.",
        "Put each row in its own brackets, and all of them in one more pair: "
        f"{quote(f'[{_sample_row(columns)},…]', 200)}. "
        "For a single object, name no columns, and write `{field:value}`.",
    )


def _wrong_length(source: Source, header: Column, columns: list[Column], row: Group) -> Message:
    cells, wanted = len(row.items), len(columns)
    advice = f"Write one cell for each: {quote(_sample_row(columns), 200)}"
    span = row.start - source.offset, row.end - source.offset
    if cells < wanted:
        advice += ", with `null` where there is no value."
    elif pattern("$THOUSANDS").search(source.text, *span):
        advice += ". A number takes no commas."
    else:
        advice += ". A cell that is a list takes its own brackets."
    return Message(
        f"This row has {_count(cells, 'cell')}, "
        f"but {quote(header.name)} has {_count(wanted, 'column')}.",
        advice,
    )


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
