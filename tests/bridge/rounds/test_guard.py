import pytest
from pydantic import BaseModel

from lndl_compiler import ActionCall, Continue, Exhausted
from runtime_bridge import Policy, run, turn_floor
from tests.bridge.support import ANSWER, TOOLS, Script, Stock, aliases, calls, say, start

GUARDED = Policy.named(sequential=True, terminal_tools=["done"])


def stuck(call, result):
    return "The screen did not change." if result == "no change" else None


def test_the_guard_sees_each_result_and_stops_the_rest():
    seen = []
    chat = Script(calls(a="tap('x')", b="tap('dead')", c="tap('y')"), calls(d="tap('z')"), ANSWER)

    def guard(call, result):
        seen.append((call.name, result))
        return stuck(call, result)

    outcome = run("Go.", chat=chat, tools=TOOLS, policy=GUARDED, guard=guard)
    assert seen == [("a", "moved"), ("b", "no change"), ("d", "moved")]
    told = chat.requests[1][-1]["content"]
    assert 'c status="not run">The screen did not change.' in told
    assert outcome.spend.calls_per_round == (2, 1, 0)


def test_a_denial_stops_a_sequential_batch():
    turn = start(sequential=True)
    assert aliases(say(turn, calls(a="tap('x')", b="tap('y')"))) == ["a"]
    assert turn.deny("a") == Continue()
    assert "after `a`, which was denied" in turn.next_instruction()


@pytest.mark.parametrize("sequential", [True, False])
def test_a_terminal_tool_ends_its_batch_and_costs_no_request(sequential):
    policy = Policy.named(sequential=sequential, terminal_tools="done", round_budget=1)
    chat = Script(calls(a="tap('x')", b="done('Switched on.')"))
    outcome = run("Go.", chat=chat, tools=TOOLS, policy=policy)
    assert outcome.value.answer == "Switched on."
    assert (outcome.spend.requests, outcome.spend.tool_calls) == (1, 2)


def test_a_terminal_tool_with_no_answer_tells_the_model_what_did_not_run():
    chat = Script(calls(a="done()", b="done()"), ANSWER)
    assert run("Go.", chat=chat, tools=TOOLS, policy=GUARDED).value.answer == "fine"
    assert "It comes after `done`" in chat.last


def test_a_terminal_call_waits_for_the_calls_before_it_to_succeed():
    turn = start(terminal_tools="done")
    assert aliases(say(turn, calls(a="tap('x')", b="done('It worked.')"))) == ["a"]
    assert turn.receive_results({"a": OSError()}) == Continue()
    assert "`a` before it did not succeed" in turn.next_instruction()


class Loose(BaseModel):
    remark: str = ""


@pytest.mark.parametrize(
    ("target", "call", "result", "value"),
    [
        (None, "end(summary='hi')", "hi", {"answer": "hi"}),
        (None, "end(summary='hi')", {"answer": "made"}, {"answer": "made"}),
        (None, "end(summary='hi')", "recorded", None),
        (None, "end(answer='hi')", ValueError("not yet"), None),
        (Stock, "end()", Stock(item="a", count=1), {"item": "a", "count": 1}),
        (Stock, "end(item='a', count=1)", None, {"item": "a", "count": 1}),
        (Loose, "end()", {"ok": True}, None),
    ],
)
def test_a_terminal_call_supplies_the_answer_only_if_it_fits_the_target(
    target, call, result, value
):
    turn = start(
        target=target, tools=[{"name": "end"} | OPEN], terminal_tools="end", round_budget=1
    )
    say(turn, calls(e=call))
    step = turn.receive_results({"e": result})
    assert step.output.model_dump() == value if value else isinstance(step, Exhausted)


OPEN = {"parameters": {"additionalProperties": True}}


def taps(*results):
    return [(ActionCall("t", "tap", {}, "tap()"), result) for result in results]


DONE = [(ActionCall("d", "done", {"answer": "x"}, "done('x')"), "recorded")]


@pytest.mark.parametrize(
    ("recorded", "policy", "floor"),
    [
        ([], GUARDED, 1),
        (taps("moved", "moved"), GUARDED, 2),
        (taps("moved", "moved") + DONE, GUARDED, 1),
        (taps("moved", "no change", "moved") + DONE, GUARDED, 2),
        (taps(OSError()) + DONE, GUARDED, 2),
        (taps(*["moved"] * 17), GUARDED, 3),
        (taps("moved", "moved"), "inline", 1),
        (taps(OSError()), "inline", 2),
    ],
)
def test_turn_floor_gives_the_fewest_requests_for_recorded_calls(recorded, policy, floor):
    assert turn_floor(recorded, guard=stuck, policy=policy) == floor


def test_a_model_that_plans_every_call_makes_as_few_requests_as_turn_floor_says():
    plan = [f"tap('{button}')" for button in ("x", "dead", "y", "dead", "z")] + ["done('ok')"]
    recorded = []

    def oracle(messages):
        return calls(**{f"s{n}": call for n, call in enumerate(plan[len(recorded) :])})

    def guard(call, result):
        recorded.append((call, result))
        return stuck(call, result)

    outcome = run("Go.", chat=oracle, tools=TOOLS, policy=GUARDED, guard=guard)
    assert outcome.spend.requests == turn_floor(recorded, guard=stuck, policy=GUARDED) == 3


@pytest.mark.parametrize("later", ["tap('save')", "done('Not saved.')"])
def test_a_call_after_a_terminal_one_is_a_repair_round(later):
    turn = start(terminal_tools=["done"])
    step = say(turn, calls(d="done('Saved.')", x=later))
    assert "`x` would not run" in step.error
    assert (turn.pending, turn.spend.repair_causes) == ((), ("call-after-terminal",))
