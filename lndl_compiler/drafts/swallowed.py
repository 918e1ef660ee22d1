"""Finds the rows that a misplaced bracket has put inside an earlier row."""

import json
from contextlib import suppress
from typing import Any

from ..diagnostics import Path
from ..syntax.grammar import MAX_DEPTH, pattern
from . import tree as trees
from .tree import Tree


def swallowed_rows(tree: Tree, row: Path) -> list[str]:
    """Returns the first cell of each row nested in the faulty `row`, as `shown` would write it.

    >>> swallowed_rows({"lines": [["Ink", 2, ["Pad", 4]]]}, ("lines", 0))
    ['"Pad"']
    """
    header = trees.header_at(tree, row[:-1])
    cells = _cells(trees.shown(trees.follow(tree, row)[0], header))
    if header and header.columns:
        last = header.columns[-1]
        return _rows_in(cells, len(header.columns), len(header.columns) - (not last.columns))
    scalars = next((at for at, cell in enumerate(cells) if type(cell) is list), 0)
    return _rows_in(cells, scalars, scalars) if scalars > 1 else []


def _rows_in(cells: list[Any], columns: int, first: int) -> list[str]:
    """Finds rows nested in the row `cells`: lists, from index `first` on, with like cell types."""
    found = []
    for place, cell in enumerate(cells[first:], first):
        if type(cell) is list and len(cell) >= columns:
            pairs = zip(cells[: min(place, columns)], cell, strict=False)
            unlike = sum(_kind(own) != _kind(other) for own, other in pairs)
            # A list in the last column may be a real value, so it counts as a row only if its
            # cells are of mixed types, and each has the same type as the outer row's cell.
            is_sure = place >= columns or len({_kind(each) for each in cell}) > 1
            if is_sure and unlike <= (place >= columns > 2):
                found += [_as_shown(cell[0]), *_rows_in(cell, columns, first)]
    return found


def _cells(row: str) -> list[Any]:
    """Splits a row's text into nested lists of cell texts. An object gives an empty list."""
    stack: list[list[Any]] = [[]]
    for word in pattern("$QUOTED_VALUE|[\\[\\]]|[^\\s,\\[\\]][^,\\[\\]]*+").findall(row):
        if word == "[" and len(stack) <= MAX_DEPTH:
            stack[-1].append([])
            stack.append(stack[-1][-1])
        elif word == "]" and stack[1:]:
            stack.pop()
        else:
            stack[-1].append(word.strip())
    return stack[0][0] if row.startswith("[") else []


def _kind(cell: Any) -> str:
    return "list" if type(cell) is list else "number" if pattern("$NUMERAL").match(cell) else "text"


def _as_shown(cell: Any) -> str:
    """Formats a cell like `trees.shown`. A non-JSON cell gives "", so a search for it succeeds."""
    with suppress(ValueError, TypeError):
        return trees.shown(json.loads(cell))
    return ""
