import pickle
import sqlite3
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, Field

from lndl_compiler import Compiler
from lndl_compiler.syntax.exact_numbers import exact_json, from_exact_json
from lndl_compiler.targets.tools import read_tools
from tests.targets.support import invoke

PARAMETERS = {
    "type": "object",
    "properties": {
        "to": {"type": "array", "items": {"type": "string"}},
        "copies": {"type": "integer", "minimum": 1},
    },
    "required": ["to"],
}


def mail(to: list[str], copies: Annotated[int, Field(ge=1)] = 1):
    """Send it."""


SHAPES = {
    "openai chat": [{"type": "function", "function": {"name": "mail", "parameters": PARAMETERS}}],
    "openai responses": [{"type": "function", "name": "mail", "parameters": PARAMETERS}],
    "anthropic": [{"name": "mail", "input_schema": PARAMETERS}],
    "mcp": {"tools": [{"name": "mail", "inputSchema": PARAMETERS}]},
    "gemini": [{"functionDeclarations": [{"name": "mail", "parametersJsonSchema": PARAMETERS}]}],
    "gemini sdk": {"name": "mail", "parameters": None, "parameters_json_schema": PARAMETERS},
    "bedrock": {
        "tools": [
            {"toolSpec": {"name": "mail", "inputSchema": {"json": PARAMETERS}}},
            {"cachePoint": {"type": "default"}},
        ]
    },
    "function": [mail],
}


@pytest.fixture(params=SHAPES)
def compiler(request):
    return pickle.loads(pickle.dumps(Compiler(tools=SHAPES[request.param])))


def test_positional_arguments_bind_to_names(compiler):
    (call,) = compiler.compile("<lact a>mail(('ana',), 2)</lact>").calls
    assert call.arguments == {"to": ("ana",), "copies": 2}


@pytest.mark.parametrize(
    ("call", "code", "place", "words"),
    [
        ("mial(to=[])", "unknown-tool", "mial", "Did you mean `mail`?"),
        ("mail(too=[])", "unknown-argument", "too=[]", "Did you mean `to`?"),
        ("mail([], 1, 2)", "unknown-argument", "2", "It takes `to`, `copies`."),
        ("mail(copies=1)", "missing-argument", "mail(copies=1)", "needs the argument `to`"),
        ("mail(to=[], copies='x')", "invalid-argument", "copies='x'", "'integer'"),
        ("mail(to=[], copies=true)", "invalid-argument", "copies=true", "'integer'"),
        ("mail(to=[], copies=0)", "invalid-argument", "copies=0", "minimum of 1"),
        ("mail(to=['a', 1.5])", "invalid-argument", "to=['a', 1.5]", "`to.1`"),
        ("mail([], to=[])", "invalid-call", "to=[]", "by position and by name"),
    ],
)
def test_a_wrong_call_is_one_error_at_its_argument(compiler, call, code, place, words):
    reply = f"```lndl\n<lact a>{call}</lact>\n<lact b>mail([])</lact>\n```"
    result = compiler.compile(reply)
    (found,) = result.diagnostics
    assert (found.code, reply[slice(*found.span)], result.calls) == (code, place, [])
    assert words in found.message


def test_a_call_that_will_not_run_is_not_checked(compiler):
    assert compiler.compile("<lact a>nothing()</lact> OUT{x: 1}").value == {"x": 1}


@pytest.mark.parametrize("parameter", ["from", "from_"])
@pytest.mark.parametrize("written", ["from", "from_"])
def test_a_reserved_word_binds_to_its_parameter(parameter, written):
    tools = [{"name": "f", "parameters": {"properties": {parameter: {}}}}]
    (call,) = Compiler(tools=tools).compile(f"<lact a>f({written}=1)</lact>").calls
    assert call.arguments == {parameter: 1}


def test_an_empty_tool_list_refuses_calls_but_omitting_tools_allows_them():
    assert Compiler().compile("<lact a>f()</lact>").ok
    assert not Compiler(tools=[]).compile("<lact a>f()</lact>").ok
    assert not Compiler(tools=[{"name": "f"}]).compile("<lact a>f(x=1)</lact>").ok


def test_a_function_is_called_with_its_annotated_types_and_its_defaults():
    def book(day: date, /, _seat: Literal["a", "b"] = "a", *, schema: int = Field(3), **rest):
        return day, _seat, schema, rest

    (call,) = Compiler(tools=[book]).compile("<lact a>book('2026-01-31', x=1)</lact>").calls
    assert invoke(read_tools([book])["book"], call.arguments) == (
        date(2026, 1, 31),
        "a",
        3,
        {"x": 1},
    )


@pytest.mark.parametrize(
    "tools",
    [
        "mail",
        [{"description": "no name"}],
        [mail, mail],
        [{"name": "f", "args": PARAMETERS}],
        [{"name": "f", "schema": '{"type": "object"}'}],
        [{"name": "f", "parameters": PARAMETERS["properties"]}],
        [{"name": "bash", "type": "bash_20250124"}],
        [lambda: 1],
        [{"name": "f", "parameters": {"type": "string"}}],
        [{"name": "f", "parameters": {"properties": {"x": {"type": "str"}}}}],
    ],
)
def test_bad_definitions_are_refused_at_once(tools):
    with pytest.raises(ValueError, match="tool"):
        Compiler(tools=tools)


def called(function, written):
    (call,) = Compiler(tools=[function]).compile(f"<lact a>{written}</lact>").calls
    (tool,) = read_tools([function]).values()
    return invoke(tool, from_exact_json(exact_json(call.arguments)))


def codes(tools, written):
    return [d.code for d in Compiler(tools=tools).compile(f"<lact a>{written}</lact>").diagnostics]


def query(db: sqlite3.Connection, text: str, tenant: str, **options):
    """Search."""
    return db, text, tenant


BOUND = partial(query, "db", tenant="mine")


@pytest.mark.parametrize("tool", [BOUND, partial(BOUND, n=1)])
def test_an_argument_bound_by_partial_is_hidden_and_cannot_be_overridden(tool):
    described = read_tools([tool])["query"]
    assert (list(described.parameters["properties"]), described.description) == (
        ["text"],
        "Search.",
    )
    assert called(tool, "query('x')") == ("db", "x", "mine")
    assert codes([tool], "query('x', tenant='yours')") == ["unknown-argument"]
    with pytest.raises(TypeError, match="tenant"):
        invoke(described, {"text": "x", "tenant": "yours"})


@pytest.mark.parametrize("digits", ["12345678901234567.89", "19.90", "0.1", "7"])
def test_a_decimal_keeps_its_digits(digits):
    def pay(amount: Decimal, parts: list[Decimal], rate: float):
        return str(amount), str(parts[0]), type(rate)

    assert called(pay, f"pay({digits}, [{digits}], 1.50)") == (digits, digits, float)


def test_null_is_the_default_only_where_it_can_mean_nothing_else():
    def find(text: str, limit: int = 10, after: int | None = 5):
        return limit, after

    assert called(find, "find('x', limit=null, after=null)") == (10, None)
    assert codes([find], "find(null)") == ["invalid-argument"]


def test_a_function_keeps_pydantics_rules_and_its_validators_run_once():
    seen = []

    class Guest(BaseModel):
        name: Annotated[str, Field(pattern=r"^\w+$"), AfterValidator(lambda v: seen.append(v) or v)]

    def book(at: datetime, guest: Guest):
        return at, guest.name

    assert called(book, "book('2026-01-31 09:30', {name: 'Zoë'})") == (
        datetime(2026, 1, 31, 9, 30),
        "Zoë",
    )
    assert seen == ["Zoë"]
    for wrong in ("'soon', {name: 'a'}", "'2026', {name: 'a'}", "'2026-01-31', {name: 'a b'}"):
        assert codes([book], f"book({wrong})") == ["invalid-argument"]


def test_a_tool_says_what_it_returns():
    def count() -> list[int]: ...
    def connect() -> sqlite3.Connection: ...

    tools = read_tools([count, connect, {"name": "f", "outputSchema": {"type": "object"}}])
    listed = {"type": "array", "items": {"type": "integer"}}
    assert [tool.returns for tool in tools.values()] == [listed, None, {"type": "object"}]
