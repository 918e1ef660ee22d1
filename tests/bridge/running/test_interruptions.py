"""A call that was cut short is never repeated in silence, and one that finished is never lost."""

import asyncio
import itertools
import subprocess
import sys
import threading
import time

import pytest

from runtime_bridge import AbortTurn, Policy, Turn, TurnError, arun, current_call, run
from tests.bridge.support import ANSWER, Script, calls, say, start

PAYER = """
import sys, time
from pathlib import Path
from runtime_bridge import Turn, current_call, run

ledger, saved = Path("ledger"), Path("saved")

def pay(cents: int):
    with ledger.open("a") as file:
        print(current_call().id, cents, file=file)
    print("paid", flush=True)
    time.sleep(30)

def chat(messages):
    if len(messages) == 2:
        return "<lact p>pay(cents=500)</lact>"
    print(messages[-1]["content"])
    return 'OUT{answer: "Check your statement."}'

turn = Turn.restore(saved.read_text(), tools=[pay]) if saved.exists() else Turn("Pay.", tools=[pay])
told = lambda event: event.kind == "interrupted" and print("host:", event.call.id)
run(turn, chat=chat, checkpoint=saved.write_text, on_event=told)
"""


def test_a_process_killed_in_mid_call_pays_once(tmp_path):
    command = [sys.executable, "-c", PAYER]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as first:
        assert first.stdout.readline() == "paid\n"
        first.kill()
    second = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    identity, cents = (tmp_path / "ledger").read_text().split()
    assert cents == "500"
    assert f"host: {identity}" in second.stdout and identity in second.stderr
    assert "may or may not have taken effect" in second.stdout


def slow_tool():
    ran = []

    async def pay():
        ran.append(current_call().id)
        await asyncio.sleep(30 if len(ran) == 1 else 0)

    return pay, ran


@pytest.mark.parametrize("read_only", [(), ("pay",)])
def test_after_a_timeout_only_a_read_only_call_runs_again(drive, read_only):
    pay, ran = slow_tool()
    policy = Policy.named(timeout=0.5, read_only_tools=read_only)
    with pytest.raises(TurnError) as raised:
        drive("Pay.", chat=Script(calls(p="pay()")), tools=[pay], policy=policy)
    turn = Turn.restore(raised.value.saved, tools=[pay])
    drive(turn, chat=Script(ANSWER))
    assert (len(ran), len(set(ran))) == (1 + len(read_only), 1)
    assert [call.id for call in turn.interrupted] == ([] if read_only else ran)
    assert ('"interrupted"' in raised.value.messages[-1]["content"]) != bool(read_only)


def test_a_cancelled_turn_that_is_passed_again_does_not_repeat_its_call():
    pay, ran = slow_tool()
    turn, chat = Turn("Pay.", tools=[pay]), Script(calls(p="pay()"), ANSWER)

    async def main():
        task = asyncio.create_task(arun(turn, chat=chat))
        while not ran:
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        await arun(turn, chat=chat)

    asyncio.run(main())
    assert len(ran) == 1 and "may or may not" in chat.last


@pytest.mark.parametrize("hint", [True, False])
def test_a_host_with_its_own_loop_says_when_calls_begin(hint):
    turn = Turn("Go.", tools=[{"name": "f", "annotations": {"readOnlyHint": hint}}])
    (call,) = say(turn, calls(a="f()")).calls
    turn = Turn.restore(turn.save())
    assert turn.pending[0].id == call.id
    turn.begin()
    restored = Turn.restore(turn.save())
    assert (restored.pending, restored.interrupted) == (((call,), ()) if hint else ((), (call,)))


def test_ids_differ_between_like_calls():
    turns = [start(), start()]
    ids = {call.id for t in turns for call in say(t, calls(a="tap('x')", b="tap('x')")).calls}
    assert len(ids) == 4


def test_what_follows_an_interrupted_call_in_a_sequence_does_not_run():
    turn = start(sequential=True)
    say(turn, calls(a="tap('x')", b="tap('y')"))
    turn.begin()
    assert "after `a`, which was interrupted" in Turn.restore(turn.save()).next_instruction()


def test_a_call_whose_checkpoint_failed_never_began(drive):
    ran, failures = [], iter([None, OSError("disk full")])

    def pay():
        ran.append(1)

    def checkpoint(saved):
        if failure := next(failures, None):
            raise failure

    with pytest.raises(TurnError) as raised:
        drive("Pay.", chat=Script(calls(p="pay()")), tools=[pay], checkpoint=checkpoint)
    assert not ran and len(Turn.restore(raised.value.saved).pending) == 1


def test_a_result_that_comes_while_the_turn_ends_reaches_the_checkpoint(drive):
    aborted, saves = threading.Event(), []

    def pay():
        aborted.wait(5)
        time.sleep(0.05)
        return "receipt 7"

    def abort():
        aborted.set()
        raise AbortTurn

    chat = Script(calls(p="pay()", a="abort()"))
    with pytest.raises(TurnError) as raised:
        drive("Pay.", chat=chat, tools=[pay, abort], checkpoint=saves.append)
    assert saves[-1] == raised.value.saved and "receipt 7" in saves[-1]
    assert [call.name for call in Turn.restore(saves[-1]).pending] == ["a"]
    assert "receipt 7" in raised.value.messages[-1]["content"]


def test_a_result_that_outlasts_its_cancel_reaches_the_checkpoint(drive):
    saves = []

    async def pay():
        try:
            await asyncio.sleep(30)
        except asyncio.CancelledError:
            return "receipt 7"

    options = {"policy": Policy.named(timeout=0.5), "checkpoint": saves.append}
    with pytest.raises(TurnError, match="out of time"):
        drive("Pay.", chat=Script(calls(p="pay()")), tools=[pay], **options)
    assert "receipt 7" in Turn.restore(saves[-1]).next_instruction()


def test_an_exhausted_turn_gives_its_messages():
    with pytest.raises(TurnError) as raised:
        run("Go.", chat=Script("OUT{x:1}"), policy=Policy.named(round_budget=1))
    assert [message["content"] for message in raised.value.messages] == ["Go.", "OUT{x:1}"]


@pytest.mark.parametrize("is_async", [False, True])
def test_system_exit_in_a_tool_stops_the_program(drive, is_async):
    def leave():
        sys.exit(3)

    async def aleave():
        leave()

    tool, saves = aleave if is_async else leave, []
    chat = Script(calls(a=f"{tool.__name__}()"), ANSWER)
    with pytest.raises(SystemExit):
        drive("Go.", chat=chat, tools=[tool], checkpoint=saves.append)
    assert len(chat.requests) == 1 and Turn.restore(saves[-1]).interrupted


def test_a_generator_is_not_drained_after_the_turn(drive):
    closed = threading.Event()

    def rows():
        try:
            for number in itertools.count():
                time.sleep(0.01)
                yield number
        finally:
            closed.set()

    with pytest.raises(TurnError, match="out of time"):
        drive("Go.", chat=Script(calls(a="rows()")), tools=[rows], policy=Policy.named(timeout=0.3))
    assert closed.wait(5)
