"""Assembly without validation. These functions are lenient where `Compiler` needs `allow=`."""

from collections.abc import Mapping
from typing import Any

from attrs import evolve
from pydantic import BaseModel

from ..actions import ActionCall, ModelT
from ..assembly.assembler import assemble_reading
from ..assembly.binder import Binder
from ..assembly.items import Resolver
from ..assembly.scalars import from_result
from ..diagnostics import LENIENT_CODES, Report, Severity, quote_all
from ..errors import MissingFieldError, error_type
from ..syntax.nodes import Declaration, Lact, Lvar, OutBlock, Program, RLvar, note_key
from ..syntax.reader import Reading
from ..targets.analysis import analyse
from ..targets.shapes import Model, Scalar


def build_action_call(alias: str, node: Lact) -> ActionCall:
    """The call in a `<lact>`. Raises `InvalidConstructorError`."""
    report = Report()
    call = Resolver(Reading(Program()), report, {}, {}).calls.call(node)
    _raise_errors(report)
    assert call
    return evolve(call, name=alias)


def collect_notes(program: Program) -> dict[str, Any]:
    """The text of each `<lvar note.key>`, by key."""
    return {key: node.content for node in program.lvars if (key := note_key(node))}


def assemble(
    program: Program,
    target: Any,
    action_results: dict[str, Any] | None = None,
    scratchpad: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """The mapping that `OUT` describes, with an `ActionCall` for each call that has no result."""
    if program.out_block is None:
        return {}
    report, analysed = Report(LENIENT_CODES), analyse(target)
    reading = _reading(program, {node.alias: node for node in (*program.lvars, *program.lacts)})
    results, notes = action_results or {}, scratchpad or {}
    data: dict[str, Any] = assemble_reading(
        reading, analysed, report, results, notes, validates=False
    ).data
    _raise_errors(report)
    if isinstance(analysed.shape, Model) and isinstance(data, dict):
        fields = analysed.shape.fields
        if missing := [field.key for field in fields if field.required and field.key not in data]:
            raise MissingFieldError(f"`OUT` has no value for {quote_all(missing)}.")
    return data


def assemble_spec_value(
    refs: list[str],
    target_type: Any,
    lvars_by_alias: dict[str, Lvar | RLvar],
    lacts_by_alias: dict[str, Lact],
    action_results: dict[str, Any] | None = None,
    scratchpad: dict[str, Any] | None = None,
) -> Any:
    """The value that one list of aliases gives for `target_type`."""
    report = Report(LENIENT_CODES)
    reading = _reading(Program(), {**lvars_by_alias, **lacts_by_alias})
    resolver = Resolver(reading, report, action_results or {}, scratchpad or {})
    (item,) = resolver.entries(OutBlock({"value": refs}).entries)
    target = analyse(Any if target_type is None else target_type)
    binder = Binder(target, resolver, validates=False)
    value = binder.fill(target.shape, [item.under(())], (((), ("value",)),))
    _raise_errors(report)
    return value


def revalidate_with_action_results(model: ModelT, action_results: dict[str, Any]) -> ModelT:
    """Validate `model` again, with each of its calls replaced by its result."""
    return type(model).model_validate(_with_results(model, action_results, None), by_name=True)


def _with_results(value: Any, results: Mapping[str, Any], shape: Any) -> Any:
    if isinstance(value, ActionCall):
        if value.name not in results:
            raise ValueError(f"there is no result for the call {value.name!r}")
        result = results[value.name]
        return from_result(shape, result) if isinstance(shape, Scalar) else result
    if isinstance(value, BaseModel):
        fields = getattr(analyse(type(value)).shape, "by_name", {})
        data = {
            name: _with_results(member, results, name in fields and fields[name].shape)
            for name, member in value
        }
        plain = data["root"] if value.__pydantic_root_model__ else data
        return plain if shape is None else type(value).model_validate(plain, by_name=True)
    if isinstance(value, dict):
        inner = getattr(shape, "value", False)
        return {key: _with_results(member, results, inner) for key, member in value.items()}
    if type(value) in (list, tuple):
        inner = getattr(shape, "item", None) or False
        return type(value)(_with_results(member, results, inner) for member in value)
    return value


def _reading(program: Program, declared: dict[str, Declaration]) -> Reading:
    notes = {key: node for node in declared.values() if (key := note_key(node))}
    return Reading(program, declared, notes)


def _raise_errors(report: Report) -> None:
    # There is no reply here to count lines in, so the error has messages and no diagnostics.
    if errors := [problem for problem in report.problems if problem.severity is Severity.ERROR]:
        raise error_type(errors[0].code)("\n".join(str(error.message) for error in errors))
