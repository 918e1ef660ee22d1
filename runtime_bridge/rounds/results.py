"""A tool's result: what the model is shown of it, and what a saved turn holds of it."""

import json
from collections import deque
from collections.abc import AsyncIterator, Iterator, Mapping, Set, ValuesView
from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic import Secret, SecretBytes, SecretStr
from pydantic_core import to_jsonable_python

from lndl_compiler.internal import as_fields, exact_json, passed

from .rebuilt import fingerprint
from .state import Stored

#: A generator that goes past this is a failed call, since it may never end.
MOST_ITEMS = 1_000_000
_JSON_SCALARS = (str, int, float, bool, type(None))
_SECRETS = (Secret, SecretStr, SecretBytes)
_BYTES = (bytes, bytearray, memoryview)
#: What pydantic would mask, mangle or use up in writing it as JSON.
_NOT_DATA = (*_SECRETS, *_BYTES, Iterator, AsyncIterator)


class Remarked(dict[str, Any]):
    """A result that came with a text. `value` is what is bound, and the model is shown both.

    A host that wraps `execute` sees just the data: the object itself, or {"result": 7} for 7.
    """

    def __init__(self, value: Any, remark: str) -> None:
        self.remark, self._is_object = remark, isinstance(value, dict)
        super().__init__(value if self._is_object else {"result": value})

    @property
    def value(self) -> Any:
        return dict(self) if self._is_object else self["result"]


def drained(result: Any) -> Any:
    """An iterator as a list, since it can be read only once. It may fail as it is read."""
    try:
        return _bounded(result) if isinstance(result, Iterator) else result
    except Exception as failure:
        return failure


async def adrained(result: AsyncIterator[Any]) -> list[Any]:
    items = []
    async for item in result:
        items.append(item)
        if len(items) > MOST_ITEMS:
            break
    return _bounded(iter(items))


def _bounded(result: Iterator[Any]) -> list[Any]:
    items = list(islice(result, MOST_ITEMS + 1))
    if len(items) > MOST_ITEMS:
        raise ValueError(f"the result has over {MOST_ITEMS:,} items")
    return items


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON. What can't be shown is named."""
    if type(value) is str:
        return value
    with suppress(Exception):  # a result's own serializers can raise anything
        readable = _readable(value)
        if type(readable) is str:
            return readable
        plain = to_jsonable_python(readable, fallback=None if readable is value else text_of)
        return json.dumps(plain, ensure_ascii=False, allow_nan=False)
    return text_of(value)


def text_of(value: Any) -> str:
    try:
        return str(value)
    except Exception:
        return f"(a {type(value).__name__} that can't be shown)"


def describe(failure: BaseException) -> str:
    kind, text = type(failure), text_of(failure)
    return text if kind is Exception else f"{kind.__name__}: {text}".removesuffix(": ")


def store(value: Any) -> Stored:
    with suppress(Exception):
        if is_json(value):
            return Stored(encoded=json.dumps(value, ensure_ascii=False, allow_nan=False))
        if _is_data(value):  # as a chained call would get it, so a restore changes no argument
            data, mark = exact_json(passed(value, ())), fingerprint(value)
            return Stored(encoded=data, approximate=True, fingerprint=mark, original=value)
    return Stored(encoded=None, original=value)


def is_json(value: Any) -> bool:
    """Whether JSON gives `value` back with the same types. A tuple or a date would not be."""
    if type(value) is dict:
        return all(type(key) is str and is_json(member) for key, member in value.items())
    return all(map(is_json, value)) if type(value) is list else type(value) in _JSON_SCALARS


def _parts(value: Any) -> Mapping[Any, Any] | list[Any] | None:
    """A container's members."""
    if isinstance(value, list | tuple | deque | Set | ValuesView):
        return list(value)
    return value if isinstance(value, Mapping) else None


def _is_data(value: Any) -> bool:
    if type(value) in _JSON_SCALARS:
        return True
    value = as_fields(value)
    if (parts := _parts(value)) is None:
        return not isinstance(value, _NOT_DATA)
    return all(map(_is_data, parts.values() if isinstance(parts, Mapping) else parts))


def _readable(value: Any) -> Any:
    """`value`, with words or data in the place of each secret, run of bytes and generator."""
    if _is_data(value):
        return value
    value = as_fields(value)
    if isinstance(value, _SECRETS):
        return "(a secret, not shown)"
    if isinstance(value, _BYTES):
        with suppress(UnicodeDecodeError):
            if "\0" not in (text := bytes(value).decode()):
                return text
        return f"({len(value)} bytes of binary data, not shown)"
    parts = _parts(value)
    if parts is None:  # reading it here would use it up, and a later call may be given it
        return "(a generator, not read)"
    if isinstance(parts, Mapping):
        return {key: _readable(part) for key, part in parts.items()}
    return list(map(_readable, parts))
