"""Tables, with no target."""

import pytest

from lndl_compiler import Compiler, normalize_lndl_text
from tests.compiler.checks import Refused, check, fenced


@pytest.mark.parametrize(
    ("table", "objects"),
    [
        ("t(a,b):[[1,249.50],[2,100]]", "t:[{a:1,b:249.50},{a:2,b:100}]"),
        ("t (\n  a, # first\n  b,\n) : [\n  [1, null,],\n]", "t:[{a:1,b:null}]"),
        ("t(a):[]", "t:[]"),
        ("t(a):null", "t:null"),
        ('"t }"("a)",b.c):[[1,2]]', '"t }":[{"a)":1,b.c:2}]'),
        ('t("a"(b,c),d):[[[[1,2]],5],[null,6]]', "t:[{a:[{b:1,c:2}],d:5},{a:null,d:6}]"),
        ("t(a,b):[[[1, 2],{u(c):[[3]]}]]", "t:[{a:[1, 2],b:{u:[{c:3}]}}]"),
        ("t(a,b):[[v,v],[v,1]]", "t:[{a:v,b:v},{a:v,b:1}]"),
        ("t(a,b):[[v,v]]", "t:[{a:v,b:v}]"),
        ("t(a,b):[{b:1,a:2},[3,4]]", "t:[{b:1,a:2},{a:3,b:4}]"),
    ],
)  # fmt: skip
@pytest.mark.parametrize(
    "place",
    ["OUT{%s}", "OUT{x:[{y:1,%s}]}", "<lact c>f(x={%s})</lact>"],
    ids=["top", "deep", "call"],
)
def test_a_table_equals_its_list_of_objects_in_out_nested_or_in_a_call(table, objects, place):
    short, long = (
        Compiler().compile(fenced(f"<lvar v>x</lvar>{place % entry}")) for entry in (table, objects)
    )
    assert short.ok and long.ok, short.diagnostics
    assert short.value == long.value
    assert [call.arguments for call in short.calls] == [call.arguments for call in long.calls]


@pytest.mark.parametrize("mark", ["=", ":"])
def test_an_argument_may_be_a_table(mark):
    reply = f"<lact c>f(1, from(a,b){mark}[[1,200]])</lact>"
    check(reply, None, [("f", {"_pos_0": 1, "from_": [{"a": 1, "b": 200}]})])


@pytest.mark.parametrize(
    ("entry", "code", "place", "words"),
    [
        ("t(a,b):[[1,2],[3],[4,5]]", "row-length", "[3]", "has 1 cell, but `t` has 2 columns"),
        ('t(a,b):[["x",1,249.50]]', "row-length", '["x",1,249.50]', "A number takes no commas"),
        ("t(a,b(c)):[[1,[[2,3]]]]", "row-length", "[2,3]", "`b` has 1 column."),
        ("t(a,b):[1,2]", "row-length", "[1,2]", "`[[a,b],…]`"),
        ("t(a,b):[[1,2],3]", "row-length", "3", "its own brackets"),
        ("t(a,b):[{a:1}]", "row-length", "{a:1}", "takes a list of rows"),
        ("t(a,b(c,d)):[[1,[2,3]]]", "row-length", "[2,3]", "For a single object"),
        ('t(a,"a"):[[1,2]]', "duplicate-key", '"a"', "The column `a` is named twice"),
        ("t:1,t(a):[]", "duplicate-key", "t(a):[]", "The key `t`"),
        ("t(a):[[[1,249.50]]]", "syntax", "1,249.50", "a comma between digits"),
        ("t(a,b):[[Ann Lee, Jr, 1]]", "syntax", "Ann Lee", "is not a value"),
        ("t(a,b):[[1,2][3,4]]", "syntax", "[", "A comma is missing"),
        ("t(a,b):[(1,2)]", "syntax", ")", "a row as `[a, b]`"),
        ("t(a,b)[[1,2]]", "syntax", "[", "not followed by `:`"),
        ("t(a:string,b:integer):[]", "syntax", ":", "with no types"),
        ("t(unit price,b):[]", "syntax", "p", "in quotes if they have spaces"),
        ("t:(a,b):[[1,2]]", "syntax", ")", "straight after its key"),
        ("t[a,b]:[[1,2]]", "syntax", "[", "go in parentheses"),
        ("t[1]{a,b}:[[1,2]]", "syntax", "[", "go in parentheses"),
        ("t" + "(a" * 40 + ")" * 40 + ":[]", "too-deep", "a", "nested more than"),
    ],
)
def test_a_broken_table_is_one_error_at_its_place(entry, code, place, words):
    reply = fenced(f"OUT{{{entry}}}")
    (error,) = check(reply, None, Refused(code)).diagnostics
    assert reply[slice(*error.span)] == place
    assert words in error.message


def test_a_bad_row_in_a_call_stops_it():
    check("<lact c>f(t(a,b)=[[1]])</lact>", None, Refused("row-length"))


def test_a_table_cut_anywhere_gives_only_the_truncated_error():
    reply = '```lndl\nOUT{t(a,b(c)):[["x",[[1]]],["y",[]]]}'
    for end in range(reply.index("t("), len(reply)):
        check(reply[:end], None, Refused("truncated"))


def test_repairs_reach_into_tables_and_keep_their_places():
    written = "OUT {t（a，“b”）=[[“x”，−1]]}"
    assert normalize_lndl_text(written) == 'OUT{t(a,"b"):[["x",-1]]}'
    result = check(written, None, {"t": [{"a": "x", "b": -1}]})
    cell = result.program.out_block.as_object().entries[0].value.items[0].entries[1]
    assert cell.is_cell
    assert [written[slice(*node.span)] for node in (cell, cell.value)] == ["“b”", "−1"]
