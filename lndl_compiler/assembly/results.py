"""Reads a part of a call's result, as data that another call can take."""

import dataclasses
import math
from collections.abc import Mapping, Set
from contextlib import suppress
from decimal import Decimal
from itertools import chain, repeat
from typing import Any

import attrs

from ..diagnostics import quote, quote_all
from ..syntax.exact_numbers import ExactFloat, exact_number, from_exact_json
from ..targets import shapes
from .labelled_rows import NamedItems, labelled

_MOST_LEVELS = 100
#: The methods that turn records, and numpy, pyarrow and polars arrays, into plain data.
_AS_DATA = ("_asdict", "to_pylist", "to_dicts", "tolist")


class NotPassableError(ValueError):
    """A result can't be an argument. The message completes "the result of `x` …"."""


def passed(result: Any, path: tuple[str | int, ...]) -> Any:
    """Returns the part of a call's `result` at `path`, as data that another call can take.

    >>> passed({"rows": [{"id": 7}]}, ("rows", 0, "id"))
    7
    """
    if path and isinstance(result, str):
        with suppress(ValueError, RecursionError):  # most MCP tools give their JSON as text
            result = from_exact_json(result)
    try:
        for step in path:
            result = _member(_fields_unless_failed(result), step)
        return _as_data(result, 0)
    except NotPassableError:
        raise
    except Exception as failure:  # a result's own serializers can raise anything
        raise NotPassableError(f"can't be read as data ({type(failure).__name__})") from None


def as_fields(value: Any) -> Any:
    """Converts an object to its declared fields or items, so `r.x` can't read other attributes."""
    if hasattr(type(value), "__pydantic_serializer__"):
        return type(value).__pydantic_serializer__.to_python(value, by_alias=True, warnings=False)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if attrs.has(kind := type(value)):
        return attrs.asdict(value, recurse=False)
    if (data := labelled(value)) is not value:
        return data
    if isinstance(value, Mapping | tuple | memoryview):
        return value
    if method := next((name for name in _AS_DATA if hasattr(kind, name)), None):
        return getattr(value, method)()
    return value


def fitted(data: Any, shape: shapes.Shape = shapes.ANYTHING) -> Any:
    """Turns each `NamedItems` in `data` into a dict, or a list if `shape` takes only a list."""
    pending, seen = [data], set[int]()
    while pending:
        if type(each := pending.pop()) is NamedItems:
            return _fitted(data, shape)
        if type(each) in (list, dict) and id(each) not in seen:
            seen.add(id(each))
            pending += each.values() if type(each) is dict else each
    return data


def by_position(data: Any) -> Any:
    """Turns each `NamedItems` in `data` into a list, which is how JSON Schema sees a namedtuple."""
    if isinstance(data, NamedItems | list):
        return list(map(by_position, data.values() if isinstance(data, dict) else data))
    return {key: by_position(v) for key, v in data.items()} if isinstance(data, dict) else data


def _fitted(data: Any, shape: shapes.Shape) -> Any:
    if type(data) not in (list, dict, NamedItems):
        return data
    options = [each.shape for each in shape.options] if type(shape) is shapes.Union else [shape]
    listed = next((each for each in options if isinstance(each, shapes.Sequence)), None)
    keyed = next((each for each in options if not isinstance(each, shapes.Sequence)), None)
    if type(data) is list or (type(data) is NamedItems and listed and not keyed):
        prefix, other = (listed.prefix, listed.item) if listed else ([], None)
        inner = chain(prefix, repeat(other or shapes.ANYTHING))
        return list(map(_fitted, data if isinstance(data, list) else data.values(), inner))
    fields = keyed.fields if isinstance(keyed, shapes.Model) else []
    by_name = {name: field.shape for field in fields for name in (field.key, *field.names)}
    other = keyed.value if isinstance(keyed, shapes.Mapping) else shapes.ANYTHING
    return {key: _fitted(member, by_name.get(key, other)) for key, member in data.items()}


def _fields_unless_failed(value: Any) -> Any:
    if isinstance(value, BaseException):
        raise NotPassableError("is a failure")
    return as_fields(value)


def _member(value: Any, step: str | int) -> Any:
    if isinstance(step, int) and isinstance(value, NamedItems):
        value = list(value.values())
    if isinstance(value, Mapping):
        # Try the key as text too, since saving a result turns its number keys into strings.
        for key in (step, str(step)):
            if key in value:
                return value[key]
        has = f" (it has {quote_all(map(str, value))})" if value else ""
        raise NotPassableError(f"has no {quote(str(step))}{has}")
    if not isinstance(value, list | tuple):
        kind = "null" if value is None else "text" if isinstance(value, str) else "one value"
        raise NotPassableError(f"has no {quote(str(step))}, since it is {kind} there")
    if isinstance(step, str) or not -len(value) <= step < len(value):
        raise NotPassableError(f"has no {quote(str(step))} in its list of {len(value)} item(s)")
    return value[step]


def _as_data(value: Any, depth: int) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            raise NotPassableError("holds a number that is not finite")
        return exact_number(str(value)) if isinstance(value, Decimal | ExactFloat) else float(value)
    if depth > _MOST_LEVELS:
        raise NotPassableError("holds itself, or is nested too deeply")
    if (fields := _fields_unless_failed(value)) is not value:
        return _as_data(fields, depth + 1)
    if isinstance(value, Mapping):
        data = {_as_data(key, depth + 1): _as_data(v, depth + 1) for key, v in value.items()}
        return NamedItems(data) if isinstance(value, NamedItems) else data
    if isinstance(value, list | tuple | Set):
        return [_as_data(member, depth + 1) for member in value]
    # JSON would mask a secret, guess at the encoding of bytes, and use up an iterator.
    if any(hasattr(value, mark) for mark in ("get_secret_value", "decode", "__next__")):
        raise NotPassableError(f"holds a {type(value).__name__}, which can't be passed on")
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value)
