"""Groups the values written in a list into items: `[name, age, name2, age2]` is two people."""

from collections.abc import Hashable

from ..diagnostics import Code, Message
from ..targets.shapes import (
    ANYTHING,
    Anything,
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
from .errors import BindingErrors, Trail
from .placement import field_named
from .routing import Router, models_in
from .scalars import NO_READING, choice, from_literal, from_text
from .value_tree import BODY, BROKEN, CALL, GROUP, LITERAL, OBJECT, RESULT, RUN, WORD, Value

_KEYED = (Model, Mapping, Union)
_ROWS_IN_DOUBT = Message("This could be one row or several.", "Put each row in its own brackets.")
_ITEMS_IN_DOUBT = Message(
    "These values could be one item or several.",
    "Write each item as an object, as in `[{field: value}, {field: value}]`.",
)


def members_of(items: list[Value], shape: Sequence) -> list[Value]:
    """Flattens each `[...]` in `items`, except those that are rows, as in `OUT{[a, b], [c, d]}`.

    A run of literals stays packed, for speed, if each literal is surely its own list item.
    """
    takes_scalars = not is_container(without_null(shape.item or ANYTHING))
    members = []
    for item in items:
        if item.form is not GROUP or item.key:
            members.append(item)
        elif len(items) == 1 and (takes_scalars or all(map(_is_bracketed, item.content))):
            members += item.content
        else:
            opens = len(items) == 1 or takes_scalars or all(map(_is_bracketed, item.content))
            members += item.members if opens else [item]
    return members


def _is_bracketed(member: Value) -> bool:
    if member.form is RUN:
        return {dict, list}.issuperset(map(type, member.content.data))
    return member.form is GROUP or member.form is OBJECT


def items_of(
    router: Router,
    errors: BindingErrors,
    shape: Sequence,
    members: list[Value],
    whole: Value,
    trail: Trail,
) -> list[list[Value]]:
    """The members that make each item of the list. A run is left as it is."""
    items = None
    if members and (members[0].key or len(members[0].label) > 2):
        items = _numbered(router, members, trail)
    if items is None:
        inner = shape.item if shape.item and not shape.prefix else ANYTHING
        items = _split(router, inner, members, trail)
    takes_rows = isinstance(without_null(shape.item or ANYTHING), Sequence) and not shape.prefix
    if takes_rows and len(items) > 1 and all(map(_is_flat, members)):
        errors.add(Code.AMBIGUOUS_VALUE, _ROWS_IN_DOUBT, whole.node)
    for index, values in enumerate(items) if len(items) < len(members) else ():
        inner = shape.prefix[index] if index < len(shape.prefix) else shape.item or ANYTHING
        if len(values) > 1 and _could_be_several(inner, values):
            items[index] = [errors.refuse(Code.AMBIGUOUS_VALUE, _ITEMS_IN_DOUBT, whole)]
    return items


def _is_flat(item: Value) -> bool:
    if item.form is BODY:
        return not item.content.startswith(("[", "(")) and "\n" not in item.content
    return item.form is LITERAL and not item.is_null


def _split(router: Router, shape: Shape, members: list[Value], trail: Trail) -> list[list[Value]]:
    """Splits values into list items. Each `[...]` is an item, and a repeated field starts another.

    `[name, age, name2]` is two people.
    """
    inner = without_null(shape)
    if not isinstance(inner, _KEYED) or all(
        member.form in (GROUP, RUN) and not member.key for member in members
    ):
        return [[member] for member in members]
    items: list[tuple[Shape, list[Value]]] = []
    filled: dict[Hashable, None] = {}
    owner: Shape | None = None
    has_values = any(
        not member.label and member.form in (BODY, LITERAL) and not _is_nested(member)
        for member in members
    )
    for member in members:
        member_owner = _owner(inner, member) or owner or inner
        # A call beside plain values (`[call, 2]`) fills a field. In `[call, call]` each is an item.
        is_gathering = owner is not None or (has_values and member.form in (CALL, RESULT))
        if _stands_alone(router, member_owner, member, trail, is_gathering):
            items.append((member_owner, [member]))
            owner = None
            continue
        place, repeatable = _filled_by(router, member_owner, member, trail)
        # `[tag, tag, name, tag]` is two items, as `tag` comes again after another field.
        returns = place in filled and (
            not repeatable or place == next(iter(filled)) != next(reversed(filled))
        )
        if member_owner is not owner or returns:
            items.append((member_owner, []))
            filled.clear()
        items[-1][1].append(member)
        owner = member_owner
        if place is not None:
            filled[place] = None
    return [part for owner, values in items for part in _rows(owner, values)]


def _owner(shape: Shape, member: Value) -> Shape | None:
    """The union member that a tag names, as in `<lvar Reject.reason r>` or `<lvar Reject r>`."""
    name = member.label[0] if member.label else member.hint
    if not isinstance(shape, Union) or not name or member.key:
        return None
    named = [model for model in shape.models if name in model.names]
    return named[0] if len(named) == 1 else None


def _is_nested(member: Value) -> bool:
    return member.form in (GROUP, OBJECT, RUN) or (
        member.form is BODY and member.content[:1] == "{"
    )


def _stands_alone(
    router: Router, shape: Shape, member: Value, trail: Trail, is_gathering: bool
) -> bool:
    """Whether `member` is a whole list item. `is_gathering` means an item may be partly filled."""
    if member.key or router.names_part(shape, member, trail):
        return False
    if isinstance(shape, Mapping):
        return not member.hint or member.form is not BODY or member.content.startswith("{")
    if member.label:
        return True
    nested = _is_nested(member)
    is_null = member.is_null
    if not isinstance(shape, Model):
        takes_scalars = (
            isinstance(shape, Union) and shape.scalar and shape.scalar.kinds != Kind.NULL
        )
        return bool(
            nested
            or takes_scalars
            or (is_null and not is_gathering)
            or member.form in (CALL, RESULT)
        )
    if not is_gathering:
        return nested or is_null or member.form in (CALL, RESULT, BROKEN)
    if member.form is GROUP and router.group_fields(shape, member, trail) is None:
        return True
    return nested and not any(is_container(field.shape) for field in shape.fields)


def _filled_by(router: Router, shape: Shape, member: Value, trail: Trail) -> tuple[Hashable, bool]:
    """Returns the path of the field that `member` fills, and whether that field is a list."""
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
            place, repeatable = _filled_by(
                router, inner, below, (*trail, (shape.names, (field.key,)))
            )
            return (field, place), repeatable
    return field, isinstance(inner, Sequence)


def _rows(shape: Shape, values: list[Value]) -> list[list[Value]]:
    """Splits values without tags into several items, if that is the only possible reading."""
    if not isinstance(shape, Model) or len(values) < 2 or any(m.label or m.key for m in values):
        return [values]
    # `["Lyon", "FR", "Rome", "IT"]` is two addresses, if an address needs just those two fields.
    width = len(shape.fields)
    if width and not len(values) % width and not any(member.hint for member in values):
        if all(field.required and not is_container(field.shape) for field in shape.fields):
            return [values[start : start + width] for start in range(0, len(values), width)]
    named = [(field, member) for member in values if (field := field_named(shape, member))]
    if len(named) < len(values):
        return [values]
    rows: list[list[Value]] = [[]]
    filled: set[Field] = set()
    for field, member in named:
        if field in filled and not isinstance(without_null(field.shape), Sequence):
            rows.append([])
            filled.clear()
        filled.add(field)
        rows[-1].append(member)
    return rows


def _numbered(router: Router, members: list[Value], trail: Trail) -> list[list[Value]] | None:
    """The items of a list whose members all carry an index, as in `lines.0.qty`."""
    items: dict[int, list[Value]] = {}
    for member in members:
        path = member.key or (router.past_trail(member.label, trail) if member.label else None)
        if not path or not (path[0].isascii() and path[0].isdigit() and len(path[0]) < 10):
            return None
        items.setdefault(int(path[0]), []).append(member.under(path[1:]))
    return [items[index] for index in sorted(items)]


def _could_be_several(shape: Shape, values: list[Value]) -> bool:
    """Whether positional values could be either one list item's fields or several items.

    For `Topic(name, about=None)`, `["python", "rust"]` is one topic or two. `["lamp", 2]` is only
    one `Item(name, count=1)`, since 2 is not a valid `name`.
    """
    if (
        any(member.label or member.key for member in values)
        or type(without_null(shape)) is Sequence
    ):
        return False
    models = models_in(shape)
    if any(field_named(model, member) for model in models for member in values):
        return False
    in_one = next((model.fields for model in models if len(model.fields) >= len(values)), None)
    for fields in (fields for model in models for fields in _short_items(model)):
        width = len(fields)
        # Values too many for one item get that error instead, unless each could be a whole item.
        if width < len(values) and len(values) % width == 0 and (in_one or width == 1):
            if all(
                _fits(member, fields[index % width], in_one[index] if in_one else None)
                for index, member in enumerate(values)
            ):
                return True
    return False


def _short_items(model: Model) -> list[list[Field]]:
    """Returns each list of fields that an item may give: the required ones, or the first n."""
    required = [field for field in model.fields if field.required]
    least = model.fields.index(required[-1]) + 1 if required else 1
    starts = [model.fields[:width] for width in range(least, len(model.fields) + 1)]
    return [required, *starts] if required else starts


def _fits(member: Value, field: Field, in_one: Field | None) -> bool:
    """Whether `member` fits `field` at least as well as it fits `in_one`.

    `in_one` is the field that `member` would fill if all the values formed a single item.
    """
    if member.form in (CALL, RESULT):
        return True
    shape, other = field.shape, in_one.shape if in_one else None
    if not isinstance(shape, Scalar):
        return isinstance(shape, Anything)
    if shape.is_plain_text and isinstance(other, Scalar) and Kind.TEXT not in other.kinds:
        if _reads(other, member):
            return False  # prefer the stricter field that the value fits, such as an enum, to text
    return _reads(shape, member)


def _reads(shape: Scalar, member: Value) -> bool:
    if member.form is LITERAL:
        return from_literal(shape, member.content) is not NO_READING
    if member.form is WORD:
        return choice(shape, member.content) is not NO_READING
    return member.form is BODY and from_text(shape, member.content) is not NO_READING
