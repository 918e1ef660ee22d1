"""Finds the unnamed values in a flat list that read as one item and also as several."""

from ..targets.shapes import Anything, Field, Kind, Model, Scalar, Sequence, Shape, without_null
from .field_names import field_named
from .items import BODY, CALL, LITERAL, RESULT, WORD, Item
from .routing import models_in
from .scalars import NO_READING, choice, from_literal, from_text


def could_be_several(shape: Shape, run: list[Item]) -> bool:
    """Whether the values that would fill one item in order would also fill several.

    For `Topic(name, about=None)`, `["python", "rust"]` is one topic or two. `["lamp", 2]` is only
    one `Item(name, count=1)`, since 2 is no name.
    """
    if any(member.label or member.key for member in run) or type(without_null(shape)) is Sequence:
        return False
    models = models_in(shape)
    if any(field_named(model, member) for model in models for member in run):
        return False
    in_one = next((model.fields for model in models if len(model.fields) >= len(run)), None)
    for fields in (fields for model in models for fields in _short_items(model)):
        width = len(fields)
        # Values that are too many for one item get that error, unless each is an item.
        if width < len(run) and len(run) % width == 0 and (in_one or width == 1):
            if all(
                _fits(member, fields[index % width], in_one[index] if in_one else None)
                for index, member in enumerate(run)
            ):
                return True
    return False


def _short_items(model: Model) -> list[list[Field]]:
    """The fields that an item can be written with: the required ones, or the first few."""
    required = [field for field in model.fields if field.required]
    least = model.fields.index(required[-1]) + 1 if required else 1
    starts = [model.fields[:width] for width in range(least, len(model.fields) + 1)]
    return [required, *starts] if required else starts


def _fits(member: Item, field: Field, in_one: Field | None) -> bool:
    """Whether a value suits `field` no worse than `in_one`, where it goes if there is one item."""
    if member.form in (CALL, RESULT):
        return True
    shape, other = field.shape, in_one.shape if in_one else None
    if not isinstance(shape, Scalar):
        return isinstance(shape, Anything)
    if shape.is_plain_text and isinstance(other, Scalar) and Kind.TEXT not in other.kinds:
        if _reads(other, member):
            return False  # any text would do for a name, but "high" is surely a severity
    return _reads(shape, member)


def _reads(shape: Scalar, member: Item) -> bool:
    if member.form is LITERAL:
        return from_literal(shape, member.value) is not NO_READING
    if member.form is WORD:
        return choice(shape, member.value) is not NO_READING
    return member.form is BODY and from_text(shape, member.value) is not NO_READING
