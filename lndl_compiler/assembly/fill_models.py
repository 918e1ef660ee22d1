"""Fills a model: a pydantic model, a dataclass, a `TypedDict` or a schema's object."""

from typing import Any

from ..syntax.nodes import Node
from ..targets.shapes import ANYTHING, Model, Scalar
from ..targets.target import Hole
from .binding import Binding, finished_value
from .fields import FieldSorter
from .items import BODY, GROUP, OBJECT, Item
from .member_names import without_name
from .routing import Trail
from .scalars import NO_READING, NULL_TEXTS
from .validation import Origin


def fill_model(binding: Binding, shape: Model, items: list[Item], trail: Trail) -> Any:
    node = items[0].node
    if (slots := _slots_by_label(shape, items)) is not None:
        return fill_fields(binding, shape, slots, trail, node, False)
    whole = binding.whole(shape, items, trail)
    if whole and (value := finished_value(shape, whole, whole is items[0])) is not NO_READING:
        return value
    given = [whole] if whole and whole.form is OBJECT else items
    if not shape.extra and (named := without_name([shape], given)) and named[1][0].form is OBJECT:
        binding.coerced += 1  # so that a dict beside it in a union keeps the key
        return fill_model(binding, shape, named[1], trail)
    members = [whole] if whole and whole.form is GROUP else binding.spread(shape, given, trail)
    wrapped = shape, items[0].identity, len(items)
    if wrapped in binding.wrapping:
        binding.errors.not_a_container(items[0], "an object", trail)
        return Hole()
    binding.wrapping.add(wrapped)
    binding.coerced += given[0].form is not OBJECT and not any(m.label or m.key for m in members)
    sorter = FieldSorter(binding, shape, trail)
    data = fill_fields(binding, shape, sorter.sort(members), trail, node, sorter.incomplete)
    binding.wrapping.remove(wrapped)
    return data


def _slots_by_label(shape: Model, items: list[Item]) -> dict[str, list[Item]] | None:
    """The slots, in the usual case that each item's tag names another of the scalar fields."""
    members = items[0].value if len(items) == 1 and items[0].form is GROUP else items
    slots = {}
    for member in members:
        field = shape.by_label.get(member.label)
        if field is None or member.key or type(field.shape) is not Scalar:
            return None
        slots[field.key] = [member]
    return slots if len(slots) == len(members) and not items[0].key else None


def fill_fields(
    binding: Binding,
    shape: Model,
    slots: dict[str, list[Item]],
    trail: Trail,
    node: Node,
    incomplete: bool,
) -> dict[str, Any]:
    data = {}
    for key, items in slots.items():
        field = shape.by_name.get(key)
        inner = field.shape if field else shape.extra or ANYTHING
        item = items[0]
        if type(inner) is Scalar and inner.is_plain_text and item.form is BODY and len(items) == 1:
            if (
                not item.key and item.value not in NULL_TEXTS
            ):  # the usual case, which needs no trail
                data[key] = item.value
                continue
        step = shape.names, (key, *field.names) if field else (key,)
        data[key] = binding.fill(inner, items, (*trail, step))
    binding.origins[id(data)] = Origin(data, slots, node, incomplete, shape)
    return data
