"""`turn_floor`: the fewest rounds in which recorded calls could have been made."""

from collections.abc import Callable, Iterable
from typing import Any

from lndl_compiler import ActionCall, Success
from lndl_compiler.internal import Passes

from ..host_types import Answer
from ..policy import DEFAULT, Policy, as_policy, is_batched
from . import batch
from .answers import supplied_answer
from .state import BatchCall


def turn_floor(
    recorded: Iterable[tuple[ActionCall, Any]],
    *,
    guard: Callable[[ActionCall, Any], Any] | None = None,
    policy: Policy | str = DEFAULT,
    target: Any = None,
) -> int:
    """Returns how many requests a model would need if it knew every call in advance.

    `recorded` holds each call with its result or exception, in order. A batch ends where the
    (sync) `guard`, a terminal tool or the round's call limit would end it.

    >>> tap = ActionCall("t", "tap", {}, "tap()")
    >>> stuck = lambda call, result: result == "no change"
    >>> turn_floor([(tap, "moved"), (tap, "no change"), (tap, "moved")], guard=stuck)
    3
    """
    policy, recorded = as_policy(policy), list(recorded)
    if len(recorded) > policy.max_total_calls:
        raise ValueError(f"{len(recorded)} calls pass the cap of {policy.max_total_calls}")
    passes = Passes(Answer if target is None else target)
    rounds, stopped = 0, True
    current: list[BatchCall] = []
    for call, result in recorded:
        batched = BatchCall.of(call)
        batched.read_only = call.function in policy.read_only_tools
        batch.skip_the_blocked([*current, batched], policy)
        if stopped or batched.status == "skipped" or len(current) == policy.max_calls_per_round:
            rounds, current = rounds + 1, []
        batch.record(batched, result, policy)
        current.append(batched)
        if batched.status == "ok" and call.function in policy.terminal_tools:
            if isinstance(supplied_answer(passes, call, result), Success):
                return rounds
        stopped = bool(guard and guard(call, result))
    # The "inline" policy can answer in the same reply as its last calls, which saves a request.
    answers = not is_batched(policy) and current and all(batched.result for batched in current)
    return rounds if answers else rounds + 1
