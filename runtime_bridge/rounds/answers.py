"""Finds the answer in a round whose calls are over."""

from collections.abc import Mapping
from typing import Any

from lndl_compiler import ActionCall, Severity, Success
from lndl_compiler.internal import Model, Target, quote_all, without_null

from ..contract import Contract
from .memory import recall
from .reply_verdicts import Refused, errors_text
from .state import State


def conclude(contract: Contract, state: State) -> Success | Refused | None:
    """The answer, the reason why it is not taken, or None if the round offered none."""
    played = state.rounds[-1]
    if played.has_out:
        if lacking := [s.alias for s in state.batch if not s.result or s.result.is_lost]:
            return Refused(
                "no-result",
                f"`OUT` needs the result of {quote_all(lacking)}, and there is none. "
                "Make another call, or write the value yourself.",
            )
        result = contract.compiler.compile(played.reply, *recall(state))
        for found in result.diagnostics:
            if found.severity is Severity.ERROR:
                return Refused(found.code.value, errors_text(result.diagnostics))
        if result.calls:
            return Refused("no-result", "A result that `OUT` needs is no longer held.")
        return Success(result.value)
    for slot in state.batch:
        if slot.result and slot.function in contract.policy.terminal_tools:
            if answer := supplied_answer(contract.analysed, slot.call, slot.result.value):
                return answer
    if len(state.rounds) == contract.policy.round_budget:
        return Refused("no-answer", "The last round's calls supplied no answer.")
    return None


def supplied_answer(target: Target, call: ActionCall, result: Any) -> Success | None:
    """The answer in a terminal call: its result if that fits the target, or else its arguments."""
    shape = without_null(target.shape)
    candidates = [result, call.arguments]
    if isinstance(result, str):
        # Text that the call did not carry is a receipt, such as "recorded", and no answer.
        candidates = [call.arguments]
        if result in call.arguments.values():
            fields = shape.fields if isinstance(shape, Model) else []
            candidates.insert(0, {fields[0].key: result} if len(fields) == 1 else result)
    for candidate in candidates:
        if candidate is None or (isinstance(candidate, Mapping) and not candidate):
            continue
        # A model of optional fields would take any receipt, by ignoring its keys.
        if isinstance(candidate, Mapping) and isinstance(shape, Model) and not shape.extra:
            if not all(key in shape.by_name for key in candidate):
                continue
        value, failures = target.validate(candidate)
        if not failures:
            return Success(value)
    return None
