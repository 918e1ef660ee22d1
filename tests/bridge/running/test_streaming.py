import asyncio
import contextvars
import threading

import pytest

from runtime_bridge import Policy, Reply, Turn, TurnError, arun, run
from tests.bridge.support import ANSWER, INVOKE, TOOLS, Script, Stock, block, calls

BROKEN = ["```lndl\n", "<lvar a>x</lvar>\n", "<lvar a>y</lvar>\n", *["<lvar b>z</lvar>\n"] * 9]


class Source:
    """Gives chunks, raises those that are exceptions, and notes what was read."""

    def __init__(self, chunks):
        self.chunks, self.read, self.closed = chunks, 0, threading.Event()

    def plain(self):
        scope = contextvars.ContextVar("scope")
        token = scope.set(1)
        try:
            for chunk in self.chunks:
                if isinstance(chunk, Exception):
                    raise chunk
                self.read += 1
                yield chunk
        finally:
            scope.reset(token)  # fails unless one thread or task has read them all
            self.closed.set()

    async def awaited(self):
        chunks = self.plain()
        try:
            for chunk in chunks:
                await asyncio.sleep(0)
                yield chunk
        finally:
            chunks.close()

    async def resolved(self):
        return self.awaited()


@pytest.fixture(params=[Source.plain, Source.awaited, Source.resolved])
def opened(request):
    return request.param


def test_chunks_make_one_reply_and_the_answer_grows(drive, opened):
    text = block("<lvar Stock.item i>black ink</lvar>", "OUT{item: [i], count: 4}")
    usage = [Reply(input_tokens=7, output_tokens=1), None, Reply(output_tokens=9)]
    source, events = Source([usage[0], *text, *usage[1:]]), []
    outcome = drive("Go.", chat=Script(opened(source)), target=Stock, on_event=events.append)
    assert outcome.value == Stock(item="black ink", count=4)
    assert (outcome.spend.input_tokens, outcome.spend.output_tokens) == (7, 9)
    partials = [event.partial for event in events if event.kind == "partial"]
    assert {"item": "bla"} in partials and partials[-1] == {"item": "black ink", "count": 4}
    assert source.closed.is_set()


def test_a_reply_that_cannot_be_valid_is_closed_and_asked_again(drive, opened):
    source = Source(BROKEN)
    chat = Script(opened(source), ANSWER)
    outcome = drive("Go.", chat=chat)
    assert (source.read, source.closed.is_set()) == (3, True)
    assert outcome.spend.repair_causes == ("duplicate-alias", None)
    assert "Line 3" in chat.last and "cut off" not in chat.last


def test_the_stream_is_closed_after_a_faulty_out():
    source = Source(["```lndl\nOUT{count: 1, nope: 2}\n```\n", *["More words. "] * 9])
    chat = Script(source.plain(), 'OUT{item: "ink", count: 1}')
    assert run("Go.", chat=chat, target=Stock).spend.repair_causes == ("unknown-field", None)
    assert source.read == 1


def test_names_from_earlier_rounds_do_not_close_a_good_reply():
    again = block("<lact n>tap(a)</lact>", "OUT{item: [a], count: [n]}")
    chat = Script(calls(a="tap('a')", n="tap('n')"), list(again))
    results = iter(["ink", {"not": "a count"}, 4])
    policy = Policy.named("inline", chains=True, sequential=True)
    tools = [{"name": "tap", "parameters": {"properties": {"button": {}}}}]
    options = {"tools": tools, "execute": lambda call: next(results)}
    outcome = run("Go.", chat=chat, target=Stock, policy=policy, **options)
    assert outcome.value == Stock(item="ink", count=4)


def test_a_stream_that_breaks_off_runs_nothing_and_can_be_resumed(drive, opened):
    failure = ConnectionError("reset")
    source = Source([Reply(input_tokens=7), calls(a="read('x')"), failure])
    with pytest.raises(TurnError) as caught:
        drive("Go.", chat=Script(opened(source)), tools=TOOLS)
    error, spend = caught.value, caught.value.spend
    assert (error.reason, error.__cause__) == ("host", failure)
    assert (spend.requests, spend.tool_calls, spend.input_tokens) == (1, 0, 7)
    assert drive(Turn.restore(error.saved, tools=TOOLS), chat=Script(ANSWER)).value.answer == "fine"


def test_a_hook_that_raises_closes_the_stream(drive, opened):
    source = Source(list(block("<lvar answer a>Some words</lvar>", "OUT{answer: [a]}")))
    with pytest.raises(TurnError, match="ZeroDivisionError"):
        drive("Go.", chat=Script(opened(source)), on_event=lambda event: 1 / 0)
    assert source.closed.wait(10) and source.read < 40


def test_calls_run_only_from_a_finished_reply():
    chat = Script([calls(a="read('x')"), Reply(truncated="length")], ANSWER)
    spend = run("Go.", chat=chat, tools=TOOLS).spend
    assert (spend.tool_calls, spend.repair_causes[0]) == (0, "truncated")


def test_streamed_foreign_and_native_calls_run_if_the_policy_allows_them():
    native = [Reply(tool_calls=[("tap", {"button": name})]) for name in "ab"]
    chat = Script([*INVOKE, *native], ANSWER)
    policy = Policy.named(foreign_calls="run")
    assert run("Go.", chat=chat, tools=TOOLS, policy=policy).spend.tool_calls == 3


def test_a_draft_in_reasoning_does_not_close_the_stream():
    chat = Script(["<think>\n", *BROKEN, "```\n</think>\n", ANSWER])
    assert run("Go.", chat=chat).spend.requests == 1


@pytest.mark.parametrize("given", [[b"OUT{}"], {'OUT{answer: "key"}': 1}, Stock(item="", count=1)])
def test_what_is_not_a_reply_or_its_chunks_is_the_hosts_fault(given):
    with pytest.raises(TurnError, match=r"TypeError: a (reply|chunk) is a str"):
        run("Go.", chat=Script(given))


def test_the_timeout_cuts_a_stream_that_stalls(drive):
    release, closed = threading.Event(), threading.Event()

    def chat(messages):
        try:
            yield Reply(input_tokens=7)
            release.wait()
            yield ANSWER
        finally:
            closed.set()

    with pytest.raises(TurnError) as caught:
        drive("Go.", chat=chat, policy=Policy.named(timeout=0.3))
    release.set()
    assert (caught.value.reason, caught.value.spend.input_tokens) == ("timeout", 7)
    assert closed.wait(10)


def test_a_cancelled_turn_closes_its_stream_and_goes_on_later():
    async def main():
        began, closed, turn = asyncio.Event(), asyncio.Event(), Turn("Go.")

        async def chat(messages):
            try:
                yield Reply(input_tokens=7)
                began.set()
                await asyncio.sleep(60)
            finally:
                closed.set()

        task = asyncio.create_task(arun(turn, chat=chat))
        await began.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert (closed.is_set(), turn.spend.input_tokens) == (True, 7)
        assert (await arun(turn, chat=Script(ANSWER))).spend.requests == 2

    asyncio.run(main())


def test_after_one_early_close_replies_are_read_to_their_end(drive):
    def chat(messages):  # the template has opened <think>
        yield from ["```lndl\nOUT{nope: 1}\n```\n", "No, wait.\n", "</think>\n", ANSWER]

    outcome = drive("Go.", chat=chat)
    assert (outcome.value.answer, outcome.spend.requests) == ("fine", 2)
