"""Sorts the items meant for a model into its fields."""

from ..diagnostics import Code
from ..targets.shapes import (
    Field,
    Kind,
    Model,
    Scalar,
    Sequence,
    is_container,
    letters,
    takes_null,
    without_null,
)
from .binding import Binding
from .field_names import by_initials, field_named, resembles
from .items import BROKEN, GROUP, LITERAL, WORD, Item
from .routing import Path, Trail

#: An item that no key or label has placed, with the fields that it is limited to, if any.
Unplaced = tuple[Item, list[Field]]


class FieldSorter:
    """Named items go to their fields first. The rest fill the free fields in order."""

    def __init__(self, binding: Binding, model: Model, trail: Trail) -> None:
        self.model, self.trail = model, trail
        self.router, self.errors, self.target = binding.router, binding.errors, binding.target
        self.slots: dict[str, list[Item]] = {}
        #: An item was lost to an error, so a field may be empty through no further fault.
        self.incomplete = False

    def sort(self, members: list[Item]) -> dict[str, list[Item]]:
        if unplaced := self.place_named(members):
            self._place_in_order(self._place_by_alias(unplaced))
        return self.slots

    def place_named(self, members: list[Item]) -> list[Unplaced]:
        """Place what has a key or a label, and return the rest."""
        model, router = self.model, self.router
        unplaced: list[Unplaced] = []
        for item in members:
            if path := router.path_in(model, item, self.trail):
                self._place_at(path, item, members)
            elif item.form is GROUP:
                fields = router.group_fields(model, item, self.trail)
                wraps_all = len(members) == 1 and fields == [] and not self._starts_with_container()
                if fields is None or (wraps_all and self.trail):
                    unplaced += self.place_named(item.value)
                elif len(fields) == 1:
                    self.slots.setdefault(fields[0].key, []).append(item)
                else:
                    unplaced.append((item, fields))
            elif item.label and path is None:
                self._place_by_class(item)
            else:
                unplaced.append((item.under(()) if item.label else item, []))
        return unplaced

    def _starts_with_container(self) -> bool:
        return bool(self.model.fields) and is_container(self.model.fields[0].shape)

    def _place_at(self, path: Path, item: Item, members: list[Item]) -> None:
        field = self.model.by_name.get(path[0])
        if field is None and self.model.extra is None:
            if item.key and self.errors.quoted_header(item):
                self.incomplete = True
                return
            meant = self.errors.unknown_field(self.model, path[0], item, self.trail)
            if self.trail or Code.UNKNOWN_FIELD not in self.errors.report.allow:
                self.errors.discard(item)
                self.incomplete |= meant is not None and meant.required
                return
        if item.form is LITERAL:
            shape = field.shape if field else self.model.extra
            optional = len(path) == 1 and not (field and field.required)
            if optional and item.is_null_cell and shape and not takes_null(shape):
                return
        elif field and len(item.key) == 1:
            self._check_labels(field, item, members)
        self.slots.setdefault(field.key if field else path[0], []).append(item.under(path[1:]))

    def _check_labels(self, field: Field, item: Item, members: list[Item]) -> None:
        """Warn of `origin: b` where the tag of `b` says `Route.dest`. The key wins."""
        shape = without_null(field.shape)
        if is_container(shape.item or shape if isinstance(shape, Sequence) else shape):
            return  # there the tags lead on to the fields inside
        for tagged in item.value if item.form is GROUP else [item]:
            if other := self._contradiction(field, tagged, members):
                self.errors.label_conflict(tagged, other, item.key[0])

    def _contradiction(self, field: Field, item: Item, members: list[Item]) -> str | None:
        """The name in a tag that is of a field which is not on the way to `field`."""
        own = (field.key, *field.names)
        for name in item.label or ((item.hint,) if item.hint else ()):
            if name not in own and name in self.target.field_names:
                if not any(name in step for steps in self.trail for step in steps):
                    return name
        # An alias says less, so `{city: city, birthplace: city}` is no conflict.
        alias = item.alias
        if item.label or item.hint or not alias or alias in own or alias not in self.model.by_name:
            return None
        at_home = (leaf for other in members if other.key == (alias,) for leaf in other.leaves())
        return None if any(leaf.node is item.node for leaf in at_home) else alias

    def _place_by_class(self, item: Item) -> None:
        fields = self.router.holders(self.model, item)
        if len(fields) == 1:
            self.slots.setdefault(fields[0].key, []).append(item)
            return
        self.incomplete = True
        if fields:
            self.errors.several_places(item, fields)
        else:
            self.errors.wrong_class(self.model, item, self.trail)

    def _place_by_alias(self, unplaced: list[Unplaced]) -> list[Unplaced]:
        """`<lvar email2>` fills the field `email` wherever it stands. Returns the rest."""
        rest = []
        for item, fields in unplaced:
            field = field_named(self.model, item)
            taken = self.slots.get(field.key, []) if field else []
            if field is None or (taken and taken[0].node is item.node):
                rest.append((item, fields))
            elif not taken or isinstance(without_null(field.shape), Sequence):
                self.slots.setdefault(field.key, []).append(item)
            else:
                self.errors.field_taken(item, field)
                self.incomplete = True
        return rest

    def _place_in_order(self, unplaced: list[Unplaced]) -> None:
        model, slots = self.model, self.slots
        free = [field for field in model.fields if field.key not in slots]
        placed: dict[Field, Item] = {}
        surplus = []
        for item, fields in unplaced:
            self.incomplete |= item.form is BROKEN
            field = next((f for f in fields or free if f.key not in slots), None)
            if field is None:
                surplus.append(item)
            elif any(map(_is_list, fields)) and _is_list(field) != _holds_groups(item):
                self.errors.several_places(item, fields)
                self.incomplete = True
            else:
                slots[field.key], placed[field] = [item], item
                self.incomplete |= item.form is WORD and not getattr(field.shape, "choices", ())
        if surplus and not self.incomplete:
            self.errors.surplus(surplus, str(len(model.fields)), self.trail)
            return
        for item in surplus:
            self.errors.discard(item)
        if names := _header_in(model, list(placed.values())):
            self.errors.names_as_values(unplaced[0][0], names)
        elif doubt := self._misnamed(placed, free) or _skipped_optional(placed, free):
            self.errors.misplaced(*doubt)
        else:
            return
        slots.update({field.key: [Item(BROKEN, None, i.node)] for field, i in placed.items()})
        self.incomplete = True

    def _misnamed(
        self, placed: dict[Field, Item], free: list[Field]
    ) -> tuple[Item, Field, Field] | None:
        """An item whose position says one field and whose name another, with both fields."""
        outer = self.trail[-1][1] if self.trail else ()
        doubted = {
            field: item
            for field, item in placed.items()
            if not any(resembles(name, field) for name in item.names)
        }
        others = [field for field in free if field in doubted or field not in placed]
        for field, item in doubted.items():
            for name in item.names:
                if name not in outer and name not in self.model.names:
                    if meant := next((other for other in others if resembles(name, other)), None):
                        return item, field, meant
        aliased = {field: item for field, item in placed.items() if item.alias}
        initials = by_initials(free, list(aliased.values())) if len(aliased) > 1 else None
        for (field, item), meant in zip(aliased.items(), initials or (), strict=False):
            if meant is not field:
                return item, field, meant
        return None


def _header_in(model: Model, row: list[Item]) -> list[str] | None:
    """The fields that `["City", "Name"]` spells: it is the first line of a CSV, and no person."""
    names: dict[str, None] = {}
    for item in row:
        text = item.value.value if item.form is LITERAL else None
        field = model.by_letters.get(letters(text).replace(" ", "")) if type(text) is str else None
        if field is None:
            return None
        names[field.key] = None
    return list(names) if len(names) == len(row) > 1 else None


def _skipped_optional(
    placed: dict[Field, Item], free: list[Field]
) -> tuple[Item, Field, Field] | None:
    """`["Ann", 30]` for `(title=None, name, age=None)` doesn't mean that the name is 30."""
    after_optional = False
    for (field, item), following in zip(placed.items(), free[1:], strict=False):
        if after_optional and len(placed) < len(free) and item.form is LITERAL:
            if type(item.value.value) in (int, float, bool):
                if _is_text(field) and not _is_text(following):
                    return item, field, following
        after_optional |= not field.required
    return None


def _is_text(field: Field) -> bool:
    return isinstance(field.shape, Scalar) and field.shape.kinds & ~Kind.NULL is Kind.TEXT


def _is_list(field: Field) -> bool:
    return isinstance(without_null(field.shape), Sequence)


def _holds_groups(group: Item) -> bool:
    return all(member.form is GROUP for member in group.value)
