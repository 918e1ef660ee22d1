"""Replies that are in doubt, that echo the prompt, or that are only JSON."""

import pytest

from lndl_compiler import Retry, Success
from runtime_bridge import Reply, Turn
from tests.bridge.support import ANSWER, Stock, block, calls, say, start

READ = '<lact a>read("x")</lact>'
TAP = '<lact z>tap("z")</lact>'


@pytest.mark.parametrize("policy", ["lndl", "lndl-calls", "inline"])
@pytest.mark.parametrize(
    ("reply", "cause", "advice"),
    [
        (f"I could use {READ} but I will not.", "call-in-sentence", "on a line of its own"),
        (f"{TAP}\n{block(READ)}", "unread-call", "Move it inside"),
        (f"{TAP}\n{ANSWER}", "unread-call", "Move it inside"),
        (calls(a='read("x")', b=r'read("\bword\b")'), "suspicious-escape", "raw string"),
    ],
)
def test_no_call_of_a_round_in_doubt_runs(policy, reply, cause, advice):
    turn = start(policy)
    step = say(turn, reply)
    assert isinstance(step, Retry) and advice in step.error
    assert (turn.pending, turn.spend.repair_causes) == ((), (cause,))


def test_an_answer_beside_an_unread_call_is_not_taken_even_with_no_tools():
    assert "does not run" in say(start(tools=()), f"{TAP}\n{ANSWER}").error


@pytest.mark.parametrize("policy", ["lndl-calls", "inline"])
def test_an_echo_of_the_prompt_is_a_repair_round(policy):
    turn = start(policy)
    for echo in (turn.guidance, block('OUT{answer:"..."}')):
        assert "only repeats" in say(turn, echo).error
    assert turn.spend.repair_causes == ("echo", "echo")


@pytest.mark.parametrize("wrapping", ["{}", "```json\n{}\n```"])
def test_bare_json_is_taken_and_recorded(wrapping):
    turn = start(target=Stock)
    step = say(turn, wrapping.format('{"item": "ink", "count": 4}'))
    assert step == Success(Stock(item="ink", count=4)) and turn.spend.repair_rounds == 0
    assert Turn.restore(turn.save(), target=Stock).trace.rounds[0].repairs == ("bare-json",)


@pytest.mark.parametrize(
    "reply",
    [
        '{"name": "read", "arguments": {"path": "x"}}',
        Reply('{"item": "ink"}', tool_calls=[("read", {"path": "x"})]),
        Reply('{"item": "ink"}', truncated=True),
    ],
)
def test_json_that_is_no_whole_answer_is_not_taken(reply):
    assert isinstance(say(start(target={"type": "object"}), reply), Retry)


@pytest.mark.parametrize(("form", "place"), [("compact", "in `OUT`"), ("tags", "in an `<lvar>`")])
def test_repair_advice_says_out_in_the_compact_form_and_lvar_in_the_tags_form(form, place):
    turn = start(form=form)
    say(turn, block(READ))
    turn.receive_results({"a": 1})
    assert f"write the answer yourself {place}" in say(turn, "OUT{answer: [a]}").error
