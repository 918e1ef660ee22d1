"""Schedules a round's calls, and records the outcome of each."""

import logging
from asyncio import CancelledError
from bisect import bisect_left, insort
from collections import defaultdict
from typing import Any

from ..host_types import ToolError
from ..policy import Policy, is_ordered
from .paging import parts_of
from .results import Remarked, as_data, drained, failure_text, store
from .state import BatchCall, Part, Stored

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


class Schedule:
    """Tracks which calls may run now. `succeeded` updates it in place, to avoid quadratic time.

    After any other change of a call's status, make a new `Schedule`.
    """

    def __init__(self, batch: list[BatchCall], policy: Policy) -> None:
        self._batch, self._policy = batch, policy
        self._places = {batched.alias: place for place, batched in enumerate(batch)}
        #: The sorted batch indexes of the waiting calls that have their arguments.
        self._ready: list[int] = []
        #: The calls whose inputs have all arrived, but whose arguments are not yet filled in.
        self.wave: list[BatchCall] = []
        #: The results that each call still needs, and the calls that wait for each result.
        self._lacks: dict[str, set[str]] = {}
        self._takers: defaultdict[str, list[BatchCall]] = defaultdict(list)
        #: The indexes of the first waiting call, and of the first waiting call with side effects.
        self._first = self._first_change = 0
        done = {batched.alias for batched in batch if batched.status == "ok"}
        for batched in batch:
            if batched.is_unprepared:
                self._lacks[batched.alias] = lacks = set(batched.needs) - done
                self.wave += [] if lacks else [batched]
                for name in lacks:
                    self._takers[name].append(batched)
            elif batched.status == "waiting":
                self.prepared(batched)

    def prepared(self, batched: BatchCall) -> None:
        insort(self._ready, self._places[batched.alias])

    def succeeded(self, batched: BatchCall) -> None:
        del self._ready[bisect_left(self._ready, self._places[batched.alias])]
        for taker in self._takers.pop(batched.alias, ()):
            self._lacks[taker.alias].remove(batched.alias)
            self.wave += [] if self._lacks[taker.alias] else [taker]

    def runnable(self) -> list[BatchCall]:
        batch, policy, end = self._batch, self._policy, len(self._batch)
        while self._first < end and batch[self._first].status != "waiting":
            self._first += 1
        while (at := self._first_change) < end and (
            batch[at].status != "waiting" or batch[at].read_only
        ):
            self._first_change += 1
        if policy.sequential:
            end = self._first + 1
        elif is_ordered(policy):
            end = max(self._first_change, self._first + 1)
        # A call to one of the `terminal_tools` waits until every call before it has finished.
        return [
            batch[place]
            for place in self._ready[: bisect_left(self._ready, end)]
            if place == self._first or batch[place].function not in policy.terminal_tools
        ]


def skip_the_blocked(batch: list[BatchCall], policy: Policy) -> None:
    """Skips the waiting calls that must not run because of an earlier call in the batch."""
    blocker = ""
    went_wrong: dict[str, str] = {}
    for batched in batch:
        is_terminal = batched.function in policy.terminal_tools
        # A terminal call, or one with side effects, assumes that the calls before it worked.
        counts_on_the_rest = is_terminal or (is_ordered(policy) and not batched.read_only)
        if batched.status == "waiting" and blocker:
            withhold(batched, blocker, policy)
        elif batched.status == "waiting" and (
            lacking := [n for n in batched.needs if n in went_wrong]
        ):
            reason = f"It takes the result of `{lacking[0]}`, which {went_wrong[lacking[0]]}."
            withhold(batched, reason, policy)
        elif batched.status == "waiting" and counts_on_the_rest and went_wrong:
            withhold(batched, f"`{next(iter(went_wrong))}` before it did not succeed.", policy)
        if batched.status in _WENT_WRONG:
            went_wrong[batched.alias] = _WENT_WRONG[batched.status]
        if is_terminal:
            blocker = blocker or f"It comes after `{batched.function}`, which ends a round."
        elif batched.status in ("denied", "interrupted") and policy.sequential:
            blocker = (
                blocker or f"It comes after `{batched.alias}`, which {went_wrong[batched.alias]}."
            )


def withhold(batched: BatchCall, reason: str, policy: Policy, *, denied: bool = False) -> None:
    batched.status = "denied" if denied else "skipped"
    if batched.was_aborted:
        batched.status, reason = "interrupted", f"{INTERRUPTED} It was not tried again. {reason}"
    show(batched, reason, policy)


def interrupt(batched: BatchCall, policy: Policy) -> None:
    batched.status = "interrupted"
    show(batched, INTERRUPTED, policy)


def is_exit(result: Any) -> bool:
    """Whether a call raised an exit, such as `SystemExit`, which is not a tool failure."""
    return isinstance(result, BaseException) and not isinstance(result, Exception | CancelledError)


def record(batched: BatchCall, result: Any, policy: Policy) -> None:
    result = drained(result)
    if isinstance(result, BaseException):
        batched.status = "failed"
        if parts := _show_first_part(batched, [failure_text(result)], policy):
            batched.failure = Stored(encoded=None, parts=parts, is_failure=True)
        level = logging.INFO if isinstance(result, ToolError) else logging.WARNING
        LOG.log(level, "The call %s of %s failed.", batched.id, batched.function, exc_info=result)
    else:
        value, *remarks = (
            (result.value, result.remark) if isinstance(result, Remarked) else [result]
        )
        batched.status, batched.result = "ok", store(value)
        batched.result.parts = _show_first_part(batched, [as_data(value), *remarks], policy)


def _show_first_part(batched: BatchCall, pieces: list[Any], policy: Policy) -> list[Part]:
    """Shows a result's first part, and returns all its parts if the model can page through them."""
    most = policy.max_kept_chars if is_ordered(policy) else 0
    parts, is_all = parts_of(pieces, policy.max_result_chars, most)
    show_part(batched, batched.alias, parts, 1)
    return parts if is_all and len(parts) > 1 else []


def show(batched: BatchCall, text: str, policy: Policy) -> None:
    show_part(batched, batched.alias, parts_of([text], policy.max_result_chars)[0], 1)


def show_part(batched: BatchCall, name: str, parts: list[Part], number: int) -> None:
    batched.shown, batched.extent = parts[number - 1].text, parts[number - 1].extent
    batched.part_of, batched.part = name if number < len(parts) else None, number


def in_order_of_need(calls: list[BatchCall]) -> list[BatchCall]:
    """Sorts calls so that each follows those that it needs: `a(x=c) b() c()` gives c, a, b."""
    by_alias = {batched.alias: batched for batched in calls}
    ordered: dict[str, BatchCall] = {}
    stack = calls[::-1]
    while stack:
        if unplaced := [by_alias[name] for name in stack[-1].needs if name not in ordered]:
            stack += unplaced[::-1]
        else:
            batched = stack.pop()
            ordered.setdefault(batched.alias, batched)
    return list(ordered.values())
