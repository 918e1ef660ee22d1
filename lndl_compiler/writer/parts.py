"""Splits a value into entries and items, each with its shape, for the compact and tag forms."""

import dataclasses
import json
from collections import deque
from collections.abc import Mapping as AnyMapping
from collections.abc import Set
from typing import Any, NamedTuple

from pydantic import BaseModel, RootModel

from ..assembly.wrapper import is_out_itself
from ..syntax.grammar import MAX_DEPTH
from ..targets.analysis import analyse
from ..targets.shapes import (
    ANYTHING,
    Field,
    Mapping,
    Model,
    Sequence,
    Shape,
    Union,
    members_to_name,
    without_null,
)
from ..targets.target import Target
from .spelling import jsonable, whole_key

LISTS = (list, tuple, Set, deque)


class Entry(NamedTuple):
    key: str
    shape: Shape
    value: Any
    field: Field | None = None


def is_instance(value: Any) -> bool:
    return isinstance(value, BaseModel) or (
        dataclasses.is_dataclass(value) and not isinstance(value, type)
    )


def unwrapped(value: Any) -> Any:
    return unwrapped(value.root) if isinstance(value, RootModel) else value


def out_entries(target: Target, value: Any) -> tuple[Model | None, list[Entry]]:
    """Returns the model that OUT fills, if any, and OUT's entries. A non-object is one entry."""
    if is_out_itself(target):
        inner = container(target, target.shape, value, 0)
        if isinstance(inner, Model | Mapping):
            return inner if isinstance(inner, Model) else None, entries(inner, value)
    return None, [Entry(whole_key(target), target.shape, value)]


def container(
    target: Target, shape: Shape, value: Any, depth: int
) -> Model | Mapping | Sequence | None:
    """The container shape to write `value` as, picked from `shape`. None if it is a scalar."""
    keyed = isinstance(value, AnyMapping)
    if not (keyed or isinstance(value, LISTS) or is_instance(value)):
        return None
    if depth == MAX_DEPTH:
        raise ValueError(f"a value nested more than {MAX_DEPTH} levels deep can't be written")
    shape = without_null(shape)
    if is_instance(value):
        own = analyse(type(value)).shape
        assert isinstance(own, Model)
        return shape if isinstance(shape, Model) and shape.is_class else own
    if isinstance(shape, Model) and hasattr(value, "_fields"):  # a named tuple
        return shape
    kinds = (Model, Mapping) if keyed else (Sequence,)
    if isinstance(shape, kinds):
        return shape
    for option in shape.options if isinstance(shape, Union) else ():
        if isinstance(option.shape, kinds):
            checked, failures = target.validate(value, option.schema)
            if not failures and checked == value:
                return option.shape
    return Mapping(ANYTHING, ANYTHING) if keyed else Sequence(ANYTHING)


def entries(shape: Model | Mapping, value: Any) -> list[Entry]:
    """An object's entries, without any `None` that is its field's default."""
    if isinstance(shape, Mapping):
        return [Entry(_key(key), shape.value, member) for key, member in value.items()]
    if isinstance(value, AnyMapping):
        given = dict(value)
    else:
        given = {field.key: getattr(value, field.names[0], None) for field in shape.fields}
        given |= getattr(value, "model_extra", None) or {}
    found = []
    for key, member in given.items():
        field = shape.by_name.get(key)
        if not (field and member is None and field.defaults_to_none):
            inner = field.shape if field else shape.extra or ANYTHING
            found.append(Entry(_key(key), inner, member, field))
    return found


def items(shape: Sequence, value: Any) -> list[tuple[Shape, Any]]:
    members = sorted(value, key=repr) if isinstance(value, Set) else value
    return [
        (shape.prefix[index] if index < len(shape.prefix) else shape.item or ANYTHING, member)
        for index, member in enumerate(members)
    ]


def member_name(shape: Shape, member: Shape) -> str | None:
    """The class name to write, as in `{Reject: {…}}`, if another union member could fit too."""
    if not isinstance(member, Model) or not isinstance(shape, Union):
        return None
    alike = {model.names[0] for model in members_to_name(shape)}
    return next((name for name in member.names[:1] if name in alike), None)


def _key(key: Any) -> str:
    plain = jsonable(key)
    return plain if isinstance(plain, str) else json.dumps(plain)
