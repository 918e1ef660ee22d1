"""The quick way for data that is all literals: check that it has the target's form, and keep it.

A reader gives the data that the binder would, or raises `NeedsBindingError` for anything that takes
more thought, such as an unknown key, a row without keys or a value of another type.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from ..exact_numbers import ExactFloat, is_rounded
from ..syntax.nodes import Literal
from ..targets.shapes import (
    ANYTHING,
    Kind,
    Mapping,
    Model,
    Scalar,
    Sequence,
    Shape,
    Union,
    takes_null,
    without_null,
)
from .scalars import NO_READING, choice, from_literal, mapping_key

Reader = Callable[[Any], Any]
_JSON_SCALARS: frozenset[type] = frozenset({str, int, float, bool, type(None)})


class NeedsBindingError(Exception):
    pass


def fraction_node(text: str) -> Literal:
    return Literal(float(text), text)


def unrounded_node(text: str) -> Literal | float:
    return ExactFloat(text) if is_rounded(text) else fraction_node(text)


def reader_for(shape: Shape, has_nodes: bool) -> Reader:
    """With `has_nodes`, each fraction is a `fraction_node`. Data is changed in place."""
    return _Readers(has_nodes).of(shape)


class _Readers:
    def __init__(self, has_nodes: bool) -> None:
        self._has_nodes = has_nodes
        self._made: dict[Shape, Reader] = {}

    def of(self, shape: Shape) -> Reader:
        """Each is made on first use, so a large or recursive target costs only what is written."""

        def read(value: Any) -> Any:
            if shape not in self._made:
                self._made[shape] = self._make(shape)
            return self._made[shape](value)

        return read

    def _make(self, shape: Shape) -> Reader:
        if isinstance(shape, Model):
            return self._model(shape)
        if isinstance(shape, Sequence):
            return self._list(shape)
        if isinstance(shape, Mapping):
            return self._mapping(shape)
        if isinstance(shape, Union):
            return self._union(shape)
        if isinstance(shape, Scalar):
            return lambda value: _scalar(shape, value)
        return _with_floats if self._has_nodes else lambda value: value

    def _model(self, shape: Model) -> Reader:
        kept = {field.key: _kept_types(field.shape) for field in shape.fields}
        readers = {field.key: self.of(field.shape) for field in shape.fields}

        def read(data: Any) -> Any:
            if type(data) is not dict:
                raise NeedsBindingError
            for key, value in data.items():
                if key not in kept:
                    raise NeedsBindingError
                if type(value) not in kept[key]:
                    data[key] = readers[key](value)
            return data

        return read

    def _list(self, shape: Sequence) -> Reader:
        if shape.prefix or shape.item is None:
            return _needs_binding
        kept, read_item = _kept_types(shape.item), self.of(shape.item)
        if isinstance(without_null(shape.item), Union):
            return _needs_binding  # there, flat values may be grouped

        def read(data: Any) -> Any:
            if type(data) is not list:
                raise NeedsBindingError
            return [item if type(item) in kept else read_item(item) for item in data]

        return read

    def _mapping(self, shape: Mapping) -> Reader:
        kept, read_value = _kept_types(shape.value), self.of(shape.value)

        def read(data: Any) -> Any:
            if type(data) is not dict:
                raise NeedsBindingError
            read_data = {
                mapping_key(shape.key, key): value if type(value) in kept else read_value(value)
                for key, value in data.items()
            }
            if len(read_data) < len(data):  # the keys "1" and "01" are one number
                raise NeedsBindingError
            return read_data

        return read

    def _union(self, shape: Union) -> Reader:
        container = without_null(shape)
        return _needs_binding if container is shape else self.of(container)


def _kept_types(shape: Shape) -> frozenset[type]:
    """The types of the values that a shape takes just as they are."""
    kept: set[type] = {type(None)} if takes_null(shape) else set()
    scalar = shape.scalar if isinstance(shape, Union) else shape
    if not isinstance(scalar, Scalar):
        return _JSON_SCALARS if shape is ANYTHING else frozenset(kept)
    kinds = Kind.NONE if scalar.choices else scalar.kinds
    if choice(scalar, "none") is not NO_READING:
        return frozenset()  # the data doesn't show whether `null` or `none` was written
    if Kind.TEXT in kinds:
        kept.add(str)
    if Kind.BOOLEAN in kinds:
        kept.add(bool)
    if Kind.INTEGER in kinds or (Kind.FLOAT in kinds and Kind.DECIMAL not in kinds):
        kept.add(int)
    if Kind.FLOAT in kinds:
        kept.add(float)
    return frozenset(kept)


def _scalar(shape: Scalar, value: Any) -> Any:
    if type(value) is Literal:
        read, value = from_literal(shape, value), value.value
    elif type(value) in (str, int):
        read = from_literal(shape, Literal(value, None if type(value) is str else str(value)))
    else:
        raise NeedsBindingError
    # Only what is valid as written: an enum's value, a date's text, or a Decimal's digits.
    if read is NO_READING or not (type(read) is Decimal or getattr(read, "value", read) == value):
        raise NeedsBindingError
    return read


def _with_floats(value: Any) -> Any:
    if type(value) is dict:
        return {key: _with_floats(member) for key, member in value.items()}
    if type(value) is list:
        return [_with_floats(member) for member in value]
    return value.value if type(value) is Literal else value


def _needs_binding(value: Any) -> Any:
    raise NeedsBindingError
