"""Narrows a union to the members that the writer can have meant."""

from .items import BODY, GROUP, LITERAL, OBJECT, WORD, Item
from .scalars import NO_READING, from_literal, from_text
from .shapes import Model, Option, Scalar, Sequence


def candidates(options: list[Option], items: list[Item]) -> list[Option]:
    """By class name, then by the form of the value, then by discriminator."""
    members = _members(items)
    namespaces = {label[0].casefold() for member in members for label in _labels(member)}
    for narrowed in (
        [o for o in options if _is_named(o, namespaces)],
        [o for o in options if isinstance(o.shape, Model) and namespaces & set(o.shape.places)],
    ):
        if narrowed:
            options = narrowed + [o for o in options if isinstance(o.shape, Sequence)]
            break
    options = [o for o in options if not _contradicts(o, members)] or options
    # Where both would do, brackets around unnamed values are a list, and anything else is not.
    listed = all(item.form is GROUP for item in items) and not any(
        member.label or member.key or member.hint for member in _unwrapped(items)
    )
    return sorted(options, key=lambda option: isinstance(option.shape, Sequence) != listed)


def _labels(member: Item) -> list[tuple[str, ...]]:
    """A member's label; for `field: [a, b]`, the labels that name that field."""
    if not member.key:
        return [member.label] if member.label else []
    given = member.value if member.form is GROUP else [member]
    return [item.label for item in given if item.label[1:2] == member.key[:1]]


def _unwrapped(items: list[Item]) -> list[Item]:
    nested = (GROUP, OBJECT)
    return [m for i in items for m in (i.value if i.form in nested and not i.key else [i])]


def _members(items: list[Item]) -> list[Item]:
    members = _unwrapped(items)
    return _unwrapped(members) if len(members) == 1 else members


def _is_named(option: Option, namespaces: set[str]) -> bool:
    return isinstance(option.shape, Model) and bool(namespaces & option.shape.folded_names)


def _contradicts(option: Option, members: list[Item]) -> bool:
    """Whether a value names one of the model's choice fields, and is not among its choices."""
    if not isinstance(option.shape, Model):
        return False
    for member in members:
        path = member.key or member.label[1:] or (member.hint,)
        field = option.shape.by_name.get(path[0] or "") if len(path) == 1 else None
        given = member.value[0] if member.form is GROUP and len(member.value) == 1 else member
        if field and isinstance(field.shape, Scalar) and field.shape.choices:
            if given.form is LITERAL and from_literal(field.shape, given.value) is NO_READING:
                return True
            if given.form in (BODY, WORD) and from_text(field.shape, given.value) is NO_READING:
                return True
    return False
