"""Converts a tool's result for showing to the model, and for storing in a saved turn."""

import hashlib
import json
import math
import os
from asyncio import CancelledError
from collections import deque
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Callable,
    Generator,
    Iterator,
    Mapping,
    Set,
    ValuesView,
)
from contextlib import suppress
from enum import Enum
from fractions import Fraction
from functools import partial
from typing import Any

from pydantic import BaseModel, Secret, SecretBytes, SecretStr
from pydantic_core import to_jsonable_python

from lndl_compiler.internal import (
    NamedItems,
    as_fields,
    distinct_keys,
    exact_numbers,
    fitted,
    passed,
)

from ..host_types import ToolError
from .state import Stored

#: Limits on a tool's generator, which may be endless. Exceeding either one fails the call.
MOST_ITEMS = 1_000_000
MOST_CHARS = 50_000_000
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
_BYTES = (bytes, bytearray, memoryview)
_LISTS = (list, tuple, deque, Set, ValuesView)


class Remarked(dict[str, Any]):
    """A tool's result plus a remark. The model sees both, but a reply can only use `value`.

    It is a dict, so that a host's wrapper around `execute` sees plain data: 7 is {"result": 7}.
    """

    def __init__(self, value: Any, remark: str) -> None:
        self.remark, self._is_object = remark, isinstance(value, dict)
        super().__init__(value if self._is_object else {"result": value})

    @property
    def value(self) -> Any:
        return dict(self) if self._is_object else self["result"]


class _Items:
    """Collects a generator's items, and raises once there are too many or the turn is over."""

    def __init__(self, is_over: Callable[[], bool]) -> None:
        self.items: list[Any] = []
        self._chars, self._is_over = 0, is_over

    def add(self, item: Any) -> None:
        if self._is_over():
            raise CancelledError
        self.items.append(item)
        self._chars += len(item if isinstance(item, _BYTES) else as_text(item))
        if len(self.items) > MOST_ITEMS:
            raise ToolError(f"The result has over {MOST_ITEMS:,} items.")
        if self._chars > MOST_CHARS:
            raise ToolError(f"The result has over {MOST_CHARS:,} characters.")


def drained(result: Any, is_over: Callable[[], bool] = lambda: False) -> Any:
    """Reads an iterator into a list, or returns what it raised. Other results are unchanged."""
    if not isinstance(result, Iterator):
        return result
    so_far = _Items(is_over)
    try:
        for item in result:
            so_far.add(item)
    except Exception as failure:
        return failure
    finally:
        if isinstance(result, Generator):
            result.close()
    return so_far.items


async def adrained(result: AsyncIterator[Any], is_over: Callable[[], bool]) -> list[Any]:
    so_far = _Items(is_over)
    try:
        async for item in result:
            so_far.add(item)
    finally:
        if isinstance(result, AsyncGenerator):
            await result.aclose()
    return so_far.items


def as_text(value: Any) -> str:
    """Returns text as is, and anything else as JSON, since an object's `str` could leak secrets."""
    if type(value) is int and value.bit_length() < 64:
        return str(value)
    data = as_data(value)
    return data if isinstance(data, str) else exact_numbers.exact_json(data, _encode)


def as_data(value: Any) -> Any:
    """Returns what the model may see of a value, as text or JSON data."""
    with suppress(ValueError):  # an integer with too many digits to print
        _encode(data := _shown(value))
        return data
    return _type_name(value)


def _shown(value: Any, within: tuple[int, ...] = ()) -> Any:
    """Converts a value to JSON data member by member, so that a bad member spoils only itself."""
    if (words := _words_for(value)) is not None:
        return words
    if type(value) in exact_numbers.JSON_SCALARS:
        return value
    if id(value) in within:
        return _type_name(value)
    shown = partial(_shown, within=(*within, id(value)))
    try:
        if hasattr(type(value), "__pydantic_serializer__"):
            return _model_shown(value, shown)
        if isinstance(value, Enum):
            return shown(value.value)
        if (fields := as_fields(value)) is not value:
            return shown(fields)
        if isinstance(value, Mapping):
            keys = distinct_keys(map(as_text, value))  # 1 and "1" are one key in JSON
            return dict(zip(keys, map(shown, value.values()), strict=True))
        if isinstance(value, _LISTS):
            return list(map(shown, value))
        if isinstance(value, _BYTES):
            return bytes(value).decode()
        if isinstance(value, os.PathLike):
            return os.fsdecode(value)
        return str(value) if isinstance(value, Fraction) else to_jsonable_python(value)
    except Exception:  # the type can't be serialized, or its serializer raised
        return _type_name(value)


def _type_name(value: Any) -> str:
    return f"(a {type(value).__name__}, not shown)"


def _words_for(value: Any) -> str | None:
    """Returns placeholder text for a value that pydantic would mask, mangle or consume, or None."""
    if isinstance(value, float):
        return None if math.isfinite(value) else json.dumps(value)
    if type(value) in exact_numbers.JSON_SCALARS:
        return None
    if isinstance(value, Secret | SecretStr | SecretBytes):
        return "(a secret, not shown)"
    if isinstance(value, Iterator | AsyncIterator):
        return "(a generator, not read)"
    if not isinstance(value, _BYTES):
        return None
    with suppress(UnicodeDecodeError):
        if "\0" not in bytes(value).decode():
            return None
    return f"({len(value)} bytes of binary data, not shown)"


def _model_shown(model: Any, shown: Callable[[Any], Any]) -> Any:
    """Serializes a pydantic model, with placeholder text for values like secrets or binary."""
    dump = partial(type(model).__pydantic_serializer__.to_python, model, warnings=False)
    if (odd := _odd_places(fields := dump())) is True:
        return shown(fields)
    data = dump(mode="json", by_alias=True, exclude=odd or None, fallback=shown)
    return _put_back(dump(by_alias=True), data) if odd else data


def _odd_places(value: Any) -> Any:
    """Locates the values that need placeholder text, in the format of pydantic's `exclude`."""
    if isinstance(value, dict | list | tuple):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        return {key: odd for key, member in members if (odd := _odd_places(member))}
    if isinstance(value, _LISTS):  # a set has no indexes
        return any(map(_odd_places, value))
    return _words_for(value) is not None


def _put_back(fields: Any, data: Any) -> Any:
    if not (odd := _odd_places(fields)) or not isinstance(data, dict | list):
        return data
    if isinstance(fields, dict) and isinstance(data, dict):
        keys = {key: as_text(key) for key in fields}
        return {
            text: _shown(fields[key])
            if odd.get(key) is True
            else _put_back(fields[key], data[text])
            for key, text in keys.items()
            if odd.get(key) is True or text in data
        }
    rest = iter(data)
    return [
        _shown(member) if odd.get(place) is True else _put_back(member, next(rest))
        for place, member in enumerate(fields)
    ]


def describe(failure: BaseException) -> str:
    """Describes an exception in full for the host. The model gets `failure_text`."""
    kind, text = type(failure), ""
    with suppress(Exception):
        text = str(failure)
    return text if kind in (Exception, ToolError) else f"{kind.__name__}: {text}".removesuffix(": ")


def failure_text(failure: BaseException) -> str:
    """Describes a failure for the model. Only a `ToolError`'s text is safe to show."""
    return describe(failure) if isinstance(failure, ToolError) else type(failure).__name__


def store(value: Any) -> Stored:
    with suppress(Exception):
        if exact_numbers.is_json(value):
            return Stored(encoded=exact_numbers.exact_json(value, _encode))
        # Store the value as a chained call receives it, so a restored turn passes the same data.
        data = passed(value, ())
        return Stored(
            encoded=exact_numbers.exact_json(fitted(data)),
            approximate=True,
            fingerprint=_fingerprint(value),
            named_tuples=[n for n, each in enumerate(_objects(data)) if type(each) is NamedItems],
            original=value,
        )
    return Stored(encoded=None, original=value)


def _objects(data: Any) -> Iterator[dict[Any, Any]]:
    """Yields each dict in `data`, in the order in which their closing braces appear in JSON."""
    if isinstance(data, dict | list):
        for member in data.values() if isinstance(data, dict) else data:
            yield from _objects(member)
    if isinstance(data, dict):
        yield data


def digest(value: Any) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def _fingerprint(value: Any) -> str | None:
    """Hashes a value, or returns None if a pydantic model in it has private or excluded fields."""
    for each in values_within(value):
        if isinstance(each, BaseModel):
            fields = type(each).model_fields.values()
            if each.__pydantic_private__ or any(field.exclude for field in fields):
                return None
    return digest(value)


def values_within(value: Any) -> Iterator[Any]:
    """Yields `value` and every value nested in it."""
    pending, seen = [value], {}
    while pending:
        if id(each := pending.pop()) not in seen:
            seen[id(each)] = each  # held, so that its id is not reused
            yield each
            parts = dict(each) if isinstance(each, BaseModel) else as_fields(each)
            if isinstance(parts, Mapping | list | tuple | Set):
                pending += parts.values() if isinstance(parts, Mapping) else parts
