"""Assembles a program against a target: the data, the calls to run, the notes and the value."""

from collections.abc import Mapping as AnyMapping
from typing import Any

from attrs import Factory, define

from ..actions import ActionCall, collect_actions
from ..diagnostics import Code, Message, Report, quote
from ..syntax.nodes import Lact, note_key
from ..syntax.reader import Reading
from ..targets.target import Target
from .arguments import note_text
from .calls import UNCHECKED, CallRules
from .items import Resolver
from .out_entries import fill_out
from .untagged_calls import warn_of_calls_in_values, warn_of_untagged_calls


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
    # A chain is compiled again as its results come, so there it is.
    if out is None and results and not rules.chains:
        results = {name: value for name, value in results.items() if name not in reading.declared}
    resolver = Resolver(reading, report, results, notes, rules)
    calls = resolver.calls
    if rules.result_keys and reading.prose:
        warn_of_untagged_calls(reading, report, rules.result_keys)
    if rules.result_keys and program.lvars and program.lacts:
        warn_of_calls_in_values(reading, report, rules.result_keys)
    if out is None:
        resolver.used.update(node.alias for node in program.lacts)
        assembly.calls = calls.ready(resolver.used)
    else:
        try:
            assembly.data, assembly.value = fill_out(out, target, resolver, validates, context)
        except RecursionError:
            message = Message(
                "A value here is nested too deeply to read.", "Write a flatter value."
            )
            report.error(Code.TOO_DEEP, message, out.start, out.end)
            return assembly
        if program.lacts or notes:
            reached = {call.name: call for call in collect_actions(assembly.data)}
            # A note from an earlier round may hold a call that is still to run.
            earlier = [call for name, call in reached.items() if name not in reading.declared]
            assembly.calls = earlier + calls.ready(reached)
    if program.lacts and (program.lvars or notes or rules.chains):
        calls.mark_used()
        calls.refuse_quoted_names()
    if len(resolver.used) < len(reading.declared):
        _report_unused(resolver, report)
    for key, node in reading.notes.items():
        if not isinstance(node, Lact):
            assembly.notes[key] = note_text(node.content, node.exact)
        elif node.alias in resolver.used:
            assembly.notes[key] = resolver.declaration(node).value
    return assembly


def _report_unused(resolver: Resolver, report: Report) -> None:
    if report.has_errors():
        return  # an error is the likelier reason why a declaration was not reached
    for alias in resolver.unused():
        node = resolver.reading.declared[alias]
        advice = "Add it to `OUT`, or remove it."
        if isinstance(node, Lact):
            cause = f"The call {quote(alias)} is not in `OUT`, so it does not run."
        elif note_key(node):
            continue
        elif resolver.reading.program.out_block:
            cause = f"The value {quote(alias)} is not in `OUT`, so it is not used."
        else:
            cause = f"No call names the value {quote(alias)}, so it is not used."
            advice = f"Pass it as in {quote(f'tool(text={alias})')}, or remove it."
        report.warning(Code.UNUSED_DECLARATION, Message(cause, advice), node.start, node.end)
