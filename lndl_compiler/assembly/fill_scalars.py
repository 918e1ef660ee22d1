"""Fills a slot that takes one text, number, boolean or choice."""

from decimal import Decimal
from enum import Enum
from typing import Any

from ..targets.shapes import Kind, Scalar
from ..targets.target import Hole
from .binding import Binding
from .items import BODY, CALL, GROUP, LITERAL, RESULT, WORD, Item
from .routing import Trail
from .scalars import NO_READING, choice, from_literal, from_result, from_text


def fill_scalar(binding: Binding, shape: Scalar, items: list[Item], trail: Trail) -> Any:
    while len(items) == 1 and items[0].form is GROUP and items[0].value and not items[0].key:
        items = items[0].value
    for item in items:
        if item.key:
            binding.errors.unknown_field(None, item.key[0], item, trail)
            return Hole()
    if len(items) > 1:
        binding.errors.surplus(items, "one", trail)
        return Hole()
    item = items[0]
    value = read_scalar(binding, shape, item)
    if value is not NO_READING:
        return value
    if not binding.validates and item.form in (BODY, LITERAL):
        return item.value if item.form is BODY else item.value.value
    binding.errors.not_a_scalar(shape, item, trail)
    return Hole()


def read_scalar(binding: Binding, shape: Scalar, item: Item) -> Any:
    """The value of one item, or NO_READING."""
    form = item.form
    if form is BODY:
        value = from_text(shape, item.value)
        binding.converted += type(value) is not str
        return value
    if form is LITERAL:
        value = from_literal(shape, item.value)
        if value is not NO_READING and not isinstance(value, Enum | Decimal):
            binding.coerced += isinstance(value, str) != isinstance(item.value.value, str)
        return value
    if form is WORD:
        return choice(shape, item.value)
    if form is RESULT:
        return from_result(shape, item.value)
    if form is CALL:
        return item.value
    return None if form is GROUP and not item.value and Kind.NULL in shape.kinds else NO_READING
