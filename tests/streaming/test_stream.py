import asyncio
import runpy
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lndl_compiler import Compiler, StreamEvent
from tests.compiler.checks import fenced
from tests.compiler.support import replies
from tests.conformance.cases import CASES, earlier_rounds, target_of
from tests.conformance.targets import Answer, Finding, Payments, WithOrder
from tests.streaming.agreement import check_stream, chunked

EXAMPLES = Path(__file__).parents[2] / "examples"
chunk_sizes = st.lists(st.integers(1, 40), min_size=1, max_size=8)


def texts_of(events):
    texts = {}
    for event in events:
        if event.kind == "text":
            texts[event.alias] = texts.get(event.alias, "") + event.text
    return texts


@pytest.mark.parametrize("name", CASES)
def test_every_case_streams_as_it_compiles(name):
    case = CASES[name]
    compiler, reply = Compiler(target_of(case)), case["text"]
    splits = [[cut, len(reply)] for cut in range(1, len(reply), 7)]
    for sizes in [[1], [2], [3], [5], [10_000], *splits]:
        events, result = check_stream(compiler, reply, sizes, **earlier_rounds(case))
        if result.ok and "```xml" not in reply:
            program = result.program
            # Only a closing tag that is flush left shows that the body keeps the fence's indent.
            if not (reply.startswith(" ") and "\n</lvar>" in reply):
                assert texts_of(events) == {n.alias: n.content for n in program.lvars if n.content}
            kinds = [event.kind for event in events]
            assert kinds.count("open") == kinds.count("close") == len(program.lvars + program.lacts)
            assert kinds.count("out") == (program.out_block is not None and reply != "EDIT{}")


@settings(max_examples=600)
@given(replies, chunk_sizes)
def test_any_reply_in_any_chunks_agrees_with_compile(pair, sizes):
    check_stream(Compiler(pair[1]), pair[0], sizes)


def test_feed_emits_open_text_close_and_out_events_and_raises_once_closed():
    stream = Compiler().stream()
    assert stream.feed("```lndl\n<lvar A.x a> one </l") == [
        StreamEvent("open", "a", tag="lvar", path="A.x"),
        StreamEvent("text", "a", "one"),
    ]
    assert stream.feed("i></lvar><lact b>f(x='</lact>") == [
        StreamEvent("text", "a", " </li>"),
        StreamEvent("close", "a", "one </li>", "lvar"),
        StreamEvent("open", "b", tag="lact"),
    ]
    assert stream.feed("')</lact>OUT{a, b, c: '}") == [
        StreamEvent("close", "b", "f(x='</lact>')", "lact")
    ]
    assert stream.feed("'}") == [StreamEvent("out")]
    assert [call.name for call in stream.close().calls] == ["b"]
    with pytest.raises(RuntimeError, match="closed"):
        stream.feed("more")


def partials(target, reply):
    stream, seen = Compiler(target).stream(), []
    for character in reply:
        stream.feed(character)
        if stream.partial not in seen:
            seen.append(stream.partial)
    return seen


def test_the_partial_value_has_growing_text_and_whole_numbers():
    tags = "<lvar Line.desc d>ab</lvar><lvar Line.price p>12.50</lvar><lvar Line.desc e>c</lvar>"
    first = {"desc": "ab", "price": Decimal("12.50")}
    assert partials(WithOrder, fenced(tags)) == [
        {},
        {"order": {"lines": [{"desc": "a"}]}},
        {"order": {"lines": [{"desc": "ab"}]}},
        {"order": {"lines": [first]}},
        {"order": {"lines": [first, {"desc": "c"}]}},
    ]


def test_the_partial_value_fills_lists_and_unions_and_keeps_digits_as_text():
    assert partials(list[Finding], "<lvar Finding.title t>a</lvar>") == [[], [{"title": "a"}]]
    tags = "<lvar Card.last4 a>1</lvar><lvar Bank.iban b>2</lvar>"
    assert partials(Payments, tags)[-1] == {"payments": [{"last4": "1"}, {"iban": "2"}]}
    assert partials(Answer, "<lvar a>42</lvar>OUT{answer: [a]}")[1:] == [
        {"answer": "4"},
        {"answer": "42"},
    ]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("<lvar a>1\n<lvar b>", "unclosed-tag"),
        ("<lvar a>1</lvar><lvar a>2</lvar>", "duplicate-alias"),
        ("<lvar a>1</lvar> x</lvar> ", None),
        ("<lvar a>1</lvar> x</lvar> y", "stray-closing-tag"),
        ("<lvar a b c>1</lvar>", "syntax"),
        ("OUT{answer: 15%}", "syntax"),
        ("OUT{answer: 1}OUT{answer: 2}", "multiple-out"),
        ("OUT{answer: 1, other: 2}", "unknown-field"),
        ("OUT{answer: [later]}", None),
        ("OUT{}", None),
        ("<lact a>not a call</lact>", None),
    ],
)
def test_an_error_is_reported_once_no_later_text_can_cure_it(text, code):
    events = list(Compiler(Answer).stream().events(f"```lndl\n{text}"))
    errors = [event.diagnostic for event in events if event.kind == "error"]
    assert [(error.code, error.line) for error in errors] == ([(code, 2)] if code else [])


def test_a_reply_past_the_limit_is_an_error_at_once():
    stream = Compiler(max_chars=10).stream()
    assert [event.diagnostic.code for event in stream.events(["x" * 6] * 5)] == ["too-large"]
    assert stream.close() == Compiler(max_chars=10).compile("x" * 30)


def test_a_block_in_reasoning_is_reset_or_skipped_if_reasoning_is_known_to_be_open():
    reply = f"{fenced('<lvar Answer.answer a>41</lvar>')}</think>{fenced('<lvar answer>42</lvar>')}"
    kinds = ["open", "text", "close"]
    stream = Compiler(Answer).stream()
    assert [event.kind for event in stream.feed(reply)] == [*kinds, "reset", *kinds]
    assert stream.partial == {"answer": "42"}
    assert [e.kind for e in Compiler().stream(starts_in_reasoning=True).feed(reply)] == kinds


def test_async_chunks_give_events_and_closing_as_truncated_gives_no_calls():
    async def chunks():
        for chunk in (None, *chunked("<lact a>f()</lact>", [4])):
            yield chunk

    async def kinds(stream):
        return [event.kind async for event in stream.aevents(chunks())]

    stream = Compiler().stream()
    assert asyncio.run(kinds(stream)) == ["open", "close"]
    assert stream.close(truncated=True).calls == []


def test_the_live_view_example_runs(capsys, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "invoice")
    runpy.run_path(str(EXAMPLES / "invoice/live.py"))["main"](delay=0)
    shown = capsys.readouterr().out
    assert all(text in shown for text in ("Papeterie Rhône & Saône", "171.30", "validated"))
