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
from lndl_compiler import Compiler, decoding_grammar
from lndl_compiler.cli.main import main
from tests.decoding.walking import accepts, matcher_for, walk

WALKS = 40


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
INHERITED = {
    "allOf": [
        {"$ref": "#/$defs/base"},
        {"properties": {"n": {"maximum": 9}}, "required": ["note"]},
    ],
    "$defs": {"base": {"properties": {"n": {"type": ["integer", "null"], "minimum": 3}}}},
}
TARGETS = [
    *(Invoice, Review, Scalars, Formats, Optionals, Pets, Tables, Tree, Note, None),
    *(list[Cat], Cat | Dog, dict[str, list[int]], RootModel[Cat], INHERITED),
    *(Invoice.model_json_schema(), Pets.model_json_schema()),
]


@pytest.mark.parametrize("dialect", ["llguidance", "gbnf"])
@pytest.mark.parametrize(
    ("target", "tools"),
    [*((target, None) for target in TARGETS), (None, [search, MAIL]), (Cat, [{"name": "now"}])],
    ids=lambda given: getattr(given, "__name__", ""),
)
def test_every_walk_compiles(target, tools, dialect):
    grammar = decoding_grammar(target, tools=tools, dialect=dialect, max_text=30, max_items=3)
    matcher, compiler, random = matcher_for(grammar), Compiler(target, tools=tools), Random(1)
    for _ in range(WALKS if dialect == "llguidance" else WALKS // 4):
        reply = walk(matcher, random)
        result = compiler.compile(reply)
        assert (result.ok, result.diagnostics) == (True, ()), reply


def block(text):
    return f"```lndl\n{text}\n```"


@pytest.mark.parametrize("dialect", ["llguidance", "gbnf"])
def test_what_a_writer_would_want_is_allowed_and_nothing_broken(dialect):
    matcher = matcher_for(decoding_grammar(Tree, tools=[search], dialect=dialect))
    code = 'if (a < b) x <<= 1;\n```\n<li><label>"é"</label></li>'
    answer = block(f'<lvar Tree.name name>{code}</lvar>\nOUT{{name: [name], left: {{name: "b"}}}}')
    calls = block('<lact c1>search(query="a")</lact>\n<lact c2>search(query="", limit=50)</lact>')
    assert accepts(matcher, f"Let me think.\n\n{answer}") and accepts(matcher, calls)
    assert Compiler(Tree).compile(answer).value == Tree(name=code, left=Tree(name="b"))
    for right, wrong in [("c2", "c1"), ("search", "find"), ("50", "51"), ('query="a"', "")]:
        assert not accepts(matcher, calls.replace(right, wrong))
    for right, wrong in [("[name]", "[other]"), ('name: "b"', ""), ("<li>", "</lvar>")]:
        assert not accepts(matcher, answer.replace(right, wrong))


@pytest.mark.parametrize("dialect", ["llguidance", "gbnf"])
@pytest.mark.parametrize("most", [5, 2500])
def test_text_is_bounded(dialect, most):
    matcher = matcher_for(decoding_grammar(dialect=dialect, max_text=most, prose=False))
    for length in (0, most // 2, most, most + 1):
        reply = block(f"<lvar Answer.answer answer>{'x' * length}</lvar>\nOUT{{answer: [answer]}}")
        assert accepts(matcher, reply) == (length <= most)
        assert not accepts(matcher, f"Hm.\n{reply}")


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
        assert accepts(matcher, block(f"OUT{{value: {number}}}")) == fits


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
        ({"max_text": 0}, "at least 1"),
        ({"target": {"properties": {"a": {"$ref": "#"}}, "required": ["a"]}}, "no value"),
        ({"tools": [{"name": "f", "parameters": {"required": ["a b"]}}]}, "no call can"),
    ],
)
def test_what_has_no_grammar_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        decoding_grammar(**{"dialect": "gbnf"} | options)


def test_the_command():
    own = CliRunner().invoke(main, ["grammar", "--dialect", "lark"]).stdout
    assert Lark(own, parser="lalr", start="program").parse("OUT{a: 1}").children[0].data == "out"
    arguments = ["grammar", "--dialect=gbnf", "--schema=examples.invoice.schema:Invoice"]
    printed = CliRunner().invoke(main, [*arguments, "--max-text=80"]).stdout
    assert printed == decoding_grammar(Invoice, dialect="gbnf", max_text=80).text
