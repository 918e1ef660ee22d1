"""Which of a round's calls may run next, and what becomes of each."""

from typing import Any

from ..policy import Policy
from .memory import drained, store
from .state import Slot


def runnable(batch: list[Slot], policy: Policy) -> list[Slot]:
    waiting = [slot for slot in batch if slot.status == "waiting"]
    if policy.sequential:
        return waiting[:1]
    # A terminal call goes last and alone.
    return [slot for slot in waiting if slot.function not in policy.terminal_tools] or waiting


def skip_the_blocked(batch: list[Slot], policy: Policy) -> None:
    """Mark the waiting calls that an earlier one rules out."""
    blocker, went_wrong = "", None
    for slot in batch:
        is_terminal = slot.function in policy.terminal_tools
        if slot.status == "waiting" and blocker:
            withhold(slot, blocker, policy)
        elif slot.status == "waiting" and is_terminal and went_wrong:
            # Its answer was written in the belief that the calls before it would work.
            withhold(slot, f"`{went_wrong}` before it did not succeed.", policy)
        if slot.status in ("failed", "denied"):
            went_wrong = went_wrong or slot.alias
        if is_terminal:
            blocker = blocker or f"It comes after `{slot.function}`, which ends a round."
        elif slot.status == "denied" and policy.sequential:
            blocker = blocker or f"It comes after `{slot.alias}`, which was denied."


def withhold(slot: Slot, reason: str, policy: Policy, *, denied: bool = False) -> None:
    slot.status = "denied" if denied else "skipped"
    show(slot, reason, policy)


def record(slot: Slot, result: Any, policy: Policy) -> None:
    result = drained(result)
    if isinstance(result, BaseException):
        slot.status = "failed"
        show(slot, describe(result), policy)
        return
    slot.status, slot.result = "ok", store(result)
    text = result if type(result) is str else slot.result.encoded
    show(slot, _text_of(result) if text is None else text, policy)


def describe(failure: BaseException) -> str:
    kind, text = type(failure), _text_of(failure)
    return text if kind is Exception else f"{kind.__name__}: {text}".removesuffix(": ")


def _text_of(value: Any) -> str:
    try:
        return str(value)
    except Exception:
        return f"(a {type(value).__name__} that can't be shown)"


def show(slot: Slot, text: str, policy: Policy) -> None:
    slot.shown, slot.length = text[: policy.max_result_chars], len(text)
