import json
import subprocess
import sys
from datetime import date
from pathlib import Path
from typing import Any

import pytest
from pydantic import BaseModel, PrivateAttr, SecretBytes, SecretStr, field_serializer

from lndl_compiler import Retry
from runtime_bridge import Policy, Reply, Turn, TurnError, run
from tests.bridge.support import ANSWER, TOOLS, Script, Stock, block, calls, read, say, start

BATCH = calls(a="tap('x')", b="tap('dead')", c="tap('y')")


def test_every_checkpoint_resumes_to_the_same_end():
    ran, checkpoints = [], []

    def tap(button: str):
        ran.append(button)
        return button

    def go(turn, **options):
        chat = lambda messages: ANSWER if len(messages) > 2 else BATCH  # noqa: E731
        return run(turn, chat=chat, guard=lambda call, result: result == "dead", **options)

    turn = start(tools=[tap], sequential=True)
    whole = go(turn, checkpoint=lambda saved: checkpoints.append((saved, list(ran))))
    assert len(checkpoints) == 7
    for saved, before in checkpoints:
        ran[:] = before
        if (restored := Turn.restore(saved, tools=[tap])).interrupted:
            assert go(restored).value == whole.value and ran == before
            continue
        resumed = go(restored)
        assert ran == ["x", "dead"]
        assert (resumed.value, resumed.trace) == (whole.value, whole.trace)
        assert resumed.spend.tool_calls == 2 - len(before)


def test_another_process_goes_on_from_the_middle_of_a_batch():
    turn = start("inline", Stock.model_json_schema(), round_budget=7)
    say(turn, block("<lact i>read('i')</lact><lact n>read('n')</lact>OUT{item: i, count: n}"))
    turn.receive_results({"i": "ink"})
    program = """
import sys
from pathlib import Path
from runtime_bridge import Turn
turn = Turn.restore(sys.stdin.read())
print(turn.policy.round_budget, turn.spend.requests, turn.receive_results({"n": 4}).output)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], input=turn.save(), text=True)
    assert printed == "7 0 {'item': 'ink', 'count': 4}\n"


def test_a_result_with_no_json_form_is_not_bound_after_a_restore():
    turn = start("inline")
    say(turn, calls(a="read('x')"))
    turn.receive_results({"a": object()})
    assert isinstance(say(Turn.restore(turn.save()), block("OUT{answer: [a]}")), Retry)


def saved_turn():
    turn = start(target=Stock, sequential=True, timeout=2.0, terminal_tools="done")
    say(turn, BATCH)
    turn.receive_results({"a": "é\udcff"})
    return turn.save()


def changed(change):
    fields = json.loads(saved_turn())
    change(fields)
    return json.dumps(fields)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "not valid JSON"),
        (saved_turn()[:-9], "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "not a saved turn"),
        (changed(lambda f: f.update(version=9)), "version 9"),
        (changed(lambda f: f["policy"].update(name="react")), "no policy 'react'"),
        (changed(lambda f: f["policy"].update(round_budget=0)), "round_budget"),
        (changed(lambda f: f["policy"].update(cls=0)), "no setting"),
        (changed(lambda f: f.pop("state")), "damaged at state"),
        (changed(lambda f: f["state"].update(phase="later")), "damaged at state.phase"),
        (changed(lambda f: f["state"]["batch"][0].update(status="waiting")), "don't agree"),
        (changed(lambda f: f["state"].update(rounds=[])), "don't agree"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_record_is_refused(saved, message):
    with pytest.raises(ValueError, match=message):
        Turn.restore(saved, target=Stock)


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda text: "\ufeff" + text + "\r\n",
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(json.loads(text), indent=2, sort_keys=True),
        lambda text: text.replace('"timeout": 2.0', '"timeout": 2'),
    ],
)
def test_a_record_that_was_only_stored_another_way_restores(rewrite):
    original = Turn.restore(saved_turn(), target=Stock)
    restored = Turn.restore(rewrite(saved_turn()), target=Stock)
    assert (restored.pending, restored.messages) == (original.pending, original.messages)


def test_the_tools_and_target_must_be_the_same():
    with pytest.raises(ValueError, match="pass the same `target`"):
        Turn.restore(saved_turn(), tools=TOOLS)
    with pytest.raises(ValueError, match="other fields"):
        Turn.restore(saved_turn(), tools=TOOLS, target=list[int])
    with pytest.raises(ValueError, match=r"other tools: .*tap\(button\)"):
        Turn.restore(saved_turn(), tools=TOOLS[::2], target=Stock)
    with pytest.raises(ValueError, match="its own"):
        run(start(), chat=Script(), tools=[read], policy=Policy.named())


class Approve(BaseModel):
    reason: str


class Reject(BaseModel):
    reason: str


class Review(BaseModel):
    verdict: Approve | Reject | None = None
    key: SecretStr | None = None


class Login(BaseModel):
    key: SecretStr

    @field_serializer("key", when_used="json")
    def revealed(self, key):
        return key.get_secret_value()


UNCARRIED = [("verdict", Reject(reason="no")), ("key", SecretStr("hunter2"))]


@pytest.mark.parametrize(("field", "result"), UNCARRIED)
def test_what_json_cannot_carry_is_not_bound_after_a_restore(field, result):
    turn, out = start("inline", Review), f"OUT{{{field}: [a]}}"
    say(turn, calls(a="read('x')"))
    turn.receive_results({"a": result})
    restored = Turn.restore(turn.save(), target=Review)
    assert " held" in say(restored, out).error
    assert restored.spend.repair_causes == ("no-result",)
    assert getattr(say(turn, out).output, field) == result
    with pytest.raises(ValueError, match="can't be rebuilt"):
        Turn.restore(turn.save(), target=Review)


def test_what_json_cannot_carry_is_not_bound_after_a_restore_in_mid_batch():
    turn = start("inline", Review)
    say(turn, block("<lact a>read('a')</lact><lact b>read('b')</lact>OUT{verdict: a, key: b}"))
    turn.receive_results({"a": Reject(reason="no")})
    step = Turn.restore(turn.save(), target=Review).receive_results({"b": "key"})
    assert "`a` is no longer held, though the call ran" in step.error


@pytest.mark.parametrize("result", [Stock(item="ink", count=4), "recorded", object()])
def test_an_ended_turn_whose_answer_comes_out_the_same_restores(result):
    finish = {"name": "finish", "parameters": Stock.model_json_schema()}
    turn = start(target=Stock, tools=[finish], terminal_tools="finish")
    say(turn, calls(d="finish('pen', 1)"))
    answer = turn.receive_results({"d": result}).output
    assert Turn.restore(turn.save(), target=Stock).outcome().value == answer


@pytest.mark.parametrize(
    "result", [SecretStr("hunter2"), [{"a": SecretBytes(b"hunter2")}], Login(key="hunter2")]
)
def test_a_secret_is_neither_saved_nor_shown(result):
    turn = start("inline")
    say(turn, calls(a="read('a')", b="read('b')"))
    turn.receive_results({"a": result})
    saved = turn.save()
    turn.receive_results({"b": result})
    assert "hunter2" not in saved + turn.save() and "a secret, not shown" in turn.next_instruction()


#: Written by the releases 0.1 and 0.2, after each step of each turn. Never rewrite them.
VERSION_1, VERSION_2 = (
    json.loads((Path(__file__).parents[1] / f"turns_v{n}.json").read_text(encoding="utf-8"))
    for n in (1, 2)
)


@pytest.mark.parametrize("record", [*VERSION_1["turns"].values(), *VERSION_2["turns"].values()])
def test_a_turn_of_an_earlier_release_goes_on_from_every_state(record):
    for done, saved in enumerate(record["saved"]):
        turn, state = Turn.restore(saved), json.loads(saved)["state"]
        assert (turn.state, turn.trace.chunks) == (
            state["phase"],
            [played["reply"] for played in state["rounds"]],
        )
        policy = json.loads(saved)["policy"]
        assert json.loads(turn.save())["policy"].items() >= policy.items()
        for method, *arguments in record["steps"][done:]:
            if method == "receive_reply" and isinstance(arguments[0], dict):
                arguments = [Reply(**arguments[0]["Reply"])]
            turn = Turn.restore(turn.save())
            getattr(turn, method)(*arguments)
        try:
            end = turn.outcome().value.answer
        except TurnError as error:
            end = error.reason
        assert end == record["end"]
        assert [each.outcome for each in turn.trace.rounds] == record["outcomes"]


@pytest.mark.parametrize("out", ["OUT{key: [s]}", "OUT{verdict: [r]}"])
def test_an_object_result_that_version_1_saved_lossily_cannot_fill_the_answer(out):
    assert isinstance(say(Turn.restore(VERSION_1["with_objects"], target=Review), out), Retry)


class Visit(BaseModel):
    day: date
    _seen: bool = PrivateAttr(False)


class Guest(BaseModel):
    name: str
    days: tuple[date, ...]


class Booking(BaseModel):
    guest: Guest | None = None
    visit: Visit | None = None
    other: Any = None


GUEST = Guest(name="Ann", days=[date(2026, 1, 31)])


@pytest.mark.parametrize(
    ("field", "result", "is_bound"),
    [("guest", GUEST, True), ("other", GUEST, False), ("visit", Visit(day=date.min), False)],
)
def test_an_object_is_bound_after_a_restore_only_if_it_comes_back_the_same(field, result, is_bound):
    turn = start("inline", Booking)
    say(turn, calls(a="read('x')"))
    turn.receive_results({"a": result})
    step = say(Turn.restore(turn.save(), target=Booking), f"OUT{{{field}: a}}")
    if is_bound:
        assert step.output == Booking(guest=GUEST)
    else:
        assert "`a` is no longer held" in step.error


def test_an_inline_chain_takes_an_object_after_a_restore():
    turn = start("inline", chains=True)
    say(turn, calls(a="read('x')"))
    turn.receive_results({"a": GUEST})
    step = say(Turn.restore(turn.save()), block("<lact b>read(a.name)</lact>", "OUT{answer: b}"))
    assert step.calls[0].arguments == {"path": "Ann"}
