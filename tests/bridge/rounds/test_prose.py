"""Under `agent`, prose is the answer, and what only looks like prose is a repair round."""

import json
from typing import Any

import pytest

from lndl_compiler import Retry, Success
from runtime_bridge import Answer, Reply, Turn, run
from tests.bridge.support import INVOKE, TOOLS, Stock, calls, say, start
from tests.streaming.agreement import chunked


def after_a_call(target=None, **settings):
    turn = start("agent", target, **settings)
    say(turn, calls(r1='read("a")'))
    turn.receive_results({"r1": {"id": 7}})
    return turn


@pytest.mark.parametrize(
    "text",
    [
        "Hello!",
        "Which order do you mean?",
        "# Steps\n\n1. Open it.\n2. Read it.\n\n> Slowly.",
        "Run this:\n```python\nfor x in xs:\n    print(x)\n```\nDone.",
        "```yaml\nuser: root\n```",
        "> ```\n> quoted\n> ```",
        "I used read(path) and then tap(button) for that.",
        "other(x=1)",
        "If a < b and c > d, use List<int> or {a, b}.",
        'A `<result>` tag holds data, like "{x}".',
        "Observation: the sky is blue.",
        '{"name": "reader", "version": "1.0"}',
        "Action: read the manual",
        "Tool: tap water is fine.",
        "You can read it. The limit=3 setting is elsewhere.",
        '```json\n{"port": 80}\n```',
        "[1, 2]",
        "42",
        r'Open "C:\temp\new" and \frac{1}{2}.',
        "```xml\n<reasoning>kept</reasoning>\n```",
        "你好",
    ],
)
@pytest.mark.parametrize("target", [None, str, Stock | str])
def test_prose_is_the_answer(text, target):
    expected = text if target else Answer(answer=text)
    turn = after_a_call(target)
    assert say(turn, f"{text}\n") == Success(expected)
    assert Turn.restore(turn.save(), tools=TOOLS, target=target).outcome().value == expected


@pytest.mark.parametrize(
    "reply",
    [
        '<think>Maybe <lact a>tap("x")</lact></think>\nHello!',
        "They greet me.\n</think>\n\nHello!",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Hello!<|return|>",
        "<|START_RESPONSE|>Hello!<|END_RESPONSE|>",
        "\ufeffHello!<|im_end|>",
        'OUT{answer:"Hello!"}',
        '{"answer": "Hello!"}',
    ],
)
def test_reasoning_special_tokens_and_wrappers_are_stripped_from_a_text_answer(reply):
    assert say(start("agent"), reply) == Success(Answer(answer="Hello!"))


@pytest.mark.parametrize(
    "reply",
    [
        "",
        " \n",
        "<think>Done.</think>",
        "<think>They want",
        Reply("The order is", truncated="length"),
        "Here:\n```python\nx = 1",
        'Let me look.\n<lact r2>read(path="a")',
        "<lact>read()</lact>",
        "<lvar a>Hello</lvar>",
        '# <lact r2>read("a")</lact>',
        'OUT{answer:"Hel',
        'out{answer: "Hello"}',
        "```lndl\nHello\n```",
        f"Let me look.\n{INVOKE}",
        '<tool_call>{"name": "read", "arguments": {"path": "a"}}</tool_call>',
        Reply("Let me look.", tool_calls=[("read", {"path": "a"})]),
        'read(path="a")',
        'Let me look.\n- `read(path="a")`',
        '```python\nx = read(\n    path="a",\n)\n```',
        '{"name": "read", "arguments": {"path": "a"}}',
        'I will call:\n```json\n[{"tool": "read", "args": {"path": "a"}}]\n```',
        'Action: read\nAction Input: {"path": "a"}',
        "<result r2>7</result>\nIt is 7.",
        "Tool result: 7\nIt is 7.",
        "Shall I?\nUser: Yes.\nDone.",
        "Your id is {r1.id}.",
        "It says {r1}.",
        "<reasons_why>Lie.</reasons_why>\nAll is well.",
        "<|plan|>\nAll is well.",
        "Put it in <think>these</think> tags.",
        "It ends with </think> and then answers.",
        'Let me look.\n<lact r2>read("a")</lact>\ntap(button="ok")',
    ],
)
def test_an_empty_cut_or_malformed_reply_is_not_taken_as_a_prose_answer(reply):
    assert isinstance(say(after_a_call(), reply), Retry)


@pytest.mark.parametrize("target", [None, str, dict[str, Any] | str])
@pytest.mark.parametrize(
    "reply",
    [
        "<read><path>a b c</path></read>",
        '<read path="a"/>',
        '{"read":{"path":"a"}}',
        '```json\n[{"tool": "read", "args": {"path": "my old file"}}]\n```',
        'commentary to=functions.read json{"path":"a"}',
        "read path=a",
        "Action: read\nAction Input: my old file",
        "tool: read\nargs:\n  path: my old file",
        "<call><name>read</name></call>",
        'read("my old file")',
        '<call>read("a")</call>',
    ],
)
def test_a_reply_that_is_only_a_call_is_never_the_answer(reply, target):
    turn = start("agent", target)
    assert [type(say(turn, reply)) for _ in range(2)] == [Retry, Retry]
    key = "value" if target else "answer"
    assert isinstance(say(turn, f"OUT{{{key}:{json.dumps(reply)}}}"), Success)


@pytest.mark.parametrize(
    "reply",
    [
        "Let me look that up:",
        "我来查一下：",
        'To get it, use read(path="a").',
        'I will call read with {"path": "a"}',
        '你可以调用read(path="a")',
        "Let me look.\n<read><path>a</path></read>",
    ],
)
def test_what_may_be_a_call_is_asked_about_once(reply):
    turn = start("agent")
    assert isinstance(say(turn, reply), Retry)
    say(turn, calls(a="read('a')"))
    turn.receive_results({"a": 1})
    assert isinstance(say(turn, reply), Retry)
    turn = Turn.restore(turn.save())
    assert say(turn, reply) == Success(Answer(answer=reply))
    assert Turn.restore(turn.save()).outcome().value.answer == reply
    assert isinstance(say(start("agent", tools=()), reply), Success)


@pytest.mark.parametrize(
    "reply",
    [
        'The syntax is OUT{answer:"hi"} with your text in it.',
        'Write `OUT{answer:"hi"}`.',
        'OUT{answer:"hi"} is the syntax.',
    ],
)
def test_an_out_in_a_sentence_does_not_replace_the_sentence(reply):
    assert isinstance(say(start("agent"), reply), Retry)
    assert say(start("agent"), 'Here it is: OUT{answer:"hi"}') == Success(Answer(answer="hi"))


def test_a_union_takes_its_object_and_a_typed_target_takes_no_prose():
    ink = Success(Stock(item="ink", count=4))
    for reply in ('OUT{item:"ink",count:4}', '{"item": "ink", "count": 4}'):
        assert say(start("agent", Stock | str), reply) == ink
    assert isinstance(say(start("agent", Stock | str), '{"item": "ink"}'), Retry)
    assert isinstance(say(start("agent", Stock), "Four inks."), Retry)
    assert start("agent", Stock, ()).guidance == start("lndl-calls", Stock, ()).guidance


def test_prose_beside_a_foreign_call_that_runs_is_not_taken_as_the_answer():
    reply = Reply("Let me look.", tool_calls=[("read", {"path": "a"})])
    assert say(start("agent", foreign_calls="run"), reply).calls[0].function == "read"


@pytest.mark.parametrize("size", [1, 3, 50])
@pytest.mark.parametrize("target", [None, str])
def test_prose_streams_and_no_markup_shows(size, target):
    answer, shown = "OK, use `x < y`:\n```c\nif (a[0]) {}\n```", []
    replies = iter(['<think>Hm.</think>Let me see.\n<lact r1>read("a")</lact>', answer])

    def on_event(event):
        if event.kind == "partial":
            text = event.partial if isinstance(event.partial, str) else event.partial.get("answer")
            shown.append((event.round, text or ""))

    def chat(messages):
        return chunked(next(replies), [size])

    run("Go.", chat=chat, tools=TOOLS, target=target, on_event=on_event)
    first, second = ([text for number, text in shown if number == each] for each in (1, 2))
    assert all("Let me see.".startswith(text) for text in first) and not any(first[-1:])
    assert all(map(answer.startswith, second)) and second[-1] == answer
    assert len(second) > 15 // size
