"""A call that is only offered, only recalled, or stuck in a loop does not run."""

import json
from pathlib import Path

import pytest

from lndl_compiler import Retry
from runtime_bridge import Reply, RunCalls, Turn
from tests.bridge.support import INVOKE, TOOLS, calls, say, start

TAP = '<lact a>tap("x")</lact>'
VERSION_3 = json.loads((Path(__file__).parents[1] / "turns_v3.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "reply",
    [
        f"Shall I run this?\n{TAP}",
        f"**Shall I run this?** (yes/no)\n```lndl\n{TAP}\n```",
        f"Shall I run this?\n```xml\n{TAP}\n```",
        f"Shall I run these?\n1. {TAP}",
        f"要执行吗？\n{TAP}",
        "Shall I?\n<lvar b>x</lvar>\n<lact a>tap(b)</lact>",
        f"{TAP}\nShall I go ahead? Just say yes.",
        f"{TAP}\n_Proceed?_",
        f"Shall I run this?\n{INVOKE}",
        Reply("Shall I run this?", tool_calls=[("tap", {"button": "x"})]),
    ],
)
def test_an_offered_call_does_not_run(reply):
    assert isinstance(say(start("agent", foreign_calls="run"), reply), Retry)


@pytest.mark.parametrize(
    "reply",
    [
        f"Which is it? Let me see.\n{TAP}",
        f'I will look for "who won?"\n{TAP}',
        f"{TAP}\nThat opens example.com/a?id=7 and `a ? b : c`.",
        f"<think>Shall I?</think>\n{TAP}",
        '<lact a>tap("Why?")</lact>',
    ],
)
def test_a_question_mark_that_does_not_offer_the_call_does_not_stop_it(reply):
    assert isinstance(say(start("agent"), reply), RunCalls)


def after_a_tap(**settings):
    turn = start("agent", **settings)
    say(turn, TAP)
    turn.receive_results({"a": "moved"})
    return turn


@pytest.mark.parametrize("copy", [TAP, "<lact a>tap(button = 'x')</lact>"])
def test_a_recalled_call_does_not_run_in_this_turn_or_a_later_one(copy):
    report, turn = f"It is done. The call was:\n{copy}", after_a_tap()
    assert "already run" in say(Turn.restore(turn.save()), report).error
    say(turn, "Done.")
    later = Turn("What did you do?", tools=TOOLS, history=turn.outcome().messages)
    assert "already run" in say(later, report).error


def test_a_recalled_call_may_spell_out_a_default_or_write_a_number_otherwise():
    def refund(amount: float, why: str = "broken"): ...

    turn = start("agent", tools=[refund])
    say(turn, calls(r="refund(90)"))
    turn.receive_results({"r": None})
    assert "already run" in say(turn, 'It was:\n<lact r>refund(90.0,"broken")</lact>').error


def test_a_call_in_a_history_that_an_earlier_release_wrote_is_recalled_too():
    later = Turn(
        "And?",
        tools=[{"name": "refund", "parameters": {"properties": {"amount": {}}}}],
        **VERSION_3["conversation"],
    )
    assert "already run" in say(later, "It was:\n<lact a>refund(amount=90)</lact>").error


def test_a_call_is_recalled_with_the_arguments_that_an_approver_gave_it():
    turn = start("agent")
    say(turn, TAP)
    turn.approve("a", {"button": "y"})
    turn.receive_results({"a": "moved"})
    assert "already run" in say(turn, 'It was:\n<lact a>tap("y")</lact>').error


@pytest.mark.parametrize(
    ("reply", "settings"),
    [
        (TAP, {}),
        ('Once more:\n<lact b>tap("x")</lact>', {}),
        ('Now the other:\n<lact a>tap("y")</lact>', {}),
        (f"Once more:\n{TAP}", {"read_only_tools": ["tap"]}),
    ],
)
def test_a_call_that_is_meant_again_runs(reply, settings):
    assert isinstance(say(after_a_tap(**settings), reply), RunCalls)


def test_a_call_that_was_denied_is_not_recalled():
    turn = start("agent")
    say(turn, TAP)
    turn.deny("a")
    assert isinstance(say(turn, f"Once more:\n{TAP}"), RunCalls)


def rounds_that_run(replies, result=lambda number: "same", **settings):
    turn, ran = start("agent", max_repairs=None, **settings), ""
    for number, reply in enumerate(replies):
        ran += "+" if isinstance(say(turn, reply), RunCalls) else "-"
        while turn.pending:
            turn.receive_results({call.name: result(number) for call in turn.pending})
        turn = Turn.restore(turn.save())
    return ran


def test_a_loop_is_refused_until_a_different_round_has_run():
    same = [calls(**{f"r{number}": "tap('x')"}) for number in range(7)]
    assert rounds_that_run([*same, "out{", TAP, calls(b="read('y')"), TAP]) == "+++++----++"
    assert rounds_that_run([*same[:3], "out{", *same[3:]]) == "+++-++--"
    assert rounds_that_run(same, max_identical_rounds=2) == "++-----"
    chains = [calls(**{f"a{n}": "read('x')", f"b{n}": f"tap(a{n})"}) for n in range(7)]
    assert rounds_that_run(chains, chains=True) == "+++++--"


def test_repeated_calls_run_if_results_differ_or_read_only_or_the_limit_is_off():
    assert rounds_that_run([TAP] * 7, result=str) == "+" * 7
    assert rounds_that_run([TAP] * 7, read_only_tools=["tap"]) == "+" * 7
    assert rounds_that_run([TAP] * 7, max_identical_rounds=None) == "+" * 7
