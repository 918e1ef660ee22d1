"""Applies an EDIT's entries to a draft's tree, and tracks where the old values move to."""

from bisect import bisect_right
from collections import defaultdict
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..assembly.value_tree import GROUP, OBJECT
from ..diagnostics import Message, Path, path_text, quote
from ..syntax.nodes import Slice
from . import tree as trees
from .tree import Entries, Tree

_ABSENT: Tree = trees.keyed([])


class EditError(Exception):
    """An EDIT can't be applied. The exception's one argument is a `Message` for the model."""


def assigned(tree: Tree, edits: Entries, at: Path = ()) -> Tree:
    """Returns a copy of `tree` with the edits applied. Their paths refer to the unedited `tree`."""
    if any(not path for path, _ in edits):
        if len(edits) > 1:
            raise _overlap(at)
        return edits[0][1]
    if any(type(path[0]) is Slice for path, _ in edits) and tree is _ABSENT:
        tree = []
    if all(path[0] in (Slice(0, None), Slice(None, None)) for path, _ in edits) and at:
        tree = tree if trees.form_of(tree) == GROUP else []
    if trees.form_of(tree) == GROUP:
        return _in_list(tree, edits, at)
    if trees.form_of(tree) != OBJECT or any(type(path[0]) is Slice for path, _ in edits):
        raise _no_part(at, edits[0][0][0])
    entries, places = trees.entries_of(tree), defaultdict[int, Entries](list)
    # An edit to a key drops the dotted keys under it: `tax:{…}` replaces `tax.code` and `tax.rate`.
    whole = {tuple(map(str, path)) for path, _ in edits}
    entries = [(key, each) for key, each in entries if whole.isdisjoint(trees.prefixes([key[:-1]]))]
    keys = {key: place for place, (key, _) in enumerate(entries) if key}
    for path, value in edits:
        steps = tuple(map(str, path))
        key = next((steps[:n] for n in range(len(steps), 0, -1) if steps[:n] in keys), None)
        if key is None:
            if tree is _ABSENT and type(path[0]) is int:
                raise _no_part(at, path[0])
            keys[key := steps[:1]] = len(entries)
            entries.append((key, _ABSENT))
        places[keys[key]].append((path[len(key) :], value))
    for place, inner in places.items():
        key, member = entries[place]
        entries[place] = key, assigned(member, inner, (*at, *key))
    return trees.keyed(entries)


def _in_list(tree: Tree, edits: Entries, at: Path) -> Tree:
    items, columns = list(trees.items_of(tree)), trees.columns_of(tree)
    by_index, changes = defaultdict[int, Entries](list), list[tuple[int, int, list[Tree]]]()
    for (step, *rest), value in edits:
        if type(step) is not Slice:
            by_index[_index(step, len(items), at, 0)].append((tuple(rest), value))
        elif trees.form_of(value) != GROUP:
            cause = f"A slice of {quote(path_text(at))} takes a list."
            raise EditError(Message(cause, "Put its items in brackets, or write `[]` for none."))
        else:
            changes.append((*bounds(step, len(items), at), trees.items_of(value)))
            columns = trees.columns_of(value) or columns
    changes += [(i, i + 1, [assigned(items[i], inner, (*at, i))]) for i, inner in by_index.items()]
    changes.sort(key=lambda change: change[:2])
    if any(a[1] > b[0] or a[:2] == b[:2] for a, b in pairwise(changes)):
        raise _overlap(at)
    for start, stop, new in reversed(changes):
        items[start:stop] = new
    return trees.listed(items, columns)


def bounds(step: Slice, length: int, at: Path) -> tuple[int, int]:
    start = _index(step.start or 0, length, at, 1)
    stop = length if step.stop is None else _index(step.stop, length, at, 1)
    if stop < start:
        raise EditError(Message(f"The slice {quote(path_text((*at, step)))} runs backwards."))
    return start, stop


def _index(step: object, length: int, at: Path, beyond: int) -> int:
    index = int(step) if isinstance(step, str) and step.isdecimal() and len(step) < 10 else step
    if type(index) is not int:
        raise _no_part(at, step)
    if not -length <= index < length + beyond:
        cause = f"{quote(path_text(at))} has {length} item(s), so {index} is past its end."
        raise EditError(
            Message(cause, f"To add items, write {quote(f'{path_text(at)}[{length}:]')}.")
        )
    return index + length * (index < 0)


def _overlap(at: Path) -> EditError:
    cause = f"Two entries change the same part of {quote(path_text(at))}."
    return EditError(Message(cause, "Change each part once."))


def _no_part(at: Path, step: object) -> EditError:
    cause = f"The draft has no {quote(path_text((*at, step)))}."
    return EditError(Message(cause, f"Give all of {quote(path_text(at) or 'OUT')}."))


class Change(NamedTuple):
    """One entry of an EDIT, with negative indexes resolved. A whole OUT has the empty path."""

    #: The path that is assigned to. For a slice, this is the path of its list.
    path: Path
    value: Tree
    #: The items that a slice covers.
    span: range | None = None
    #: The slice has no end, as in `lines[18:]`.
    is_open: bool = False


def change_of(tree: Tree, key: Path, value: Tree) -> Change:
    """Returns the `Change` for an entry, which `assigned` must already have accepted."""
    path: Path = ()
    for step in key:
        found, rest = trees.follow(tree, path)
        length = 0 if rest else len(trees.items_of(found))
        if type(step) is Slice:
            return Change(path, value, range(*bounds(step, length, path)), step.stop is None)
        path += (_index(step, length, path, 0) if length else str(step),)
    return Change(path, value)


class Changes(list[Change]):
    """One reply's changes to a draft. Every path refers to the draft as it was before the reply."""

    def __init__(self, changes: list[Change]) -> None:
        super().__init__(changes)
        self._replaced = {change.path for change in changes if change.span is None}
        self._entered = trees.prefixes(change.path for change in changes)
        #: For each list: each slice's start and stop, and how many items it gives.
        self._slices = defaultdict[Path, list[tuple[int, int, int]]](list)
        for path, value, span, _ in changes:
            if span is not None:
                self._slices[path].append((span.start, span.stop, len(trees.items_of(value))))
        self._shifts = {}
        for path, slices in self._slices.items():
            slices.sort()
            growths = (count - (stop - start) for start, stop, count in slices)
            self._shifts[path] = list(accumulate(growths, initial=0))

    def moved(self, path: Path) -> Path | None:
        """Returns the new path of a part of the draft, or None if it was replaced or removed."""
        return self._shifted(path) if self._replaced.isdisjoint(trees.prefixes([path])) else None

    def _shifted(self, path: Path) -> Path | None:
        steps: list[object] = []
        for place, step in enumerate(path):
            if type(step) is int and (slices := self._slices.get(above := path[:place])):
                before = bisect_right(slices, step, key=lambda each: each[0])
                if before and step < slices[before - 1][1]:
                    return None
                step += self._shifts[above][before]
            steps.append(step)
        return tuple(steps)

    def touches(self, path: Path) -> bool:
        """Whether any change affects the part at `path`, or anything inside it."""
        return path in self._entered or self.moved(path) is None

    def destination(self, change: Change) -> tuple[Path, int]:
        """Returns a change's path in the new tree and, for a slice, its first item's index."""
        path, span, first = change.path, change.span, 0
        if span is not None:
            before = bisect_right(self._slices[path], (span.start, span.stop))
            first = span.start + self._shifts[path][before]
        return self._shifted(path) or (), first
