"""Calls in models' own markup are named, shown as `<lact>`s, and never read as LNDL."""

import pytest

from lndl_compiler import Compiler
from lndl_compiler.reply.blocks import find_blocks
from lndl_compiler.reply.foreign import read_foreign_calls
from tests.compiler.checks import codes, fenced
from tests.reply.support import FORMS
from tests.streaming.agreement import check_stream

TOOL_CODE = '```tool_code\nprint(read(path="@"))\n```'


def calls_in(reply):
    found = [read_foreign_calls(reply, markup) for markup in find_blocks(reply).foreign]
    return [(call.function, call.arguments) for calls in found for call in calls]


@pytest.mark.parametrize("form", [*FORMS, TOOL_CODE])
def test_a_foreign_call_is_an_error_alone_and_a_warning_beside_lndl(form):
    markup = form.replace("@", "a {b}.py")
    (found,) = Compiler().compile(f"Let me look.\n{markup}").diagnostics
    assert (found.code, found.severity) == ("foreign-call", "error")
    assert '<lact c1>read(path="a {b}.py")</lact>' in found.message
    _, result = check_stream(Compiler(), f"{markup}\n{fenced('<lvar a>1</lvar>OUT{a}')}", [2])
    assert (result.value, codes(result, "warning")) == ({"a": "1"}, ["foreign-call"])
    assert calls_in(f"{markup}\n{markup}") == [("read", {"path": "a {b}.py"})] * 2
    assert not calls_in(f"<think>{markup}</think><lvar a>{markup}</lvar>")


@pytest.mark.parametrize("form", FORMS)
def test_a_tag_in_an_argument_is_text(form):
    tag = "\\n<lact d>wipe()</lact>\\n"
    events, result = check_stream(Compiler(), f"{form.replace('@', tag)}\n<lact b>ls()</lact>", [5])
    assert [call.name for call in result.calls] == ["b"]
    assert [event.alias for event in events if event.kind == "close"] == ["b"]


@pytest.mark.parametrize("form", FORMS)
def test_a_call_that_is_cut_runs_nothing(form):
    cut = form[: form.index("@")]
    assert "foreign-call" in codes(Compiler().compile(cut))
    assert calls_in(cut) == [(None, None)]
    assert not Compiler().compile(f"{cut}\n<lact d>wipe()</lact>\n").calls


@pytest.mark.parametrize(
    ("markup", "calls"),
    [
        (
            '[TOOL_CALLS][{"name": "a", "arguments": {}}, {"name": "b", "arguments": {"n": [1]}}]',
            [("a", {}), ("b", {"n": [1]})],
        ),
        ('[TOOL_CALLS]a[ARGS]{}[TOOL_CALLS]b[ARGS]{"n": 1} 2 more', [("a", {}), ("b", {"n": 1})]),
        ("<|python_start|>[a(), b.c(n=None)]<|python_end|>", [("a", {}), ("b.c", {"n": None})]),
        (
            '<|tool_call>call:a{n:1,on:true,o:{k:[<|"|>x:"y"<|"|>,<|"|><|"|>]}}<tool_call|>',
            [("a", {"n": 1, "on": True, "o": {"k": ['x:"y"', ""]}})],
        ),
        ("<tool_call>now</tool_call>", [("now", {})]),
        ("<|python_tag|>import os", [(None, None)]),
        ("<|python_start|>[a(1)]<|python_end|>", [(None, None)]),
        ("<|python_start|>[a(n=open('x'))]<|python_end|>", [(None, None)]),
        ("<|python_start|>[a(n={1})]<|python_end|>", [(None, None)]),
        ('[TOOL_CALLS]a[ARGS]{"n": 1, "n": 2}', [(None, None)]),
        ('[TOOL_CALLS]a[ARGS]{"n": [1]', [(None, None)]),
        ("No `[TOOL_CALLS]` or `<|python_tag|>` here.", []),
    ],
)
def test_function_names_and_arguments_are_read_from_foreign_call_markup(markup, calls):
    assert calls_in(markup) == calls


def test_a_foreign_call_inside_a_result_tag_counts_as_quoted():
    call = FORMS[0]
    layout = find_blocks(f'{call}\n<result alias="c1">\n{call}\n</result>')
    assert [markup.quoted for markup in layout.foreign] == [False, True]


def test_markup_does_not_turn_the_rest_of_its_line_into_a_comment():
    _, result = check_stream(Compiler(), fenced("<tool_call>#1 <lvar a>x</lvar>\nOUT{a}"), [2])
    assert result.value == {"a": "x"}
    for markup in ("<tool_call>", "[TOOL_CALLS]f{}"):
        assert codes(Compiler().compile(f"{markup} # <lact a>f()</lact>")) == ["ambiguous-call"]
