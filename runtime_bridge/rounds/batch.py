"""Which of a round's calls may run next, and what becomes of each."""

import logging
from asyncio import CancelledError
from typing import Any

from ..policy import Policy
from ..values import ToolError
from .results import Remarked, as_text, drained, failure_text, store
from .state import Slot

LOG = logging.getLogger("runtime_bridge")
INTERRUPTED = (
    "The call was interrupted, and may or may not have taken effect. Find out which before you "
    "make it again, or tell the user."
)
_WENT_WRONG = {
    "failed": "failed",
    "denied": "was denied",
    "skipped": "did not run",
    "interrupted": "was interrupted",
}


def runnable(batch: list[Slot], policy: Policy) -> list[Slot]:
    waiting = [slot for slot in batch if slot.status == "waiting"]
    if policy.sequential:
        waiting = waiting[:1]
    # A terminal call goes last and alone.
    waiting = [slot for slot in waiting if slot.function not in policy.terminal_tools] or waiting
    return [slot for slot in waiting if not slot.is_unprepared]


def skip_the_blocked(batch: list[Slot], policy: Policy) -> None:
    """Mark the waiting calls that an earlier one rules out."""
    blocker = ""
    went_wrong: dict[str, str] = {}
    for slot in batch:
        is_terminal = slot.function in policy.terminal_tools
        if slot.status == "waiting" and blocker:
            withhold(slot, blocker, policy)
        elif slot.status == "waiting" and (lacking := [n for n in slot.needs if n in went_wrong]):
            reason = f"It takes the result of `{lacking[0]}`, which {went_wrong[lacking[0]]}."
            withhold(slot, reason, policy)
        elif slot.status == "waiting" and is_terminal and went_wrong:
            # Its answer was written in the belief that the calls before it would work.
            withhold(slot, f"`{next(iter(went_wrong))}` before it did not succeed.", policy)
        if slot.status in _WENT_WRONG:
            went_wrong[slot.alias] = _WENT_WRONG[slot.status]
        if is_terminal:
            blocker = blocker or f"It comes after `{slot.function}`, which ends a round."
        elif slot.status in ("denied", "interrupted") and policy.sequential:
            blocker = blocker or f"It comes after `{slot.alias}`, which {went_wrong[slot.alias]}."


def withhold(slot: Slot, reason: str, policy: Policy, *, denied: bool = False) -> None:
    slot.status = "denied" if denied else "skipped"
    show(slot, reason, policy)


def interrupt(slot: Slot, policy: Policy) -> None:
    slot.status = "interrupted"
    show(slot, INTERRUPTED, policy)


def is_exit(result: Any) -> bool:
    """Whether a call raised what stops a program, such as `SystemExit`, and so has not failed."""
    return isinstance(result, BaseException) and not isinstance(result, Exception | CancelledError)


def record(slot: Slot, result: Any, policy: Policy) -> None:
    result = drained(result)
    if isinstance(result, BaseException):
        slot.status = "failed"
        show(slot, failure_text(result), policy)
        level = logging.INFO if isinstance(result, ToolError) else logging.WARNING
        LOG.log(level, "The call %s of %s failed.", slot.id, slot.function, exc_info=result)
    else:
        value, *remarks = (
            (result.value, result.remark) if isinstance(result, Remarked) else [result]
        )
        slot.status, slot.result = "ok", store(value)
        show(slot, "\n".join([as_text(value), *remarks]), policy)


def show(slot: Slot, text: str, policy: Policy) -> None:
    slot.shown, slot.length = text[: policy.max_result_chars], len(text)
