"""Fills the target with OUT's own entries, and validates the whole."""

from typing import Any

from ..diagnostics import Code, Message
from ..exact_numbers import unrounded
from ..syntax.nodes import Declaration, OutBlock, shortcut_key
from ..targets.shapes import (
    ANYTHING,
    Mapping,
    Model,
    Sequence,
    Shape,
    Union,
    is_container,
    takes_null,
    without_null,
)
from ..targets.target import Hole, Target
from .as_written import VALUE_KEY, AsWritten, as_written
from .binder import Binder
from .fields import FieldSorter
from .fill_models import fill_fields
from .items import BODY, BROKEN, CALL, GROUP, LITERAL, OBJECT, WORD, Item, Resolver, sole
from .member_names import without_name
from .plain_readers import NeedsBindingError, fraction_node, unrounded_node
from .scalars import NO_READING
from .tagged_rows import TaggedRows


def fill_out(
    out: OutBlock, target: Target, resolver: Resolver, validates: bool, context: Any
) -> tuple[Any, Any]:
    """The data that OUT describes, and its validated value."""
    failures = None
    if validates and (data := _quick_data(out, target, resolver)) is not NO_READING:
        if target.runs_user_code:
            value, failures = target.validate_in(context, data)
            if not failures:
                return data, value
        elif target.accepts(data):
            return data, data
    entries = resolver.entries(out.entries)
    written = AsWritten()
    if validates and not target.runs_user_code:
        written = as_written(target, Item(OBJECT, entries, out))
        if written.data is not NO_READING:
            return written.data, written.data
    binder = Binder(target, resolver, validates, context)
    data = _fill_target(binder, target, entries, out)
    if written.stray and all(p.code is not Code.UNKNOWN_FIELD for p in binder.report.problems):
        # `OUT{user: {…}}` for a `User` with no required field: a wrapper, or data of its own?
        model, entry = written.stray
        binder.errors.unknown_field(model, entry.key[0], entry, ())
    if failures:
        # Binding has given the same data again, with its places. The validators have had their run.
        return data, binder.validation.place_all(failures, data, out)
    return data, binder.validation.check(data, out) if validates else None


def _quick_data(out: OutBlock, target: Target, resolver: Resolver) -> Any:
    """The data of an OUT that needs no binding, or NO_READING."""
    reading, shape = resolver.reading, target.shape
    try:
        if not reading.declared:
            return NO_READING if out.data is None else _plain_data(out, target)
        if type(shape) is not Model or target.is_wrapper or reading.broken or reading.notes:
            return NO_READING
        rows = TaggedRows(reading.declared)
        data = rows.read(shape, out.entries)
    except NeedsBindingError:
        return NO_READING
    resolver.used |= rows.used
    return data


def _plain_data(out: OutBlock, target: Target) -> Any:
    data: Any
    if target.runs_user_code:
        data = out.data_with(fraction_node) if target.keeps_digits else out.data
    else:
        data = out.data_with(unrounded_node if target.keeps_digits else unrounded)
    if isinstance(target.shape, Sequence) and len(data) == 1:
        (data,) = data.values()
    elif target.is_wrapper or not isinstance(target.shape, Model | Mapping):
        return NO_READING
    return target.read_plain(data)


def _fill_target(binder: Binder, target: Target, entries: list[Item], out: OutBlock) -> Any:
    shape = without_null(target.shape)
    if _is_null(target, entries):
        return None
    if isinstance(shape, Model) and not (target.is_wrapper and _wraps(shape, entries)):
        return _fill_model(binder, shape, entries, out)
    if isinstance(shape, Mapping | Union) or shape is ANYTHING:
        if not _is_only_entry(target, entries):
            keyed = (
                [_with_shortcut(item) for item in entries] if type(shape) is not Union else entries
            )
            return binder.fill(shape, [Item(OBJECT, keyed, out)], ())
    if any(item.form is BROKEN for item in entries):
        return Hole()
    keys = [item for item in entries if item.key]
    if not entries:
        message = Message("`OUT` is empty.", "Write `OUT{answer: [alias]}`.")
        binder.errors.add(Code.MISSING_FIELD, message, out)
        return Hole()
    if keys and len(entries) > 1:
        binder.errors.surplus(entries, "one entry", ())
        return Hole()
    if keys and binder.errors.quoted_header(keys[0]):
        return Hole()
    trail = (((), keys[0].key[:1]),) if keys else ()
    return binder.fill(target.shape, [keys[0].under(keys[0].key[1:])] if keys else entries, trail)


def _is_null(target: Target, entries: list[Item]) -> bool:
    """`OUT{value: null}`, where the target is an optional model that has no such field."""
    model = without_null(target.shape)
    if not (isinstance(model, Model) and takes_null(target.shape) and _wraps(model, entries)):
        return False
    entry = entries[0]
    return entry.key == (VALUE_KEY,) and entry.form is LITERAL and entry.value.value is None


def _wraps(model: Model, entries: list[Item]) -> bool:
    """Whether OUT's only entry is all of `model`, and not one of its fields."""
    return len(entries) == 1 and bool(entries[0].key) and entries[0].key[0] not in model.by_name


def _is_only_entry(target: Target, entries: list[Item]) -> bool:
    """Whether a mapping or a union is written as OUT's one entry, and not as OUT itself."""
    shape = without_null(target.shape)
    if isinstance(shape, Union):
        if not any(item.key for item in entries):
            return bool(entries)
        if len(entries) > 1 or without_name(shape.models, entries):
            return False
        return all(_wraps(model, entries) for model in shape.models) and (
            entries[0].key == (VALUE_KEY,) or target.is_wrapper or not _is_pair(shape, entries[0])
        )
    if len(entries) != 1 or len(entries[0].key) != 1:
        return False
    if not isinstance(shape, Mapping):
        return target.is_wrapper
    value = entries[0].under(())
    only = sole([value]) or value
    keyed = only.form in (OBJECT, CALL) or (only.form is BODY and only.value.startswith("{"))
    labels = [leaf.label for leaf in value.leaves() if leaf.label]
    by_path = bool(labels) and all(label[0] == entries[0].key[0] for label in labels)
    # `OUT{tax: {low: 7}}` is all of a `dict[str, int]`, but one pair of a `dict[str, Any]`.
    if shape.value is ANYTHING or is_container(shape.value):
        deep = by_path and all(len(label) > 2 for label in labels)
        return deep or (target.is_wrapper and (keyed or by_path))
    return (keyed and (only.form is not CALL or target.is_wrapper)) or by_path


def _is_pair(union: Union, entry: Item) -> bool:
    """Whether `OUT{a: 1}` has the form of a member that takes any key, like `dict[str, int]`."""
    for option in union.options:
        shape = option.shape
        value = shape.value if isinstance(shape, Mapping) else getattr(shape, "extra", None)
        if value and _has_form_of(value, entry):
            return True
    return False


def _has_form_of(shape: Shape, item: Item) -> bool:
    if isinstance(shape, Union):
        members = [shape.scalar, *(option.shape for option in shape.options)]
        return any(member and _has_form_of(member, item) for member in members)
    if item.form is GROUP or item.form is OBJECT:
        kind = Sequence if item.form is GROUP else Model | Mapping
        return shape is ANYTHING or isinstance(shape, kind)
    return not is_container(shape)


def _with_shortcut(item: Item) -> Item:
    """Give a bare alias or group the key that its declaration implies."""
    if item.key:
        return item
    leaf = next(item.leaves(), item)
    if isinstance(leaf.node, Declaration) and (leaf is item or leaf.label or leaf.hint):
        return item.keyed(tuple(shortcut_key(leaf.node).split(".")))
    if leaf is item and item.form not in (WORD, BROKEN, GROUP):
        return item.keyed((item.hint or getattr(item.node, "name", ""),))
    return item


def _fill_model(binder: Binder, model: Model, entries: list[Item], out: OutBlock) -> Any:
    sorter = FieldSorter(binder, model, ())
    members = []
    for item in entries:
        if not item.key:
            known = item.form is GROUP or (item.label and binder.router.fields_for(model, item, ()))
            item = item if known else _with_shortcut(item)
        elif _names_target(model, item):
            item = item.under(item.key[1:])
            if not item.key and len(entries) == 1:
                return binder.fill(model, [item], (((), entries[0].key),))
        members.append(item)
    # OUT's own entries are never placed in order: `OUT{[a, b]}` needs keys or typed tags.
    for item, fields in sorter.place_named(members):
        if fields:
            binder.errors.several_places(item, fields)
        if fields or not binder.errors.unkeyed(item, ()):
            sorter.incomplete = True
    return fill_fields(binder, model, sorter.slots, (), out, sorter.incomplete)


def _names_target(model: Model, item: Item) -> bool:
    """`OUT{invoice: […]}` or `OUT{Invoice.number: …}`, where the target itself is `Invoice`."""
    name = item.key[0]
    if name in model.by_name or model.extra or name.casefold() not in model.folded_names:
        return False
    return len(item.key) > 1 or item.form in (GROUP, OBJECT)
