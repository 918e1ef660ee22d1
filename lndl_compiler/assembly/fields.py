"""Sorts the items meant for a model into its fields."""

from .binding_errors import Faults
from .items import BROKEN, GROUP, WORD, Item
from .routing import Path, Router, Trail
from .shapes import Field, Model, Sequence, is_container, without_null


class FieldSorter:
    """Named items go to their fields first. The rest fill the free fields in order."""

    def __init__(self, model: Model, router: Router, faults: Faults, trail: Trail) -> None:
        self.model, self.router, self.faults, self.trail = model, router, faults, trail
        self.slots: dict[str, list[Item]] = {}
        #: An item was lost to an error, so a field may be empty through no further fault.
        self.incomplete = False

    def sort(self, members: list[Item]) -> dict[str, list[Item]]:
        self.place_in_order(self.place_named(members))
        return self.slots

    def place_named(self, members: list[Item]) -> list[tuple[Item, list[Field]]]:
        """Returns the items left over, each with the fields it is limited to, if any."""
        model, router = self.model, self.router
        unnamed: list[tuple[Item, list[Field]]] = []
        for item in members:
            if path := router.path_in(model, item, self.trail):
                self._place_at(path, item)
            elif item.form is GROUP:
                fields = router.group_fields(model, item, self.trail)
                wraps_all = len(members) == 1 and fields == [] and not self._starts_with_container()
                if fields is None or (wraps_all and self.trail):
                    unnamed += self.place_named(item.value)
                elif len(fields) == 1:
                    self.slots.setdefault(fields[0].key, []).append(item)
                else:
                    unnamed.append((item, fields))
            elif item.label and path is None:
                self._place_by_class(item)
            else:
                unnamed.append((item.under(()) if item.label else item, []))
        return unnamed

    def _starts_with_container(self) -> bool:
        return bool(self.model.fields) and is_container(self.model.fields[0].shape)

    def _place_at(self, path: Path, item: Item) -> None:
        field = self.model.by_name.get(path[0])
        if field is None and self.model.extra is None:
            meant = self.faults.unknown_field(self.model, path[0], item, self.trail)
            if self.trail or "unknown-field" not in self.faults.report.allow:
                self.faults.discard(item)
                self.incomplete |= meant is not None and meant.required
                return
        self.slots.setdefault(field.key if field else path[0], []).append(item.under(path[1:]))

    def _place_by_class(self, item: Item) -> None:
        fields = self.router.holders(self.model, item)
        if len(fields) == 1:
            self.slots.setdefault(fields[0].key, []).append(item)
            return
        self.incomplete = True
        if fields:
            self.faults.several_places(item, fields)
        else:
            self.faults.wrong_class(self.model, item, self.trail)

    def place_in_order(self, unnamed: list[tuple[Item, list[Field]]]) -> None:
        model, slots = self.model, self.slots
        in_order = []
        for item, fields in unnamed:
            # `<lvar email>` means the field `email` more surely than its position means another.
            field = model.by_name.get(item.alias or "")
            if field and field.key not in slots:
                slots[field.key] = [item]
            else:
                in_order.append((item, fields))
        surplus = []
        for item, fields in in_order:
            self.incomplete |= item.form is BROKEN
            free = next((f for f in fields or model.fields if f.key not in slots), None)
            if free is None:
                surplus.append(item)
            elif any(isinstance(without_null(f.shape), Sequence) for f in fields) and not _fits(
                item, free
            ):
                self.faults.several_places(item, fields)
                self.incomplete = True
            else:
                slots[free.key] = [item]
                self.incomplete |= item.form is WORD and not getattr(free.shape, "choices", ())
        if surplus and not self.incomplete:
            self.faults.surplus(surplus, str(len(model.fields)), self.trail)
        else:
            for item in surplus:
                self.faults.discard(item)


def _fits(group: Item, field: Field) -> bool:
    """Whether a group that mirrors the schema has the field's own form: groups for a list."""
    is_list = isinstance(without_null(field.shape), Sequence)
    return is_list == all(member.form is GROUP for member in group.value)
