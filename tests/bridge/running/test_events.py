import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from runtime_bridge import Reply, Turn, TurnError, run
from tests.bridge.support import ANSWER, TOOLS, Script, block, calls

EXAMPLES = Path(__file__).parents[3] / "examples" / "bridge"


def test_each_step_is_an_event_on_the_callers_thread(drive):
    events, threads = [], set()

    def slow():
        time.sleep(0.02)
        raise OSError("gone")

    def on_event(event):
        events.append(event)
        threads.add(threading.current_thread())

    unused = block("<lvar spare>x</lvar>", 'OUT{answer: "fine"}')
    chat = Script(Reply("", output_tokens=2), calls(a="slow()"), unused)
    before = time.time()
    drive("Go.", chat=chat, tools=[slow], on_event=on_event)
    assert [(event.kind, event.round) for event in events] == [
        *[("reply", 1), ("repair", 1), ("reply", 2), ("call", 2), ("result", 2), ("reply", 3)]
    ]
    first, repair, _, call, result, last = events
    assert (first.reply.output_tokens, first.spend.output_tokens) == (2, 2)
    assert repair.cause == "no-call-or-answer" and repair.error in chat.requests[1][-1]["content"]
    assert (call.call.function, result.call, result.error) == ("slow", call.call, "OSError: gone")
    assert result.seconds >= 0.02 and before <= result.started <= last.started
    assert [found.code for found in last.warnings] == ["unused-declaration"]
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize("failing", range(4))
def test_after_any_event_that_raises_the_turn_resumes_and_nothing_runs_twice(drive, failing):
    ran, seen = [], []

    def pay():
        ran.append(1)

    async def on_event(event):
        seen.append(event)
        if len(seen) > failing:
            raise OSError("the exporter is down")

    chat = Script(calls(a="pay()"), ANSWER)
    with pytest.raises(TurnError, match="exporter") as caught:
        drive("Go.", chat=chat, tools=[pay], on_event=on_event)
    assert caught.value.spend.requests == len(chat.requests)
    outcome = drive(Turn.restore(caught.value.saved, tools=[pay]), chat=chat)
    assert (outcome.value.answer, ran, len(chat.requests)) == ("fine", [1], 2)


def test_a_result_that_does_not_fit_the_answer_is_a_repair():
    events = []
    chat = Script(block("<lact a>read('x')</lact>", "OUT{answer: [a]}"), ANSWER)
    run("Go.", chat=chat, tools=TOOLS, policy="inline", deny=bool, on_event=events.append)
    assert [(event.kind, event.cause) for event in events][1] == ("repair", "no-result")


def printed_by(example):
    return subprocess.check_output([sys.executable, EXAMPLES / example], text=True)


def test_the_live_example_ends_with_its_answer():
    printed = printed_by("live_answer.py")
    assert "Seven lamps are in stock" in printed and "2 request(s)" in printed


def test_the_opentelemetry_example_exports_nested_spans(monkeypatch):
    pytest.importorskip("opentelemetry.sdk")
    monkeypatch.delenv("OTEL_SDK_DISABLED", raising=False)  # it exports only to memory
    assert [line.split(" (")[0] for line in printed_by("spans.py").splitlines()] == [
        *["  chat", "  execute_tool stock", "  chat", "turn"]
    ]
