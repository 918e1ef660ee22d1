"""Turns the rows of a table into objects: `items(n):[[2]]` is `items:[{n:2}]`."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from typing import Any

from attrs import define, evolve

from ..diagnostics import Code, Message, counted, quote
from .grammar import pattern
from .nodes import Entry, Expression, Group, Literal, Mistake, Node, Object, Run, expand_runs
from .source import Source

_SHOWN_COLUMNS = 12
_HEADER_AS_ROW = Message(
    "This row could be the header again, or data.",
    "Remove it, or if it is data, write it as an object: `{field:value}`.",
)


@define
class Column(Node):
    """A table's header, or one column in it. If it has `columns`, its value is a list of rows."""

    #: The name, split at its dots. Empty if the name had an error.
    key: tuple[Any, ...]
    columns: "list[Column] | None"
    start: int
    end: int

    @property
    def name(self) -> str:
        return ".".join(map(str, self.key))


def rows_as_objects(source: Source, header: Column, value: Expression) -> Expression:
    """Turns each row into an `Object`. A bad row is reported to `source`, and becomes a Mistake."""
    columns = header.columns
    if columns is None or type(value) is Mistake or _is_null(value):
        return value
    if type(value) is not Group or _is_flat(value):
        return _refuse(source, _not_rows(header, columns), value)
    if not all(column.key for column in columns):
        return Mistake(*value.span)
    rows: list[Expression] = []
    for item in value.items:
        if type(item) is Run and (data := plain_rows(header, item.data)) is not None:
            opener = partial(_open_rows, item.opener, header)
            rows.append(Run(data, item.written, opener, *item.span))
        else:
            for row in expand_runs([item]):
                rows.append(_row(source, header, columns, row))
    return Group(rows, *value.span, header=header, is_open=value.is_open)


def plain_rows(header: Column, rows: Any) -> list[dict[str, Any]] | None:
    """Turns a run's rows into dicts. None if a row may be bad and needs `rows_as_objects`."""
    columns = header.columns or []
    names = [column.key[0] for column in columns if len(column.key) == 1]
    if type(rows) is not list or set(map(type, rows)) - {list} or len(names) < len(columns):
        return None
    if set(map(len, rows)) - {len(names)}:
        return None
    first = names[0].casefold()
    if any(repeats_header(names, r) for r in rows if str(r[0]).casefold() == first):
        return None
    objects = list(map(dict, map(zip, repeat(names), rows)))
    for name, column in zip(names, columns, strict=True):
        for each in objects if column.columns else ():
            if (inner := plain_rows(column, each[name])) is None:
                return None
            each[name] = inner
    return objects


def _open_rows(opener: Callable[[], Group | Object], header: Column) -> Group:
    rows = rows_as_objects(Source(""), header, opener())
    assert type(rows) is Group
    return rows


def repeats_header(names: Sequence[str], cells: Sequence[Any]) -> bool:
    """Whether a row just repeats the column names, like `["Name","Age"]` under `(name,age)`."""
    return len(names) == len(cells) and all(
        type(cell) is str and cell.casefold() == name.casefold()
        for name, cell in zip(names, cells, strict=True)
    )


def _row(source: Source, header: Column, columns: list[Column], row: Expression) -> Expression:
    if type(row) is Mistake or (type(row) is Object and _spells_out(row, columns)):
        return row
    if type(row) is not Group:
        return _refuse(source, _not_rows(header, columns), row)
    row = Group(expand_runs(row.items), *row.span, is_open=row.is_open)
    if row.is_open and len(row.items) <= len(columns):
        columns = columns[: len(row.items)]
    if len(row.items) != len(columns):
        if any(type(cell) is Mistake for cell in row.items):
            return _in_place_of(row)  # a bad cell may explain the count, so add no error
        return _refuse(source, _wrong_length(source, header, columns, row), row)
    if source.text and (mistake := source.split_number_in(row.items, takes_cents=True)):
        return evolve(mistake, is_open=row.is_open)
    written = [c.value if type(c) is Literal and not c.is_exact else None for c in row.items]
    if not row.is_open and repeats_header([column.name for column in columns], written):
        source.report_at(Code.AMBIGUOUS_VALUE, _HEADER_AS_ROW, row)
        return Mistake(*row.span)
    cells = [
        Entry(column.key, rows_as_objects(source, column, cell), *column.span, is_cell=True)
        for column, cell in zip(columns, row.items, strict=True)
    ]
    return Object(cells, *row.span, row.is_open)


def _is_null(value: Expression) -> bool:
    return type(value) is Literal and value.value is None


def _is_flat(rows: Group) -> bool:
    """Whether a table's cells lack their row's brackets: `["Ann", 30]` for `[["Ann", 30]]`."""
    items = [each for row in rows.items for each in (row.data if type(row) is Run else [row])]
    nested = (Group, Object, Mistake, list, dict)
    return bool(items) and not any(isinstance(item, nested) for item in items)


def _spells_out(row: Object, columns: list[Column]) -> bool:
    """Whether a row was written as an object whose keys are exactly the table's columns."""
    return (
        len(row.entries) == len(columns)
        and {entry.key for entry in row.entries} == {column.key for column in columns}
        and not any(column.columns for column in columns)
    )


def _refuse(source: Source, message: Message, node: Expression) -> Mistake:
    source.report_at(Code.ROW_LENGTH, message, node)
    return _in_place_of(node)


def _in_place_of(node: Expression) -> Mistake:
    return Mistake(*node.span, getattr(node, "is_open", False))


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
        f"This row has {counted(cells, 'cell')}, "
        f"but {quote(header.name)} has {counted(wanted, 'column')}.",
        advice,
    )
