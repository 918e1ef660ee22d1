"""Works out which field or key each value is for: by its key, its tag, its name or its place."""

from typing import Any

from ..diagnostics import Code, Message, quote
from ..targets.shapes import (
    ANYTHING,
    Field,
    Kind,
    Mapping,
    Model,
    Scalar,
    Sequence,
    Shape,
    is_container,
    letters,
    takes_null,
    without_null,
)
from .errors import BindingErrors, Trail
from .routing import Path, Router
from .scalars import mapping_key
from .value_tree import BODY, BROKEN, GROUP, LITERAL, OBJECT, WORD, Value

_SHORTEST_LIKENESS = 3

#: A value that no key or tag assigns to a field, and the fields it could fill (empty for any).
Unplaced = tuple[Value, list[Field]]


class FieldSorter:
    """Named items go to their fields first. The rest fill the free fields in order."""

    def __init__(self, router: Router, errors: BindingErrors, model: Model, trail: Trail) -> None:
        self.router, self.errors, self.model, self.trail = router, errors, model, trail
        self.by_field: dict[str, list[Value]] = {}
        #: An item was lost to an error, so an empty field must not be reported as missing too.
        self.incomplete = False

    def sort(self, members: list[Value]) -> None:
        if unplaced := self.place_named(members):
            self._place_in_order(self._place_by_alias(unplaced))

    def place_named(self, members: list[Value]) -> list[Unplaced]:
        """Places the members whose key or tag names a field, and returns the rest."""
        model, router = self.model, self.router
        unplaced: list[Unplaced] = []
        for item in members:
            if not item.key and item.form is BODY and (field := model.by_label.get(item.label)):
                # A nested model would follow the tag's path again, so the path is taken off.
                inner = item if type(field.shape) is Scalar else item.under(())
                self.by_field.setdefault(field.key, []).append(inner)
            elif path := router.path_in(model, item, self.trail):
                self._place_at(path, item, members)
            elif item.form is GROUP:
                fields = router.group_fields(model, item, self.trail)
                wraps_all = len(members) == 1 and fields == [] and not self._starts_with_container()
                if fields is None or (wraps_all and self.trail):
                    unplaced += self.place_named(item.members)
                elif len(fields) == 1:
                    self.by_field.setdefault(fields[0].key, []).append(item)
                else:
                    unplaced.append((item, fields))
            elif item.label and path is None:
                self._place_by_class(item)
            else:
                unplaced.append((item.under(()) if item.label else item, []))
        return unplaced

    def _starts_with_container(self) -> bool:
        return bool(self.model.fields) and is_container(self.model.fields[0].shape)

    def _place_at(self, path: Path, item: Value, members: list[Value]) -> None:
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
            is_default = item.is_null and (item.is_cell or self.errors.is_argument)
            if optional and is_default and shape and not takes_null(shape):
                return
        elif field and len(item.key) == 1:
            self._check_labels(field, item, members)
        self.by_field.setdefault(field.key if field else path[0], []).append(item.under(path[1:]))

    def _check_labels(self, field: Field, item: Value, members: list[Value]) -> None:
        """Reports a key whose tag names another field: `origin: b` with `<lvar Route.dest b>`."""
        shape = without_null(field.shape)
        if is_container(shape.item or shape if isinstance(shape, Sequence) else shape):
            return  # in a nested object or list, a tag may name an inner field
        for tagged in item.content if item.form is GROUP else [item]:
            if other := self._contradiction(field, tagged, members):
                self.errors.label_conflict(tagged, other, item.key[0])

    def _contradiction(self, field: Field, item: Value, members: list[Value]) -> str | None:
        """Returns the name in `item`'s tag or alias that points to another field than `field`."""
        own = (field.key, *field.names)
        for name in item.label or ((item.hint,) if item.hint else ()):
            if name not in own and name in self.router.field_names:
                if not any(name in step for steps in self.trail for step in steps):
                    return name
        # An alias named after another field is fine if it fills that too: `{city: city, to: city}`.
        alias = item.alias
        if item.label or item.hint or not alias or alias in own or alias not in self.model.by_name:
            return None
        at_home = (leaf for other in members if other.key == (alias,) for leaf in other.leaves())
        return None if any(leaf.node is item.node for leaf in at_home) else alias

    def _place_by_class(self, item: Value) -> None:
        fields = self.router.holders(self.model, item)
        if len(fields) == 1:
            self.by_field.setdefault(fields[0].key, []).append(item)
            return
        self.incomplete = True
        if fields:
            self.errors.several_places(item, fields)
        else:
            self.errors.wrong_class(self.model, item, self.trail)

    def _place_by_alias(self, unplaced: list[Unplaced]) -> list[Unplaced]:
        """Places items by alias, so that `<lvar email2>` fills `email`. Returns the rest."""
        rest = []
        for item, fields in unplaced:
            field = field_named(self.model, item)
            taken = self.by_field.get(field.key, []) if field else []
            if field is None or (taken and taken[0].node is item.node):
                rest.append((item, fields))
            elif not taken or isinstance(without_null(field.shape), Sequence):
                self.by_field.setdefault(field.key, []).append(item)
            else:
                self.errors.field_taken(item, field)
                self.incomplete = True
        return rest

    def _place_in_order(self, unplaced: list[Unplaced]) -> None:
        model, by_field = self.model, self.by_field
        free = [field for field in model.fields if field.key not in by_field]
        placed: dict[Field, Value] = {}
        surplus = []
        for item, fields in unplaced:
            self.incomplete |= item.form is BROKEN
            field = next((f for f in fields or free if f.key not in by_field), None)
            if field is None:
                surplus.append(item)
            elif any(map(_is_list, fields)) and _is_list(field) != _holds_groups(item):
                self.errors.several_places(item, fields)
                self.incomplete = True
            else:
                by_field[field.key], placed[field] = [item], item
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
        by_field.update({field.key: [Value(BROKEN, None, i.node)] for field, i in placed.items()})
        self.incomplete = True

    def _misnamed(
        self, placed: dict[Field, Value], free: list[Field]
    ) -> tuple[Value, Field, Field] | None:
        """Finds an item whose name and position disagree: (item, field it got, field it names)."""
        outer = self.trail[-1][1] if self.trail else ()
        doubted = {
            field: item
            for field, item in placed.items()
            if not any(_resembles(name, field) for name in item.names)
        }
        others = [field for field in free if field in doubted or field not in placed]
        for field, item in doubted.items():
            for name in item.names:
                if name not in outer and name not in self.model.names:
                    if meant := next((other for other in others if _resembles(name, other)), None):
                        return item, field, meant
        aliased = {field: item for field, item in placed.items() if item.alias}
        initials = _by_initials(free, list(aliased.values())) if len(aliased) > 1 else None
        for (field, item), meant in zip(aliased.items(), initials or (), strict=False):
            if meant is not field:
                return item, field, meant
        return None


def _header_in(model: Model, row: list[Value]) -> list[str] | None:
    """If a row only repeats field names, like the CSV header `["City", "Name"]`, returns them."""
    names: dict[str, None] = {}
    for item in row:
        text = item.content.value if item.form is LITERAL else None
        field = model.by_letters.get(letters(text).replace(" ", "")) if type(text) is str else None
        if field is None:
            return None
        names[field.key] = None
    return list(names) if len(names) == len(row) > 1 else None


def _skipped_optional(
    placed: dict[Field, Value], free: list[Field]
) -> tuple[Value, Field, Field] | None:
    """Finds a positional value that may be in the wrong field because an optional one was omitted.

    For example, 30 lands in the text field `name`, but would fit the next field, `age`.
    """
    after_optional = False
    for (field, item), following in zip(placed.items(), free[1:], strict=False):
        if after_optional and len(placed) < len(free) and item.form is LITERAL:
            if type(item.content.value) in (int, float, bool):
                if _is_text(field) and not _is_text(following):
                    return item, field, following
        after_optional |= not field.required
    return None


def _is_text(field: Field) -> bool:
    return isinstance(field.shape, Scalar) and field.shape.kinds & ~Kind.NULL is Kind.TEXT


def _is_list(field: Field) -> bool:
    return isinstance(without_null(field.shape), Sequence)


def _holds_groups(group: Value) -> bool:
    return all(member.form is GROUP for member in group.members)


def field_named(model: Model, item: Value) -> Field | None:
    """The field named in `<lvar hint alias>`, ignoring case, separators and trailing digits."""
    names = item.names
    for name in names:
        if name in model.by_name:
            return model.by_name[name]
    for name in names:
        for spelling in (name, name.rstrip("0123456789")):
            if field := model.by_letters.get(letters(spelling)):
                return field
    return None


def _resembles(name: str, field: Field) -> bool:
    """Whether a name may be meant for a field: `user_email`, `emial` and `eml` for `email`."""
    name = name.rstrip("0123456789_-")
    return any(_alike(name, own) for own in (field.key, *field.names))


def _by_initials(fields: list[Field], items: list[Value]) -> list[Field] | None:
    """Matches aliases like `[e1, n1]` to fields by prefix. None unless that is one to one."""
    found = []
    for item in items:
        start = letters((item.alias or "").rstrip("0123456789"))
        started = [field for field in fields if letters(field.key).startswith(start)]
        if len(started) != 1 or started[0] in found:
            return None
        found += started
    return found


def _alike(name: str, field: str) -> bool:
    short, long = sorted((letters(name), letters(field)), key=len)
    is_spelled_like = short[:1] == long[:1] and set(short) <= set(long)
    return len(short) >= _SHORTEST_LIKENESS and (short in long or is_spelled_like)


def sort_keys(
    router: Router,
    errors: BindingErrors,
    shape: Mapping,
    members: list[Value],
    trail: Trail,
    is_untyped_field: bool,
) -> tuple[dict[Any, list[Value]], bool]:
    """The values under each key of a dict, and whether any was lost to an error."""
    by_key: dict[Any, list[Value]] = {}
    incomplete, pending = False, members[::-1]
    while pending:
        member = pending.pop()
        path = router.key_in_mapping(member, shape.value, trail)
        if not path and member.form in (GROUP, OBJECT) and member.content:
            pending += _keyed_members(router, member, shape, trail)[::-1]
        elif not path:
            incomplete |= not errors.unkeyed(member, trail)
        elif not member.is_null_cell or takes_null(shape.value):
            if len(path) > 1 and not _leads_into(shape.value, path[1]):
                path = (".".join(path),)
            elif is_untyped_field and _has_dotted_key(member):
                errors.add(Code.AMBIGUOUS_VALUE, _key_or_path(path), member.entry or member.node)
            by_key.setdefault(mapping_key(shape.key, path[0]), []).append(member.under(path[1:]))
    return by_key, incomplete


def _leads_into(value: Shape, step: str) -> bool:
    """Whether `step` can name a part of `value`. For a list of ints, "0" can but "com" can't."""
    value = without_null(value)
    if isinstance(value, Sequence):
        return step.isdigit() or _leads_into(value.item or ANYTHING, step)
    return not isinstance(value, Scalar)


def _has_dotted_key(member: Value) -> bool:
    """Whether the key has dots (`a.b`), none of its steps is bound yet, and it is not a column."""
    entry = member.entry
    return entry is not None and not entry.is_cell and len(entry.key) == len(member.key) > 1


def _key_or_path(path: tuple[str, ...]) -> Message:
    written = ".".join(path)
    return Message(
        f"{quote(written)} could be one key, or a path into nested objects.",
        "Put one key in quotes, and write nested objects as `{a:{b:1}}`.",
    )


def _keyed_members(router: Router, group: Value, shape: Mapping, trail: Trail) -> list[Value]:
    """Returns the group under the dict key that all its tags share, or else the group's members.

    For example, `sites.hq.zip` and `sites.hq.city` share the key `hq`.
    """
    paths = [router.key_in_mapping(leaf, shape.value, trail) for leaf in group.leaves()]
    keys = {path[:1] for path in paths}
    if group.form is GROUP and len(keys) == 1 and keys != {()} and is_container(shape.value):
        return [group.keyed(keys.pop())]
    return group.members
