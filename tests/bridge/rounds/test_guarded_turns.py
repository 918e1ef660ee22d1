"""Seeded turns that move between `run`, `Turn` and JSON-RPC, with hooks sometimes left out."""

import random
from collections import Counter
from itertools import count
from typing import Annotated

import pytest
from pydantic import AfterValidator

from runtime_bridge import Policy, Turn, TurnError, run
from runtime_bridge.rpc import METHODS
from tests.bridge.support import calls


class Desk:
    """Each call has a number of its own, and the desk notes who cleared which values."""

    def __init__(self, seed):
        self.chance, self.numbers = random.Random(seed), count()
        self.ran, self.approved, self.used, self.cleared = Counter(), set(), set(), set()
        self.refused, self.replies_left = set(), 4

        def pay(
            n: int, to: Annotated[str, AfterValidator(lambda v: f"no-{v}")], amount: int = 5000
        ):
            self.note_run({"n": n, "to": to, "amount": amount})

        self.tools = [pay]

    def note_run(self, arguments):
        call = frozenset(arguments.items())
        assert call in self.approved or all((hook, call) in self.cleared for hook in self.used)
        assert arguments["n"] not in self.refused and "no-no-" not in arguments["to"]
        self.ran[arguments["n"]] += 1

    def reply(self, messages=None):
        self.replies_left -= 1
        numbers = [next(self.numbers) for _ in range(self.chance.randint(1, 3))]
        written = {f"r{n}": f"pay({n},'ann')" for n in numbers}
        return calls(**written) if self.replies_left >= 0 else "Done."

    def hook(self, name, every):
        def objects(call):
            if call.arguments["n"] % every:
                self.cleared.add((name, frozenset(call.arguments.items())))
            return not call.arguments["n"] % every

        self.used.add(name)
        return objects

    def decision(self, shown):
        """None to deny, or else the arguments of `approve`."""
        if self.chance.random() < 0.2:
            self.refused.add(shown["n"])
            return None
        edited = shown | {"amount": 7} if self.chance.random() < 0.3 else None
        self.approved.add(frozenset((edited or shown).items()))
        return {"arguments": edited}

    def under_run(self, saved, odds=0.5):
        hooks = {"deny": 5, "needs_approval": 2}.items()
        hooks = {name: self.hook(name, n) for name, n in hooks if self.chance.random() < odds}
        steps = count(self.chance.randint(-6, 0))

        def on_event(event):
            assert not isinstance(event.result, Exception), event.result
            if not next(steps):
                raise ConnectionError

        turn = Turn.restore(saved, tools=self.tools)
        try:
            run(turn, chat=self.reply, on_event=on_event, **hooks)
        except TurnError as error:
            assert error.reason == "approval" or isinstance(error.__cause__, ConnectionError)
        return turn.save()

    def in_own_loop(self, saved):
        turn = Turn.restore(saved, tools=self.tools)
        if not turn.pending:
            turn.next_instruction()
            turn.receive_reply(self.reply())
        elif (call := turn.pending[0]) and turn.state == "results":
            self.note_run({"amount": 5000} | call.arguments)
            turn.receive_results({call.name: None})
        elif decision := self.decision(call.arguments):
            turn.approve(call.name, **decision)
        else:
            turn.deny(call.name)
        return turn.save()

    def over_rpc(self, saved):
        step = METHODS["turn.resume"](turn=saved)
        saved, call = step["turn"], step.get("calls", [None])[0]
        if step["next"] == "ask":
            return METHODS["turn.reply"](turn=saved, reply=self.reply())["turn"]
        if step["next"] == "run":
            self.note_run({"amount": 5000} | call["arguments"])
            return METHODS["turn.results"](turn=saved, results={call["name"]: None})["turn"]
        if decision := self.decision(call["arguments"]):
            return METHODS["turn.approve"](turn=saved, name=call["name"], **decision)["turn"]
        return METHODS["turn.results"](turn=saved, denied={call["name"]: "No."})["turn"]


@pytest.mark.parametrize("policy", ["agent", "read-only", "sequential"])
def test_no_call_runs_that_a_hook_or_a_person_had_not_cleared(policy):
    settings = {"read-only": {"read_only_tools": ["pay"]}, "sequential": {"sequential": True}}
    total = 0
    for seed in range(60):
        desk = Desk(seed)
        turn = Turn("Go.", tools=desk.tools, policy=Policy.named(**settings.get(policy, {})))
        saved = desk.under_run(turn.save(), odds=0.8)
        for _ in range(200):
            if Turn.restore(saved).state == "ended":
                break
            saved = desk.chance.choice([desk.under_run, desk.in_own_loop, desk.over_rpc])(saved)
        assert Turn.restore(saved).outcome().value.answer == "Done."
        assert set(desk.ran.values()) <= {1}
        total += len(desk.ran)
    assert total > 150
