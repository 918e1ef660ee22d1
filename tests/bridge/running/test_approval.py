import pytest

from runtime_bridge import Turn, TurnError
from tests.bridge.support import Script, calls


@pytest.fixture
def ran():
    return []


@pytest.fixture
def tools(ran):
    def log(text: str):
        ran.append(text)

    def refund(amount: int):
        ran.append(amount)

    return [log, refund]


@pytest.fixture
def paused(drive, tools):
    """Plays until a call waits, and gives the restored turn."""

    def play(given, *replies, **options):
        with pytest.raises(TurnError) as caught:
            drive(given, chat=Script(*replies), **options)
        assert caught.value.reason == "approval"
        return Turn.restore(caught.value.saved, tools=tools)

    return play


@pytest.fixture
def turn(paused, tools):
    reply = calls(a="log('before')", b="refund(90)", c="log('after')")
    return paused("Go.", reply, tools=tools, needs_approval=lambda call: call.function == "refund")


def test_a_call_waits_however_often_the_turn_is_run(turn, paused, ran):
    turn = paused(turn)
    assert (turn.state, [call.arguments for call in turn.pending]) == ("approval", [{"amount": 90}])
    for step in (turn.begin, lambda: turn.receive_results({"b": 1})):
        with pytest.raises(RuntimeError, match="approval"):
            step()
    assert ran == ["before"]


@pytest.mark.parametrize("hook", [None, lambda call: call.function == "refund"])
def test_an_approved_call_runs_once(drive, turn, tools, ran, hook):
    turn.approve("b")
    drive(Turn.restore(turn.save(), tools=tools), chat=Script("Done."), needs_approval=hook)
    assert ran == ["before", 90, "after"]


def test_edited_arguments_are_checked_and_the_model_is_told(drive, turn, ran):
    for bad in ({"amount": "all"}, {"amont": 5}, {}):
        with pytest.raises(ValueError, match="don't fit"):
            turn.approve("b", bad)
    assert turn.state == "approval"
    turn.approve("b", {"amount": 5})
    drive(turn, chat=(chat := Script("Done.")))
    assert ran == ["before", 5, "after"] and "refund(amount=5)" in chat.last


def test_a_denied_call_stops_the_later_changes(drive, turn, ran):
    turn.deny("b", "Too much.")
    drive(turn, chat=(chat := Script("Sorry.")))
    assert ran == ["before"] and "Too much." in chat.last


def test_a_new_call_waits_for_approval_if_the_turn_resumes_without_its_hook(turn, paused, ran):
    turn.approve("b")
    assert paused(turn, calls(d="refund(1000)")).pending[0].name == "d"
    assert ran == ["before", 90, "after"]
