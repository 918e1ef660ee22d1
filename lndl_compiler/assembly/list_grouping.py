"""Divides the members of a list into the runs that each make one item."""

from collections.abc import Hashable

from .items import BODY, BROKEN, CALL, GROUP, LITERAL, OBJECT, RESULT, Item
from .routing import Router, Trail
from .shapes import Kind, Mapping, Model, Scalar, Sequence, Shape, Union, is_container, without_null


def split_runs(router: Router, shape: Shape, members: list[Item], trail: Trail) -> list[list[Item]]:
    """A group is one item. In a flat list, an item ends where one of its fields comes again."""
    inner = without_null(shape)
    if not isinstance(inner, Model | Mapping | Union) or all(
        member.form is GROUP and not member.key for member in members
    ):
        return [[member] for member in members]
    if isinstance(inner, Model) and (usual := _usual_runs(inner, members)):
        return usual
    runs: list[list[Item]] = []
    slots: dict[Hashable, None] = {}
    owner: Shape | None = None
    has_values = any(
        not member.label and member.form in (BODY, LITERAL) and not _is_nested(member)
        for member in members
    )
    for member in members:
        member_owner = _owner(router, inner, member, trail) or owner or inner
        # Among unnamed values, a call is one more of them, even the first.
        in_run = owner is not None or (has_values and member.form in (CALL, RESULT))
        if _stands_alone(router, member_owner, member, trail, in_run):
            runs.append([member])
            owner = None
            continue
        slot, repeatable = _slot(router, member_owner, member, trail)
        # A list field may repeat, but when it led the item and comes back, it leads the next.
        returns = slot in slots and (
            not repeatable or slot == next(iter(slots)) != next(reversed(slots))
        )
        if member_owner is not owner or returns:
            runs.append([])
            slots.clear()
        runs[-1].append(member)
        owner = member_owner
        if slot is not None:
            slots[slot] = None
    return [part for run in runs for part in _rows(inner, run)]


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
    """The one member of a union that a label names by class."""
    if not isinstance(shape, Union) or not member.label:
        return None
    models = [option.shape for option in shape.options if isinstance(option.shape, Model)]
    named = [model for model in models if member.label[0] in model.names]
    return named[0] if len(named) == 1 else None


def _is_nested(member: Item) -> bool:
    return member.form in (GROUP, OBJECT) or (member.form is BODY and member.value[:1] == "{")


def _stands_alone(router: Router, shape: Shape, member: Item, trail: Trail, in_run: bool) -> bool:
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
    """Unnamed values make several items only where nothing else could be meant."""
    width = len(shape.fields) if isinstance(shape, Model) else 0
    if not isinstance(shape, Model) or not width or len(run) % width:
        return [run]
    if any(member.label or member.key or member.hint for member in run) or any(
        not field.required or is_container(field.shape) for field in shape.fields
    ):
        return [run]
    return [run[start : start + width] for start in range(0, len(run), width)]


def numbered_runs(router: Router, members: list[Item], trail: Trail) -> list[list[Item]] | None:
    """The runs of a list whose members all carry an index, as in `lines.0.qty`."""
    runs: dict[int, list[Item]] = {}
    for member in members:
        path = member.key or (router.past_trail(member.label, trail) if member.label else None)
        if not path or not (path[0].isascii() and path[0].isdigit() and len(path[0]) < 10):
            return None
        runs.setdefault(int(path[0]), []).append(member.under(path[1:]))
    return [runs[index] for index in sorted(runs)]
