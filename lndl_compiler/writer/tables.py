"""Finds the columns of a list of like objects."""

from typing import Any, NamedTuple, TypeAlias, cast

from ..spelling import is_word
from ..targets.shapes import Model, Shape, takes_null


class Leaf(NamedTuple):
    shape: Shape
    value: Any


class Object(NamedTuple):
    entries: "dict[str, Node]"
    model: Model | None = None
    #: It is only a union member's name around the member.
    is_named: bool = False


Node: TypeAlias = "Leaf | Object | list[Node]"


class Column(NamedTuple):
    #: `address.city` reaches into an object of each row.
    path: tuple[str, ...]
    #: Its own columns, where its cells are tables.
    columns: "list[Column]"

    def cell_in(self, row: Object) -> "Node | None":
        node: Any = row
        for key in self.path:
            node = node.entries.get(key)
        return cast("Node | None", node)


def columns_of(rows: list[Any]) -> list[Column]:
    """The columns, or none if `rows` can't be a table or would be no shorter as one."""
    if not all(isinstance(row, Object) and not row.is_named for row in rows):
        return []
    keys = dict.fromkeys(key for row in rows for key in row.entries)
    filled = sum(len(row.entries) for row in rows)
    keys_saved, nulls_added = filled - len(keys), len(rows) * len(keys) - filled
    if keys_saved <= nulls_added or not all(_fills(row, key) for row in rows for key in keys):
        return []
    return [column for key in keys for column in _columns_under(key, rows)]


def _fills(row: Object, key: str) -> bool:
    """Whether the row has the key, or `null` in its cell gives the same as leaving it out."""
    if key in row.entries:
        return True
    field = row.model.by_name.get(key) if row.model else None
    return bool(field and (field.defaults_to_none or not takes_null(field.shape)))


def _columns_under(key: str, rows: list[Object]) -> list[Column]:
    cells: list[Any] = [row.entries.get(key) for row in rows]
    if all(isinstance(cell, list) for cell in cells):
        return [Column((key,), columns_of([item for cell in cells for item in cell]))]
    # Only in a model is `address.city` sure to be a path, and not one key with a dot in it.
    if is_word(key) and all(isinstance(cell, Object) and cell.model for cell in cells):
        whole = len({frozenset(cell.entries) for cell in cells}) == 1
        inner = columns_of(cells) if whole and all(row.model for row in rows) else []
        if inner and all(is_word(column.path[0]) for column in inner):
            return [Column((key, *column.path), column.columns) for column in inner]
    return [Column((key,), [])]
