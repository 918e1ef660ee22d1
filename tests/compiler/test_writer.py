import dataclasses
import runpy
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field, RootModel

from lndl_compiler import Compiler, dumps, loads
from tests.compiler.checks import holder
from tests.compiler.strategies import texts
from tests.conformance.targets import Address, Bank, Card, Line, Order, Priority


class Cat(BaseModel):
    name: str


class Dog(BaseModel):
    name: str


@dataclasses.dataclass
class Point:
    x: float
    label: str | None = "origin"


class Note(BaseModel):
    model_config = ConfigDict(extra="allow")
    none: str = Field(alias="the text")
    replies: list["Note"] = []


def few(items):
    return st.lists(items, max_size=3)


numbers = st.floats(allow_nan=False, allow_infinity=False)
words = texts | st.sampled_from(["", "null", "None", "1", "[a]", "x", "value", '{"a": 1}', "a\nb"])
plain = st.recursive(
    st.none() | st.booleans() | st.integers() | numbers | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
addresses = st.builds(Address, city=words, country=words)
decimals = st.decimals(allow_nan=False, allow_infinity=False)
lines = st.builds(Line, desc=words, qty=st.integers(), price=decimals)
notes = st.recursive(
    st.builds(lambda text, more: Note(**{"the text": text, "more": more}), words, plain),
    lambda inner: st.builds(lambda replies: Note(**{"the text": ""}, replies=replies), few(inner)),
    max_leaves=3,
)


FIELDS = [
    (str, words),
    (str | None, words | st.none()),
    (int | str | bool, st.integers() | words | st.booleans()),
    (int | float | None, st.integers() | numbers | st.none()),
    (Decimal | None, decimals | st.none()),
    (Literal["null", "1", 1, "a", "A"] | None, st.sampled_from(["null", "1", 1, "a", "A", None])),
    (tuple[date, datetime, UUID], st.tuples(st.dates(), st.datetimes(), st.uuids())),
    (timedelta, st.timedeltas(timedelta(-999), timedelta(999))),
    (Any, plain),
    (list[str], few(words)),
    (list[str | None] | None, few(words | st.none()) | st.none()),
    (list[list[str]], few(few(words))),
    (list[list[int]], few(few(st.integers()))),
    (set[str], st.sets(words, max_size=3)),
    (str | list[str] | list[int], words | few(words) | few(st.integers())),
    (dict[str, str], st.dictionaries(words, words, max_size=3)),
    (dict[Priority, list[Address]], st.dictionaries(st.sampled_from(Priority), few(addresses))),
    (list[dict[str, int]], few(st.dictionaries(words, st.integers(), max_size=2))),
    (list[Address | None], few(addresses | st.none())),
    (list[list[Address]], few(few(addresses))),
    (list[Order], few(st.builds(Order, ref=words, lines=few(lines)))),
    (list[Card | Bank], few(st.builds(Card, last4=words) | st.builds(Bank, iban=words))),
    (list[Cat | Dog], few(st.builds(Cat, name=words) | st.builds(Dog, name=words))),
    (list[Point], few(st.builds(Point, numbers, words | st.none()))),
    (Note, notes),
]


@pytest.mark.parametrize(("annotation", "values"), FIELDS, ids=[str(kind) for kind, _ in FIELDS])
@settings(max_examples=60)
@given(data=st.data())
def test_a_value_reads_back_the_same(annotation, values, data):
    member = data.draw(values)
    for value in (holder(annotation)(x=member), RootModel[annotation](member)):
        try:
            reply = dumps(value)
        except ValueError:
            # Only an escape can write a CR, and a string carries no class name.
            assert annotation == list[Cat | Dog]
            assert any("\r" in pet.name or "]]" in pet.name for pet in member)
            continue
        result = Compiler(type(value)).compile(reply)
        assert (result.value, result.diagnostics) == (value, ()), reply


@settings(max_examples=300)
@given(plain)
def test_plain_data_reads_back_the_same(value):
    assert repr(loads(dumps(value), type(value))) == repr(value)


def test_the_natural_form():
    order = Order(ref="PO-9", lines=[Line(desc=desc, qty=2, price="1.50") for desc in ("A", " B")])
    expected = """\
```lndl
<lvar Order.ref ref>PO-9</lvar>
<lvar Line.desc desc>A</lvar>
<lvar Line.qty qty>2</lvar>
<lvar Line.price price>1.50</lvar>
<lvar Line.desc desc2><![CDATA[ B]]></lvar>
<lvar Line.qty qty2>2</lvar>
<lvar Line.price price2>1.50</lvar>
OUT{ref: [ref], lines: [[desc, qty, price], [desc2, qty2, price2]]}
```"""
    assert dumps(order) == expected
    assert dumps(order.model_dump(mode="json"), Order.model_json_schema()) == expected


@pytest.mark.parametrize(("folder", "name"), [("invoice", "Invoice"), ("review", "Review")])
def test_the_examples_compile_cleanly_and_round_trip(folder, name):
    example = Path(__file__).parents[2] / "examples" / folder
    target = runpy.run_path(str(example / "schema.py"))[name]
    result = Compiler(target).compile((example / "reply.txt").read_text(encoding="utf-8"))
    assert result.diagnostics == ()
    assert loads(dumps(result.value), target) == result.value


@pytest.mark.parametrize("value", [float("nan"), "\ud800", object(), eval("[" * 40 + "]" * 40)])
def test_what_lndl_cannot_say_is_refused(value):
    with pytest.raises((ValueError, TypeError)):
        dumps({"x": value})
