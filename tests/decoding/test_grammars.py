import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address
from random import Random
from typing import Annotated, Any, Literal, NotRequired, TypedDict
from uuid import UUID

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from lark import Lark
from pydantic import UUID4, BaseModel, Field, FutureDate, RootModel, field_validator

from examples.invoice.schema import Invoice
from examples.review.schema import Review
from lndl_compiler import Compiler, decoding_grammar, loads
from lndl_compiler.cli.main import main
from lndl_compiler.writer.spelling import argument_name
from runtime_bridge import Answer, Turn
from tests.decoding.walking import XGrammar, accepts, matcher_for, walk


class Level(Enum):
    LOW = 1
    HIGH = 2


class Scalars(BaseModel):
    text: str
    null: bool
    level: Level
    odd: Literal[" a", "</lvar>", "none", 'é"\b', None]
    share: float = Field(ge=0, lt=1)
    low: int = Field(ge=-40, le=-7)
    price: Decimal = Field(gt=0, decimal_places=2)
    code: str = Field(pattern=r"^[A-Z]{2}-\d+(\.[^\s.]*)?$")
    short: str = Field(min_length=2, max_length=3, alias="short name")
    big: float


class Formats(BaseModel):
    day: date
    moment: datetime
    clock: time | None
    length: timedelta
    ids: tuple[UUID, UUID4]
    host: IPv4Address


class Optionals(TypedDict):
    nickname: NotRequired[str]
    age: NotRequired[int | None]
    tags: NotRequired[set[str] | None]


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int


class Dog(BaseModel):
    kind: Literal["dog"]
    value: str | None = None


class Pets(BaseModel):
    best: Annotated[Cat | Dog, Field(discriminator="kind")]
    others: list[Cat | Dog | None] = Field(min_length=1)
    size: int | str | list[int]


class Tables(BaseModel):
    counts: dict[str, int]
    by_level: dict[Level, list[Cat]]
    by_day: dict[date, bool]
    rows: list[list[float]]


class Tree(BaseModel):
    name: str
    left: "Tree | None" = None


class Approve(BaseModel):
    reason: str


class Reject(BaseModel):
    reason: str


class Votes(BaseModel):
    votes: list[Approve | Reject | None]


class Line(BaseModel):
    sku: str
    count: int = 1


class Order(BaseModel):
    id: int
    lines: list[Line]


class Shop(BaseModel):
    about: str
    orders: list[Order]


class Team(BaseModel):
    name: str
    orders: list[Order] | None
    best: Line
    spare: Line | None = None
    below: "list[Team]" = []


@dataclass
class Note:
    note: str
    extra: Any


def search(
    query: str, limit: Annotated[int, Field(ge=1, le=50)] = 10, where: Cat | None = None
): ...


MAIL = {
    "name": "mail.send-now",
    "inputSchema": {
        "properties": {
            "cc": {"items": {"type": "string"}},
            "from": {"format": "email", "type": "string"},
        },
        "required": ["from"],
    },
}
ODATA = {
    "name": "list",
    "parameters": {
        "properties": {"$filter": {"type": "string"}, "page[size]": {"type": "integer"}},
        "required": ["page[size]"],
    },
}
INHERITED = {
    "allOf": [
        {"$ref": "#/$defs/base"},
        {"properties": {"n": {"maximum": 9}}, "required": ["note"]},
    ],
    "$defs": {"base": {"properties": {"n": {"type": ["integer", "null"], "minimum": 3}}}},
}
NESTED_ID = {
    "properties": {"city": {"$ref": "https://example.test/place#city"}},
    "required": ["city"],
    "$defs": {
        "place": {
            "$id": "https://example.test/place",
            "$defs": {"city": {"$anchor": "city", "$ref": "#/$defs/name"}, "name": {"enum": ["a"]}},
        }
    },
}
LOOPING = {
    "properties": {"x": {"$ref": "#/$defs/x"}, "at": {"type": "string", "format": "date-time"}},
    "allOf": [{"$ref": "#"}],
    "anyOf": [{"required": ["x"]}, {"required": ["at"]}],
    "$defs": {
        "x": {"anyOf": [{"type": "integer"}, {"type": "array", "items": {"$ref": "#/$defs/x"}}]}
    },
}
PATTERNED = {
    "patternProperties": {"^x-[a-f]{9}$": {"type": "integer"}},
    "additionalProperties": False,
}
EITHER = {
    "anyOf": [
        {"properties": {"value": {"type": "string", "enum": ["a", None]}}},
        {"properties": {"n": {"enum": [1, 5], "minimum": 2}}},
    ]
}
TARGETS = [
    *(Invoice, Review, Scalars, Formats, Optionals, Pets, Tables, Tree, Note, None, Votes, Shop),
    list[Team],
    *(list[Cat], Cat | Dog, dict[str, list[int]], RootModel[Cat], Approve | Reject),
    *(INHERITED, NESTED_ID, LOOPING, PATTERNED, EITHER, Cat | None, {}),
    *(Invoice.model_json_schema(), Pets.model_json_schema()),
]
ENGINES = ["llguidance", "gbnf", "xgrammar"]
each_engine = pytest.mark.parametrize("engine", ENGINES)


def matcher_of(engine, target=None, **options):
    dialect = "llguidance" if engine == "llguidance" else "gbnf"
    grammar = decoding_grammar(target, dialect=dialect, **options)
    return XGrammar.of(grammar) if engine == "xgrammar" else matcher_for(grammar)


@pytest.mark.parametrize(
    ("engine", "form", "walks"),
    [
        ("llguidance", "compact", 20),
        ("llguidance", "tags", 8),
        ("gbnf", "compact", 3),
        ("xgrammar", "compact", 3),
    ],
)
@pytest.mark.parametrize(
    ("target", "tools", "chains"),
    [
        *((target, None, False) for target in TARGETS),
        *((None, [search, MAIL, ODATA], chains) for chains in (False, True)),
        (Cat, [{"name": "now"}], False),
    ],
    ids=lambda given: getattr(given, "__name__", ""),
)
def test_random_replies_that_the_grammar_allows_compile_cleanly(
    target, tools, chains, engine, form, walks
):
    options = {"tools": tools, "chains": chains}
    matcher = matcher_of(engine, target, form=form, max_text=30, max_items=3, **options)
    compiler, random = Compiler(target, **options), Random(1)
    for _ in range(walks):
        reply = walk(matcher, random)
        result = compiler.compile(reply)
        assert (result.ok, result.diagnostics) == (True, ()), reply


def block(text):
    return f"```lndl\n{text}\n```"


CODE = 'if (a < b) x <<= 1;\n```\n<li><label>"é"</label></li>'


@each_engine
def test_the_tags_form_allows_what_a_writer_would_want_and_nothing_broken(engine):
    matcher = matcher_of(engine, Tree, tools=[search], form="tags")
    answer = block(f'<lvar Tree.name name>{CODE}</lvar>\nOUT{{name: [name], left: {{name: "b"}}}}')
    calls = block('<lact c1>search(query="a")</lact>\n<lact c2>search(query="", limit=50)</lact>')
    assert accepts(matcher, f"Let me think.\n\n{answer}") and accepts(matcher, calls)
    assert Compiler(Tree).compile(answer).value == Tree(name=CODE, left=Tree(name="b"))
    for right, wrong in [("c2", "c1"), ("search", "find"), ("50", "51"), ('query="a"', "")]:
        assert not accepts(matcher, calls.replace(right, wrong))
    for right, wrong in [("[name]", "[other]"), ('name: "b"', ""), ("<li>", "</lvar>")]:
        assert not accepts(matcher, answer.replace(right, wrong))


@each_engine
def test_the_compact_form_has_tables_and_tags_for_text(engine):
    matcher = matcher_of(engine, Shop)
    rows = 'orders(id,lines(sku,count)):[[1,[["a",2],["b",null]]],[2,[]]]'
    objects = 'orders:[{id:1,lines:[{sku:"a",count:2},{sku:"b"}]},{id:2,lines:[]}]'
    lines = [Line(sku="a", count=2), Line(sku="b")]
    orders = [Order(id=1, lines=lines), Order(id=2, lines=[])]
    table = f"<lvar about>{CODE}</lvar>\nOUT{{about:about,{rows}}}"
    for reply in (table, block(table), f"Hm.\n{table}\n", table.replace(rows, objects)):
        assert accepts(matcher, reply)
        assert loads(reply, Shop) == Shop(about=CODE, orders=orders)
    for right, wrong in [(":about", ':"x"'), ("[2,[]]", "[2]"), ('"b"', "null"), (",2]", ", 2]")]:
        assert not accepts(matcher, table.replace(right, wrong))
    assert not accepts(matcher, table.rpartition("\n")[2])


@each_engine
def test_the_grammar_accepts_the_table_header_that_the_guidance_shows(engine):
    def save(teams: list[Team]): ...

    columns = "(name,orders(id,lines(sku,count)),best.sku,best.count,spare,below)"
    rows = '[["a",[[1,[["x",2]]]],"y",null,null,[]],["b",null,"z",3,{sku:"w"},null]]'
    teams = [
        Team(name="a", orders=[Order(id=1, lines=[Line(sku="x", count=2)])], best=Line(sku="y")),
        Team(name="b", orders=None, best=Line(sku="z", count=3), spare=Line(sku="w")),
    ]
    assert f"value{columns}:" in Turn("Go.", target=list[Team]).guidance
    matcher, reply = matcher_of(engine, list[Team]), f"OUT{{value{columns}:{rows}}}"
    assert accepts(matcher, reply) and loads(reply, list[Team]) == teams
    assert not accepts(matcher, reply.replace('"y"', "null"))
    columns = columns.replace("best.sku,best.count", "best")
    rows = rows.replace('"y",null', '{sku:"y"}').replace('"z",3', '{sku:"z",count:3}')
    assert f"teams{columns}=" in Turn("Go.", tools=[save], policy="agent").guidance
    call = block(f"<lact r1>save(teams{columns}={rows})</lact>")
    assert accepts(matcher_of(engine, tools=[save]), call)
    (read,) = Compiler(tools=[save]).compile(call).calls
    assert [Team(**team) for team in read.arguments["teams"]] == teams


@each_engine
def test_an_edit_takes_any_header(engine):
    matcher = matcher_of(engine, list[Team], policy="lndl")
    edit = (
        'EDIT{teams[0].members[40:](name,"e mail"):[["a","b"]],teams[0].lead:"x",'
        'teams[1:](name,members(name,pets(kind)),tax.code):[["c",[["d",[["e"]]]],"f"]]}'
    )
    assert accepts(matcher, block(edit))
    for right, wrong in [("(kind)", "()"), ("(kind))", "(kind)"), ("tax.code", "tax.")]:
        assert not accepts(matcher, block(edit.replace(right, wrong)))


@each_engine
def test_the_grammar_lets_an_argument_name_a_tag_or_an_earlier_result(engine):
    first = f"<lvar query1>{CODE}</lvar>\n<lact r1>search(query=query1)</lact>"
    both = first + '\n<lact r2>search(query="a",where={kind:"cat",lives:r1[0].id})</lact>'
    plain, chained = (matcher_of(engine, tools=[search], chains=on) for on in (False, True))
    assert accepts(plain, block(first)) and not accepts(plain, first)
    assert accepts(chained, block(both)) and not accepts(plain, block(both))
    assert not accepts(chained, block(both.replace("r1[", "r2[")))
    assert not accepts(plain, block(first.replace("=query1", '="a"')))
    compiler = Compiler(tools=[search], chains=True)
    assert compiler.compile(block(both)).calls[0].arguments == {"query": CODE}


@each_engine
def test_any_argument_name_can_be_written(engine):
    reply = f'<lact r1>list({argument_name("$filter")}="a","page[size]"=5)</lact>'
    assert accepts(matcher_of(engine, tools=[ODATA]), block(reply))
    (call,) = Compiler(tools=[ODATA]).compile(reply).calls
    assert call.arguments == {"$filter": "a", "page[size]": 5}


@each_engine
def test_members_that_look_alike_are_named(engine):
    matcher, reply = matcher_of(engine, Votes), 'OUT{votes:[{Reject:{reason:"a"}}]}'
    assert accepts(matcher, reply) and loads(reply, Votes).votes == [Reject(reason="a")]
    assert not accepts(matcher, 'OUT{votes:[{reason:"a"}]}')


@each_engine
def test_a_character_class_means_the_same_to_every_engine(engine):
    matcher = matcher_of(engine, {"type": "string", "pattern": "^[-/0_aā-ą😀]$"})
    taken = [c for c in "-./019A_`ab\u02faĀāąĆ😀😁" if accepts(matcher, f'OUT{{value:"{c}"}}')]
    assert "".join(taken) == "-/0_aāą😀"


def test_an_optional_target_may_be_null():
    matcher = matcher_of("llguidance", Cat | None)
    assert accepts(matcher, 'OUT{kind:"cat",lives:9}') and accepts(matcher, "OUT{value:null}")
    assert loads("OUT{value:null}", Cat | None) is None


def test_only_a_python_type_takes_a_time_with_no_offset():
    for target, takes in [(datetime, True), ({"type": "string", "format": "date-time"}, False)]:
        matcher = matcher_of("llguidance", target)
        assert accepts(matcher, 'OUT{value:"2026-01-31T09:30:00+01:00"}')
        assert accepts(matcher, 'OUT{value:"2026-01-31T09:30:00"}') == takes


@each_engine
@pytest.mark.parametrize("most", [5, 2500])
def test_text_and_lists_are_bounded(engine, most):
    texts = matcher_of(engine, max_text=most, prose=False)
    lists = matcher_of(engine, list[bool], max_items=most, prose=False)
    for length in (0, most // 2, most, most + 1):
        reply = f"<lvar answer>{'x' * length}</lvar>\nOUT{{answer:answer}}"
        assert accepts(texts, reply) == (length <= most)
        assert not accepts(texts, f"Hm.\n{reply}")
        assert accepts(lists, f"OUT{{value:[{','.join(['true'] * length)}]}}") == (length <= most)


def test_no_gbnf_rule_is_past_llama_cpps_limit_on_repeats():
    schema = {"items": {"type": "string", "maxLength": 5000}, "maxItems": 2**31}
    for rule in decoding_grammar(schema, dialect="gbnf").text.splitlines():
        if counted := re.search(r"\{(?:\d+,)?(\d+)\}", rule):
            assert int(counted[1]) < 2000 and re.fullmatch(r"\S+ ::= [^\s(]+", rule)


@each_engine
def test_the_grammar_allows_max_calls_and_no_more(engine):
    matcher = matcher_of(engine, tools=[search], max_calls=100, chains=True)
    calls = [f'<lact r{number}>search(query="a")</lact>' for number in range(1, 102)]
    assert accepts(matcher, block("\n".join(calls[:100])))
    assert not accepts(matcher, block("\n".join(calls)))


def test_wide_and_deep_schemas_get_a_grammar():
    wide = {"properties": {f"f{n}": {"type": "boolean"} for n in range(600)}}
    assert accepts(matcher_of("llguidance", wide), "OUT{f1:true,f599:false}")
    deep = {"type": "null"}
    for _ in range(20):
        deep = {"properties": {"a": deep}, "required": ["a"]}
    assert accepts(matcher_of("llguidance", deep), "OUT" + "{a:" * 20 + "null" + "}" * 20)


cents = st.integers(-1500, 1500).map(lambda n: n / 100) | st.integers(-1200, 1200)


@settings(max_examples=60)
@given(cents, cents, st.booleans(), st.sampled_from(["integer", "number"]), st.lists(cents))
def test_ranges_are_exact(low, width, exclusive, kind, numbers):
    high = round(low + abs(width) + 2, 2)
    names = ("exclusiveMinimum", "exclusiveMaximum") if exclusive else ("minimum", "maximum")
    schema = {"type": kind, **dict(zip(names, (low, high), strict=True))}
    matcher = matcher_for(decoding_grammar(schema, dialect="llguidance"))
    for number in (*numbers, low, high, int(low), int(high), round(low - 0.001, 3)):
        fits = low < number < high if exclusive else low <= number <= high
        fits &= kind == "number" or isinstance(number, int)
        assert accepts(matcher, f"OUT{{value:{number}}}") == fits


def test_what_is_not_enforced_is_named():
    class Loose(BaseModel):
        step: int = Field(multiple_of=5)
        word: str = Field(pattern=r"\bx")
        due: FutureDate
        counts: dict[str, int]
        name: str

        @field_validator("name")
        @classmethod
        def check(cls, name):
            return name

    grammar = decoding_grammar(Loose, dialect="gbnf")
    assert grammar.unenforced == (
        "Loose.step: multipleOf",
        r"Loose.word: pattern \bx",
        "Loose.due: now_op",
        "Loose.counts: that no key is written twice",
        "Loose.name: a validator",
    )
    assert str(grammar).startswith("# Not enforced: Loose.step: multipleOf\n")
    assert decoding_grammar(Invoice, dialect="gbnf").unenforced == ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "ebnf"}, "no dialect"),
        ({"dialect": "lark", "target": Cat}, "takes no schema"),
        ({"form": "json"}, "no form"),
        ({"max_text": 0}, "at least 1"),
        ({"target": {"properties": {"a": {"$ref": "#"}}, "required": ["a"]}}, "no value"),
        (
            {
                "tools": [
                    {"name": "f", "parameters": {"required": ["a"], "properties": {"a": False}}}
                ]
            },
            "no call can",
        ),
    ],
)
def test_what_has_no_grammar_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        decoding_grammar(**{"dialect": "gbnf"} | options)


def test_the_grammar_command_prints_the_requested_grammar():
    own = CliRunner().invoke(main, ["grammar", "--dialect", "lark"]).stdout
    assert Lark(own, parser="lalr", start="program").parse("OUT{a: b}").children[0].data == "out"
    arguments = ["grammar", "--dialect=gbnf", "--schema=examples.invoice.schema:Invoice"]
    printed = CliRunner().invoke(main, [*arguments, "--max-text=80"]).stdout
    assert printed == decoding_grammar(Invoice, dialect="gbnf", max_text=80).text
    tags = CliRunner().invoke(main, [*arguments, "--form=tags", "--chains"]).stdout
    assert tags == decoding_grammar(Invoice, dialect="gbnf", form="tags", chains=True).text


@pytest.mark.parametrize("dialect", ["gbnf", "llguidance"])
def test_a_grammar_follows_the_agent_policy(dialect):
    def find(text: str): ...

    def matcher(target):
        options = {"dialect": dialect, "policy": "agent", "max_text": 30, "max_calls": 2}
        return matcher_for(decoding_grammar(target, tools=[find], **options))

    calls = ['<lact r1>find(text="a")</lact>', '<lact r1_2>next_part(result="r1",part=2)</lact>']
    assert all(accepts(matcher(Answer), text) for text in ("Hello!", *calls))
    assert not accepts(matcher(Cat), "Hello!") and not accepts(matcher(None), "Hello!")
