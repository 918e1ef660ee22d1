"""Assembles a program against a target: the data, the calls to run, the notes and the value."""

from collections.abc import Mapping as AnyMapping
from typing import Any

from attrs import Factory, define

from ..actions import ActionCall, collect_actions
from ..diagnostics import Code, Report, quote
from ..syntax.nodes import Declaration, Lact, OutBlock, note_key, shortcut_key
from ..syntax.reader import Reading
from .binder import Binder
from .fields import FieldSorter
from .items import BODY, BROKEN, CALL, GROUP, OBJECT, WORD, CallBinder, Item, Resolver, sole
from .shapes import ANYTHING, Mapping, Model, Union, is_container, without_null
from .target import Target
from .validation import Hole


@define
class Assembly:
    data: Any = Factory(dict)
    value: Any = None
    calls: list[ActionCall] = Factory(list)
    notes: dict[str, Any] = Factory(dict)


def assemble_reading(
    reading: Reading,
    target: Target,
    report: Report,
    results: AnyMapping[str, Any],
    notes: AnyMapping[str, Any],
    bind_call: CallBinder | None = None,
    validates: bool = True,
) -> Assembly:
    program, assembly = reading.program, Assembly()
    out = program.out_block
    # Without OUT every call is to run, so an earlier result under its alias is not its result.
    resolver = Resolver(reading, report, results if out else {}, notes, bind_call)
    if out is None:
        assembly.calls = [call for node in program.lacts if (call := resolver.call(node))]
        resolver.used.update(node.alias for node in program.lacts)
    else:
        try:
            binder = Binder(target, resolver, validates)
            assembly.data = _fill_target(binder, target, resolver.entries(out.entries), out)
            if validates:
                assembly.value = binder.validation.check(assembly.data, out)
        except RecursionError:
            message = "A value here is nested too deeply to read. Write a flatter value."
            report.error(Code.TOO_DEEP, message, out.start, out.end)
            return assembly
        if program.lacts or notes:
            order = {alias: index for index, alias in enumerate(resolver.reading.declared)}
            reached = {call.name: call for call in collect_actions(assembly.data)}
            assembly.calls = sorted(reached.values(), key=lambda call: order.get(call.name, -1))
    if len(resolver.used) < len(reading.declared):
        _report_unused(resolver, report)
    for key, node in reading.notes.items():
        if not isinstance(node, Lact) or node.alias in resolver.used:
            assembly.notes[key] = resolver.declaration(node).value
    return assembly


def _report_unused(resolver: Resolver, report: Report) -> None:
    if report.has_errors():
        return  # an error is the likelier reason why a declaration was not reached
    for alias in resolver.unused():
        node = resolver.reading.declared[alias]
        if isinstance(node, Lact):
            message = f"The call {quote(alias)} is not in `OUT`, so it does not run."
        elif note_key(node) is None:
            message = f"The value {quote(alias)} is not in `OUT`, so it is not used."
        else:
            continue
        advice = "Add it to `OUT`, or remove it."
        report.warning(Code.UNUSED_DECLARATION, f"{message} {advice}", node.start, node.end)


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
