"""Finds the answer in a round whose calls are over."""

from typing import Any

from lndl_compiler import ActionCall, Success
from lndl_compiler.internal import (
    NO_READING,
    Target,
    answer_in_call,
    compile_or_raise,
    quote_all,
    target_of,
)

from ..contract import Contract
from .memory import batch_results, recall
from .rebuilt import changed_by_restore, digest, no_longer_held
from .state import State
from .verdicts import HostFailure, Refused, errors_in


def find_answer(
    contract: Contract, state: State, context: Any, *, approximate: bool = False
) -> Success | Refused | HostFailure | None:
    """The answer, the reason why it is not taken, or None if the round offered none."""
    if state.rounds[-1].has_out:
        return _answer_in_out(contract, state, context, approximate)
    for slot in state.batch:
        if slot.result and slot.function in contract.policy.terminal_tools:
            if slot.result.is_exact or approximate:
                target = target_of(contract.compiler)
                if found := supplied_answer(target, slot.call, slot.result.value, context):
                    return found
    if len(state.rounds) == contract.policy.round_budget:
        return Refused("no-answer", "The last round's calls supplied no answer.")
    return None


def _answer_in_out(
    contract: Contract, state: State, context: Any, approximate: bool
) -> Success | Refused | HostFailure:
    if lacking := [slot.alias for slot in state.batch if not slot.result]:
        return Refused(
            "no-result",
            f"`OUT` needs the result of {quote_all(lacking)}, and there is none. "
            "Make another call, or write the value yourself.",
        )
    recalled = recall(state.kept)
    try:
        reply = state.rounds[-1].reply
        result = compile_or_raise(contract.compiler, reply, *recalled, context=context)
    except Exception as failure:
        return HostFailure(failure)
    if not approximate and (refused := changed_by_restore(state, result)):
        return refused
    if errors := errors_in(result):
        return Refused.of(errors)
    if result.calls:
        return no_longer_held([call.name for call in result.calls])
    return Success(result.value)


def supplied_answer(
    target: Target, call: ActionCall, result: Any, context: Any = None
) -> Success | HostFailure | None:
    """The answer in a terminal call: its result if that fits the target, or else its arguments."""
    try:
        value = answer_in_call(target, call, result, context)
    except Exception as failure:
        return HostFailure(failure)
    return None if value is NO_READING else Success(value)


def answer_digest(state: State, answer: Success) -> str | None:
    """Tells a restore whether results that JSON only approximates gave this answer again."""
    stored = (state.kept | batch_results(state)).values()
    return digest(answer.output) if any(each.original is not None for each in stored) else None


def rebuild_answer(contract: Contract, state: State, context: Any) -> Success:
    """The answer of a restored turn that had ended. A `Reject` must not come back as `Approve`."""
    found = find_answer(contract, state, context)
    if isinstance(found, Refused | None):
        found = find_answer(contract, state, context, approximate=True)
        if isinstance(found, Success) and digest(found.output) != state.answer_digest:
            found = None
    if not isinstance(found, Success):
        raise ValueError(
            "the saved turn's answer can't be rebuilt: the target differs or failed, or the "
            "answer held a result that JSON can't carry"
        ) from found.error if isinstance(found, HostFailure) else None
    return found
