"""Says whether a value came back from a reply the same as it went in."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from ..spelling import jsonable
from ..targets.shapes import ANYTHING, Sequence
from ..targets.target import Target
from . import parts


def same(given: Any, read: Any, untyped: bool) -> bool:
    """Where the target is `untyped`, a value may come back as JSON has it: a date as text."""
    if type(given) is type(read) and parts.is_instance(given):
        names = _settable(given) | _settable(read)
        return all(same(_field(given, name), _field(read, name), untyped) for name in names)
    if isinstance(given, Mapping) and isinstance(read, Mapping) and given.keys() == read.keys():
        return all(same(member, read[key], untyped) for key, member in given.items())
    if isinstance(given, list | tuple) and isinstance(read, list | tuple):
        pairs = zip(given, read, strict=False)
        return len(given) == len(read) and all(same(*pair, untyped) for pair in pairs)
    if given == read:
        return isinstance(given, bool) == isinstance(read, bool)
    return untyped and _same_as_json(parts.unwrapped(given), read)


def _settable(instance: Any) -> set[str]:
    """No private attribute, and no default that neither side was given, such as a new UUID."""
    if isinstance(instance, BaseModel):
        return instance.model_fields_set
    return {field.name for field in dataclasses.fields(instance) if field.init}


def _field(instance: Any, name: str) -> Any:
    extra = getattr(instance, "model_extra", None) or {}
    return extra[name] if name in extra else getattr(instance, name, None)


def _same_as_json(given: Any, read: Any) -> bool:
    shape = parts.container(Target(), ANYTHING, given, 0)
    if shape is None:
        return bool(jsonable(given) == read)
    if isinstance(shape, Sequence):
        items = [item for _, item in parts.items(shape, given)]
        return isinstance(read, list) and same(items, read, True)
    plain = {entry.key: entry.value for entry in parts.entries(shape, given)}
    return isinstance(read, dict) and plain.keys() == read.keys() and same(plain, read, True)
