"""Keeps literal data that a JSON Schema takes as it is written.

Shapes only approximate a schema (`not`, `if`, a missing `type`), so the schema itself is asked.
"""

from typing import Any, NamedTuple

from ..exact_numbers import as_literal
from ..syntax.literals import has_leading_zero
from ..targets.shapes import ANYTHING, Kind, Mapping, Model, Scalar, Sequence, Shape, Union
from ..targets.target import Target
from .items import GROUP, LITERAL, OBJECT, Item
from .plain_readers import NeedsBindingError
from .scalars import NO_READING

#: The key that `dumps` and the guidance give to a value that is not an object. It gains a `_`
#: where an object that the target also takes has such a field.
VALUE_KEY = "value"


Stray = tuple[Model, Item]


class AsWritten(NamedTuple):
    data: Any = NO_READING
    #: The data is valid, but has this key that its object doesn't name, which is likely a slip.
    stray: Stray | None = None


def as_written(target: Target, out: Item) -> AsWritten:
    """OUT's data, or that of its only entry, if it is all literals and valid."""
    found = AsWritten()
    try:
        for item in _readings(target.shape, out):
            data = _data(item)
            if target.accepts(data):
                if not (stray := _stray_in(target.shape, item, {})):
                    return AsWritten(data)
                found = AsWritten(stray=stray)
    except NeedsBindingError:
        return AsWritten()
    return found


def _readings(shape: Shape, out: Item) -> list[Item]:
    """The items that may be the whole value, the likelier first."""
    if len(out.value) != 1 or len(out.value[0].key) != 1 or isinstance(shape, Model | Mapping):
        return [out]
    (entry,) = out.value
    # `{items: …}` with no `type` takes any object, but `OUT{rows: […]}` is meant as its list.
    is_wrapped = entry.form is GROUP or entry.key == (VALUE_KEY,)
    whole = [] if isinstance(shape, Scalar | Sequence) and is_wrapped else [out]
    models = shape.models if isinstance(shape, Union) else []
    if isinstance(shape, Union) and entry.key[0].rstrip("_") == VALUE_KEY:
        is_field = any(entry.key[0] in model.by_name for model in models)
        return [out, entry] if is_field else [entry, out]
    return whole if models else [*whole, entry]


def _data(item: Item) -> Any:
    if item.form is GROUP:
        return [_data(member) for member in item.value]
    if item.form is OBJECT and all(len(member.key) == 1 for member in item.value):
        return {member.key[0]: _data(member) for member in item.value}
    if item.form is not LITERAL or has_leading_zero(item.value.text or ""):
        raise NeedsBindingError
    return as_literal(item.value.value, item.value.text)


def _stray_in(shape: Shape, item: Item, known: dict[Any, Stray | None]) -> Stray | None:
    """The first key in an item that no member of its shape names."""
    if (shape, id(item)) not in known:  # remembered, since unions may be recursive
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
                    raise NeedsBindingError  # it may be another member's column
                elif isinstance(shape, Model):
                    strays.append((shape, part))
        known[shape, id(item)] = next(filter(None, strays), None)
    return known[shape, id(item)]


def _check_literal(shape: Shape | None, item: Item) -> None:
    """The binder's though valid: `12.000` for an integer, `1.50`'s zero, `none` among choices."""
    value, word = item.value.value, item.value.text
    if isinstance(shape, Scalar):
        if type(value) is float and shape.kinds & (Kind.INTEGER | Kind.FLOAT) is Kind.INTEGER:
            raise NeedsBindingError
        if type(value) is float and shape.keeps_digits and repr(value) != word:
            raise NeedsBindingError
        if value is None and word != "null" and (word, word) in shape.choices:
            raise NeedsBindingError


def _parts(shape: Shape, item: Item) -> list[tuple[Shape | None, Item]] | None:
    """Each part of an item with its shape, or None if the item is not of the shape's kind."""
    if isinstance(shape, Sequence) and item.form is GROUP:
        rest = [shape.item or ANYTHING] * len(item.value)
        return list(zip([*shape.prefix, *rest], item.value, strict=False))
    if isinstance(shape, Mapping) and item.form is OBJECT:
        return [(shape.value, member) for member in item.value]
    if isinstance(shape, Model) and item.form is OBJECT:
        fields = ((shape.by_name.get(member.key[0]), member) for member in item.value)
        return [(field.shape if field else shape.extra, member) for field, member in fields]
    return None
