"""Fills the target with OUT's own entries, which have rules that no object inside has."""

from collections.abc import Mapping as AnyMapping
from typing import Any

from ..actions import ActionCall
from ..diagnostics import Code, Message
from ..syntax.nodes import Declaration, Node, shortcut_key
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
from ..targets.target import NOT_VALIDATED, VALUE_KEY, Hole, Target
from .as_written import AsWritten, as_written
from .bind import Binder
from .placement import FieldSorter
from .scalars import NO_READING
from .unions import without_name
from .values import BODY, BROKEN, CALL, GROUP, OBJECT, RUN, WORD, Value, sole


def fill_out(binder: Binder, out: Value) -> tuple[Any, Any]:
    """OUT's data, and its value if the target has already been seen to take that data."""
    target = binder.target
    asks_schema = binder.settings.validates and not target.runs_user_code
    if out.form is RUN:
        data = _plain(binder, out)
        if data is not NO_READING and (not asks_schema or target.accepts(data)):
            return data, data if asks_schema else NOT_VALIDATED
        out = Value(OBJECT, out.members, out.node)
    written = as_written(binder, out) if asks_schema else AsWritten()
    if written.data is not NO_READING:
        return written.data, written.data
    data = _fill_target(binder, target, out.content, out.node)
    if written.stray and all(p.code is not Code.UNKNOWN_FIELD for p in binder.errors.problems):
        # `OUT{user: {…}}` for a `User` with no required field: a wrapper, or data of its own?
        model, entry = written.stray
        binder.errors.unknown_field(model, entry.key[0], entry, ())
    return data, NOT_VALIDATED


def _plain(binder: Binder, out: Value) -> Any:
    target, entries = binder.target, out.content.data
    if isinstance(target.shape, Sequence) and len(entries) == 1:
        return binder.plain(target.shape, *entries.values())
    is_out_itself = not target.is_wrapper and isinstance(target.shape, Model | Mapping)
    return binder.plain(target.shape, entries) if is_out_itself else NO_READING


def _fill_target(binder: Binder, target: Target, entries: list[Value], out: Node) -> Any:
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
            return binder.fill(shape, [Value(OBJECT, keyed, out)], ())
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


def _is_null(target: Target, entries: list[Value]) -> bool:
    """`OUT{value: null}`, where the target is an optional model that has no such field."""
    model = without_null(target.shape)
    if not (isinstance(model, Model) and takes_null(target.shape) and _wraps(model, entries)):
        return False
    entry = entries[0]
    return entry.key == (VALUE_KEY,) and entry.is_null


def _wraps(model: Model, entries: list[Value]) -> bool:
    """Whether OUT's only entry is all of `model`, and not one of its fields."""
    return len(entries) == 1 and bool(entries[0].key) and entries[0].key[0] not in model.by_name


def _is_only_entry(target: Target, entries: list[Value]) -> bool:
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
    keyed = only.form in (OBJECT, CALL) or (only.form is BODY and only.content.startswith("{"))
    labels = [leaf.label for leaf in value.leaves() if leaf.label]
    by_path = bool(labels) and all(label[0] == entries[0].key[0] for label in labels)
    # `OUT{tax: {low: 7}}` is all of a `dict[str, int]`, but one pair of a `dict[str, Any]`.
    if shape.value is ANYTHING or is_container(shape.value):
        deep = by_path and all(len(label) > 2 for label in labels)
        return deep or (target.is_wrapper and (keyed or by_path))
    return (keyed and (only.form is not CALL or target.is_wrapper)) or by_path


def _is_pair(union: Union, entry: Value) -> bool:
    """Whether `OUT{a: 1}` has the form of a member that takes any key, like `dict[str, int]`."""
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


def _with_shortcut(item: Value) -> Value:
    """Give a bare alias or group the key that its declaration implies."""
    if item.key:
        return item
    leaf = next(item.leaves(), item)
    if isinstance(leaf.node, Declaration) and (leaf is item or leaf.label or leaf.hint):
        return item.keyed(tuple(shortcut_key(leaf.node).split(".")))
    if leaf is item and item.form not in (WORD, BROKEN, GROUP):
        return item.keyed((item.hint or getattr(item.node, "name", ""),))
    return item


def _fill_model(binder: Binder, model: Model, entries: list[Value], out: Node) -> Any:
    sorter = FieldSorter(binder.router, binder.errors, model, ())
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
    return binder.fields(sorter, out)


def _names_target(model: Model, item: Value) -> bool:
    """`OUT{invoice: […]}` or `OUT{Invoice.number: …}`, where the target itself is `Invoice`."""
    name = item.key[0]
    if name in model.by_name or model.extra or name.casefold() not in model.folded_names:
        return False
    return len(item.key) > 1 or item.form in (GROUP, OBJECT)


def answer_in_call(target: Target, call: ActionCall, result: Any, context: Any = None) -> Any:
    """The call's result if that fits the target, or else its arguments, or else NO_READING.

    Raises what a validator raised through no fault of the data, such as an `OSError`.
    """
    shape = without_null(target.shape)
    candidates = [result, call.arguments]
    if isinstance(result, str):
        # Text that the call did not carry is a receipt, such as "recorded", and no answer.
        candidates = [call.arguments]
        if result in call.arguments.values():
            fields = shape.fields if isinstance(shape, Model) else []
            candidates.insert(0, {fields[0].key: result} if len(fields) == 1 else result)
    for candidate in candidates:
        if candidate is None or (isinstance(candidate, AnyMapping) and not candidate):
            continue
        # A model of optional fields would take any receipt, by ignoring its keys.
        if isinstance(candidate, AnyMapping) and isinstance(shape, Model) and not shape.extra:
            if not all(key in shape.by_name for key in candidate):
                continue
        value, failures = target.validate_in(context, candidate)
        if all(failure.is_excused for failure in failures):
            return value
        if failures[0].host_failure:
            raise failures[0].host_failure
    return NO_READING
