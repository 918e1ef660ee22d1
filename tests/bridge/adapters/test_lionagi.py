import asyncio

import lionagi
import pytest
from lionagi import testing
from lionagi.testing import _endpoint

from runtime_bridge import Policy, TurnError
from runtime_bridge.adapters.lionagi import LndlMiddle
from tests.bridge.adapters.lionagi_support import operate, ran, read
from tests.bridge.support import ANSWER, Stock, calls
from tests.provider import completion

STOCK = '<lvar Stock.count c>3</lvar> OUT{item: "pen", count: [c]}'


def test_lionagi_runs_the_calls_as_its_own_actions_and_gives_the_answer():
    replies = [calls(a='read("x")', b='read("bad")'), STOCK]
    branch = testing.TestBranch.from_text(replies, tools=[read])
    value = operate(branch, response_format=Stock, actions=True, guidance="Be brief.")
    assert isinstance(value, Stock) and (value.item, value.count) == ("pen", 3)
    assert "text of x" in ran(branch) and len(ran(branch)) == 2
    sent = str(testing.TestBranch.calls(branch)[1].payload["messages"])
    assert [sent.count(text) for text in ("Be brief.", "Reply in LNDL", "text of x")] == [1, 1, 1]
    assert "unreadable" in sent and "action_requests" not in sent


def test_the_branchs_gate_can_deny_a_call(monkeypatch):
    async def deny(self, invocation):
        return False

    monkeypatch.setattr(lionagi.Branch, "authorize", deny)
    branch = testing.TestBranch.from_text([calls(a='read("x")'), ANSWER], tools=[read])
    assert operate(branch, actions=True) == "fine"
    assert "denied" in str(ran(branch)) and "text of x" not in str(ran(branch))


def test_an_answer_cant_carry_a_call_past_the_checks():
    request = '[{function: "read", arguments: {path: "x"}}]'
    smuggled = f'OUT{{item: "pen", count: 3, action_requests: {request}}}'
    branch = testing.TestBranch.from_text([smuggled, STOCK], tools=[read])
    assert operate(branch, response_format=Stock, actions=True).count == 3
    assert ran(branch) == [] and len(testing.TestBranch.calls(branch)) == 2


def test_tools_are_offered_only_when_asked_for():
    branch = testing.TestBranch.from_text([calls(a='read("x")')] * 3, tools=[read])
    with pytest.raises(TurnError, match="no tool"):
        operate(branch)
    assert ran(branch) == []


def test_a_cut_reply_runs_nothing(monkeypatch):
    # The scripted model has no way to say that it was cut.
    scripted = [completion(calls(a='read("x")'), "abort"), completion(ANSWER)]
    monkeypatch.setattr(_endpoint, "_entry_to_openai", lambda entry, payload: scripted.pop(0))
    branch = testing.TestBranch.from_text(["", ""], tools=[read])
    assert (operate(branch, actions=True), ran(branch)) == ("fine", [])
    assert "abort" in str(testing.TestBranch.calls(branch)[1].payload["messages"][-1])


def test_a_chain_takes_the_branchs_action_path():
    branch = testing.TestBranch.from_text([calls(a='read("x")', b="read(a)"), ANSWER], tools=[read])
    middle = LndlMiddle(Policy.named(chains=True, form="tags"))
    assert asyncio.run(branch.operate(instruction="Go.", middle=middle, actions=True)) == "fine"
    assert ran(branch) == ["text of x", "text of text of x"]
