"""Narrows a union to the members that the writer named, or can have meant."""

from ..targets.shapes import Model, Option, Scalar, Sequence
from .items import BODY, GROUP, LITERAL, OBJECT, WORD, Item, sole
from .scalars import NO_READING, from_literal, from_text


def without_name(models: list[Model], items: list[Item]) -> tuple[list[Model], list[Item]] | None:
    """For `{Reject: {…}}` or `Reject.reason: …`, the models so named and what is under the name."""
    whole = sole(items)
    entries: list[Item] = whole.value if whole and whole.form is OBJECT else items
    if not entries or not entries[0].key:
        return None
    name = entries[0].key[0]
    if any(name in model.by_name for model in models):
        return None
    named = [model for model in models if name in model.names] or [
        model for model in models if name.casefold() in model.folded_names
    ]
    if not named or any(entry.key[:1] != (name,) for entry in entries):
        return None
    return named, [entry.under(entry.key[1:]) for entry in entries]


def named_by_tags(models: list[Model], items: list[Item]) -> list[Model]:
    """The models that tags name, by class as in `<lvar Reject.reason r>` or by hint."""
    names: set[str] = set()
    for member in [*_members(items), *items]:
        names.update(label[0].casefold() for label in _labels(member))
        for given in member.value if member.key and member.form is GROUP else [member]:
            if given.hint and not any(given.hint in model.by_name for model in models):
                names.add(given.hint.casefold())
    return [model for model in models if names & model.folded_names]


def candidates(options: list[Option], named: list[Model], items: list[Item]) -> list[Option]:
    """The options left by name, then by the classes inside them, then by discriminator."""
    members = _members(items)
    inner = {label[0].casefold() for member in members for label in _labels(member)}
    narrowed = [option for option in options if option.shape in named] or [
        o for o in options if isinstance(o.shape, Model) and not inner.isdisjoint(o.shape.places)
    ]
    if narrowed:
        options = narrowed + [option for option in options if isinstance(option.shape, Sequence)]
    options = [option for option in options if not _contradicts(option, members)] or options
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


def _contradicts(option: Option, members: list[Item]) -> bool:
    """Whether a value names one of the model's choice fields, and is not among its choices."""
    if not isinstance(option.shape, Model):
        return False
    for member in members:
        path = member.key or member.label[1:] or (member.hint,)
        field = option.shape.by_name.get(path[0] or "") if len(path) == 1 else None
        given = member.value[0] if member.form is GROUP and len(member.value) == 1 else member
        if field and isinstance(field.shape, Scalar) and field.shape.choices:
            if given.is_null_cell:
                continue
            shape = Scalar(field.shape.kinds, field.shape.choices)  # as if not preprocessed
            if given.form is LITERAL and from_literal(shape, given.value) is NO_READING:
                return True
            if given.form in (BODY, WORD) and from_text(shape, given.value) is NO_READING:
                return True
    return False
