"""Divides the members of a list into the runs that each make one item."""

from collections.abc import Hashable

from ..targets.shapes import (
    Field,
    Kind,
    Mapping,
    Model,
    Scalar,
    Sequence,
    Shape,
    Union,
    is_container,
    without_null,
)
from .field_names import field_named
from .items import BODY, BROKEN, CALL, GROUP, LITERAL, OBJECT, RESULT, Item
from .routing import Router, Trail


def split_runs(router: Router, shape: Shape, members: list[Item], trail: Trail) -> list[list[Item]]:
    """A group is one item. In a flat list, a field that comes again starts the next item.

    `[name, age, name2]` is two people.
    """
    inner = without_null(shape)
    if not isinstance(inner, Model | Mapping | Union) or all(
        member.form is GROUP and not member.key for member in members
    ):
        return [[member] for member in members]
    if isinstance(inner, Model) and (usual := _usual_runs(inner, members)):
        return usual
    runs: list[tuple[Shape, list[Item]]] = []
    slots: dict[Hashable, None] = {}
    owner: Shape | None = None
    has_values = any(
        not member.label and member.form in (BODY, LITERAL) and not _is_nested(member)
        for member in members
    )
    for member in members:
        member_owner = _owner(router, inner, member, trail) or owner or inner
        # In `[call, 2]` the call is a field of the item; in `[call, call]` each is an item.
        in_run = owner is not None or (has_values and member.form in (CALL, RESULT))
        if _stands_alone(router, member_owner, member, trail, in_run):
            runs.append((member_owner, [member]))
            owner = None
            continue
        slot, repeatable = _slot(router, member_owner, member, trail)
        # `[tag, tag, name, tag]` is two items: a list field that came first has come back.
        returns = slot in slots and (
            not repeatable or slot == next(iter(slots)) != next(reversed(slots))
        )
        if member_owner is not owner or returns:
            runs.append((member_owner, []))
            slots.clear()
        runs[-1][1].append(member)
        owner = member_owner
        if slot is not None:
            slots[slot] = None
    return [part for owner, run in runs for part in _rows(owner, run)]


def _usual_runs(model: Model, members: list[Item]) -> list[list[Item]] | None:
    """The runs, if each member is tagged with one of the model's own scalar fields."""
    runs: list[dict[str, Item]] = [{}]
    for member in members:
        field = model.by_label.get(member.label)
        if field is None or member.key or type(field.shape) is not Scalar:
            return None
        if field.key in runs[-1]:
            runs.append({})
        runs[-1][field.key] = member
    return [list(run.values()) for run in runs]


def _owner(router: Router, shape: Shape, member: Item, trail: Trail) -> Shape | None:
    """The one member of a union that a tag names, by class or by hint."""
    name = member.label[0] if member.label else member.hint
    if not isinstance(shape, Union) or not name or member.key:
        return None
    named = [model for model in shape.models if name in model.names]
    return named[0] if len(named) == 1 else None


def _is_nested(member: Item) -> bool:
    return member.form in (GROUP, OBJECT) or (member.form is BODY and member.value[:1] == "{")


def _stands_alone(router: Router, shape: Shape, member: Item, trail: Trail, in_run: bool) -> bool:
    """Whether a member is a whole item. `in_run` says that an item is being gathered."""
    if member.key or router.names_part(shape, member, trail):
        return False
    if isinstance(shape, Mapping):
        return not member.hint or member.form is not BODY or member.value.startswith("{")
    if member.label:
        return True
    nested = _is_nested(member)
    is_null = member.form is LITERAL and member.value.value is None
    if not isinstance(shape, Model):
        takes_scalars = (
            isinstance(shape, Union) and shape.scalar and shape.scalar.kinds != Kind.NULL
        )
        return bool(
            nested or takes_scalars or (is_null and not in_run) or member.form in (CALL, RESULT)
        )
    if not in_run:
        return nested or is_null or member.form in (CALL, RESULT, BROKEN)
    if member.form is GROUP and router.group_fields(shape, member, trail) is None:
        return True
    return nested and not any(is_container(field.shape) for field in shape.fields)


def _slot(router: Router, shape: Shape, member: Item, trail: Trail) -> tuple[Hashable, bool]:
    """What a member fills, down to the first list on the way, and whether that is a list."""
    if not isinstance(shape, Model):
        path = member.key or member.label[1:] or member.hint
        return path, False
    fields = router.fields_for(shape, member, trail)
    if len(fields) != 1:
        return member.label or member.hint, False
    field = fields[0]
    inner = without_null(field.shape)
    if isinstance(inner, Model | Mapping | Union):
        path = router.path_in(shape, member, trail)
        below = member if path is None else member.under(path[1:])
        if below.key or below.label:
            slot, repeatable = _slot(router, inner, below, (*trail, (shape.names, (field.key,))))
            return (field, slot), repeatable
    return field, isinstance(inner, Sequence)


def _rows(shape: Shape, run: list[Item]) -> list[list[Item]]:
    """Values that no tag places make several items only where nothing else could be meant."""
    if not isinstance(shape, Model) or len(run) < 2 or any(m.label or m.key for m in run):
        return [run]
    # `["Lyon", "FR", "Rome", "IT"]` is two addresses, if an address needs just those two fields.
    width = len(shape.fields)
    if width and not len(run) % width and not any(member.hint for member in run):
        if all(field.required and not is_container(field.shape) for field in shape.fields):
            return [run[start : start + width] for start in range(0, len(run), width)]
    named = [(field, member) for member in run if (field := field_named(shape, member))]
    if len(named) < len(run):
        return [run]
    rows: list[list[Item]] = [[]]
    filled: set[Field] = set()
    for field, member in named:
        if field in filled and not isinstance(without_null(field.shape), Sequence):
            rows.append([])
            filled.clear()
        filled.add(field)
        rows[-1].append(member)
    return rows


def numbered_runs(router: Router, members: list[Item], trail: Trail) -> list[list[Item]] | None:
    """The runs of a list whose members all carry an index, as in `lines.0.qty`."""
    runs: dict[int, list[Item]] = {}
    for member in members:
        path = member.key or (router.past_trail(member.label, trail) if member.label else None)
        if not path or not (path[0].isascii() and path[0].isdigit() and len(path[0]) < 10):
            return None
        runs.setdefault(int(path[0]), []).append(member.under(path[1:]))
    return [runs[index] for index in sorted(runs)]
