"""Converts rows and tables from pandas, numpy, pyarrow and database drivers to plain data."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any


class NamedItems(dict[str, Any]):
    """A namedtuple's fields as a dict. The type marks that a path may index them by position."""


def labelled(value: Any) -> Any:
    """Converts a row to a dict, and a table to a list of dicts. Returns anything else unchanged."""
    kind = type(value)
    if isinstance(value, dict):
        return value
    if hasattr(kind, "_fields") and isinstance(value, Sequence):  # a namedtuple or SQLAlchemy row
        fields = _row(value._fields, value)  # type: ignore[attr-defined]
        return NamedItems(fields) if isinstance(value, tuple) else fields
    if (pandas := sys.modules.get("pandas")) and (data := _of_pandas(value, pandas)) is not value:
        return data
    if hasattr(kind, "column_names") and hasattr(kind, "to_pylist"):  # pyarrow
        return _rows(value.column_names, [column.to_pylist() for column in value.columns])
    if (numpy := sys.modules.get("numpy")) and (data := _of_numpy(value, numpy)) is not value:
        return data
    if not (hasattr(kind, "keys") and hasattr(kind, "__getitem__")):
        return value
    keys = list(value.keys())
    if isinstance(value, Sequence) and len(value) == len(keys):  # a row like `sqlite3.Row`
        return _row(keys, value)
    row: Any = value
    if len(set(keys)) < len(keys) and hasattr(kind, "values"):
        return _row(keys, row.values())
    return value if isinstance(value, Mapping) else dict(row)


def _of_numpy(value: Any, numpy: Any) -> Any:
    if not isinstance(value, numpy.ndarray | numpy.generic):
        return str(value) if isinstance(value, numpy.dtype) else value
    if names := value.dtype.names:
        return list(value) if value.ndim else {name: value[name] for name in names}
    if value.dtype.kind in "Mm":  # `tolist` would give a bare count of nanoseconds
        return list(value) if value.ndim else None if numpy.isnat(value) else str(value)
    return value


def _of_pandas(value: Any, pandas: Any) -> Any:
    if value is pandas.NA or value is pandas.NaT:
        return None
    if isinstance(value, pandas.Period | pandas.Interval | pandas.api.extensions.ExtensionDtype):
        return str(value)
    if not isinstance(value, pandas.Series | pandas.DataFrame):
        return value
    index = value.index
    is_numbered = index.dtype.kind in "iu" and index.equals(pandas.RangeIndex(len(index)))
    is_default = index.names == [None] and is_numbered
    if isinstance(value, pandas.Series):
        # The index of `value_counts()` holds the counted values, so keep it even if it is 0, 1, 2.
        is_default &= value.name not in ("count", "proportion")
        if is_default:
            return _cells(value)
        value = value.to_frame("value" if value.name is None else value.name)
    names = list(map(_label, value.columns))
    columns = [_cells(column) for _, column in value.items()]
    for level in () if is_default else reversed(range(index.nlevels)):
        unnamed = "index" if index.nlevels == 1 else f"level_{level}"
        name = unnamed if index.names[level] is None else _label(index.names[level])
        names.insert(0, f"{name}_index" if name in names else name)
        columns.insert(0, _cells(index.get_level_values(level)))
    return _rows(names, columns)


def _cells(column: Any) -> list[Any]:
    """Returns a column's cells, with None for missing ones, which pandas marks with NaN."""
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return [None if is_missing else cell for cell, is_missing in cells]


def _label(name: Any) -> str:
    return "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def _rows(names: Iterable[Any], columns: list[list[Any]]) -> list[dict[Any, Any]]:
    keys = distinct_keys(names)
    return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]


def _row(names: Iterable[Any], cells: Iterable[Any]) -> dict[Any, Any]:
    return dict(zip(distinct_keys(names), cells, strict=True))


def distinct_keys(names: Iterable[Any]) -> list[Any]:
    """Makes column names unique, by adding a number to each repeat.

    >>> distinct_keys(["name", "name", "name_2"])
    ['name', 'name_3', 'name_2']
    """
    given = list(names)
    taken, keys = set(given), dict[Any, None]()
    for name in given:
        key, number = name, 1
        while key in keys or (number > 1 and key in taken):
            number += 1
            key = f"{name}_{number}"
        keys[key] = None
    return list(keys)
