"""Declarations, OUT, calls and repairs, with no target."""

import pytest

from lndl_compiler import Compiler, normalize_lndl_text
from lndl_compiler.syntax.calls import parse_call
from lndl_compiler.syntax.messages import near_tag
from lndl_compiler.syntax.nodes import Entry, Group, Literal, Object, Reference
from tests.compiler.checks import Refused, check, codes, fenced


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("  a &amp; \\n b ", "a &amp; \\n b"),
        ("# not a comment\n// nor this <!-- x -->", "# not a comment\n// nor this <!-- x -->"),
        ("\n\t\tif a:\n \n\t\t\tb\n\t", "if a:\n \n\tb"),
        ("first\n    second", "first\n    second"),
        ("a\u2028b\x0cc", "a\u2028b\x0cc"),
        ("\n<![CDATA[ \n<lvar b>x</lvar> ]]>\n", " \n<lvar b>x</lvar> "),
        ("<![CDATA[a[b[0]]>1]]>", "a[b[0]]>1"),
        ("<lvars> and <lactose>", "<lvars> and <lactose>"),
        ("a </lact> {/lvar} OUT {b = “c”} Note.d", "a </lact> {/lvar} OUT {b = “c”} Note.d"),
    ],
)
def test_a_tags_body_is_read_as_plain_text(body, value):
    result = check(fenced(f"<lvar a>{body}</lvar>\nOUT{{x: [a]}}"), None, {"x": value})
    assert not result.diagnostics
    check(fenced(f"<lvar a>{body}</lvar>\nOUT {{x = [a]}}"), None, {"x": value})


@pytest.mark.parametrize(
    ("tags", "errors"),
    [
        ("<lvar>1</lvar><lvar a>1</lvar>", ["syntax"]),
        ("<lvar a b c>1</lvar>", ["syntax"]),
        ("<LVAR a>1</LVAR>", ["syntax"]),
        ("<lvar a>1</LVAR>", ["syntax"]),
        ("<lvar a 1</lvar>", ["syntax"]),
        ("<lvar a Paris (France)</lvar>", ["syntax"]),
        ("<lvar a/>", ["syntax"]),
        ("<lvar a>1</lvar><lvar b€>2</lvar>", ["syntax"]),
        ('<lvar a value="1"></lvar>', ["syntax"]),
        ('<lact a path="x">read()</lact>', ["syntax"]),
        ("<lvar a>1</lvar> <!-- <lact b>f()</lact>", ["syntax"]),
        ("<lvar a>\n  <lvar b>1</lvar>\n</lvar>", ["unclosed-tag"]),
        ("<lvar a><![CDATA[1</lvar>", ["unclosed-tag"]),
        ("<lact a>f() <lact b>g()</lact>", ["unclosed-tag"]),
        ("<lact a>f()</lvar>", ["unclosed-tag"]),
        ("{lvar a}1\n{lvar b}2{/lvar}", ["unclosed-tag"]),
        ("<lvar a>1</lvar></lact>", ["stray-closing-tag"]),
        ("<lvar a>1</lvar><lact a>f()</lact>", ["duplicate-alias"]),
        ("<lvar note.a>1</lvar><lvar note.a>2</lvar>", ["duplicate-note"]),
    ],
)
def test_a_broken_tag_is_one_error(tags, errors):
    check(fenced(f"{tags}\nOUT{{x: [a]}}"), None, Refused(*errors))


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("+1_000", 1000),
        ("-.5E+1", -5.0),
        ("TRUE", True),
        ("NULL", None),
        ("'a\\'b\\/\\x41\\u00e9\\N{BULLET}\\d'", "a'b/Aé•\\d"),
        ('r"a\\nb"', "a\\nb"),
        ("'''a\"\"\"'b'''", 'a"""\'b'),
        ('"a # b // c } </lvar> <lact b>"', "a # b // c } </lvar> <lact b>"),
        ('"C:\\Users\\xyz"', "C:\\Users\\xyz"),
        ("[100,200,300]", [100, 200, 300]),
        ("[1\n2,\n\n3,]", [1, 2, 3]),
        (
            '{a: {"b.c": [[], {}]}, 2025: 1, d.e: 2}',
            {"a": {"b.c": [[], {}]}, "2025": 1, "d": {"e": 2}},
        ),
        ("\n  # why\n  1 // so\n", 1),
        ("[" * 32 + "1, 2" + "]" * 32, eval("[" * 32 + "1, 2" + "]" * 32)),
    ],
)
def test_each_literal_in_out_gives_its_value(written, value):
    check(fenced(f"OUT{{x: {written}}}"), None, {"x": value})


@pytest.mark.parametrize(
    "written",
    [
        *("1,249.50", "[1,249.50]", "[1,000]", "[5, 1,249]", "1,000,000", "12 500", "15%", "12 kg"),
        *("2026-01-31", "12:30", "0x10", "1__0", "7//2", "http://x.org", "Hello there, my friend"),
        *("(1, 2)", "f(x=1)", "[1] 2", "[1 2]", "[1,,2]", "", '"a" "b"', "٤٢", '"\\ud83d"', "{a}"),
        "1" * 5000,
    ],
)
def test_anything_else_in_out_is_one_syntax_error(written):
    check(fenced(f"OUT{{x: {written}}}"), None, Refused("syntax"))


@pytest.mark.parametrize(
    ("text", "errors"),
    [
        ("OUT{x: " + "[" * 33 + "a" + "]" * 33 + "}", ["too-deep"]),
        ("OUT{x: " + "{a: " * 33 + "1" + "}" * 33 + "}", ["too-deep"]),
        ("OUT{x: " + "[" * 100_000, ["too-deep"]),
        ("OUT{x: {a: 1, 'a': 2}}", ["duplicate-key"]),
        ("OUT{x: 01234}", ["ambiguous-value"]),
        ("OUT{x: 1}\nOUT{}", ["multiple-out"]),
        (
            "<lvar a>1\n<lact b>f(x=y)</lact>\nOUT{p: 15%, q: [a, b, c], r: 3/4}",
            ["unclosed-tag", "invalid-call", "syntax", "undeclared-alias", "syntax"],
        ),
    ],
)
def test_malformed_text_gives_the_expected_error_codes(text, errors):
    check(fenced(text), None, Refused(*errors))


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("mcp.my-server.get-2(content-type='a')", ("mcp.my-server.get-2", {"content-type": "a"})),
        ("from(class=1, lambda=2, x='class=')", ("from", {"class_": 1, "lambda": 2, "x": "class="})),
        ("f((1), (2,), (), k={1: None, a: 2})", ("f", {"_pos_0": 1, "_pos_1": (2,), "_pos_2": (), "k": {1: None, "a": 2}})),
        ("\n  f (\n    x = 1,  # it's one\n  )  # done\n", ("f", {"x": 1})),
        ("f(x=-0.5, y=None, z='')", ("f", {"x": -0.5, "y": None, "z": ""})),
        ('f(x="""a " </lact>\n<lact b>""")', ("f", {"x": 'a " </lact>\n<lact b>'})),
        ('<![CDATA[f(x="<")]]>', ("f", {"x": "<"})),
        ('f($filter="a", "page[size]"=5, page[n]=1, @a.b = 2)', ("f", {"$filter": "a", "page[size]": 5, "page[n]": 1, "@a.b": 2})),
        ('f("from"=1, \'a=</lact>\' = 2)', ("f", {"from": 1, "a=</lact>": 2})),
        ("f(x='a > b', y='“c”，')", ("f", {"x": "a > b", "y": "“c”，"})),
    ],
)  # fmt: skip
def test_each_form_of_call_gives_its_function_and_arguments(call, expected):
    check(fenced(f"<lact a>{call}</lact>"), None, [expected])


@pytest.mark.parametrize(
    "call",
    [
        *("", "f", "f(", "f(...)", "f(*a)", "f() g()", "f();", "f(x=g())", "f(x=1+2)", "f(x=inf)"),
        *("f(x=1e999)", "f(x=1, 2)", "f(1,249.50)", "f(x=007)", "f(from=1, from_=2)", "f(x: 1)"),
        *("f(1, _pos_0=2)", "f(x={'a': 1, 'a': 2})", "f(x={1, 2})", "f(x='it's')", 'f(x="a)'),
        *('f(x=["a"\n"b"])', "f(x=“a)", "f(x=b'a')", "f(x=−)", "f(x=a.b)"),
        *('f(a=1, "a"=2)', "f(a€=1)", "f(x={01: 2})", "f(x=[1,000])", "f(x=a[b])"),
    ],
)
def test_an_invalid_call_counts_only_if_it_is_to_run(call):
    tags = f"<lact a>{call}</lact>\n<lact b>g(y='1')</lact>"
    check(fenced(tags), None, Refused("invalid-call"))
    result = check(fenced(f"{tags}\nOUT{{b}}"), None, [("g", {"y": "1"})])
    assert [found.code for found in result.diagnostics] == ["unused-declaration"]


def test_call_arguments_have_a_depth_limit():
    assert Compiler().compile(f"<lact a>f({'[' * 32}{']' * 32})</lact>").ok
    check(f"<lact a>f({'[' * 33}{']' * 33})</lact>", None, Refused("too-deep"))


@pytest.mark.parametrize(
    ("written", "repaired", "code"),
    [
        ("{lvar note.a}1 }{/lvar}", "<lvar note.a>1 }</lvar>", "curly-tag"),
        ("{lact a}f(x={'k': '{/lact}'})</lact>", "<lact a>f(x={'k': '{/lact}'})</lact>", "curly-tag"),
        ("<lvar note.a>1{/lvar}", "<lvar note.a>1</lvar>", "curly-tag"),
        ("<lvar type='str' name=\"note.a\">1</lvar>", "<lvar note.a>1</lvar>", "xml-attributes"),
        ("<lact A.b name=c>f()</lact>", "<lact A.b c>f()</lact>", "xml-attributes"),
        ("<lact A.b c f(x='>')</lact>", "<lact A.b c>f(x='>')</lact>", "missing-angle"),
        ("<lact a f()></lact>", "<lact a>f()</lact>", "misplaced-angle"),
        ("<lvar Note.k>Note.k</lvar>OUT{x: [Note.k]}", "<lvar note.k>Note.k</lvar>OUT{x: [note.k]}", "note-case"),
        ("OUT\n{x: 1}", "OUT{x: 1}", "out-space"),
        ("OUT{x='=', 'y'={z=1}}", "OUT{x:'=', 'y':{z:1}}", "equals-for-colon"),
        ("OUT{x：'，'，y：2}", "OUT{x:'，',y:2}", "full-width-punctuation"),
        ('OUT{“x”: ‘it’s’, y: “a "}" b”}', "OUT{\"x\": \"it’s\", y: 'a \"}\" b'}", "curly-quotes"),
        ("OUT{x: −1e−2, y: '−'}", "OUT{x: -1e-2, y: '−'}", "unicode-minus"),
    ],
)  # fmt: skip
def test_a_known_slip_is_repaired_and_reported_with_its_fix(written, repaired, code):
    assert normalize_lndl_text(written) == repaired
    reply = f"Hello.\r\n{fenced(written)}"
    result, clean = Compiler().compile(reply), Compiler().compile(repaired)
    assert (result.ok, result.program, clean.diagnostics) == (True, clean.program, ())
    assert set(codes(result, "info")) == {code}
    edits = sorted(edit for found in result.diagnostics for edit in found.fix)
    for start, end, text in reversed(edits):
        reply = reply[:start] + text + reply[end:]
    assert reply == f"Hello.\r\n{fenced(repaired)}"


def test_a_repair_never_ends_up_inside_a_string():
    assert not Compiler().compile('<lact a>f(x="<lvar name="b"></lvar>")</lact>').ok


def test_positions_point_into_the_reply_through_fences_crlf_and_repairs():
    reply = (
        "\ufeffa\u2028b\r\n  ```lndl\r\n  <lvar type='x' name='a'>1</lvar>\r\n  ```\r\nand\r\n"
        "~~~lndl\r\n<lact b   f(x=1, y=z)</lact> OUT  {x = [a, b, oops]}\r\n~~~"
    )
    result = Compiler().compile(reply)
    errors = [found for found in result.diagnostics if found.severity == "error"]
    assert [(e.line, e.column, reply[slice(*e.span)]) for e in errors] == [
        (7, 20, "z"),
        (7, 47, "oops"),
    ]
    program = result.program
    nodes = (
        *program.lvars,
        program.lacts[0].parsed.arguments.entries[0],
        program.out_block,
    )
    assert [reply[slice(*node.span)] for node in nodes] == [
        "<lvar type='x' name='a'>1</lvar>",
        "x=1",
        "OUT  {x = [a, b, oops]}",
    ]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("<lact class>f()</lact>", "reserved-alias"),
        ("<lvar none>1</lvar>OUT{x: [none]}", "reserved-alias"),
        ("<lvar a>1</lvar><lact b>f()</lact>", "unused-declaration"),
    ],
)
def test_questionable_text_compiles_with_a_warning(text, warning):
    result = Compiler().compile(fenced(text))
    assert (result.ok, codes(result, "warning")) == (True, [warning])


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("<lvar a>see <lact b> here</lvar>OUT{a}", "tag-in-value"),
        ("<lvar a><![CDATA[a]]> and <![CDATA[b]]></lvar>OUT{a}", "ambiguous-value"),
        ("OUT{x: 'C:\\files'}", "suspicious-escape"),
        ("<lact a>sub(to='\\1')</lact>", "suspicious-escape"),
    ],
)
def test_a_doubt_is_an_error(text, code):
    result = Compiler().compile(fenced(text))
    assert (result.value, result.calls, codes(result)) == (None, [], [code])


def test_messages_speak_in_the_writers_terms_and_are_safe_to_print():
    reply = "<lvar total>1\n<lvar name>2</lvar>\nOUT{a: 1,249.50, b: [nmae], c: 1\x1b[2J}"
    assert [found.message for found in Compiler().compile(reply).diagnostics][:1] == [
        "`<lvar total>` is never closed. End it with `</lvar>` before the next tag."
    ]
    found = Compiler().compile("<lvar name>2</lvar>OUT{a: 1,249.50, b: [nmae], c: 1\x1bc}")
    first, second, third = (each.message for each in found.diagnostics)
    assert first.startswith("`1,249.50` has a comma between digits.")
    assert second == "`nmae` is not a declared alias. Did you mean `name`?"
    assert third.startswith("`1\\x1bc` is not a number.")


def test_call_arguments_parse_to_the_same_value_nodes_as_out_entries():
    text = "f(1.50, b=[c, (note.k,)], d={e.f: rows[-1].g['h i']})"
    number, group, members = (entry.value for entry in parse_call(text).arguments.entries)
    assert number == Literal(1.5, "1.50")
    assert group == Group([Reference("c"), Group([Reference("note.k")], is_tuple=True)])
    assert members == Object([Entry(("e.f",), Reference("rows[-1].g['h i']"))])
    path = members.entries[0].value
    assert (path.path, text[slice(*path.span)]) == (("rows", -1, "g", "h i"), path.name)


@pytest.mark.parametrize(
    ("reply", "exact"),
    [
        ("<lvar a> x </lvar>", " x "),
        ("<lvar a>x\n</lvar>", "x\n"),
        ("<lvar a>\n  x\n</lvar>", "  x"),
        ("<lvar A.b a>\n  x\n  y\n</lvar>", "  x\n  y\n"),
        ("<lvar a>\n\nx\n</lvar>", "\nx\n"),
        ("<lvar a>\nx\ny</lvar>", "x\ny"),
        ("<lvar a><![CDATA[\nx\n]]></lvar>", "\nx\n"),
        ("  ```lndl\n  <lvar a>\n    x\n  y\n  </lvar>\n  ```", "  x\ny\n"),
        ("```lndl\r\n<lvar a>\r\nx\r\ny\r\n</lvar>\r\n```", "x\ny\n"),
        ("```lndl\n<lvar a>\nx\r\ny\r\n</lvar>\n```", "x\r\ny\r\n"),
    ],
)
def test_a_bodys_exact_text_keeps_whitespace_except_what_lays_out_the_tag_or_fence(reply, exact):
    assert Compiler().compile(reply).program.lvars[0].exact == exact


@pytest.mark.parametrize(
    "after",
    [
        *(', b: "x"}', ", b: 2", "\n  b: [c]\n}", '\nb: "x"', ", b}", "}, b(c,d):[[1,2]]}"),
        *("，b：2}", ',\n"B c": {d: 1}', ", b = 2}", "\nb = 2}", ", b: c", " # done\nb: 2}"),
    ],
)
def test_entries_after_outs_brace_are_an_error(after):
    for reply in (fenced(f"OUT{{a: 1}}{after}"), f"OUT {{a: 1}}{after}"):
        (error,) = Compiler().compile(reply).diagnostics[-1:]
        assert "comes after the `}` that closes `OUT`" in error.message
        check(reply, None, Refused("syntax"))


@pytest.mark.parametrize(
    "after",
    ["}", ",", ", as asked: it is one.", "\nNote: {x} is unset", "\nsource: the atlas", "\n# b: 2"],
)
def test_prose_may_follow_out(after):
    check(f"OUT{{a: 1}}{after}", None, {"a": 1})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("OUT{{a: 1}}", "The braces are doubled"),
        ('OUT{a: "x" b: 2}', 'A comma is missing after `"x"`'),
        ('OUT{"a":"x""b":2}', 'A comma is missing after `"x"`'),
        ('OUT{a: ["x" "y"]}', 'A comma is missing after `"x"`'),
        ("OUT{a: 1 b: 2}", "A comma is missing after `1`"),
        ("OUT{a: [1] b: 2}", "A comma is missing before `b: 2}`"),
        ('<lact a>f(x="y" z=1)</lact>', 'A comma is missing after `"y"`'),
        ("<lact a>f(x=[1] z=1)</lact>", "A comma is missing before `z=1)`"),
        ('OUT{a: "He said "hi" to: me"}', "The quotes in"),
        ("<lact a>f(x=g(1))</lact>", "An argument can't be a call"),
    ],
)
def test_an_error_names_the_real_cause(text, cause):
    (error,) = Compiler().compile(text).diagnostics
    assert error.message.startswith(cause) and error.advice


@pytest.mark.parametrize(
    "opener",
    ["<var c>", "&lt;lvar c&gt;", "[lvar c]", "< lvar A.b c>", '<variable name="c">', "<c>"],
)
def test_a_malformed_lvar_opener_is_quoted_as_not_being_a_tag(opener):
    reply = f"{opener}Lyon</c> <lvar d>x</lvar> OUT{{city: c}}"
    assert f"`{opener}` is not a tag" in near_tag(reply, "c").cause
    assert near_tag(reply, "d") is None


@pytest.mark.parametrize(
    "form", ["OUT{%s:1}", "<lvar A.%s a>1</lvar>OUT{a}", "OUT{t(%s,b):[[1,2]]}"]
)
def test_each_part_of_a_dotted_key_counts_towards_the_depth_limit(form):
    assert Compiler().compile(form % ".".join("a" * 30)).ok
    assert codes(Compiler().compile(form % ".".join("a" * 41))) == ["too-deep"]
