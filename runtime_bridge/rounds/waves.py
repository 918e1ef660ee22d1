"""Chains: a round's calls in waves, each of which takes results of the waves before it."""

from lndl_compiler.internal import next_calls, reading_of

from ..contract import Contract
from . import batch
from .memory import batch_results, recall
from .state import Slot, State


def in_order_of_need(slots: list[Slot]) -> list[Slot]:
    """As written, but each after the calls that it needs: `a(x=c) b() c()` gives c, a, b."""
    by_alias = {slot.alias: slot for slot in slots}
    ordered: dict[str, Slot] = {}
    stack = slots[::-1]
    while stack:
        if unplaced := [by_alias[name] for name in stack[-1].needs if name not in ordered]:
            stack += unplaced[::-1]
        else:
            slot = stack.pop()
            ordered.setdefault(slot.alias, slot)
    return list(ordered.values())


def prepare_next(contract: Contract, state: State) -> None:
    """Rule out the calls that can't run, and once a wave is over, give the next its arguments."""
    policy = contract.policy
    while True:
        batch.skip_the_blocked(state.batch, policy)
        if batch.runnable(state.batch, policy):
            return
        done = {slot.alias for slot in state.batch if slot.status == "ok"}
        wave = [s for s in state.batch if s.is_unprepared and done.issuperset(s.needs)]
        if not wave:
            return
        recalled = recall(state.kept | batch_results(state))
        played = state.rounds[-1]
        played.reading = played.reading or reading_of(contract.compiler, played.reply)
        found = next_calls(contract.compiler, played.reading, *recalled, [s.alias for s in wave])
        for slot in wave:
            call = found.get(slot.alias, "A result that it takes is no longer held.")
            if isinstance(call, str):
                batch.withhold(slot, call, policy)
            else:
                slot.prepare(call)
