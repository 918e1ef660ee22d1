"""Reads a list or an object out of a declaration's text."""

import json
from typing import Any

from ..diagnostics import quote
from ..syntax.calls import parse_literal
from ..syntax.grammar import pattern
from ..syntax.literals import LiteralError, read_number, split_number
from ..syntax.nodes import Literal, Node
from .items import BODY, GROUP, LITERAL, OBJECT, Item


def decode(item: Item) -> Item | None:
    """The JSON or Python literal that a body is, or None. Raises for one that is broken."""
    text = item.value.strip()
    if fenced := pattern("($FENCE)(?i:json)?\\n([\\s\\S]*)\\n\\1").fullmatch(text):
        text = fenced[2].strip()
    if not text.startswith(("[", "{", "(")):
        return None
    try:
        data = json.loads(
            text,
            strict=False,
            parse_int=_number,
            parse_float=_number,
            parse_constant=_not_finite,
            object_pairs_hook=_object,
        )
    except json.JSONDecodeError as failure:
        try:
            data = parse_literal(text, _number)
        except LiteralError:
            if pattern("$OPENS_DATA").match(text):
                near = quote(text[failure.pos : failure.pos + 20] or text[-20:])
                raise LiteralError(
                    f"This is not valid JSON near {near}. Write valid JSON."
                ) from None
            return None
    return _as_item(data, item.node) if isinstance(data, list | tuple | dict) else None


def bracketed(item: Item) -> list[Item] | None:
    """The items of `[apples, pears]`."""
    text = item.value
    if not pattern("$BARE_LIST").fullmatch(text):
        return None
    parts = list(pattern("$BARE_ITEM").finditer(text, 1, len(text) - 1))
    if split_number([part.span() for part in parts], text) or any(
        part[0][0] in "\"'" for part in parts
    ):
        raise LiteralError("This list can be read in more than one way. Write it as JSON.")
    return [Item(BODY, part[0], item.node) for part in parts]


def lines(item: Item) -> list[Item]:
    return [
        Item(BODY, text, item.node) for line in item.value.split("\n") if (text := line.strip())
    ]


def _number(text: str) -> Literal:
    return Literal(read_number(text), text)


def _not_finite(text: str) -> None:
    raise LiteralError(f"{quote(text)} is not a finite number. Write a number or `null`.")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise LiteralError(f"The key {quote(key)} is given twice in this JSON. Give it once.")
        members[key] = value
    return members


def _as_item(data: Any, node: Node) -> Item:
    # Only the declaration's place is kept: its alias must not name a field for what is inside it.
    return _convert(data, Literal(None, None, node.start, node.end))


def _convert(data: Any, place: Node) -> Item:
    if isinstance(data, dict):
        members = [_convert(value, place) for value in data.values()]
        for key, member in zip(data, members, strict=True):
            member.key = (str(key),)
        return Item(OBJECT, members, place)
    if isinstance(data, list | tuple):
        return Item(GROUP, [_convert(value, place) for value in data], place)
    if not isinstance(data, Literal):
        data = Literal(data, None if isinstance(data, str) else json.dumps(data))
    return Item(LITERAL, data, place)
