"""The stream finds the blocks that `compile` finds, and its errors are sure."""

import json
from random import Random

import pytest

from lndl_compiler import Compiler, Stream
from tests.compiler.checks import fenced
from tests.conformance.targets import Answer
from tests.streaming.agreement import check_stream, chunked
from tests.streaming.layouts import write_reply

BLOCK = fenced("<lvar a>42</lvar>\n<lact b>f()</lact>\nOUT{x: [a], y: [b]}")
TWICE = fenced("<lvar a>1</lvar><lvar a>2</lvar>")
SIZES = [[1], [4], [7, 2], [50], [10_000]]


def closed(events):
    return "".join(event.alias for event in events if event.kind == "close")


def test_any_layout_agrees_with_compile():
    random, compiled = Random(1), 0
    lenient = Compiler(allow=["unclosed-out", "multiple-out", "bare-json"], chains=True)
    for compiler in [Compiler(), lenient] * 250:
        compiled += check_stream(compiler, write_reply(random), random.choice(SIZES))[1].ok
    assert compiled > 100


def test_check_stream_fails_for_a_stream_that_emits_no_events(monkeypatch):
    feed = Stream.feed
    monkeypatch.setattr(Stream, "feed", lambda stream, chunk: feed(stream, chunk)[:0])
    with pytest.raises(AssertionError):
        check_stream(Compiler(), BLOCK, [4])


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize(
    ("opener", "closer"),
    [
        ("I won't use <tool_call> markup.", None),
        ("Nor <lvar tags", None),
        ("An open <!-- comment", "-->"),
        ("[Thought] Look first.", "[/Thought]"),
        ('<tool_call>{"text": "', '"}</tool_call>'),
        ('<invoke name="f"><parameter name="text">', "</parameter></invoke>"),
        ('[TOOL_CALLS]f[ARGS]{"text": "', '"}'),
        ("<lvar v><![CDATA[", "]]></lvar>"),
        ('<lact v>f(text="', '")</lact>'),
        ('OUT{text: "', '"}'),
    ],
)
def test_an_open_tag_or_comment_hides_a_block_only_if_it_is_later_closed(opener, closer, sizes):
    events, result = check_stream(Compiler(), f"{opener}\n{BLOCK}\n", sizes)
    assert (result.ok, closed(events)) == (True, "ab")
    if closer:
        reply = f"{opener}\n{TWICE}\n{closer}\n{BLOCK}"
        events, result = check_stream(Compiler(), reply, sizes)
        is_unread_call = opener.startswith("<lact")
        assert (result.ok, closed(events)) == (not is_unread_call, "ab")


@pytest.mark.parametrize(
    "before",
    [
        "```lndl\n<lvar a>1\n</think>\n",
        "```lndl\nNo.</think> An open <!--\n",
        "```lndl\n<lvar c>1</lvar><tool_call>\n```\n</think>",
    ],
)
def test_an_unfinished_block_in_reasoning_does_not_hide_the_real_block(before):
    assert closed(check_stream(Compiler(), before + BLOCK, [1])[0]) == "ab"


def errors(compiler, reply):
    events = compiler.stream().events(chunked(reply, [3]))
    return [event.diagnostic.code for event in events if event.kind == "error"]


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>{TWICE}</think>{BLOCK}",
        f"[THINK]{TWICE}[/THINK]{BLOCK}",
        f"{'Let me think about what is asked here. ' * 10}\n{TWICE}\nNo.</think>{BLOCK}",
        f"```lndl\n<think>OUT{{x: 15%}}</think>\n{BLOCK}",
        '<lact d>f(x="\n' + fenced('<lact c>f(x="\n# <lact d ")</lact>'),
        json.dumps({"example": "```lndl <lvar a>1</lvar><lvar a>2</lvar>```"}),
        fenced("<lvar t>text</lvar><lact w>f(x=t)</lact><lact r>g(id=w.id)</lact>OUT{r}"),
        fenced("<lact w>f(x=t)</lact>OUT{w}<lvar t>text</lvar>"),
        fenced("<lact r>g(id=w.id)</lact>OUT{r}<lact w>f()</lact>"),
        fenced("<lact w>f(x=note.k)</lact>OUT{w}<lvar note.k>text</lvar>"),
    ],
)
def test_no_error_for_a_reply_that_compiles(reply):
    compiler = Compiler(allow=["bare-json"], chains=True)
    assert compiler.compile(reply).ok
    assert errors(compiler, reply) == []


@pytest.mark.parametrize("before", ["", "Here it is:\n", f"<think>{'Hm. ' * 200}</think>"])
def test_errors_are_still_streamed_after_leading_prose_or_closed_reasoning(before):
    compiler = Compiler(Answer, allow=["bare-json"])
    assert errors(compiler, before + TWICE) == ["duplicate-alias"]
    assert errors(compiler, f"{before}```lndl\nOUT{{answer(a,b):[[x]]}}") == ["row-length"]


def test_a_body_that_a_call_takes_is_shown_growing():
    stream = Compiler().stream()
    chunks = ["```lndl\n<lvar src>print(", "1)\n", "</lvar><lact w>write(text=src)</lact>\n```"]
    shown = [[e.text for e in stream.feed(chunk) if e.kind == "text"] for chunk in chunks]
    assert shown == [["print("], ["1)"], []]
    assert stream.close().calls[0].arguments == {"text": "print(1)\n"}


@pytest.mark.parametrize(
    "long",
    [
        f'<lact a>f(x="{"if a > b: {c} ```" * 3000}")</lact>OUT{{a}}',
        f'<lvar a>1</lvar>OUT{{x: "{"a > b }} ```" * 3000}"}}',
        f"<lvar a>{'<p>```</p>' * 3000}</lvar>OUT{{a}}",
    ],
    ids=["call", "string", "value"],
)
def test_a_long_body_full_of_delimiters_still_gives_its_close_and_out_events(long):
    events = list(Compiler().stream().events(chunked(f"```lndl\n{long}", [16])))
    assert (closed(events), events[-1].kind) == ("a", "out")
