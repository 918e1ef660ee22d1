"""Skips binding when OUT is all literals and already valid for a JSON Schema target.

Shapes only approximate a schema (`not`, `if`, a missing `type`), so this validates with the schema.
"""

from typing import Any, NamedTuple

from ..syntax.exact_numbers import as_literal
from ..targets.shapes import ANYTHING, Mapping, Model, Scalar, Sequence, Shape, Union
from ..targets.target import VALUE_KEY, Target
from . import short_cuts
from .bind import Binder
from .scalars import NO_READING
from .short_cuts import NotPlainError
from .value_tree import GROUP, LITERAL, OBJECT, RUN, Value
from .wrapper import has_wrapper

Stray = tuple[Model, Value]


class AsWritten(NamedTuple):
    data: Any = NO_READING
    #: A likely typo: a key that the schema allows but doesn't list, as (its object's shape, entry).
    stray: Stray | None = None


def as_written(binder: Binder, out: Value) -> AsWritten:
    """Returns OUT's data unconverted, minus any wrapper key, if it is all literals and is valid."""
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
    """Returns the ways to read OUT: with or without a wrapper key, the likelier way first."""
    shape, entries = target.shape, out.content
    if len(entries) != 1 or len(entries[0].key) != 1 or isinstance(shape, Model | Mapping):
        return [out]
    (entry,) = entries
    if isinstance(shape, Scalar | Sequence):
        # An array schema with no `type` accepts objects too, but `OUT{rows: […]}` means the list.
        return [entry] if entry.form is GROUP or entry.key == (VALUE_KEY,) else [out, entry]
    # A shape only approximates its schema, so try OUT both with and without its key as a wrapper.
    if has_wrapper(target, entries):
        return [entry, out]
    is_of_a_model = (
        isinstance(shape, Union) and shape.models and entry.key[0].rstrip("_") != VALUE_KEY
    )
    return [out] if is_of_a_model else [out, entry]


def _data(binder: Binder, item: Value) -> Any:
    if item.form is RUN:
        data = binder.plain(ANYTHING, item.content)
        return [_data(binder, each) for each in item.members] if data is NO_READING else data
    if item.form is GROUP:
        parts = ((each.form is RUN, _data(binder, each)) for each in item.content)
        return [member for is_run, data in parts for member in (data if is_run else [data])]
    if item.form is OBJECT and all(len(member.key) == 1 for member in item.content):
        return {member.key[0]: _data(binder, member) for member in item.content}
    if item.form is not LITERAL or short_cuts.needs_binder(item.content):
        raise NotPlainError
    return as_literal(item.content.value, item.content.text)


def _stray_in(shape: Shape, item: Value, known: dict[Any, Stray | None]) -> Stray | None:
    """Finds the first key in `item` that `shape` doesn't list. `known` caches the answers."""
    key = shape, item.node.span, id(item.content)
    if key not in known:  # remembered, since unions may be recursive
        strays: list[Stray | None] = []
        if item.form is LITERAL:
            scalar = shape.scalar if isinstance(shape, Union) else shape
            if short_cuts.needs_binder(item.content, scalar):
                raise NotPlainError
        elif isinstance(shape, Union):
            fitting = [o.shape for o in shape.options if _parts(o.shape, item) is not None]
            strays = [_stray_in(member, item, known) for member in fitting]
            strays = strays if all(strays) else []
        else:
            for inner, part in _parts(shape, item) or ():
                if inner:
                    strays.append(_stray_in(inner, part, known))
                elif part.is_null_cell:
                    raise NotPlainError  # a null cell may belong to another member of the union
                elif isinstance(shape, Model):
                    strays.append((shape, part))
        known[key] = next(filter(None, strays), None)
    return known[key]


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
