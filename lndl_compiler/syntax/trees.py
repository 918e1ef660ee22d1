"""Positions in Lark's trees and failures."""

from typing import Any

from lark import Tree, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from .grammar import pattern


def span_of(node: Any) -> tuple[int, int]:
    first = last = node
    while isinstance(first, Tree):
        first = first.children[0]
    while isinstance(last, Tree):
        last = last.children[-1]
    return first.start_pos, last.end_pos


def failure_position(failure: UnexpectedInput, text: str) -> int:
    """Where the first thing that can't be read starts."""
    # Lark's end token borrows the position of the token before it.
    if isinstance(failure, UnexpectedToken) and failure.token.type == "$END":
        return len(text)
    gap = pattern("$GAP").match(text, failure.pos_in_stream or 0)
    return gap.end() if gap else len(text)


def expected_terminals(failure: UnexpectedInput) -> set[str]:
    """What could have been read there."""
    if isinstance(failure, UnexpectedCharacters):
        return failure.allowed
    return failure.expected if isinstance(failure, UnexpectedToken) else set()
