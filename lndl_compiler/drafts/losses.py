"""Refuses a reply that would lose or change a draft's good items by mistake."""

from collections.abc import Collection, Iterable

from ..assembly.value_tree import BODY, BROKEN, GROUP, OBJECT
from ..diagnostics import Code, Message, Path, path_text, quote
from ..syntax.grammar import pattern
from . import tree as trees
from .edits import Change, Changes
from .swallowed import swallowed_rows
from .tree import Tree

_ONLY_CHANGES = "Give only new items and changes, at the indexes shown."


class Kept:
    """A draft's tree, with the faults, open lists and repeats that decide what may change."""

    def __init__(
        self,
        tree: Tree,
        faults: Iterable[Path],
        open_lists: Collection[Path],
        repeats: Collection[Path],
    ) -> None:
        self.tree, self._open, self._repeats = tree, set(open_lists), set(repeats)
        self._faults = {self._located(path) for path in faults}
        self._faulty = trees.prefixes(self._faults)
        self._unsettled = self._faulty | trees.prefixes([*open_lists, *repeats])
        #: The new paths of likely duplicate items that the reply gave again. They stay flagged.
        self.repeats_given_again: list[Path] = []

    def objection(self, changes: Changes, told: Iterable[Path]) -> tuple[Code, Message] | None:
        """Returns why the changes are refused, or None. `told` are the faults the model saw."""
        for change in changes:
            if lost := self._lost_by(change, *changes.destination(change)):
                cause = f"This would lose {quote(path_text(lost))}, which an earlier reply gave."
                return Code.LOST_ITEMS, Message(cause, _ONLY_CHANGES)
        if row := self._swallowing_row(changes):
            cause = f"{quote(path_text(row))} holds later rows, through a misplaced bracket."
            return Code.LOST_ITEMS, Message(cause, "Give those rows again too.")
        # An edit at the wrong index changes a good item, and leaves the fault as it was.
        missed = next((path for path in told if not changes.touches(self._located(path))), None)
        strays = (each for each in changes if self._changes_a_good_item(each, changes))
        if missed is not None and (stray := next(strays, None)):
            place = (*stray.path, stray.span.start) if stray.span else stray.path
            cause = f"This changes {quote(path_text(place))}, which has no fault, and leaves"
            advice = "Check the indexes, and mend every fault in one `EDIT`."
            return Code.INVALID_EDIT, Message(f"{cause} {quote(path_text(missed))}.", advice)
        return None

    def is_given_again(self, path: Path, new: Tree) -> bool:
        return self._gives_again(trees.follow(self.tree, path)[0], new, path, path)

    def _lost_by(self, change: Change, new_path: Path, first: int) -> Path | None:
        """Returns the path of the first value that `change` would lose, or None."""
        path, value, span, is_open_slice = change
        old, absent = trees.follow(self.tree, path)
        if absent:
            return None
        if span is not None:
            if not (is_open_slice or path in self._open):
                return None  # a closed slice replaces items on purpose
            needed = span if is_open_slice else self._good(path, span)
            return self._first_missing(old, needed, trees.items_of(value), path, new_path, first)
        is_item = bool(path) and type(path[-1]) is int
        if is_item and path[:-1] in self._open and self._good(path[:-1], [path[-1]]):
            return None if self._gives_again(old, value, path, new_path) else path
        return self._lost_in(old, value, path, new_path, may_drop_keys=is_item)

    def _lost_in(
        self,
        old: Tree,
        new: Tree,
        at: Path,
        new_at: Path,
        may_drop_keys: bool,
        is_owned: bool = False,
    ) -> Path | None:
        """Returns the path of the first value in `old` that `new` lacks. A changed scalar is fine.

        `is_owned` means that an enclosing object has a fault of its own, such as a wrong total.
        List items may then change too, as long as the list gets no shorter.
        """
        items, new_items = trees.items_of(old), trees.items_of(new)
        is_one_alias = len(items) == 1 and trees.form_of(items[0]) == BODY  # `[c]` may be a scalar
        if items and not (at in self._faults or is_one_alias or (at and type(at[-1]) is int)):
            if is_owned:
                return (*at, len(new_items)) if len(new_items) < len(items) else None
            return self._first_missing(old, range(len(items)), new_items, at, new_at)
        is_owned |= at in self._faults
        fields = trees.fields_of(new)
        for name, member in trees.fields_of(old).items():
            here = (*at, name)
            if name not in fields and here in self._faults:
                continue  # a faulty key may be dropped, since the target may have no such field
            if name not in fields and new is not None and not (may_drop_keys or is_owned):
                if self._has_good_part(member, here):
                    return here
            new_here = (*new_at, name)
            if lost := self._lost_in(
                member, fields.get(name), here, new_here, may_drop_keys, is_owned
            ):
                return lost
        return None

    def _first_missing(
        self,
        old: Tree,
        indexes: Iterable[int],
        new: list[Tree],
        at: Path,
        new_at: Path,
        first: int = 0,
    ) -> Path | None:
        """Returns the path of the first old item that `new` drops or reorders, or None."""
        items, place = trees.items_of(old), 0
        for index in indexes:
            item, here = items[index], (*at, index)
            if here in self._repeats:
                if place < len(new) and trees.meaning(item) == trees.meaning(new[place]):
                    self.repeats_given_again.append((*new_at, first + place))
                    place += 1
                continue
            if self._has_good_part(item, here):
                while place < len(new) and not self._gives_again(
                    item, new[place], here, (*new_at, first + place)
                ):
                    place += 1
            elif not _is_a_row(item):
                continue  # an item with no data, like "n/a" among numbers, may be dropped
            place += 1 + len(self._swallowed(here))
            if place > len(new):
                return here
        return None

    def _gives_again(self, old: Tree, new: Tree, at: Path, new_at: Path) -> bool:
        """Whether `new` equals `old` in every part that has no fault, or extends `old`."""
        is_settled, form = at not in self._unsettled, trees.form_of(old)
        if at in self._faults or form == BROKEN or (is_settled and old == new):
            return True
        if form == OBJECT:
            fields = trees.fields_of(new)
            return trees.form_of(new) == OBJECT and all(
                self._gives_again(member, fields.get(name), (*at, name), (*new_at, name))
                for name, member in trees.fields_of(old).items()
            )
        if form == GROUP and not is_settled:
            indexes = range(len(trees.items_of(old)))
            return not self._first_missing(old, indexes, trees.items_of(new), at, new_at)
        return trees.meaning(old) == trees.meaning(new)

    def _has_good_part(self, tree: Tree, at: Path) -> bool:
        if at in self._faults or tree is None or trees.form_of(tree) == BROKEN:
            return False
        members = trees.members_of(tree)
        return at not in self._faulty or any(self._has_good_part(m, (*at, *s)) for s, m in members)

    def _good(self, path: Path, indexes: Iterable[int]) -> list[int]:
        """Returns the `indexes` whose items have no fault and are not suspected repeats."""
        places = ((*path, index) for index in indexes)
        return [at[-1] for at in places if at not in self._faulty and at not in self._repeats]

    def _changes_a_good_item(self, change: Change, changes: Changes) -> bool:
        path, value, span, is_open_slice = change
        old, absent = trees.follow(self.tree, path)
        if span is not None:
            good = () if is_open_slice or absent else self._good(path, span)
            return bool(self._first_missing(old, good, trees.items_of(value), path, path))
        item = trees.to_item(path)
        if absent or not item or trees.meaning(old) == trees.meaning(value):
            return False
        if path == item:
            return bool(self._good(path[:-1], [path[-1]]))
        # Changing a valid cell is a mistake unless the EDIT also changes a fault in its row.
        faults = (fault for fault in self._faults if fault[: len(item)] == item)
        return not (path in self._faults or any(map(changes.touches, faults)))

    def _swallowed(self, item: Path) -> list[str]:
        return swallowed_rows(self.tree, item) if item in self._faulty else []

    def _swallowing_row(self, changes: Changes) -> Path | None:
        """Finds an edited row that had later rows wrongly nested in it, which the edit loses."""
        for row in dict.fromkeys(filter(None, map(trees.to_item, sorted(self._faults, key=str)))):
            if changes.touches(row) and (inside := self._swallowed(row)):
                written = "".join(trees.shown(each.value) for each in changes)
                if not all(first_cell in written for first_cell in inside):
                    return row
        return None

    def _located(self, fault: Path) -> Path:
        """Shortens a fault's path to its row if that row was written as a list, with no keys."""
        found, rest = trees.follow(self.tree, fault)
        return fault[: len(fault) - len(rest)] if trees.form_of(found) != OBJECT else fault


def _is_a_row(item: Tree) -> bool:
    """Whether a faulty item still holds real data, so that it must be replaced and not dropped."""
    if trees.form_of(item) == BROKEN:
        return bool(item["code"] == Code.ROW_LENGTH)
    cells = (trees.plain(cell) for _, cell in trees.members_of(item))
    return any(not pattern("$FILLER").fullmatch(str(cell)) for cell in cells)
