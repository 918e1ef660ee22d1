"""Fills a union: with a scalar, with the member that is named, or with the one that fits."""

from typing import Any

from ..diagnostics import Code, Message, quote
from ..targets.shapes import (
    ANYTHING,
    Mapping,
    Model,
    Sequence,
    Union,
    members_to_name,
    takes_null,
    without_null,
)
from ..targets.target import Hole
from .binding import Binding
from .fill_scalars import read_scalar
from .items import BODY, CALL, GROUP, LITERAL, OBJECT, RESULT, WORD, Item, sole
from .member_choice import choose_member
from .member_names import candidates, named_by_tags, without_name
from .routing import Trail
from .scalars import NO_READING, doubt_in


def fill_union(binding: Binding, shape: Union, items: list[Item], trail: Trail) -> Any:
    item, container = sole(items), without_null(shape)
    is_whole = item and item.form is not GROUP and not binding.router.names_part(shape, item, trail)
    if item and is_whole:
        if (value := _single_value(binding, shape, item, items, trail)) is not NO_READING:
            return value
    elif isinstance(container, Model) and len(items) == 1 and items[0].form is GROUP:
        if not items[0].value and any(field.required for field in container.fields):
            return None  # `[]` for an optional model
    if container is not shape:
        return binding.fill(container, items, trail)
    named = named_by_tags(shape.models, items)
    if item and is_whole and item.form is BODY:
        items = [binding.decoded(item) or item]
    options = shape.options
    if keyed := _named_by_key(shape, items):
        meant, items = keyed
        if tagged := [m for m in named + named_by_tags(shape.models, items) if m not in meant]:
            first, second = quote(meant[0].names[0]), quote(tagged[0].names[0])
            message = Message(f"This value is named both {first} and {second}.", "Keep one name.")
            binding.errors.add(Code.AMBIGUOUS_VALUE, message, items[0].node)
            return Hole()
        options = [option for option in options if option.shape in meant]
        if items[0].form is LITERAL and not items[0].key:
            items = [Item(GROUP, items, items[0].node)]  # `{Reject: "late"}` is its first field
    offered = {o: _for_member(shape, o.shape, items) for o in candidates(options, named, items)}
    return choose_member(binding, shape, offered, trail)


def _single_value(
    binding: Binding, shape: Union, item: Item, items: list[Item], trail: Trail
) -> Any:
    """The value of a call, a result or a scalar that is all of the union, or NO_READING."""
    if item.form is CALL:
        return item.value
    if item.hint and without_null(shape) is shape and named_by_tags(shape.models, [item]):
        return NO_READING
    if item.form is RESULT:
        # A dict could be any of the members that look alike, so it has to be matched to one.
        in_doubt = isinstance(item.value, dict) and members_to_name(shape)
        return NO_READING if in_doubt or without_null(shape) is not shape else item.value
    if item.form not in (BODY, LITERAL, WORD) or not shape.scalar:
        return NO_READING
    if item is not items[0] and item.form is LITERAL and _takes_list_of(shape, item):
        return NO_READING
    if item.form is BODY and doubt_in(shape.scalar, item.value):
        return binding.fill(shape.scalar, [item], trail)
    return read_scalar(binding, shape.scalar, item)


def _named_by_key(shape: Union, items: list[Item]) -> tuple[list[Model], list[Item]] | None:
    """Where a member takes any key, `{Cat: …}` is its data, unless `Cat` needs its name."""
    takes_any_key = any(model.extra for model in shape.models) or any(
        isinstance(option.shape, Mapping) for option in shape.options
    )
    found = without_name(shape.models, items)
    return None if found and takes_any_key and found[0][0] not in members_to_name(shape) else found


def _for_member(union: Union, member: Any, items: list[Item]) -> list[Item]:
    """A table's row without the null cells of the other members' columns."""
    row = items[0]
    if not isinstance(member, Model) or len(items) > 1 or row.form is not OBJECT or row.key:
        return items
    cells = [
        cell
        for cell in row.value
        if not cell.is_null_cell
        or cell.key[0] in member.by_name
        or not any(cell.key[0] in model.by_name for model in union.models)
    ]
    return items if len(cells) == len(row.value) else [Item(OBJECT, cells, row.node)]


def _takes_list_of(shape: Union, item: Item) -> bool:
    """Whether `[literal]` is a list here. `[null]` is one only where an item can be null."""
    lists = [option.shape for option in shape.options if isinstance(option.shape, Sequence)]
    firsts = [each.prefix[0] if each.prefix else each.item or ANYTHING for each in lists]
    return bool(lists) if item.value.value is not None else any(map(takes_null, firsts))
