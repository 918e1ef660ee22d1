"""Builds the next draft from a reply's accepted changes: its open lists, repeats and faults."""

from collections.abc import Iterator, Sequence

from attrs import evolve

from ..diagnostics import Path
from . import edits
from . import tree as trees
from .cuts import UNREACHED, Cut, unreached_columns
from .draft import Draft
from .edits import Change, Changes
from .losses import Kept
from .repeats import looping_items, repeated_opening
from .tree import Tree

#: To detect a repeat after a cut, a half-written item is compared with this many nearby items.
_NEAR_THE_SEAM = 20


def draft_after(
    draft: Draft, tree: Tree, changes: Changes, kept: Kept, cut: Cut | None, has_marks: bool
) -> Draft:
    """Returns the draft after `changes`, with its faults and possible duplicate items updated."""

    def moved(paths: Sequence[Path]) -> list[Path]:
        return [after for path in paths if (after := changes.moved(path))]

    def placed(path: Path) -> Path:
        """Converts a path in the reply's last entry to a path in `tree`."""
        at, first = changes.destination(changes[-1])
        if changes[-1].span is None:
            return (*at, *path[len(at) :])
        inside = path[len(at) + 1 :]
        return (*at, first + inside[0], *inside[1:]) if inside else at

    ended = {change.path for change in changes if change.is_open}
    newly_open = list(map(placed, cut.lists)) if cut else []
    open_lists = [*moved([path for path in draft._open if path not in ended]), *newly_open]
    repeats = [*moved(draft._repeats), *kept.repeats_given_again]
    so_far = Draft(tree, (), tuple(open_lists), None, tuple(moved(draft._repeats)))
    for change in changes:
        repeats += _repeats_at_seam(draft, so_far, change, changes, newly_open)
        repeats += _doubled_by_a_mend(draft, tree, change, changes)
    for path in newly_open:
        items = trees.items_of(trees.follow(tree, path)[0])
        repeats += ((*path, index) for index in looping_items(items, draft._numbering))
    repeats = sorted(set(repeats), key=lambda path: (str(path[:-1]), path[-1]))
    gain = sum(trees.count_values(c.value) - _count_covered(draft._tree, c) for c in changes)
    gain += _count_at(draft._tree, draft._repeats) - _count_at(tree, repeats)
    after = Draft(tree, (), (), None, tuple(repeats), gain > 0, draft._numbering)
    if not (cut or open_lists):
        return after
    untouched = [fault for fault in draft._faults if not changes.touches(fault[0])]
    faults = [(changes.moved(path) or (), message) for path, message in untouched]
    for change in changes if has_marks else ():
        at, first = changes.destination(change)
        for path, _, message in trees.marks_in(change.value):
            path = path if change.span is None else (first + path[0], *path[1:])
            faults.append(((*at, *path), str(message)))
    to_come = [path for path in moved(draft._to_come or ()) if not _is_given(tree, path)]
    for path in dict.fromkeys([*map(placed, cut.objects), cut.wrapper]) if cut else ():
        assert cut
        cells = unreached_columns(tree, path)
        fields = list(cut.fields_to_come(tree, path)) if cells is None else cells
        to_come += [*fields, *[(*path, "each further key")] * cut.takes_any_key(tree, path)]
        if trees.to_item(path):
            tree = _with_unreached(tree, path, fields)
            faults += ((field, "") for field in fields)
    lists, awaited = tuple(dict.fromkeys(open_lists)), tuple(dict.fromkeys(to_come))
    begun = moved([path for path in draft._begun if path not in ended])
    # If the model was repeating items, don't require it to finish the one that was cut off.
    begun += map(placed, cut.begun if cut and not repeats else ())
    after = evolve(after, tree=tree, faults=tuple(faults), open=lists, to_come=awaited)
    return evolve(after, begun=tuple(begun))


def _with_unreached(tree: Tree, row: Path, cells: list[Path]) -> Tree:
    """Puts an error mark in each of `cells`, so that none silently takes its default."""
    entries = trees.entries_of(trees.follow(tree, row)[0])
    entries += [(cell[len(row) :], UNREACHED) for cell in cells]
    return edits.assigned(tree, [(row, trees.keyed(entries))]) if cells else tree


def _is_given(tree: Tree, path: Path) -> bool:
    found, absent = trees.follow(tree, path)
    return not absent and found != UNREACHED


def _repeats_at_seam(
    draft: Draft, after: Draft, change: Change, changes: Changes, newly_open: list[Path]
) -> Iterator[Path]:
    """Yields the paths of a continuation's first items, if they repeat earlier items."""
    path, value, span, is_open_slice = change
    old, new = trees.items_of(trees.follow(draft._tree, path)[0]), trees.items_of(value)
    if span is None or not new:
        return
    if not (is_open_slice or (path in draft._open and span.stop == len(old))):
        return
    covered = (*path, span.start)
    if span and covered not in draft._repeats:
        if trees.meaning(old[span.start]) == trees.meaning(new[0]):
            return  # the slice only restates the item that it replaces
    at, first = changes.destination(change)
    items = trees.items_of(trees.follow(after._tree, at)[0])
    known = {each[-1] for each in after._repeats if each[:-1] == at}
    before = [index for index in range(first) if index not in known] if known else range(first)
    numbers = draft._numbering.numbers(items)
    # A partly written item counts as equal to any item that starts the same way.
    unfinished, kept = trees.prefixes(after._open), Kept(after._tree, (), after._open, ())
    near = [*before[:1], *before[-_NEAR_THE_SEAM:]]
    parts = [
        (len(items) - 1, near),
        *((n, range(first, len(items))[:_NEAR_THE_SEAM]) for n in near[-1:]),
    ]
    for part, others in parts:
        if (*at, part) in unfinished and trees.count_values(items[part]):
            for other in others:
                if kept.is_given_again((*at, part), items[other]):
                    numbers[max(part, other)] = numbers[min(part, other)]
    added = numbers[first : first + len(new)]
    count = repeated_opening(numbers[:first], known, added, at in newly_open)
    yield from ((*at, first + index) for index in range(count))


def _doubled_by_a_mend(
    draft: Draft, tree: Tree, change: Change, changes: Changes
) -> Iterator[Path]:
    """Yields each edited row that now equals its neighbour, in a list whose rows all differed."""
    at, first = changes.destination(change)
    if change.span is None:
        row, old_row = trees.to_item(at), trees.to_item(change.path)
        at, path, rows = row[:-1], old_row[:-1], row[-1:]
    else:
        count = 0 if change.is_open else len(trees.items_of(change.value))
        path, rows = change.path, tuple(range(first, first + count))
    items, numbers = trees.items_of(trees.follow(tree, at)[0]), draft._numbering.numbers
    for index in (each for row in rows for each in (row, row + 1) if 0 < each < len(items)):
        if trees.fields_of(items[index]) and len(set(numbers(items[index - 1 : index + 1]))) == 1:
            old = numbers(trees.items_of(trees.follow(draft._tree, path)[0]))
            yield from [(*at, index)] * (len(set(old)) == len(old))


def _count_covered(tree: Tree, change: Change) -> int:
    old, absent = trees.follow(tree, change.path)
    if change.span is not None:
        old = trees.items_of(old)[change.span.start : change.span.stop]
    return 0 if absent else trees.count_values(old)


def _count_at(tree: Tree, paths: Sequence[Path]) -> int:
    return sum(trees.count_values(trees.follow(tree, path)[0]) for path in paths)
