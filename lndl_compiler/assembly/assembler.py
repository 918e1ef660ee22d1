"""Assembles a program against a target: the data, the calls to run, the notes and the value."""

from collections.abc import Mapping as AnyMapping
from typing import Any

from attrs import Factory, define

from ..actions import ActionCall, collect_actions
from ..diagnostics import Code, Report, quote
from ..syntax.nodes import Lact, note_key
from ..syntax.reader import Reading
from .calls import UNCHECKED, CallRules
from .items import Resolver
from .out_entries import fill_out
from .target import Target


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
    rules: CallRules = UNCHECKED,
    validates: bool = True,
    context: Any = None,
) -> Assembly:
    program, assembly = reading.program, Assembly()
    out = program.out_block
    # Without OUT every call is to run, so an earlier result under its alias is not its result.
    resolver = Resolver(reading, report, results if out else {}, notes, rules)
    if out is None:
        assembly.calls = [call for node in program.lacts if (call := resolver.calls.call(node))]
        resolver.used.update(node.alias for node in program.lacts)
    else:
        try:
            assembly.data, assembly.value = fill_out(out, target, resolver, validates, context)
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
