"""What a hook or an approver is shown is what runs, also after a restore."""

import json
from datetime import date
from pathlib import Path
from typing import Annotated
from uuid import UUID, uuid4

import pytest
from pydantic import AfterValidator, BaseModel, Field, SecretStr
from pydantic_core import to_json

from runtime_bridge import AbortTurn, Turn, TurnError, run
from runtime_bridge.rpc import METHODS
from tests.bridge.support import Script, calls

VERSION_3 = json.loads((Path(__file__).parents[1] / "turns_v3.json").read_text(encoding="utf-8"))
PAID, BANK = [], {}
Account = Annotated[str, AfterValidator(lambda name: BANK["prefix"] + name)]


class Payee(BaseModel):
    to: Account
    note: str = ""
    tags: set[str] = set()


def pay(to: Account, amount: int = 5000):
    PAID.append({"to": to, "amount": amount})


def send(payee: Payee, day: date, key: UUID = Field(default_factory=uuid4)):  # noqa: B008
    PAID.append({"payee": payee, "day": day, "key": key})


TOOLS = [pay, send]
SEND = "send({to:'ann',tags:['a','b','c']},'2026-01-31')"


@pytest.fixture(autouse=True)
def bank():
    PAID.clear()
    BANK["prefix"] = "no-"


def stopped(given, *replies, **options):
    with pytest.raises(TurnError) as caught:
        run(given, chat=Script(*replies), **options)
    return caught.value


def waiting(**written):
    return stopped("Go.", calls(**written), tools=TOOLS, needs_approval=lambda call: True).saved


def restored(saved):
    return Turn.restore(saved, tools=TOOLS)


@pytest.mark.parametrize("written", ["pay('ann')", SEND])
def test_the_hooks_the_approver_and_the_tool_get_the_same_values(written):
    seen = []
    hooks = {"deny": seen.append, "needs_approval": lambda call: not seen.append(call)}
    turn = restored(stopped("Go.", calls(a=written), tools=TOOLS, **hooks).saved)
    seen += turn.pending
    turn.approve("a")
    run(restored(turn.save()), chat=Script("Done."))
    assert [call.arguments for call in seen] == PAID * 3
    assert "no-ann" in repr(PAID) and "no-no-" not in repr(PAID)


def test_an_approved_plain_argument_runs_as_shown_even_if_its_validator_changed():
    saved = waiting(a="pay('ann')")
    BANK["prefix"] = "other-"
    turn = restored(saved)
    assert turn.approve("a").calls[0].arguments == {"to": "no-ann", "amount": 5000}
    run(turn, chat=Script("Done."))
    assert PAID == [{"to": "no-ann", "amount": 5000}]


@pytest.mark.parametrize("approved_first", [False, True])
def test_an_object_argument_that_changes_on_restore_needs_approval_again(approved_first):
    turn = restored(waiting(a=SEND))
    if approved_first:
        turn.approve("a")
    BANK["prefix"] = "other-"
    turn = restored(turn.save())
    if not approved_first:
        assert "no-ann" in repr(turn.pending)
        turn.approve("a")
    assert stopped(turn).reason == "approval" and not PAID
    assert turn.pending[0].arguments["payee"].to == "other-ann"
    turn.approve("a")
    run(turn, chat=Script("Done."))
    assert PAID[0]["payee"].to == "other-ann"


@pytest.mark.parametrize(
    ("changes", "paid"),
    [
        ({"amount": 5}, {"to": "no-ann", "amount": 5}),
        ({"to": "bo"}, {"to": "no-bo", "amount": 5000}),
    ],
)
def test_only_an_edited_argument_is_validated(changes, paid):
    turn = restored(waiting(a="pay('ann')"))
    turn.approve("a", turn.pending[0].arguments | changes)
    run(restored(turn.save()), chat=Script("Done."))
    assert [paid] == PAID


def test_an_edit_inside_an_object_never_validates_its_other_parts_twice():
    turn = restored(waiting(a=SEND))
    shown = turn.pending[0].arguments
    shown["payee"].note = "Thanks."
    with pytest.raises(ValueError, match=r"payee\.to"):
        turn.approve("a", shown)
    assert turn.state == "approval"
    turn.approve("a", shown | {"payee": {"to": "ann", "note": "Thanks."}})
    run(turn, chat=Script("Done."))
    assert PAID[0] == shown | {"payee": Payee(to="ann", note="Thanks.")}


def test_a_held_call_shows_a_definitions_defaults_and_runs_as_written():
    tool = {"name": "pay", "parameters": {"properties": {"to": {}, "amount": {"default": 5000}}}}
    turn = Turn("Go.", tools=[tool])
    turn.next_instruction()
    turn.receive_reply(calls(a="pay('ann')"))
    turn.hold("a")
    assert (shown := turn.pending[0].arguments) == {"to": "ann", "amount": 5000}
    assert turn.approve("a", shown).calls[0].arguments == {"to": "ann"}


def test_a_second_call_needs_its_own_approval_in_a_manual_loop_and_over_rpc():
    saved = waiting(a="pay('ann')", b="pay('bo')")
    turn = restored(saved)
    turn.approve("a")
    assert turn.receive_results({"a": "paid"}).calls == () and turn.state == "approval"
    step = METHODS["turn.approve"](turn=saved, name="a")
    step = METHODS["turn.results"](turn=step["turn"], results={"a": "paid"})
    assert step["next"] == "approve" and "needs_approval" in step["message"]


def test_a_turn_restored_without_its_deny_hook_holds_calls_until_it_is_given():
    saved = stopped("Go.", OSError(), tools=TOOLS, deny=lambda call: "No.").saved
    error = stopped(restored(saved), calls(a="pay('ann')"))
    assert error.reason == "approval" and "`deny`" in str(error)
    with pytest.raises(RuntimeError, match="`deny`"):
        restored(error.saved).begin()
    run(restored(error.saved), chat=(chat := Script("Sorry.")), deny=lambda call: "No.")
    assert not PAID and "No." in chat.last


@pytest.mark.parametrize("state", ["asked", "given"])
def test_a_saved_turn_of_version_3_keeps_which_calls_were_approved(state):
    turn, waited, ran = Turn.restore(VERSION_3["approval"][state]), [], []
    while turn.pending:
        name = turn.pending[0].name
        (waited if turn.state == "approval" else ran).append(name)
        turn.approve(name) if turn.state == "approval" else turn.receive_results({name: "ok"})
    assert (waited, ran) == (["b", "d"] if state == "asked" else ["d"], ["b", "c", "d"])


def test_a_call_that_aborted_is_never_said_not_to_have_run():
    def abort():
        raise AbortTurn

    error = stopped("Go.", calls(a="abort()"), tools=[abort])
    turn = Turn.restore(error.saved)
    assert [call.name for call in turn.interrupted] == ["a"]
    turn.deny("a")
    for told in (error.messages[-1]["content"], turn.next_instruction()):
        assert 'status="interrupted"' in told and "not run" not in told


def test_values_that_come_back_from_a_form_are_those_that_were_shown():
    cents = Annotated[int, AfterValidator(lambda amount: amount * 100)]

    def charge(
        amount: cents, key: SecretStr, note: str, n: Annotated[int, Field(default=3)], **more: cents
    ):
        PAID.append((amount, key.get_secret_value(), note, n, more))

    reply = calls(a="charge(5,'pw','x',tip=1)")
    saved = stopped("Go.", reply, tools=[charge], needs_approval=lambda call: True).saved
    turn = Turn.restore(saved, tools=[charge])
    form = {k: str(v) for k, v in json.loads(to_json(turn.pending[0].arguments)).items()}
    turn.approve("a", form | {"note": "y"})
    run(turn, chat=Script("Done."))
    assert PAID == [(500, "pw", "y", 3, {"tip": 100})]
