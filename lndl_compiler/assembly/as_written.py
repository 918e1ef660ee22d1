"""Keeps literal data that a JSON Schema takes as it is written.

Shapes only approximate a schema (`not`, `if`, a missing `type`), so the schema itself is asked.
"""

from typing import Any, NamedTuple

from ..exact_numbers import as_literal
from ..syntax.grammar import pattern
from ..syntax.literals import has_leading_zero
from ..targets.shapes import ANYTHING, Kind, Mapping, Model, Scalar, Sequence, Shape, Union
from ..targets.target import VALUE_KEY, Target
from .bind import Binder
from .runs import NotPlainError
from .scalars import NO_READING
from .values import GROUP, LITERAL, OBJECT, RUN, Value
from .wrapper import has_wrapper

Stray = tuple[Model, Value]


class AsWritten(NamedTuple):
    data: Any = NO_READING
    #: The data is valid, but has this key that its object doesn't name, which is likely a slip.
    stray: Stray | None = None


def as_written(binder: Binder, out: Value) -> AsWritten:
    """OUT's data, or that of its only entry, if it is all literals and valid."""
    found, target = AsWritten(), binder.target
    try:
        for item in _readings(target, out):
            data = _data(binder, item)
            if target.accepts(data):
                if not (stray := _stray_in(target.shape, item, {})):
                    return AsWritten(data)
                found = AsWritten(stray=stray)
    except NotPlainError:
        return AsWritten()
    return found


def _readings(target: Target, out: Value) -> list[Value]:
    """The items that may be the whole value. The binder's choice comes first."""
    shape, entries = target.shape, out.content
    if len(entries) != 1 or len(entries[0].key) != 1 or isinstance(shape, Model | Mapping):
        return [out]
    (entry,) = entries
    if isinstance(shape, Scalar | Sequence):
        # `{items: …}` with no `type` takes any object, but `OUT{rows: […]}` is meant as its list.
        return [entry] if entry.form is GROUP or entry.key == (VALUE_KEY,) else [out, entry]
    # A shape only approximates its schema, so the other reading is tried too.
    if has_wrapper(target, entries):
        return [entry, out]
    is_of_a_model = (
        isinstance(shape, Union) and shape.models and entry.key[0].rstrip("_") != VALUE_KEY
    )
    return [out] if is_of_a_model else [out, entry]


def _data(binder: Binder, item: Value) -> Any:
    if item.form is GROUP:
        data: list[Any] = []
        for each in item.content:
            data += (
                binder.plain(ANYTHING, each.content.data)
                if each.form is RUN
                else [_data(binder, each)]
            )
        return data
    if item.form is OBJECT and all(len(member.key) == 1 for member in item.content):
        return {member.key[0]: _data(binder, member) for member in item.content}
    if item.form is not LITERAL or has_leading_zero(item.content.text or ""):
        raise NotPlainError
    if pattern("$FILLER").fullmatch(str(item.content.value)):
        raise NotPlainError
    return as_literal(item.content.value, item.content.text)


def _stray_in(shape: Shape, item: Value, known: dict[Any, Stray | None]) -> Stray | None:
    """The first key in an item that no member of its shape names."""
    key = shape, item.node.span, id(item.content)
    if key not in known:  # remembered, since unions may be recursive
        strays: list[Stray | None] = []
        if item.form is LITERAL:
            _check_literal(shape.scalar if isinstance(shape, Union) else shape, item)
        elif isinstance(shape, Union):
            fitting = [o.shape for o in shape.options if _parts(o.shape, item) is not None]
            strays = [_stray_in(member, item, known) for member in fitting]
            strays = strays if all(strays) else []
        else:
            for inner, part in _parts(shape, item) or ():
                if inner:
                    strays.append(_stray_in(inner, part, known))
                elif part.is_null_cell:
                    raise NotPlainError  # it may be another member's column
                elif isinstance(shape, Model):
                    strays.append((shape, part))
        known[key] = next(filter(None, strays), None)
    return known[key]


def _check_literal(shape: Shape | None, item: Value) -> None:
    """Some valid literals still need the binder: `12.000`, the zero of `1.50`, and `none`."""
    value, word = item.content.value, item.content.text
    if isinstance(shape, Scalar):
        if type(value) is float and shape.kinds & (Kind.INTEGER | Kind.FLOAT) is Kind.INTEGER:
            raise NotPlainError
        if type(value) is float and shape.keeps_digits and repr(value) != word:
            raise NotPlainError
        if value is None and word != "null" and (word, word) in shape.choices:
            raise NotPlainError


def _parts(shape: Shape, item: Value) -> list[tuple[Shape | None, Value]] | None:
    """Each part of an item with its shape, or None if the item is not of the shape's kind."""
    if isinstance(shape, Sequence) and item.form is GROUP:
        members = item.members
        rest = [shape.item or ANYTHING] * len(members)
        return list(zip([*shape.prefix, *rest], members, strict=False))
    if isinstance(shape, Mapping) and item.form is OBJECT:
        return [(shape.value, member) for member in item.content]
    if isinstance(shape, Model) and item.form is OBJECT:
        fields = ((shape.by_name.get(member.key[0]), member) for member in item.content)
        return [(field.shape if field else shape.extra, member) for field, member in fields]
    return None
