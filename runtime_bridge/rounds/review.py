"""Shows a call to hooks and approvers, and ensures that it runs with the arguments they saw.

They see a Python tool's arguments after validation, and any tool's defaults. Those values are saved
with the turn. If a restored turn can't rebuild one, the call must be approved again.
"""

import re
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from copy import deepcopy
from decimal import MAX_PREC, Context, Decimal
from typing import Any

from attrs import evolve
from pydantic import BaseModel, SecretStr, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from lndl_compiler import ActionCall
from lndl_compiler.internal import as_fields, by_position, exact_numbers, passed

from ..contract import Contract
from .results import as_data, digest
from .state import BatchCall, ReviewedArgument

Reviewed = dict[str, ReviewedArgument]
_MASKS = {ascii(each) for each in (str(SecretStr("x")), as_data(SecretStr("x")))}


def as_reviewed(batched: BatchCall) -> ActionCall:
    if batched.reviewed is None:
        return batched.call
    return evolve(batched.call, arguments=_values(batched.reviewed))


def as_it_runs(batched: BatchCall) -> ActionCall:
    """Returns the call to run, without the JSON Schema defaults that hooks and approvers saw."""
    call = batched.call
    if not batched.reviewed:
        return call
    return evolve(call, arguments=call.arguments | _values(_validated(batched)))


def validated_values(batched: BatchCall) -> dict[str, Any]:
    """Returns the arguments that are already validated, so that no validator runs on them twice."""
    return {
        name: each.original[0] if each.original else _value(each)
        for name, each in _validated(batched).items()
        if each.original or each.fingerprint is None
    }


def review(contract: Contract, batched: BatchCall, *, is_early: bool = False) -> None:
    """Computes the arguments that the tool will get. Raises what one of its validators raises.

    If they differ from those shown before, the hooks and any approver must decide again.
    """
    arguments = _arguments(contract, batched)
    if _differs(batched, arguments):
        batched.cleared_by, batched.approval = [], batched.approval and "asked"
    batched.reviewed, batched.was_reviewed_early = arguments, is_early


def review_once(contract: Contract, batched: BatchCall, is_waiting: bool) -> None:
    """Runs `review` on a pending call, unless its result is up to date. Swallows validation errors.

    If it `is_waiting` for approval, its arguments don't change: a person may be looking at them.
    """
    if batched.is_review_current and not batched.was_reviewed_early:
        return
    batched.is_review_current = True
    try:
        if not is_waiting or batched.reviewed is None or batched.was_reviewed_early:
            review(contract, batched)
        elif not _differs(batched, arguments := _arguments(contract, batched)):
            batched.reviewed = arguments
    except Exception:
        if batched.reviewed is None or batched.was_reviewed_early:
            batched.reviewed, batched.cleared_by = _as_written(contract, batched), []
            batched.was_reviewed_early = False


def edit(contract: Contract, batched: BatchCall, arguments: Mapping[str, Any]) -> None:
    """Applies an approver's edit to a call's arguments. If invalid, raises and changes nothing."""
    shown, written = batched.reviewed or {}, batched.call.arguments
    kept = {n: shown[n] for n, value in arguments.items() if n in shown and _is(shown[n], value)}
    edited = batched.model_copy(update={"reviewed": kept})
    try:
        changed = {n: by_position(passed(v, ())) for n, v in arguments.items() if n not in kept}
        if _MASKS & {leaf for _, leaf in _leaves(changed)}:
            raise ValueError(
                "an edited argument holds the mask of a secret; give the secret itself"
            )
        given = {name: written[name] for name in kept if name in written} | changed
        (checked,) = contract.passes.foreign_calls("", [(batched.function, given)])
        if checked.problems or checked.call is None:
            raise ValueError(" ".join(str(problem.message) for problem in checked.problems))
        edited.prepare(checked.call)
        review(contract, edited)
        assert edited.reviewed is not None
        for name in changed.keys() & shown.keys() & edited.reviewed.keys():
            _refuse_second_validation(name, shown[name], changed[name], edited.reviewed[name])
    except ValueError as failure:
        reason = failure.errors()[0]["msg"] if isinstance(failure, ValidationError) else failure
        raise ValueError(f"the arguments don't fit {batched.function!r}: {reason}") from failure
    batched.arguments, batched.written = edited.arguments, checked.call.raw_call
    batched.reviewed, batched.approval, batched.cleared_by = edited.reviewed, edited.approval, []


def _refuse_second_validation(
    name: str, shown: ReviewedArgument, given: Any, validated: ReviewedArgument
) -> None:
    """Raises if validating an edited list or object again would change its unedited parts."""
    left_alone = set(_leaves(_data(shown))) & set(_leaves(given))
    if shown.is_validated and (altered := left_alone - set(_leaves(_data(validated)))):
        place = ".".join([name, *min(path for path, _ in altered)])
        raise ValueError(
            f"{place!r} is as it was shown, and its validator would change it a second time; "
            "give it as it was before validation"
        )


def _validated(batched: BatchCall) -> Reviewed:
    reviewed = {} if batched.was_reviewed_early else batched.reviewed or {}
    return {name: each for name, each in reviewed.items() if each.is_validated}


def _as_written(contract: Contract, batched: BatchCall) -> Reviewed:
    values = contract.with_defaults(batched.call)
    return {name: _record(value, is_validated=False) for name, value in values.items()}


def _arguments(contract: Contract, batched: BatchCall) -> Reviewed:
    earlier = _validated(batched)
    if not contract.tools[batched.function].caller:
        return _as_written(contract, batched) | earlier
    values = contract.prepared(batched.call, validated_values(batched)).arguments
    for name in values.keys() & earlier.keys():
        # A validator or a default may give another value each time, as `uuid4` does.
        if not _is(shown := earlier[name], values[name]):
            with suppress(Exception):
                rebuilt = TypeAdapter(type(values[name])).validate_json(shown.encoded)
                values[name] = rebuilt if _is(shown, rebuilt) else values[name]
    return {name: _record(value, is_validated=True) for name, value in values.items()}


def _differs(batched: BatchCall, arguments: Reviewed) -> bool:
    def is_same(old: ReviewedArgument, new: ReviewedArgument) -> bool:
        if old.fingerprint and new.fingerprint:
            return old.fingerprint == new.fingerprint
        return bool(comparable(_data(old)) == comparable(_data(new)))

    earlier = (batched.reviewed or {}).items()
    return not all(name in arguments and is_same(old, arguments[name]) for name, old in earlier)


def _is(shown: ReviewedArgument, value: Any) -> bool:
    """Whether `value` equals the argument `shown`, even if a UI turned it into JSON or a string."""
    if not exact_numbers.is_json(value):
        return _fingerprint(value) == shown.fingerprint
    forms = [_data(shown)]
    with suppress(Exception):
        forms += [to_jsonable_python(each, by_alias=False) for each in shown.original]
    return any(
        comparable(value) == comparable(form)
        if isinstance(value, str) == isinstance(form, str)
        else comparable(_unquoted(value)) == comparable(_unquoted(form))
        for form in forms
    )


def _unquoted(data: Any) -> Any:
    if isinstance(data, str):
        with suppress(ValueError, RecursionError):
            return exact_numbers.from_exact_json(data)
    return data


def _record(value: Any, is_validated: bool) -> ReviewedArgument:
    is_json = exact_numbers.is_json(value)
    return ReviewedArgument(
        encoded=exact_numbers.exact_json(value if is_json else as_data(value)),
        fingerprint=None if is_json else _fingerprint(value),
        is_validated=is_validated,
        original=[value],
    )


def _data(argument: ReviewedArgument) -> Any:
    return exact_numbers.from_exact_json(argument.encoded)


def _value(argument: ReviewedArgument) -> Any:
    """Returns the argument's value, copied if possible so that a host can't mutate the call."""
    if not (argument.fingerprint and argument.original):
        return _data(argument)
    (value,) = argument.original
    with suppress(Exception):
        if value == (twin := deepcopy(value)):  # a sentinel is unequal to its copy, so isn't copied
            return twin
    return value


def _values(reviewed: Reviewed) -> dict[str, Any]:
    return {name: _value(argument) for name, argument in reviewed.items()}


def comparable(data: Any) -> Any:
    """Normalizes JSON data for comparing, so that `5` equals `5.0` but `1` differs from `true`."""
    if isinstance(data, dict):
        return {key: comparable(data[key]) for key in sorted(data)}
    if isinstance(data, list):
        return list(map(comparable, data))
    is_number = isinstance(data, int | float) and not isinstance(data, bool)
    return (str(Decimal(repr(data)).normalize(Context(prec=MAX_PREC))),) if is_number else data


def _leaves(data: Any, keys: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each scalar with the keys that lead to it. Indexes are left out, since items may move."""
    if isinstance(data, dict):
        for key, member in data.items():
            yield from _leaves(member, (*keys, str(key)))
    elif isinstance(data, list):
        for item in data:
            yield from _leaves(item, keys)
    else:
        yield keys, ascii(comparable(_unquoted(data)))


def _fingerprint(value: Any) -> str:
    """Hashes a value alike in every process, by ignoring memory addresses and the order of sets."""

    def text(value: Any) -> str:
        parts = dict(value) if isinstance(value, BaseModel) else as_fields(value)
        if isinstance(parts, Mapping):
            parts = list(map(list, parts.items()))
        if isinstance(parts, Set):
            return ascii([type(value).__name__, *sorted(map(text, parts))])
        if isinstance(parts, list | tuple):
            return digest([type(value).__name__, *map(text, parts)])
        state = ascii([value, getattr(value, "__dict__", None)])
        return state if isinstance(value, str) else re.sub(r" at 0x\w+", "", state)

    with suppress(RecursionError):
        return digest(text(value))
    return digest(type(value).__name__)
