"""Reads a list or an object out of a declaration's text."""

import json
from typing import Any

from ..diagnostics import Message, quote
from ..syntax.calls import parse_literal
from ..syntax.grammar import pattern
from ..syntax.literals import (
    LiteralError,
    may_split_a_number,
    read_number,
    reads_plainly,
    split_number,
)
from ..syntax.nodes import Literal, Mistake, Node
from .value_tree import BODY, LITERAL, Value, from_data, tree


def may_be_data(text: str) -> bool:
    return text.lstrip().startswith(("[", "{", "(", "`", "~"))


def decode(item: Value) -> Value | None:
    """The JSON or Python literal that a body is, or None. Raises for one that is broken."""
    text = item.content.strip()
    if fenced := pattern("($FENCE)(?i:json)?\\n([\\s\\S]*)\\n\\1").fullmatch(text):
        text = fenced[2].strip()
    if not text.startswith(("[", "{", "(")):
        return None
    if "\\" in text and pattern("$OPENS_DATA").match(text):
        # JSON would read a tab in `["C:\temp"]`, but LNDL's parser detects Windows paths.
        if not all(reads_plainly(found[0]) for found in pattern("$QUOTED").finditer(text)):
            return _literal(text, item)
    if may_split_a_number(text) and pattern("[0-9], [0-9]").search(text):
        return _literal(text, item)  # JSON would find three numbers in `[5, 1,249]`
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
            value = _literal(text, item)
        except LiteralError:
            if pattern("$OPENS_DATA").match(text):
                near = quote(text[failure.pos : failure.pos + 20] or text[-20:])
                message = Message(f"This is not valid JSON near {near}.", "Write valid JSON.")
                raise LiteralError(message) from None
            return None
        return None if value.form is LITERAL else value
    return from_data(data, _place(item))


def bracketed(item: Value) -> list[Value] | None:
    """Splits a body of unquoted items, like `[apples, pears]`. None if it is no such list."""
    text = item.content
    if not pattern("$BARE_LIST").fullmatch(text):
        return None
    parts = list(pattern("$BARE_ITEM").finditer(text, 1, len(text) - 1))
    if split_number([part.span() for part in parts], text) or any(
        part[0][0] in "\"'" for part in parts
    ):
        raise LiteralError(
            Message("This list can be read in more than one way.", "Write it as JSON.")
        )
    return [Value(BODY, part[0], item.node) for part in parts]


def lines(item: Value) -> list[Value] | None:
    """Splits a body into one item per line, without bullets. None if it could be a single text."""
    written = item.content.split("\n")
    texts = [text for line in written if (text := line.strip())]
    bullets = [found for text in texts if (found := pattern("$BULLET").match(text))]
    # Compare indents from the second line on, since stripping the body removed the first line's.
    if len({len(line) - len(line.lstrip()) for line in written[1:] if line.strip()}) > 1:
        return None  # uneven indents suggest code or a nested list
    if bullets:
        if len(bullets) < len(texts) or len({bullet[0][0] for bullet in bullets}) > 1:
            return None  # missing or mixed bullets suggest a heading, a wrapped item or a diff
        texts = [bullet.string[bullet.end() :] for bullet in bullets]
    elif len(texts) > 1:
        if numbers := list(filter(None, map(pattern("$ITEM_NUMBER").match, texts))):
            if [each[0].rstrip()[:-1] for each in numbers] != [
                str(n + 1) for n in range(len(texts))
            ]:
                return None  # "1. FC Köln" may be numbered, or a name
            return [Value(BODY, each.string[each.end() :].lstrip(), item.node) for each in numbers]
        if len(texts) < len(written) or texts[0].endswith((":", "{")):
            return None  # blank lines, a heading or code suggest one text, not a list
    return [Value(BODY, text, item.node) for text in texts]


def _number(text: str) -> Literal:
    return Literal(read_number(text), text)


def _not_finite(text: str) -> None:
    raise LiteralError(
        Message(f"{quote(text)} is not a finite number.", "Write a number or `null`.")
    )


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            cause = f"The key {quote(key)} is given twice in this JSON."
            raise LiteralError(Message(cause, "Give it once."))
        members[key] = value
    return members


def _place(item: Value) -> Node:
    """Returns a node with only the tag's span, so that the alias isn't taken for a field's name."""
    return Mistake(*item.node.span)


def _literal(text: str, item: Value) -> Value:
    """Parses a Python-style literal with LNDL's own grammar, as in a call's argument."""

    def placed(value: Value) -> Value:
        content = list(map(placed, value.members)) if value.form is not LITERAL else value.content
        return Value(value.form, content, place, key=tuple(map(str, value.key)))

    place = _place(item)
    return placed(tree(parse_literal(text)))
