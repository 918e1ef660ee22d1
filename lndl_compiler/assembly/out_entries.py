"""Fills the target with OUT's own entries, and validates the whole."""

from typing import Any

from ..diagnostics import Code
from ..syntax.nodes import Declaration, OutBlock, shortcut_key
from .binder import Binder
from .fields import FieldSorter
from .items import BODY, BROKEN, CALL, GROUP, OBJECT, WORD, Item, Resolver, sole
from .shapes import ANYTHING, Mapping, Model, Union, is_container, without_null
from .target import Target
from .validation import Hole


def fill_out(
    out: OutBlock, target: Target, resolver: Resolver, validates: bool, context: Any
) -> tuple[Any, Any]:
    """The data that OUT describes, and its validated value."""
    binder = Binder(target, resolver, validates, context)
    data = _fill_target(binder, target, resolver.entries(out.entries), out)
    return data, binder.validation.check(data, out) if validates else None


def _fill_target(binder: Binder, target: Target, entries: list[Item], out: OutBlock) -> Any:
    shape = without_null(target.shape)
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
        binder.faults.error(
            Code.MISSING_FIELD, "`OUT` is empty. Write `OUT{answer: [alias]}`.", out
        )
        return Hole()
    if keys and len(entries) > 1:
        binder.faults.surplus(entries, "one entry", ())
        return Hole()
    trail = (((), keys[0].key[:1]),) if keys else ()
    return binder.fill(target.shape, [keys[0].under(keys[0].key[1:])] if keys else entries, trail)


def _wraps(model: Model, entries: list[Item]) -> bool:
    """Whether OUT's only entry is all of `model`, and not one of its fields."""
    return len(entries) == 1 and bool(entries[0].key) and entries[0].key[0] not in model.by_name


def _is_only_entry(target: Target, entries: list[Item]) -> bool:
    """Whether a mapping or a union is written as OUT's one entry, and not as OUT itself."""
    shape = without_null(target.shape)
    if isinstance(shape, Union):
        models = [option.shape for option in shape.options if isinstance(option.shape, Model)]
        if not any(item.key for item in entries):
            return bool(entries)
        return len(entries) == 1 and all(_wraps(model, entries) for model in models)
    if len(entries) != 1 or len(entries[0].key) != 1:
        return False
    if not isinstance(shape, Mapping):
        return target.is_wrapper
    value = entries[0].under(())
    only = sole([value]) or value
    keyed = only.form in (OBJECT, CALL) or (only.form is BODY and only.value.startswith("{"))
    labels = [leaf.label for leaf in value.leaves() if leaf.label]
    by_path = bool(labels) and all(label[0] == entries[0].key[0] for label in labels)
    if shape.value is ANYTHING or is_container(shape.value):
        deep = by_path and all(len(label) > 2 for label in labels)
        return deep or (target.is_wrapper and (keyed or by_path))
    return (keyed and (only.form is not CALL or target.is_wrapper)) or by_path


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
    sorter = FieldSorter(model, binder.router, binder.faults, ())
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
    # At the top there is no filling in order: what names no field has no key.
    for item, fields in sorter.place_named(members):
        if fields:
            binder.faults.several_places(item, fields)
        if fields or not binder.faults.unkeyed(item, ()):
            sorter.incomplete = True
    return binder.fill_fields(model, sorter.slots, (), out, sorter.incomplete)


def _names_target(model: Model, item: Item) -> bool:
    """`OUT{invoice: […]}` or `OUT{Invoice.number: …}`, where the target itself is `Invoice`."""
    name = item.key[0]
    if name in model.by_name or model.extra or name.casefold() not in model.folded_names:
        return False
    return len(item.key) > 1 or item.form in (GROUP, OBJECT)
