"""Decides what is kept of a cut OUT or EDIT, and what is still to come."""

from collections.abc import Iterator
from typing import Final

from ..assembly.value_tree import GROUP
from ..diagnostics import Code, Message, Path
from ..syntax.nodes import Slice
from ..targets.shapes import ANYTHING, Mapping, Model, Sequence, Shape, Union
from . import tree as trees
from .tree import Entries, Tree

_DROPPED: Final = object()
UNREACHED: Final = trees.mark(
    Code.MISSING_FIELD, Message("The reply was cut before this cell.", "Give it.")
)


class Cut:
    """Trims the entries of a cut reply. `shape` is the target's shape, inside any `wrapper` key."""

    def __init__(self, open_paths: set[Path], shape: Shape, wrapper: Path) -> None:
        self._open_paths, self._shape, self.wrapper = open_paths, shape, wrapper
        #: The paths of the unfinished lists and objects that are kept in part.
        self.lists: list[Path] = []
        self.objects: list[Path] = []
        #: The lists whose last item had begun, and was dropped.
        self.begun: list[Path] = []

    def is_open(self, path: Path) -> bool:
        return path in self._open_paths

    def trimmed(self, entries: Entries, at: Path = (), is_in_item: bool = False) -> Entries:
        """Trims or drops the last entry, which is the only one that a cut can leave unfinished."""
        if not entries:
            return entries
        key, member = entries[-1]
        member = self._trimmed(member, (*at, *key), is_in_item)
        return entries[:-1] if member is _DROPPED else [*entries[:-1], (key, member)]

    def _trimmed(self, tree: Tree, path: Path, is_in_item: bool) -> Tree:
        """Returns what to keep of `tree`. An unfinished item is dropped, unless it was cut off
        inside a list of its own."""
        if path not in self._open_paths:
            return tree
        if trees.form_of(tree) == GROUP and (not is_in_item or self._is_list(path)):
            items = trees.items_of(tree)
            last = [self._trimmed(item, (*path, len(items) - 1), True) for item in items[-1:]]
            self.lists.append(path)
            self.begun += [path] * any(item is _DROPPED for item in last)
            items = [*items[:-1], *(item for item in last if item is not _DROPPED)]
            return trees.listed(items, trees.columns_of(tree))
        entries = self.trimmed(trees.entries_of(tree), path, is_in_item)
        if not entries or (is_in_item and not self.lists):
            return _DROPPED
        self.objects.append(path)
        return trees.keyed(entries)

    def _is_list(self, path: Path) -> bool:
        """Whether the brackets at `path` are a list, and not a tuple or a row with no header."""
        shapes = self.shapes_at(path)
        if not shapes or ANYTHING in shapes:
            return type(path[-1]) is str
        return any(isinstance(shape, Sequence) and not shape.prefix for shape in shapes)

    def shapes_at(self, path: Path) -> list[Shape]:
        """Returns the shapes that the target allows at `path`, with unions flattened."""
        shapes = _members([self._shape])
        for step in path[len(self.wrapper) :]:
            if type(step) is not Slice:
                shapes = _members([inner for shape in shapes for inner in _inside(shape, step)])
        return shapes

    def is_unknown_field(self, path: Path) -> bool:
        if path[: len(self.wrapper)] != self.wrapper:
            return True
        owners = self.shapes_at(path[:-1])
        return any(isinstance(each, Model) for each in owners) and not self.shapes_at(path)

    def takes_any_key(self, tree: Tree, path: Path) -> bool:
        """Whether the object at `path` is a dict, so that any number of keys may still come."""
        is_object = bool(trees.fields_of(trees.follow(tree, path)[0]))
        return is_object and any(isinstance(each, Mapping) for each in self.shapes_at(path))

    def fields_to_come(self, tree: Tree, path: Path) -> Iterator[Path]:
        """Yields the fields that the object at `path` lacks, if its keys fit just one model."""
        if not (given := trees.fields_of(trees.follow(tree, path)[0]).keys()):
            return
        models = [shape for shape in self.shapes_at(path) if isinstance(shape, Model)]
        fitting = [model for model in models if given <= model.by_name.keys()]
        for field in fitting[0].fields if len(fitting) == 1 else ():
            if given.isdisjoint((field.key, *field.names)):
                yield (*path, field.key)


def unreached_columns(tree: Tree, row: Path) -> list[Path] | None:
    """Returns the cells that a cut row did not reach, or None if it is not a row of a table."""
    header = trees.header_at(tree, row[:-1]) if row and type(row[-1]) is int else None
    if not (header and header.columns):
        return None
    cells = ((*row, *column.key) for column in header.columns)
    return [cell for cell in cells if trees.follow(tree, cell)[1]]


def _members(shapes: list[Shape]) -> list[Shape]:
    listed = ([o.shape for o in each.options] if type(each) is Union else [each] for each in shapes)
    return list(dict.fromkeys(member for members in listed for member in members))


def _inside(shape: Shape, step: object) -> list[Shape]:
    if isinstance(shape, Model) and step in shape.names and step not in shape.by_name:
        return [shape]  # `{Reject: {…}}` names a member of a union
    if isinstance(shape, Model):
        field = shape.by_name.get(str(step))
        return [field.shape] if field else [shape.extra] if shape.extra else []
    if isinstance(shape, Sequence):
        return [shape.item] if shape.item and type(step) is int else []
    return [shape.value] if isinstance(shape, Mapping) else [shape] if shape is ANYTHING else []
