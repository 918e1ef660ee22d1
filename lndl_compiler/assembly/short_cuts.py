"""A fast path that binds plain literals without the binder, and the test for when it is safe.

It skips making a node for each cell, which would cost ten times as much. It records no positions
and reports no errors. as_written.py has the other fast path, for a JSON Schema.
"""

import json
from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

from ..syntax.exact_numbers import ExactFloat
from ..syntax.grammar import pattern
from ..syntax.literals import has_leading_zero
from ..syntax.nodes import Literal, Run
from ..targets.shapes import (
    ANYTHING,
    Kind,
    Mapping,
    Model,
    Scalar,
    Sequence,
    Shape,
    takes_null,
    without_null,
)
from .scalars import NO_READING, mapping_key
from .value_tree import LITERAL, Value, literal_of


class NotPlainError(Exception):
    """The fast path can't bind this data, such as an unknown key or a row without keys."""


def needs_binder(node: Literal | Run, shape: Shape | None = None) -> bool:
    """Whether a literal, or any literal in a run, may be ambiguous and so needs the binder.

    In a run only strings are checked, since the grammar keeps unusual numbers and keywords out.
    """
    if isinstance(node, Run):
        text = json.dumps(node.data, ensure_ascii=False) if "\\u" in node.written else node.written
        return bool(pattern('"$TEXT_FOR_THE_BINDER"').search(text))
    value, written = node.value, node.text
    if written is None:
        return bool(pattern("$TEXT_FOR_THE_BINDER").fullmatch(str(value)))
    if isinstance(shape, Scalar) and type(value) is float:
        # `12.000` may mean twelve thousand, and the trailing zero of `1.50` may matter.
        is_for_an_integer = shape.kinds & (Kind.INTEGER | Kind.FLOAT) is Kind.INTEGER
        return is_for_an_integer or (shape.keeps_digits and repr(value) != written)
    if isinstance(shape, Scalar) and value is None:  # `none` may be one of the field's choices
        return written != "null" and (written, written) in shape.choices
    return has_leading_zero(written)


class PlainBinder(NamedTuple):
    """Binds a run's data. It makes a copy, so that the AST stays unchanged."""

    read_scalar: Callable[[Scalar, Value], Any]
    untyped: Callable[[Value], Any]

    def read(self, shape: Shape, data: Any) -> Any:
        """Returns `data` as `shape` takes it, or raises NotPlainError."""
        kind = type(data)
        if kind in shape.kept_types:
            return data
        if kind is not dict and kind is not list:
            item = Value(LITERAL, node := literal_of(data), node)
            if shape is ANYTHING:
                return self.untyped(item) if kind is ExactFloat else data
            if type(shape) is Scalar and (data is not None or takes_null(shape)):
                if (value := self.read_scalar(shape, item)) is not NO_READING:
                    return value
            raise NotPlainError
        shape = without_null(shape)
        if kind is dict and type(shape) is Model:
            data = data.copy()
            for key, value in data.items():
                if (key, type(value)) not in shape.kept_cells:
                    if not (field := shape.by_name.get(key)) or field.key != key:
                        raise NotPlainError
                    data[key] = self.read(field.shape, value)
            return data
        if kind is list and type(shape) is Sequence and shape.item and not shape.prefix:
            if type(row := shape.item) is Model and {dict}.issuperset(map(type, data)):
                cells = chain.from_iterable(map(dict.values, data))
                if row.kept_cells.issuperset(zip(chain(*data), map(type, cells), strict=True)):
                    return list(map(dict.copy, data))
            return [self.read(shape.item, each) for each in data]
        if kind is dict and type(shape) is Mapping:
            members = {mapping_key(shape.key, k): self.read(shape.value, data[k]) for k in data}
            if len(members) == len(data):  # no keys merged, as "1" and "01" would as numbers
                return members
        if shape is ANYTHING:
            if kind is list:
                return [self.read(shape, each) for each in data]
            return {key: self.read(shape, each) for key, each in data.items()}
        raise NotPlainError
