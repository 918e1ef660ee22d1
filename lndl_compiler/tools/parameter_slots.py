"""Gives what a call wrote the type that its tool's parameter takes."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from ..assembly.arguments import Slot
from ..assembly.binder import Binder
from ..assembly.items import BODY, Item, Resolver
from ..diagnostics import Report
from ..exact_numbers import ExactFloat, exact_number, from_exact_json
from ..syntax.nodes import Literal, Node, Program
from ..syntax.reader import Reading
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
)
from ..targets.target import Target


class ParameterSlot(Slot):
    def __init__(self, target: Target, shape: Shape, keeps_digits: bool) -> None:
        self._target, self._shape, self._keeps_digits = target, shape, keeps_digits
        self._members: dict[Shape, ParameterSlot] = {}

    def member(self, key: Any) -> "ParameterSlot":
        shapes = list(
            dict.fromkeys(filter(None, (_member(each, key) for each in _forms(self._shape))))
        )
        # Where the alternatives differ and one takes text, text is the safe reading.
        texts = [each for each in shapes if _takes(each, Kind.TEXT | Kind.FORMATTED)]
        shape = next(iter(texts or shapes), ANYTHING)
        if shape not in self._members:
            self._members[shape] = ParameterSlot(self._target, shape, self._keeps_digits)
        return self._members[shape]

    def leaves_out_null(self, key: Any) -> bool:
        """`limit=null`, where `limit` may be left out but can't be null, means its default."""
        models = [each for each in _forms(self._shape) if isinstance(each, Model)]
        fields = [model.by_name[key] for model in models if key in model.by_name]
        return bool(fields) and not any(f.required or takes_null(f.shape) for f in fields)

    def literal(self, node: Literal) -> Any:
        if type(node.value) is float and node.text and (self._keeps_digits or self._is_decimal):
            return exact_number(node.text)
        return super().literal(node)

    @cached_property
    def _is_decimal(self) -> bool:
        """Whether it takes a number or text, as a `Decimal` does in a JSON Schema."""
        return any(isinstance(each, Scalar) and each.keeps_digits for each in _forms(self._shape))

    def carried(self, data: Any, decimal: Callable[[ExactFloat], Any]) -> Any:
        """`data` with its exact numbers as `decimal` gives them, or as floats for other types."""
        if isinstance(data, dict):
            return {key: self.member(key).carried(each, decimal) for key, each in data.items()}
        if isinstance(data, list | tuple):
            return type(data)(self.member(at).carried(v, decimal) for at, v in enumerate(data))
        if isinstance(data, ExactFloat):
            return decimal(data) if self._is_decimal else float(data)
        return data

    def text(self, exact: str, place: Node) -> Any:
        """Text with no reading is left as it is, for the tool's schema to refuse."""
        if _takes(self._shape, Kind.TEXT):
            return exact
        report = Report()
        resolver = Resolver(Reading(Program(end=len(exact))), report, {}, {})
        item = Item(BODY, exact.strip(), place)
        value = Binder(self._target, resolver, validates=False).fill(self._shape, [item], ())
        if report.has_errors():
            return exact
        with suppress(ValueError, RecursionError):  # the binder's floats have lost their digits
            if self._keeps_digits and (with_digits := from_exact_json(exact)) == value:
                return with_digits
        return value


def _forms(shape: Shape) -> list[Shape]:
    if not isinstance(shape, Union):
        return [shape]
    return [*(option.shape for option in shape.options), *([shape.scalar] if shape.scalar else [])]


def _member(shape: Shape, key: Any) -> Shape | None:
    if isinstance(shape, Model):
        return shape.by_name[key].shape if key in shape.by_name else shape.extra
    if isinstance(shape, Sequence) and isinstance(key, int):
        return shape.prefix[key] if key < len(shape.prefix) else shape.item
    return shape.value if isinstance(shape, Mapping) else None


def _takes(shape: Shape, kinds: Kind) -> bool:
    forms = _forms(shape)
    return ANYTHING in forms or any(isinstance(f, Scalar) and f.kinds & kinds for f in forms)
