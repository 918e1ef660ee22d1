"""Fills the target from OUT's top-level entries, whose rules differ from a nested object's."""

from collections.abc import Mapping as AnyMapping
from typing import Any

from ..diagnostics import Code, Message
from ..syntax.nodes import Declaration, Node, shortcut_key
from ..targets.shapes import ANYTHING, Mapping, Model, Sequence, Union, without_null
from ..targets.target import NOT_VALIDATED, Hole, Target
from .actions import ActionCall
from .as_written import as_written
from .bind import Binder
from .placement import FieldSorter
from .results import fitted
from .scalars import NO_READING
from .value_tree import BROKEN, GROUP, OBJECT, RUN, WORD, Value
from .wrapper import has_wrapper, is_out_itself, names_target


def fill_out(binder: Binder, out: Value) -> tuple[Any, Any]:
    """Returns OUT's data and its validated value, which is NOT_VALIDATED if not yet known."""
    target = binder.target
    asks_schema = binder.settings.validates and not target.runs_user_code
    if out.form is RUN:
        data = _plain(binder, out)
        if data is not NO_READING and (not asks_schema or target.accepts(data)):
            return data, data if asks_schema else NOT_VALIDATED
        out = Value(OBJECT, out.members, out.node)
    if not asks_schema:
        return _fill_target(binder, target, out.content, out.node), NOT_VALIDATED
    written = as_written(binder, out)
    if written.data is not NO_READING:
        return written.data, written.data
    data = _fill_target(binder, target, out.content, out.node)
    if written.stray and all(p.code is not Code.UNKNOWN_FIELD for p in binder.errors.problems):
        # In `OUT{user: {…}}`, `user` could be a wrapper key or extra data, so report it.
        model, entry = written.stray
        binder.errors.unknown_field(model, entry.key[0], entry, ())
    return data, NOT_VALIDATED


def _plain(binder: Binder, out: Value) -> Any:
    """Binds an OUT of plain literals by the fast path in short_cuts.py, or returns NO_READING."""
    target, entries = binder.target, out.content.data
    if isinstance(target.shape, Sequence) and len(entries) == 1:
        return binder.plain(target.shape, out.content, *entries)
    is_plain = is_out_itself(target) and isinstance(target.shape, Model | Mapping)
    return binder.plain(target.shape, out.content) if is_plain else NO_READING


def _fill_target(binder: Binder, target: Target, entries: list[Value], out: Node) -> Any:
    shape = without_null(target.shape)
    if has_wrapper(target, entries):
        (entry,) = entries
        if not isinstance(shape, Model) or len(entry.key) == 1 or target.is_wrapper:
            if entry.form is BROKEN or binder.errors.quoted_header(entry):
                return Hole()
            return binder.fill(target.shape, [entry.under(entry.key[1:])], (((), entry.key[:1]),))
    if isinstance(shape, Model):
        return _fill_model(binder, shape, entries, out)
    has_keys = any(item.key for item in entries)
    if isinstance(shape, Mapping) or shape is ANYTHING:
        return binder.fill(shape, [Value(OBJECT, list(map(_with_shortcut, entries)), out)], ())
    if isinstance(shape, Union) and (has_keys or not entries):
        return binder.fill(shape, [Value(OBJECT, entries, out)], ())
    if any(item.form is BROKEN for item in entries):
        return Hole()
    if not entries:
        message = Message("`OUT` is empty.", "Write `OUT{answer: [alias]}`.")
        binder.errors.add(Code.MISSING_FIELD, message, out)
        return Hole()
    if has_keys:
        binder.errors.surplus(entries, "one entry", ())
        return Hole()
    return binder.fill(target.shape, entries, ())


def _with_shortcut(item: Value) -> Value:
    """Gives an OUT entry with no key the key from its tag: `qty` for `<lvar Line.qty q>`."""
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
        elif names_target(model, item):
            item = item.under(item.key[1:])
        members.append(item)
    # OUT's entries never fill fields by position: `OUT{[a, b]}` needs keys or `Model.field` tags.
    for item, fields in sorter.place_named(members):
        if fields:
            binder.errors.several_places(item, fields)
        if fields or not binder.errors.unkeyed(item, ()):
            sorter.incomplete = True
    return binder.fields(sorter, out)


def answer_in_call(target: Target, call: ActionCall, result: Any, context: Any = None) -> Any:
    """The call's result if that fits the target, or else its arguments, or else NO_READING.

    Raises what a validator raised through no fault of the data, such as an `OSError`.
    """
    shape = without_null(target.shape)
    candidates = [fitted(result, target.shape), call.arguments]
    if isinstance(result, str):
        # A text result that equals no argument, such as "recorded", is only an acknowledgement.
        candidates = [call.arguments]
        if result in call.arguments.values():
            fields = shape.fields if isinstance(shape, Model) else []
            candidates.insert(0, {fields[0].key: result} if len(fields) == 1 else result)
    for candidate in candidates:
        if candidate is None or (isinstance(candidate, AnyMapping) and not candidate):
            continue
        # A model with only optional fields would accept any dict, even a mere acknowledgement.
        if isinstance(candidate, AnyMapping) and isinstance(shape, Model) and not shape.extra:
            if not all(key in shape.by_name for key in candidate):
                continue
        value, failures = target.validate_in(context, candidate)
        if all(failure.is_excused for failure in failures):
            return value
        if failures[0].host_failure:
            raise failures[0].host_failure
    return NO_READING
