"""Where a word of an open `OUT` goes in the target, and the value that it has there."""

from contextlib import suppress
from typing import Any, NamedTuple

from ..assembly.scalars import NO_READING, from_literal, from_text
from ..syntax.grammar import MAX_DEPTH, pattern
from ..syntax.literals import LiteralError, read_string
from ..syntax.nodes import Literal
from ..syntax.out_builder import read_header
from ..syntax.tables import Column
from ..targets.shapes import ANYTHING, Mapping, Model, Scalar, Sequence, Shape, Union

NOTHING: Any = NO_READING


class Slot(NamedTuple):
    """Where the next value goes. With no shape it has no sure place, and is not shown."""

    keys: tuple[str, ...] = ()
    shape: Shape | None = None
    #: It is a table, or a row of one, with these columns.
    columns: list[Column] | None = None
    #: The members of a union differ on its type, so it shows as written, and only when whole.
    is_disputed: bool = False


NOWHERE = Slot()


def slot_of(shape: Shape | None, written: str, is_header: bool) -> Slot:
    if is_header:
        header = read_header(written)
        return route(shape, header.key, header.columns) if header else NOWHERE
    if not pattern("$STRING").match(written):
        return route(shape, tuple(written.split(".")), None)
    with suppress(LiteralError):
        return route(shape, (read_string(written)[0],), None)
    return NOWHERE


def route(shape: Shape | None, path: tuple[str, ...], columns: list[Column] | None) -> Slot:
    keys: tuple[str, ...] = ()
    is_disputed = False
    for index, name in enumerate(path[:MAX_DEPTH]):
        if isinstance(shape, Mapping) and isinstance(shape.value, Scalar):
            return Slot((*keys, ".".join(path[index:])), shape.value, columns)
        steps = [step for option in _options(shape) if (step := _step(option, name))]
        if not steps:
            return NOWHERE
        key, shape = steps[0]
        keys += key
        shapes = {each for _, each in steps}
        if len(shapes) > 1 and not all(map(is_text, shapes)):
            shape, is_disputed = ANYTHING, True
    return Slot(keys, shape, columns, is_disputed)


def _options(shape: Shape | None) -> list[Shape]:
    if isinstance(shape, Union):
        return [option.shape for option in shape.options]
    return [] if shape is None else [shape]


def _step(shape: Shape, name: str) -> tuple[tuple[str, ...], Shape] | None:
    """The key and shape under `name`. There is no key where the name only wraps the value."""
    if isinstance(shape, Model):
        if field := shape.by_name.get(name):
            return (field.key,), field.shape
        if name.casefold() in shape.folded_names:
            return (), shape
        return ((name,), shape.extra) if shape.extra else None
    if isinstance(shape, Mapping):
        return (name,), shape.value
    return ((name,), ANYTHING) if shape is ANYTHING else ((), shape)


def list_in(shape: Shape | None) -> Shape | None:
    lists = [each for each in _options(shape) if each is ANYTHING or isinstance(each, Sequence)]
    return lists[0] if len(lists) == 1 else None


def _scalar_in(shape: Shape | None) -> Scalar | None:
    scalar = shape.scalar if isinstance(shape, Union) else shape
    return scalar if isinstance(scalar, Scalar) else None


def is_text(shape: Shape | None) -> bool:
    return shape is ANYTHING or bool((scalar := _scalar_in(shape)) and scalar.is_plain_text)


def text_as(shape: Shape | None, text: str) -> Any:
    if is_text(shape):
        return text
    return from_text(scalar, text) if (scalar := _scalar_in(shape)) else NOTHING


def literal_as(shape: Shape | None, value: Any, written: str) -> Any:
    if shape is ANYTHING or (type(shape) is Scalar and shape.is_integer and type(value) is int):
        return value
    scalar = _scalar_in(shape)
    return from_literal(scalar, Literal(value, written)) if scalar else NOTHING
