"""Assignment on a draft's tree, and the checks that nothing is lost or written twice."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator
from itertools import pairwise
from operator import eq

from ..assembly.values import BODY, GROUP, OBJECT
from ..diagnostics import Message, Path, path_text, quote
from ..syntax.nodes import Slice
from . import tree as trees
from .tree import Entries, Tree

#: A repeat that reaches back further than this, and than twice its own length, is not looked for.
_NEAR_THE_END = 100
_ABSENT: Tree = trees.keyed([])


class EditError(Exception):
    """Its one argument is a `Message`."""


def assigned(tree: Tree, edits: Entries, at: Path = ()) -> Tree:
    """A new tree. Each edit's key is the path that is left, and counts in `tree` as it is."""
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


def repeats(kept: list[Tree], added: list[Tree], is_cut: bool) -> bool:
    """Whether a continuation starts as the kept list does, or with a tail of it."""
    if not (kept and added):
        return False
    new = list(map(trees.meaning, added))
    tail = list(map(trees.meaning, kept[-max(2 * len(new), _NEAR_THE_END) :]))
    starts = (at for at, item in enumerate(tail) if item == new[0])
    return trees.meaning(kept[0]) == new[0] or any(
        (is_cut or len(tail) - at <= len(new)) and all(map(eq, tail[at:], new)) for at in starts
    )


def lost(
    old: Tree, new: Tree, faults: Collection[Path], keeps_keys: bool, at: Path = ()
) -> Path | None:
    """The path of the first item without fault that `new` lacks. With `keeps_keys`, or of a key."""
    has = Counter(_all_in(new, _without_indexes(at)))
    own, spoiled = set(faults), {path[:n] for path in faults for n in range(len(path) + 1)}

    def search(tree: Tree, path: Path) -> Iterator[Path]:
        items = trees.items_of(tree)
        is_one_alias = len(items) == 1 and trees.form_of(items[0]) == BODY  # as in `city: [c]`
        if items and (path in own or is_one_alias):
            return
        for steps, member in trees.members_of(tree):
            here = (*path, *steps)
            if items and here not in spoiled:
                has[key := (_without_indexes(here), trees.meaning(member))] -= 1
                yield from [here] * (has[key] < 0)
                continue
            is_needed = keeps_keys and member is not None and here not in spoiled
            yield from [here] * (is_needed and not has[_without_indexes(here), None])
            yield from search(member, here)

    return next(search(old, at), None)


def _all_in(tree: Tree, path: Path) -> Iterator[tuple[Path, Hashable]]:
    """Each item with its meaning, and each key with None."""
    for steps, member in trees.members_of(tree):
        here = (*path, *_without_indexes(steps))
        if steps and type(steps[0]) is int:
            yield here, trees.meaning(member)
        else:
            yield from ((here[:n], None) for n in range(len(path) + 1, len(here) + 1))
        yield from _all_in(member, here)


def _without_indexes(path: Path) -> Path:
    return tuple(step for step in path if type(step) is not int)
