"""Finds a round's answer once its calls have finished."""

from typing import Any

from lndl_compiler import ActionCall, Code, Success
from lndl_compiler.internal import Compiled, ParsedReply, Passes, quote_all

from ..contract import Contract
from .memory import HostValues, batch_results, no_longer_held
from .results import digest, values_within
from .state import State
from .verdicts import HostFailure, Refused, errors_in


def parsed_reply_of(contract: Contract, state: State) -> ParsedReply:
    """Returns the latest reply's parse. It is cached, so only a restored turn parses again."""
    played = state.rounds[-1]
    key = contract.prose_key if played.has_out else None
    parsed: ParsedReply = played.parsed or contract.passes.read(
        played.joined_reply or played.reply, False, key, bool(state.draft)
    )
    played.parsed = parsed
    return parsed


def find_answer(
    contract: Contract, state: State, context: Any, *, approximate: bool = False
) -> Success | Refused | HostFailure | None:
    """Returns the answer, the reason why it is refused, or None if the round offered none."""
    if state.rounds[-1].has_out:
        return _answer_in_out(contract, state, context, approximate)
    for call in state.batch:
        if call.result and call.function in contract.policy.terminal_tools:
            if call.result.is_exact or approximate:
                if found := supplied_answer(contract.passes, call.call, call.result.value, context):
                    return found
    if len(state.rounds) == contract.policy.round_budget:
        return Refused("no-answer", "The last round's calls supplied no answer.")
    return None


def _answer_in_out(
    contract: Contract, state: State, context: Any, approximate: bool
) -> Success | Refused | HostFailure:
    if lacking := [call.alias for call in state.batch if not call.result]:
        return Refused(
            "no-result",
            f"`OUT` needs the result of {quote_all(lacking)}, and there is none. "
            "Make another call, or write the value yourself.",
        )
    known = HostValues(state, contract.policy, are_earlier=False)
    compiled = contract.passes.assemble(
        parsed_reply_of(contract, state), known, context, draft=state.draft
    )
    if compiled.host_failure:
        return HostFailure(compiled.host_failure)
    if not approximate and (refused := changed_by_restore(state, compiled)):
        return refused
    if errors := errors_in(compiled.result):
        return Refused.of(errors, compiled).with_draft(compiled, state.draft)
    if calls := compiled.result.calls:
        return Refused("no-result", str(no_longer_held(calls[0].name)))
    return Success(compiled.result.value)


def changed_by_restore(state: State, compiled: Compiled) -> Refused | None:
    """Refuses an answer that uses a restored result, if that was rebuilt as a different object.

    Only JSON data is saved, so a `Reject` could come back as an `Approve` with the same fields.
    """
    result, named = compiled.result, sorted(compiled.resolved.given_in_out)
    lost = [name for name in named if not state.kept[name].is_exact]
    # A restored result may have lost its class, which can make a union ambiguous. Any other error
    # is the model's, and is reported as is.
    if not lost or result.calls or any(e.code != Code.AMBIGUOUS_VALUE for e in errors_in(result)):
        return None
    rebuilt = set(map(digest, values_within(result.value)))
    changed = [name for name in lost if state.kept[name].fingerprint not in rebuilt]
    return Refused("no-result", str(no_longer_held(changed[0]))) if changed else None


def supplied_answer(
    passes: Passes, call: ActionCall, result: Any, context: Any = None
) -> Success | HostFailure | None:
    """Takes the answer from a terminal tool's result if that fits, or else from its arguments."""
    try:
        return next(map(Success, passes.answer_in_call(call, result, context)), None)
    except Exception as failure:
        return HostFailure(failure)


def answer_digest(state: State, answer: Success) -> str | None:
    """Returns a hash for checking the answer after a restore, or None if all results are JSON."""
    stored = (state.kept | batch_results(state)).values()
    return digest(answer.output) if any(each.original is not None for each in stored) else None


def rebuild_answer(contract: Contract, state: State, context: Any) -> Success:
    """Rebuilds the answer of a restored turn that had ended. Raises if it would not be the same."""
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
