"""Finds items that a model may have written twice: where two replies join, or in a loop."""

from collections.abc import Collection, Hashable
from itertools import takewhile
from typing import Any

from . import tree as trees
from .tree import Tree

#: If a cut list ends in this many equal items, the model is taken to be stuck in a loop.
_LOOP = 10


class Numbering:
    """Gives items with the same meaning the same number.

    Each draft passes its numbering to the next, so that an item's meaning is computed once, and not
    again after every cut.
    """

    def __init__(self) -> None:
        self._meanings: dict[Hashable, Hashable] = {}
        self._numbers: dict[int, int] = {}
        #: The items are kept alive so that Python doesn't reuse their ids.
        self._items: list[Tree] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return Numbering, ()

    def numbers(self, items: list[Tree]) -> list[int]:
        known = self._numbers.get
        return [known(id(item)) or self._number(item) for item in items]

    def _number(self, item: Tree) -> int:
        meaning = trees.meaning(item)
        self._items.append(item)
        return self._numbers.setdefault(id(item), id(self._meanings.setdefault(meaning, meaning)))


def repeated_opening(kept: list[int], known: Collection[int], new: list[int], is_cut: bool) -> int:
    """Counts the first items of `new` that repeat `kept`, skipping `kept`'s indexes in `known`.

    A match with the start or the end of `kept` always counts. A match in the middle may be chance,
    as with ratings, so it needs 2 items if the kept items all differ (1 if `new` is cut off there).
    If kept items recur, it needs 3 items and must last until the point where `new` was cut off.

    >>> repeated_opening([1, 2, 3, 4], (), [2, 3, 9], False)
    2
    """
    if known:
        kept = [number for index, number in enumerate(kept) if index not in known]
    if not new or new[0] not in kept:
        return 0
    all_differ, longest = len(set(kept)) == len(kept), 0
    for start in (index for index, number in enumerate(kept) if number == new[0]):
        if len(kept) - start <= longest or longest == len(new):
            break
        most = min(len(new), len(kept) - start)
        length = next((at for at in range(most) if kept[start + at] != new[at]), most)
        is_edge = start == 0 or start + length == len(kept)
        runs_to_the_cut = is_cut and length == len(new)
        is_run = (length > 1 or runs_to_the_cut) if all_differ else (length > 2 and runs_to_the_cut)
        longest = max(longest, length) if is_edge or is_run else longest
    return longest


def looping_items(items: list[Tree], numbering: Numbering) -> range:
    """Returns the indexes of the equal items that end a cut list, except the first of them."""
    if len(items) < _LOOP or len(set(numbering.numbers(items[-_LOOP:]))) > 1:
        return range(0)
    numbers = numbering.numbers(items)
    count = len(list(takewhile(numbers[-1].__eq__, reversed(numbers))))
    return range(len(items) - count + 1, len(items))
