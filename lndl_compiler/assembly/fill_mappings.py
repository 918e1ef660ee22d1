"""Fills a dict, and a slot that takes anything."""

from typing import Any

from ..diagnostics import Code, Message, quote
from ..exact_numbers import as_literal
from ..syntax.literals import has_leading_zero
from ..syntax.messages import leading_zero
from ..syntax.nodes import Entry
from ..targets.shapes import (
    ANYTHING,
    Mapping,
    Scalar,
    Sequence,
    Shape,
    is_container,
    takes_null,
    without_null,
)
from ..targets.target import Hole
from .binding import Binding, finished_value
from .items import BROKEN, GROUP, LITERAL, OBJECT, WORD, Item, sole
from .routing import Trail
from .scalars import NO_READING, mapping_key
from .validation import Origin

_ANY_MAPPING = Mapping(ANYTHING, ANYTHING)
_ROWS_FOR_MAPPING = Message(
    "This is a list of objects, but one object belongs here.",
    "Write `{key:value,…}`, with the real keys.",
)


def fill_mapping(binding: Binding, shape: Mapping, items: list[Item], trail: Trail) -> Any:
    whole = binding.whole(shape, items, trail)
    if whole and (value := finished_value(shape, whole, whole is items[0])) is not NO_READING:
        return value
    if len(items) == 1 and _is_list_of_rows(items[0]):
        binding.errors.add(Code.INVALID_VALUE, _ROWS_FOR_MAPPING, items[0].node)
        return Hole()
    if whole and whole.form is OBJECT:
        items = [whole]
    elif whole and (whole.label or (trail and whole.hint in trail[-1][1])):
        items = [whole.under(())]  # `<lvar rates r>` names the mapping `rates`, and no key in it
    slots: dict[Any, list[Item]] = {}
    incomplete = False
    is_untyped_field = trail and shape.value is ANYTHING and shape is not _ANY_MAPPING
    members = binding.spread(shape, items, trail)[::-1]
    while members:
        member = members.pop()
        path = binding.router.key_in_mapping(member, shape.value, trail)
        if not path and member.form in (GROUP, OBJECT) and member.value:
            members += _keyed_members(binding, member, shape, trail)[::-1]
        elif not path:
            incomplete |= not binding.errors.unkeyed(member, trail)
        elif not member.is_null_cell or takes_null(shape.value):
            if len(path) > 1 and not _leads_into(shape.value, path[1]):
                path = (".".join(path),)
            elif is_untyped_field and _has_dotted_key(member):
                binding.errors.add(
                    Code.AMBIGUOUS_VALUE, _key_or_path(path), member.entry or member.node
                )
            slots.setdefault(mapping_key(shape.key, path[0]), []).append(member.under(path[1:]))
    data = {
        key: binding.fill(shape.value, values, (*trail, ((), (str(key),))))
        for key, values in slots.items()
    }
    binding.origins[id(data)] = Origin(data, slots, items[0].node, incomplete)
    return data


def _is_list_of_rows(item: Item) -> bool:
    """`[{a: 1}, {b: 2}]` is one mapping in parts. A table is not, nor `[{key: "a", value: 1}]`."""
    if item.form is not GROUP or item.key or any(row.form is not OBJECT for row in item.value):
        return False
    members = [member for row in item.value for member in row.value]
    keys = {member.key for member in members}
    is_table = any(member.is_cell for member in members)
    return is_table or len(keys) < len(members) or keys == {("key",), ("value",)}


def _leads_into(value: Shape, step: str) -> bool:
    """Whether a key's next step is a way into the value. In `example.com: [1]` it is not."""
    value = without_null(value)
    if isinstance(value, Sequence):
        return step.isdigit() or _leads_into(value.item or ANYTHING, step)
    return not isinstance(value, Scalar)


def _has_dotted_key(member: Item) -> bool:
    """Whether `a.b` was written right here, and neither as a column nor at the end of a path."""
    entry = member.entry
    return type(entry) is Entry and not entry.is_cell and len(entry.key) == len(member.key) > 1


def _key_or_path(path: tuple[str, ...]) -> Message:
    written = ".".join(path)
    return Message(
        f"{quote(written)} could be one key, or a path into nested objects.",
        "Put one key in quotes, and write nested objects as `{a:{b:1}}`.",
    )


def _keyed_members(binding: Binding, group: Item, shape: Mapping, trail: Trail) -> list[Item]:
    """A group goes under the key that all its tags name: `sites.hq.city`, `sites.hq.zip`."""
    paths = [binding.router.key_in_mapping(leaf, shape.value, trail) for leaf in group.leaves()]
    keys = {path[:1] for path in paths}
    if group.form is GROUP and len(keys) == 1 and keys != {()} and is_container(shape.value):
        return [group.keyed(keys.pop())]
    return list(group.value)


def fill_anything(binding: Binding, items: list[Item], trail: Trail) -> Any:
    if any(item.key for item in items):
        return fill_mapping(binding, _ANY_MAPPING, items, trail)
    # `[a]` gives the text of the alias `a`, while `[1]` and `[a, b]` are lists.
    item = sole(items)
    if item is None or (item is not items[0] and item.form in (GROUP, OBJECT, LITERAL)):
        item = items[0] if len(items) == 1 else Item(GROUP, items, items[0].node)
    return _plain(binding, item, trail)


def _plain(binding: Binding, item: Item, trail: Trail) -> Any:
    if item.form is GROUP:
        data = [_plain(binding, member, trail) for member in item.value]
        binding.origins[id(data)] = Origin(data, [[member] for member in item.value], item.node)
        return data
    if item.form is OBJECT:
        return fill_mapping(binding, _ANY_MAPPING, [item.under(())], trail)
    if item.form is LITERAL:
        if has_leading_zero(item.value.text or ""):
            binding.errors.add(Code.AMBIGUOUS_VALUE, leading_zero(item.value.text), item.node)
        value, is_python = item.value.value, binding.target.runs_user_code
        return value if is_python else as_literal(value, item.value.text)
    binding.errors.discard(item)
    return Hole() if item.form in (WORD, BROKEN) else item.value
