"""Fills a list, a set or a tuple."""

from typing import Any

from ..diagnostics import Code, Message
from ..syntax.literals import LiteralError
from ..targets.shapes import (
    ANYTHING,
    Anything,
    Scalar,
    Sequence,
    Shape,
    is_container,
    members_to_name,
    without_null,
)
from ..targets.target import Hole
from . import bodies
from .binding import Binding, finished_value
from .flat_lists import could_be_several
from .items import BODY, BROKEN, GROUP, LITERAL, OBJECT, RESULT, Item
from .list_grouping import numbered_runs, split_runs
from .routing import Trail
from .scalars import NO_READING
from .validation import Origin

_ROWS_IN_DOUBT = Message("This could be one row or several.", "Put each row in its own brackets.")
_ITEMS_IN_DOUBT = Message(
    "These values could be one item or several.",
    "Write each item as an object, as in `[{field: value}, {field: value}]`.",
)


def fill_list(binding: Binding, shape: Sequence, items: list[Item], trail: Trail) -> Any:
    node, inner = items[0].node, without_null(shape.item or ANYTHING)
    members = None
    whole = binding.whole(shape, items, trail)
    if whole and whole.form is RESULT and type(whole.value) is list and members_to_name(inner):
        # Left to pydantic, each dict in it would become the first member that fits.
        members = [Item(RESULT, each, whole.node, (), whole.hint) for each in whole.value]
    elif whole:
        is_bare = whole is items[0]
        if (value := finished_value(shape, whole, is_bare)) is not NO_READING:
            return value
        binding.coerced += is_bare and whole.form in (LITERAL, OBJECT)
        members = whole.value if whole.form is GROUP else _members_in(binding, whole, inner)
    if members is None:
        members = [member for item in items for member in _opened(item, items, inner)]
    wrapped = shape, items[0].identity, len(items)
    if wrapped in binding.wrapping:
        binding.errors.not_a_container(items[0], "a list", trail)
        return Hole()
    binding.wrapping.add(wrapped)
    runs = _runs(binding, shape, members, trail)
    if isinstance(inner, Sequence) and len(runs) > 1 and all(map(_is_flat, members)):
        if not shape.prefix:
            binding.errors.add(Code.AMBIGUOUS_VALUE, _ROWS_IN_DOUBT, node)
    data = []
    for index, run in enumerate(runs):
        item = shape.prefix[index] if index < len(shape.prefix) else shape.item or ANYTHING
        if len(run) > 1 and could_be_several(item, run):
            binding.errors.add(Code.AMBIGUOUS_VALUE, _ITEMS_IN_DOUBT, node)
            run = [Item(BROKEN, None, node)]
        data.append(binding.fill(item, run, trail))
    binding.wrapping.remove(wrapped)
    binding.origins[id(data)] = Origin(data, runs, node)
    return data


def _runs(binding: Binding, shape: Sequence, members: list[Item], trail: Trail) -> list[list[Item]]:
    """The members that make each item of the list."""
    runs = None
    if members and (members[0].key or len(members[0].label) > 2):
        runs = numbered_runs(binding.router, members, trail)
    if runs is None:
        inner = shape.item if shape.item and not shape.prefix else ANYTHING
        runs = split_runs(binding.router, inner, members, trail)
    room = len(shape.prefix)
    if shape.item is None and len(runs) > room:
        binding.errors.surplus([member for run in runs[room:] for member in run], str(room), trail)
        return runs[:room]
    return runs


def _members_in(binding: Binding, item: Item, inner: Shape) -> list[Item]:
    """The members in a list's only item: a body may be `[a, b]`, or have one a line."""
    if item.form is not BODY or not item.value:
        return [] if item.form is BODY else [item]
    if is_container(inner):
        return [item]
    try:
        members = bodies.bracketed(item)
    except LiteralError as failure:
        return [binding.errors.unreadable(item, failure)]
    if members is not None:
        return members
    members = bodies.lines(item)
    if members is None:
        message = Message(
            "This text could be one item of the list, or an item on each line.",
            "Write each item as a quoted string, or put a lone alias in double brackets: `[[a]]`.",
        )
        binding.errors.add(Code.AMBIGUOUS_VALUE, message, item.node)
        return [Item(BROKEN, None, item.node)]
    if len(members) > 1:
        cause = f"Read this value as {len(members)} items, one a line."
        message = Message(cause, "Give each its own tag.")
        binding.report.warning(Code.SPLIT_LINES, message, *item.node.span)
    return members


def _opened(item: Item, items: list[Item], inner: Shape) -> list[Item]:
    """A group's members, unless it is one item among others, as in `OUT{[a, b], [c, d]}`."""
    if item.form is not GROUP or item.key:
        return [item]
    if len(items) == 1 or isinstance(inner, Scalar | Anything):
        return item.value  # type: ignore[no-any-return]
    return item.value if all(m.form in (GROUP, OBJECT) for m in item.value) else [item]


def _is_flat(item: Item) -> bool:
    if item.form is BODY:
        return not item.value.startswith(("[", "(")) and "\n" not in item.value
    return item.form is LITERAL and item.value.value is not None
