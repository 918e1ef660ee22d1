"""Decides whether OUT's only key wraps the whole answer, as `value` does in `OUT{value:[1,2]}`."""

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
from ..targets.target import VALUE_KEY, Target
from .unions import without_name
from .value_tree import BODY, CALL, GROUP, OBJECT, Value, sole


def is_out_itself(target: Target) -> bool:
    """Whether OUT's entries are normally the target's fields, with no wrapper key round them."""
    shape = without_null(target.shape)
    return (type(shape) in (Model, Mapping) or shape is ANYTHING) and not target.is_wrapper


def has_wrapper(target: Target, entries: list[Value]) -> bool:
    """Whether OUT has one entry, whose key (or its first step) only wraps the real answer."""
    if len(entries) != 1 or not entries[0].key:
        return False
    (entry,), shape = entries, without_null(target.shape)
    if isinstance(shape, Model):
        is_null = takes_null(target.shape) and entry.key == (VALUE_KEY,) and entry.is_null
        is_no_field = entry.key[0] not in shape.by_name
        return is_no_field and (target.is_wrapper or is_null or names_target(shape, entry))
    if isinstance(shape, Union):
        if without_name(shape.models, entries):
            return False
        return all(entry.key[0] not in model.by_name for model in shape.models) and (
            entry.key == (VALUE_KEY,) or target.is_wrapper or not _is_pair(shape, entry)
        )
    if isinstance(shape, Mapping):
        return len(entry.key) == 1 and _is_whole_mapping(target, shape, entry)
    return shape is not ANYTHING or (target.is_wrapper and len(entry.key) == 1)


def names_target(model: Model, item: Value) -> bool:
    """Whether a key is the target's class name, as in `OUT{invoice: […]}` for `Invoice`."""
    name = item.key[0]
    if name in model.by_name or model.extra or name.casefold() not in model.folded_names:
        return False
    return len(item.key) > 1 or item.form in (GROUP, OBJECT)


def _is_whole_mapping(target: Target, shape: Mapping, entry: Value) -> bool:
    value = entry.under(())
    only = sole([value]) or value
    keyed = only.form in (OBJECT, CALL) or (only.form is BODY and only.content.startswith("{"))
    labels = [leaf.label for leaf in value.leaves() if leaf.label]
    by_path = bool(labels) and all(label[0] == entry.key[0] for label in labels)
    # In `OUT{tax: {low: 7}}`, `tax` only wraps the answer if the target is `dict[str, int]`.
    # If the target is `dict[str, Any]`, `tax` is one of the answer's keys.
    if shape.value is ANYTHING or is_container(shape.value):
        deep = by_path and all(len(label) > 2 for label in labels)
        return deep or (target.is_wrapper and (keyed or by_path))
    return (keyed and (only.form is not CALL or target.is_wrapper)) or by_path


def _is_pair(union: Union, entry: Value) -> bool:
    """Whether `OUT{a: 1}` fits a union member that takes any key, like `dict[str, int]`."""
    for option in union.options:
        shape = option.shape
        value = shape.value if isinstance(shape, Mapping) else getattr(shape, "extra", None)
        if value and _has_form_of(value, entry):
            return True
    return False


def _has_form_of(shape: Shape, item: Value) -> bool:
    if isinstance(shape, Union):
        members = [shape.scalar, *(option.shape for option in shape.options)]
        return any(member and _has_form_of(member, item) for member in members)
    if item.form is GROUP or item.form is OBJECT:
        kind = Sequence if item.form is GROUP else Model | Mapping
        return shape is ANYTHING or isinstance(shape, kind)
    return not is_container(shape)
