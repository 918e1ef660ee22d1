"""Binds the data of a run without opening it, where it has its shape's own form.

This is the binder's one short cut, since a value for each cell of a table costs ten times as much.
It places nothing and reports nothing, and each scalar that needs reading goes to the binder.
"""

from collections.abc import Callable
from typing import Any

from ..exact_numbers import ExactFloat
from ..targets.shapes import (
    ANYTHING,
    Mapping,
    Model,
    Scalar,
    Sequence,
    Shape,
    takes_null,
    without_null,
)
from .scalars import NO_READING, mapping_key
from .values import LITERAL, Value, literal_of


class NotPlainError(Exception):
    """The data takes more thought, as an unknown key or a row without keys does."""


def plain_data(
    shape: Shape,
    data: Any,
    read_scalar: Callable[[Scalar, Value], Any],
    untyped: Callable[[Value], Any],
) -> Any:
    """A copy, so that no validator can change the AST."""

    def read(shape: Shape, data: Any) -> Any:
        kind = type(data)
        if kind in shape.kept_types:
            return data
        if kind is not dict and kind is not list:
            item = Value(LITERAL, node := literal_of(data), node)
            if shape is ANYTHING:
                return untyped(item) if kind is ExactFloat else data
            if type(shape) is Scalar and (data is not None or takes_null(shape)):
                if (value := read_scalar(shape, item)) is not NO_READING:
                    return value
            raise NotPlainError
        shape = without_null(shape)
        if kind is dict and type(shape) is Model:
            fields, kept = shape.by_name, shape.kept_by_key
            data = data.copy()
            for key, value in data.items():
                if key not in kept:
                    raise NotPlainError
                if type(value) not in kept[key]:
                    data[key] = read(fields[key].shape, value)
            return data
        if kind is list and type(shape) is Sequence and shape.item and not shape.prefix:
            return [read(shape.item, each) for each in data]
        if kind is dict and type(shape) is Mapping:
            members = {mapping_key(shape.key, k): read(shape.value, v) for k, v in data.items()}
            if len(members) == len(data):  # the keys "1" and "01" are one number
                return members
        if shape is ANYTHING:
            if kind is list:
                return [read(shape, each) for each in data]
            return {key: read(shape, each) for key, each in data.items()}
        raise NotPlainError

    return read(shape, data)
