import asyncio
import contextvars
import re
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from functools import partial

import pytest

from runtime_bridge import AbortTurn, Policy, Reply, Turn, TurnError, arun, run
from tests.bridge.support import ANSWER, TOOLS, Script, calls, read, start

BRIEF = Policy.named(timeout=0.3)


@pytest.fixture
def never():
    event = threading.Event()
    yield event
    event.set()


def test_sync_and_async_calls_overlap_and_keep_their_order(drive):
    everyone = threading.Barrier(3, timeout=10)
    user = contextvars.ContextVar("user")
    user.set("ada")

    def slow(n: int):
        everyone.wait()
        return f"{user.get()}{n}"

    async def fast():
        await asyncio.to_thread(everyone.wait)
        return user.get()

    script = Script(
        Reply(calls(a="slow(1)", b="fast()", c="slow(2)"), input_tokens=10, output_tokens=2),
        Reply(ANSWER, input_tokens=20, output_tokens=3),
    )

    async def chat(messages):
        return script(messages)

    outcome = drive(
        "Go.", chat=chat, tools=[slow, fast], policy=Policy.named(read_only_tools=["slow", "fast"])
    )
    assert re.findall(r"ada\d?", script.last) == ["ada1", "ada", "ada2"]
    spend = outcome.spend
    assert (spend.requests, spend.calls_per_round, spend.input_tokens) == (2, (3, 0), 30)
    assert spend.wall_seconds == round(spend.wall_seconds, 3)
    assert str(spend).startswith("spend: 2 request(s), 3 tool call(s), ")
    assert outcome.trace.outcomes() == {"continue": 1, "success": 1}


@pytest.mark.parametrize("failure", [OSError("gone"), asyncio.CancelledError()])
def test_a_failed_call_is_a_result(drive, failure):
    def plain():
        raise failure

    async def awaited():
        raise failure

    chat = Script(calls(a="plain()", b="awaited()"), ANSWER)
    assert (
        drive("Go.", chat=chat, tools=[plain, awaited], policy="lndl-calls").spend.tool_calls == 2
    )
    assert chat.last.count(f'status="failed">{type(failure).__name__}') == 2


def test_schema_only_tools_run_through_execute_and_a_denied_call_does_not_run(drive):
    executed = []
    chat = Script(calls(a="ping()", c="read('x')", b="read('secret')"), ANSWER)

    async def deny(call):
        return "Private." if call.arguments.get("path") == "secret" else None

    drive("Go.", chat=chat, tools=[{"name": "ping"}, read], execute=executed.append, deny=deny)
    assert [call.function for call in executed] == ["ping"]
    assert "Private." in chat.last and "text of x" in chat.last and "of secret" not in chat.last


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tools": [{"name": "ping"}]}, "pass `execute`"),
        ({"tools": [read], "execute": print}, "all are functions"),
        ({"guard": print}, "sequential"),
        ({"policy": "react"}, "no policy"),
    ],
)
def test_a_bad_setup_is_refused_before_any_request(options, message):
    chat = Script()
    with pytest.raises(ValueError, match=message):
        run("Go.", chat=chat, **options)
    assert chat.requests == []


def test_an_error_from_chat_keeps_the_spend_and_can_be_resumed(drive):
    failure = TimeoutError("the provider's own")
    chat = Script(calls(a="read('x')"), failure, ANSWER)
    with pytest.raises(TurnError) as caught:
        drive("Go.", chat=chat, tools=TOOLS)
    error = caught.value
    assert (error.reason, error.__cause__) == ("host", failure)
    assert (error.spend.requests, error.spend.tool_calls) == (2, 1)
    assert error.trace.outcomes() == {"continue": 1, "failed": 1}
    spend = drive(Turn.restore(error.saved, tools=TOOLS), chat=chat).spend
    assert (spend.requests, spend.tool_calls) == (1, 0)
    assert chat.requests[1] == chat.requests[2]


def test_a_hook_that_raises_lets_no_call_run():
    with pytest.raises(TurnError) as caught:
        run("Go.", chat=Script(calls(a="read('x')")), tools=TOOLS, deny=lambda call: 1 / 0)
    assert (caught.value.reason, caught.value.spend.tool_calls) == ("host", 0)


def test_the_timeout_cuts_a_blocking_chat(drive, never):
    with pytest.raises(TurnError) as caught:
        drive("Go.", chat=lambda messages: never.wait(), policy=BRIEF)
    assert (caught.value.reason, caught.value.spend.requests) == ("timeout", 1)


def test_the_timeout_cuts_tools_and_keeps_what_finished(drive, never):
    cancelled = threading.Event()

    def block():
        never.wait()

    async def sleep():
        try:
            await asyncio.sleep(60)
        finally:
            cancelled.set()

    chat = Script(calls(a="block()", b="sleep()", c="read('x')"))
    with pytest.raises(TurnError) as caught:
        drive(
            "Go.",
            chat=chat,
            tools=[block, sleep, read],
            policy=Policy.named("lndl-calls", timeout=0.6),
        )
    assert (caught.value.reason, caught.value.spend.tool_calls) == ("timeout", 3)
    assert [call.name for call in Turn.restore(caught.value.saved).interrupted] == ["a", "b"]
    assert cancelled.wait(10)


def test_a_stuck_call_does_not_hold_up_the_exit():
    program = """
import asyncio, time
from runtime_bridge import *
try:
    asyncio.run(arun("Go.", chat=lambda _: time.sleep(600), policy=Policy.named(timeout=0.1)))
except TurnError as error:
    print(error.reason)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (ended.stdout, ended.stderr) == (b"timeout\n", b"")


def test_cancelling_arun_cancels_its_calls_and_leaves_the_spend():
    async def main():
        began, ended = asyncio.Event(), asyncio.Event()

        async def sleep():
            began.set()
            try:
                await asyncio.sleep(60)
            finally:
                ended.set()

        turn = start(tools=[sleep])
        task = asyncio.create_task(arun(turn, chat=Script(calls(a="sleep()"))))
        await began.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert ended.is_set()
        assert (turn.spend.requests, turn.spend.tool_calls, len(turn.pending)) == (1, 1, 1)

    asyncio.run(main())


def test_an_interrupt_passes_through():
    with pytest.raises(KeyboardInterrupt):
        run("Go.", chat=Script(KeyboardInterrupt()))


def test_run_has_one_loop_for_the_turn_and_keeps_sequential_calls_on_its_thread():
    loops, threads = set(), set()
    script = Script(calls(a="here()"), ANSWER)

    async def chat(messages):
        loops.add(asyncio.get_running_loop())
        return script(messages)

    def here():
        threads.add(threading.current_thread())

    run("Go.", chat=chat, tools=[here], policy=Policy.named(sequential=True))
    assert (len(loops), threads) == (1, {threading.current_thread()})


def test_only_the_lndl_policy_sends_schemas_and_with_every_request():
    sent = []

    def chat(messages, tools=()):
        sent.append([tool["name"] for tool in tools])
        return ANSWER if len(messages) > 2 else ""

    run("Go.", chat=chat, tools=[read], policy="lndl")
    run("Go.", chat=chat, tools=[read])
    assert sent == [["read"], ["read"], [], []]
    plain = Script("", ANSWER)
    run("Go.", chat=plain, tools=[read], policy="lndl")
    assert [request[0]["content"].count("Read a file.") for request in plain.requests] == [1, 1]


def test_a_lone_call_can_use_the_callers_sqlite_connection():
    def total(db, tenant: str, least: int) -> int:
        query = "select sum(n) from sales where tenant = ? and n >= ?"
        return db.execute(query, (tenant, least)).fetchone()[0]

    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("create table sales as values ('a', 1), ('a', 20), ('b', 300)")
        db.execute("alter table sales rename column1 to tenant")
        db.execute("alter table sales rename column2 to n")
        chat = Script(calls(t="total(least=0)"), ANSWER)
        run("Go.", chat=chat, tools=[partial(total, db, tenant="a")])
    assert ">21<" in chat.last


def test_abort_turn_is_hidden_from_the_model_and_finished_calls_do_not_rerun(drive):
    ran, failure = [], AbortTurn("the key sk-1 has expired")
    failures = [failure]

    def pay():
        if failures:
            raise failures.pop()
        return "paid"

    def slow():
        time.sleep(0.05)
        ran.append("slow")

    chat = Script(calls(a="pay()", b="slow()"), ANSWER)
    with pytest.raises(TurnError) as caught:
        drive("Go.", chat=chat, tools=[pay, slow], policy="lndl-calls")
    error = caught.value
    assert (error.reason, error.__cause__, error.spend.tool_calls) == ("host", failure, 2)
    assert "sk-1" not in error.saved
    drive(Turn.restore(error.saved, tools=[pay, slow]), chat=chat)
    assert ran == ["slow"] and "paid" in chat.last and "sk-1" not in str(chat.requests)


def test_generators_are_read_whether_sync_or_async(drive):
    def plain():
        yield from (b"a", 1)

    async def awaited():
        yield "b"

    async def broken():
        yield "c"
        raise OSError("gone")

    chat = Script(calls(a="plain()", b="awaited()", c="broken()"), ANSWER)
    drive("Go.", chat=chat, tools=[plain, awaited, broken])
    assert all(text in chat.last for text in ('["a",1]', '["b"]', ">OSError<"))


def test_cached_and_reasoning_tokens_add_up_beside_the_totals():
    first = Reply("", input_tokens=90, output_tokens=9, cache_write_tokens=80, cached_tokens=0)
    last = Reply(ANSWER, input_tokens=99, output_tokens=7, cached_tokens=80, reasoning_tokens=4)
    assert str(run("Go.", chat=Script(first, last)).spend).endswith(
        "189 token(s) in, 16 token(s) out, 80 token(s) cached, "
        "80 token(s) written to the cache, 4 token(s) of reasoning"
    )
    assert run("Go.", chat=Script(ANSWER)).spend.cached_tokens is None
