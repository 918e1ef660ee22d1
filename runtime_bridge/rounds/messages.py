"""What the model is told after a round."""

from lndl_compiler.internal import ANSWER_REFUSED, REPLY_REFUSED, ShownResult, results_text

from ..policy import Policy
from ..prompting.sending import joined
from .state import Slot, State

LAST_ROUND = "This is the last round: answer now, with `OUT`."


def later_instruction(policy: Policy, state: State) -> tuple[str, str]:
    """The instruction after the round just played, with and without its repair error."""
    played, number = state.rounds[-1], len(state.rounds) + 1
    report = [batch_text(state.batch)] if state.batch else []
    report += played.notices
    closing = f"Round {number} of {policy.round_budget}."
    if number == policy.round_budget:
        closing += f" {LAST_ROUND}"
    elif state.calls_run == policy.max_total_calls:
        closing += " No calls are left: answer now, with `OUT`."
    if played.error is None:
        text = joined([*report, closing])
        return text, text
    refusal = ANSWER_REFUSED if state.batch else REPLY_REFUSED
    return (
        joined([*report, f"{refusal}\n{played.error}", closing]),
        joined([*report, refusal, closing]),
    )


def batch_text(batch: list[Slot]) -> str:
    return results_text(
        [ShownResult(s.alias, s.function, s.status, s.shown, s.length) for s in batch]
    )
