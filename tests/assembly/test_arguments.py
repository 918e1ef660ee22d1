"""Arguments that name a value, a note or another call's result."""

import pickle
from collections import namedtuple
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Literal

import pytest
from pydantic import BaseModel, Field, SecretStr, create_model

from lndl_compiler import Compiler


class Edit(BaseModel):
    old: str
    times: int = 1


def tool(
    text: str | None = None,
    count: int = 0,
    mode: Literal["fast", "slow"] = "fast",
    tags: list[str] = (),
    edits: list[Edit] = (),
    day: date | None = None,
): ...


def arguments(reply, results=None, notes=None, **options):
    result = Compiler(**options).compile(reply, results, notes)
    assert [found for found in result.diagnostics if found.severity != "info"] == []
    return {call.name: call.arguments for call in result.calls}


def error(reply, results=None, notes=None, **options):
    result = Compiler(**options).compile(reply, results, notes)
    (found,) = [found for found in result.diagnostics if found.severity == "error"]
    assert result.calls == []
    return found.code, reply[slice(*found.span)], found.message


@pytest.mark.parametrize(
    ("body", "written", "expected"),
    [
        ("null and void", "text=v", {"text": "null and void"}),
        (" 12 ", "text=v", {"text": " 12 "}),
        (" 12 ", "count=v", {"count": 12}),
        ("Slow", "mode=v", {"mode": "slow"}),
        ('["a", "b"]', "tags=v", {"tags": ["a", "b"]}),
        ('["a"]', "tags=[v]", {"tags": ['["a"]']}),
        ("3", "edits=[{old: v, times: v}]", {"edits": [{"old": "3", "times": 3}]}),
        ("3", "edits(old, times)=[[v, null]]", {"edits": [{"old": "3"}]}),
        ("2026-01-31", "day=v", {"day": "2026-01-31"}),
        ("x", "v", {"text": "x"}),
    ],
)
def test_a_value_takes_its_parameters_type(body, written, expected):
    reply = f"<lvar v>{body}</lvar>\n<lact a>tool({written})</lact>"
    assert arguments(reply, tools=[tool]) == {"a": expected}


@pytest.mark.parametrize(
    ("reply", "code", "place", "words"),
    [
        ("<lvar v>many</lvar>\n<lact a>tool(count=v)</lact>", "invalid-argument", "count=v", "int"),
        ("<lact a>tool(text=src)</lact>", "invalid-call", "src", "<lvar src>"),
        ("<lvar src>x</lvar>\n<lact a>tool(text=srcs)</lact>", "invalid-call", "srcs", "`src`?"),
        ("<var v>x</var>\n<lact a>tool(text=v)</lact>", "invalid-call", "v", "<lvar v>"),
        ("<lvar v>x</lvar>\n<lact a>tool(text=v.y)</lact>", "invalid-call", "v.y", "only text"),
        ("<lact a>tool(text=note.k)</lact>", "invalid-call", "note.k", "not a declared"),
        ('<lvar v>x</lvar>\n<lact a>tool(tags=["v"])</lact>', "ambiguous-value", '"v"', "quotes"),
        ("<lact a>tool()</lact>\n<lact b>tool(text=a)</lact>", "invalid-call", "a", "result"),
    ],
)
def test_a_bad_name_in_an_argument_gives_one_error_at_its_place(reply, code, place, words):
    found = error(reply, tools=[tool])
    assert found[:2] == (code, place)
    assert words in found[2]


def test_a_quoted_alias_stays_text_when_the_alias_is_also_used():
    reply = '<lvar v>x</lvar>\n<lact a>f(name="v", text=v)</lact>'
    assert arguments(reply) == {"a": {"name": "v", "text": "x"}}


def test_a_value_passed_to_a_finished_call_is_not_reported_as_unused():
    assert arguments("<lvar v>x</lvar>\n<lact a>f(x=v)</lact>\nOUT{n: [a]}", {"a": 1}) == {}


def test_a_note_passed_as_an_argument_in_a_later_round_keeps_its_whitespace():
    declared = Compiler().compile("<lvar note.src s>\n  a\n  b\n</lvar>")
    notes = pickle.loads(pickle.dumps(declared)).notes
    assert notes == {"src": "a\nb"}
    assert arguments("<lact a>f(x=note.src)</lact>", notes=notes) == {"a": {"x": "  a\n  b\n"}}


def test_an_earlier_result_as_an_argument_is_refused_unless_chains_are_on():
    assert error("<lact a>f(x=r)</lact>", {"r": 1})[:2] == ("invalid-call", "r")


class User(BaseModel):
    user_id: int = Field(serialization_alias="id")
    since: date
    token: SecretStr = SecretStr("hunter2")
    hidden: str = Field("x", exclude=True)

    def drop(self): ...


@dataclass
class Page:
    users: list
    total: Decimal = Decimal("1.50")

    @property
    def danger(self):
        raise AssertionError("a path ran a property")


CYCLE = []
CYCLE.append(CYCLE)
RESULTS = {
    "page": Page([User(user_id=7, since=date(2026, 1, 31))]),
    "row": namedtuple("Row", "id name")(1, "Ann"),
    "odd": {"a b": {3: None}, "bytes": b"\xff", "cycle": CYCLE, "lazy": iter([1])},
    "failed": OSError("down"),
}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("page.users[0].id", 7),
        ("page.users[-1].since", "2026-01-31"),
        ("page.total", 1.5),
        ("row.name", "Ann"),
        ("row[0]", 1),
        ('odd["a b"][3]', None),
    ],
)
def test_a_dotted_or_indexed_argument_picks_that_part_of_an_earlier_result(path, expected):
    assert arguments(f"<lact a>f(x={path})</lact>", RESULTS, chains=True) == {"a": {"x": expected}}


@pytest.mark.parametrize(
    "path",
    [
        *(
            "page.danger",
            "page.users[0].drop",
            "page.users[0].hidden",
            "page.users[1]",
            "row.count",
        ),
        *("page.users[0].token", "page", "page.__class__", "odd.keys", "row.name[0]", "failed"),
        *("odd.bytes", "odd.cycle", "odd.lazy"),
    ],
)
def test_a_path_to_a_hidden_or_missing_part_of_a_result_is_refused(path):
    code, place, message = error(f"<lact a>f(x={path})</lact>", RESULTS, chains=True)
    assert (code, place) == ("invalid-argument", path)
    assert "hunter2" not in message


def test_a_null_result_is_refused_instead_of_becoming_the_parameters_default():
    reply = "<lact a>tool(count=r.id)</lact>"
    assert error(reply, {"r": {"id": None}}, tools=[tool], chains=True)[0] == "invalid-argument"


CHAIN = """<lact c>tool(text=a.name, count=b)</lact>
<lact a>tool()</lact>
<lact b>tool(text=a.name)</lact>
<lact d>tool(count=a.name)</lact>"""


def test_a_chain_comes_in_waves():
    compiler = pickle.loads(pickle.dumps(Compiler(tools=[tool], chains=True)))
    first = compiler.compile(CHAIN)
    assert [call.name for call in first.calls] == ["a"]
    (second,) = compiler.compile(CHAIN, {"a": {"name": "Ann"}, "d": 0}).calls
    assert (second.name, second.arguments) == ("b", {"text": "Ann"})
    (refused,) = compiler.compile(CHAIN, {"a": {"name": "Ann"}}).diagnostics
    assert "`count` of `tool` is not valid" in refused.message
    (last,) = compiler.compile(CHAIN, {"a": {"name": "Ann"}, "b": 2, "d": 0}).calls
    assert last.arguments == {"text": "Ann", "count": 2}


def test_out_brings_only_the_calls_that_it_needs():
    result = Compiler(chains=True).compile(CHAIN + "\nOUT{n: b}")
    assert [call.name for call in result.calls] == ["a"]
    assert [found.line for found in result.diagnostics] == [1, 4]


@pytest.mark.parametrize(
    ("later", "code"),
    [
        ("tool(text=a, count='x')", "invalid-argument"),
        ("tool(text=a, day='soon')", "invalid-argument"),
        ("tool(edits=[{times: a}])", "missing-argument"),
        ("tool(txt=a)", "unknown-argument"),
        ("tol(text=a)", "unknown-tool"),
        ("tool(text=b)", "invalid-call"),
        ("tool(text=z)", "invalid-call"),
    ],
)
def test_a_later_call_is_checked_before_any_runs(later, code):
    reply = f"<lact a>tool()</lact>\n<lact b>{later}</lact>"
    assert error(reply, tools=[tool], chains=True)[0] == code


def test_a_long_chain_needs_no_deep_stack():
    reply = "\n".join(f"<lact r{n + 1}>f(x=r{n})</lact>" for n in range(1500)) + "\nOUT{n: r1500}"
    assert arguments(reply, {"r0": 0}, chains=True) == {"r1": {"x": 0}}


@pytest.mark.parametrize("written", ["{c}", "{{ c }}", "Dear {c},"])
def test_a_placeholder_for_an_unused_value_is_refused(written):
    reply = f'<lvar c>Ann</lvar>\n<lact w>tool(text="{written}"%s)</lact>'
    assert error(reply % "")[:2] == ("ambiguous-value", f'"{written}"')
    assert arguments(reply % ", tags=[c]")["w"]["text"] == written


@pytest.mark.parametrize("written", ["{u.id}", "Dear {u},", "u[0].id"])
def test_a_quoted_result_is_refused_under_chains(written):
    reply = f'<lact u>find()</lact>\n<lact w>tool(text="{written}")</lact>'
    assert error(reply, chains=True)[:2] == ("ambiguous-value", f'"{written}"')


@pytest.mark.parametrize(
    "written", ["paris", "$paris", "${paris}", "x^{paris}", "paris.txt", "paris[", "w"]
)
def test_text_that_only_resembles_a_result_is_text(written):
    reply = f'<lact paris>find("paris")</lact>\n<lact w>tool(text="{written}")</lact>'
    assert arguments(reply, chains=True)["w"] == {"text": written}


def test_a_tags_text_is_read_as_a_date_or_as_exact_numbers():
    def pay(day: date, amounts: list[Decimal]): ...

    reply = "<lvar d> 2026-01-31 </lvar><lvar a>[0.1234567890123456789012]</lvar>"
    given = arguments(f"{reply}<lact p>pay(day=d, amounts=a)</lact>", tools=[pay])["p"]
    assert (given["day"], str(given["amounts"][0])) == ("2026-01-31", "0.1234567890123456789012")


def test_a_quoted_path_is_refused_where_the_tool_says_that_it_returns_that_key():
    def find() -> Edit: ...

    reply, options = '<lact u>find()</lact>\n<lact w>tool("u.%s")</lact>', {"tools": [find, tool]}
    assert error(reply % "old", chains=True, **options)[0] == "ambiguous-value"
    assert arguments(reply % "txt", chains=True, **options)["w"] == {"text": "u.txt"}


@pytest.mark.parametrize(
    ("name", "body", "written", "code"),
    [
        ("count", "", "12.000", "ambiguous-value"),
        ("count", "12.000", "v", "ambiguous-value"),
        ("text", "null", "v", "ambiguous-value"),
        ("tags", "one\ntwo", "v", "split-lines"),
        ("tags", "Steps:\n- one", "v", "ambiguous-value"),
    ],
)
def test_a_value_means_the_same_in_out_and_as_an_argument(name, body, written, code):
    target = create_model("Same", text=(str | None, None), count=(int, 0), tags=(list[str], []))
    declared = f"<lvar v>{body}</lvar>\n" * bool(body)
    for reply in (f"OUT{{{name}:{written}}}", f"<lact a>tool({name}={written})</lact>"):
        (found,) = Compiler(target, tools=[tool]).compile(declared + reply).diagnostics
        assert found.code == code


def test_a_literal_argument_converts_to_a_compatible_type_and_is_otherwise_refused():
    given = arguments("<lact a>tool(count=12.0, mode=slow)</lact>", tools=[tool])["a"]
    assert repr(given) == "{'count': 12, 'mode': 'slow'}"
    for written in ('count="five"', "text=5.5", 'tags="a"', 'mode="Slow"', 'edits=[["a"]]'):
        assert error(f"<lact a>tool({written})</lact>", tools=[tool])[0] == "invalid-argument"


def kinds(
    n: int = 0,
    x: float = 0,
    on: bool = False,
    s: str = "",
    ids: list[int] | None = None,
    either: int | str = 0,
    by: dict[str, int] | None = None,
    texts: list[str] | str = "",
): ...


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ('n="4",x="-2.5"', {"n": 4, "x": -2.5}),
        ("s=600123", {"s": "600123"}),
        ("""ids="[4,5]",by='{"a":1}' """, {"ids": [4, 5], "by": {"a": 1}}),
        ('ids=["4"]', {"ids": [4]}),
        ('either="4",texts="[4]"', {"either": "4", "texts": "[4]"}),
        ("s=“a，b”，n=−2，by={a=1，b：2}", {"s": "a，b", "n": -2, "by": {"a": 1, "b": 2}}),
        ("by={a=1},n=2", {"by": {"a": 1}, "n": 2}),
    ],
)
def test_an_argument_with_one_reading_converts(written, read):
    assert arguments(f"<lact a>kinds({written})</lact>", tools=[kinds])["a"] == read


@pytest.mark.parametrize(
    "written",
    [
        'on="true"',
        'on="1"',
        "on=1",
        "s=1.10",
        "s=true",
        "s=1_000",
        'n="1,000"',
        'n="1.000"',
        'n=""',
        'ids="4"',
        'ids="(4,5)"',
        'ids="null"',
        'ids="[4,5"',
        "n=1，000",
        'ids="[5, 1,249]"',
        's=“a", either="3”',
    ],
)
def test_an_ambiguous_or_malformed_argument_is_refused_instead_of_converted(written):
    assert not Compiler(tools=[kinds]).compile(f"<lact a>kinds({written})</lact>").ok


def test_a_result_in_a_chain_does_not_convert():
    chain = Compiler(tools=[kinds], chains=True)
    reply = "<lact a>kinds()</lact><lact b>kinds(n=a)</lact>"
    assert chain.compile(reply, {"a": 4}).ok and not chain.compile(reply, {"a": "4"}).ok


def test_a_mistyped_key_inside_an_argument_is_not_dropped():
    found = error('<lact a>tool(edits=[{old: "a", time: 2}])</lact>', tools=[tool])
    assert found[:2] == ("unknown-argument", "time: 2")
