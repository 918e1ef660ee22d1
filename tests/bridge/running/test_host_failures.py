"""What is no fault of the model's ends the turn, and the context reaches validators."""

import pytest
from pydantic import BaseModel, field_validator

from lndl_compiler import Failed
from runtime_bridge import Policy, Reply, Turn, TurnError, run
from tests.bridge.support import ANSWER, TOOLS, Script, block, calls, read, say


class Database:
    def __init__(self, is_up=True):
        self.is_up, self.seen = is_up, []


class Checked(BaseModel):
    answer: str

    @field_validator("answer")
    @classmethod
    def known(cls, answer, info):
        if not info.context.is_up:
            raise OSError("the database is down")
        info.context.seen.append(answer)
        if answer == "wrong":
            raise ValueError("is not in the database")
        return answer


BOUND = block("<lact a>read('x')</lact>", "OUT{answer: [a]}")
WAYS = [
    (Policy.named(), [ANSWER, ANSWER], "fine", 0),
    (Policy.named(), [list(ANSWER), ANSWER], "fine", 0),
    (Policy.named("inline", round_budget=1), [BOUND], "text of x", 1),
    (Policy.named(terminal_tools="done"), [calls(d="done('fine')")], "fine", 1),
]


@pytest.mark.parametrize(("policy", "replies", "answer", "ran"), WAYS)
def test_validators_see_each_reply_once_with_the_context(policy, replies, answer, ran):
    db = Database()
    run("Go.", chat=Script(*replies), tools=TOOLS, target=Checked, policy=policy, context=db)
    assert db.seen == [answer]


@pytest.mark.parametrize(("policy", "replies", "answer", "ran"), WAYS)
def test_a_validator_crash_stops_the_turn_which_can_then_be_resumed(policy, replies, answer, ran):
    chat, options = Script(*replies), {"tools": TOOLS, "target": Checked}
    with pytest.raises(TurnError, match="OSError: the database is down") as caught:
        run("Go.", chat=chat, policy=policy, context=Database(is_up=False), **options)
    error = caught.value
    assert (error.reason, type(error.__cause__)) == ("host", OSError)
    assert (error.spend.requests, error.spend.tool_calls) == (1, ran)
    outcome = run(Turn.restore(error.saved, context=Database(), **options), chat=chat)
    assert (outcome.value.answer, outcome.spend.tool_calls) == (answer, 0)
    assert "database" not in str(chat.requests)


def test_a_validators_refusal_is_a_repair_round():
    chat = Script('OUT{answer: "wrong"}', ANSWER)
    assert run("Go.", chat=chat, target=Checked, context=Database()).spend.requests == 2


@pytest.mark.parametrize("reason", ["model_context_window_exceeded", "MODEL_LENGTH"])
def test_a_full_context_is_not_asked_again(reason):
    turn = Turn("Go.", tools=[read])
    asked = turn.messages
    step = say(turn, Reply(calls(a="read('x')"), truncated=reason, input_tokens=9))
    assert isinstance(step, Failed) and reason in str(step.error)
    assert (step.error.reason, step.error.spend.input_tokens, turn.pending) == ("host", 9, ())
    assert Turn.restore(step.error.saved).messages == asked
