import dataclasses
import runpy
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import UUID, uuid4

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, RootModel, SecretStr

from lndl_compiler import ActionCall, Compiler, dumps, loads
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


Home = holder(Address)


def few(items):
    return st.lists(items, max_size=3)


numbers = st.floats(allow_nan=False, allow_infinity=False)
CODE = 'if re.match(r"\\d", "a"):\n    print("b")\n    stop()'
words = (
    texts
    | st.sampled_from(["", "null", "None", "1", "[a]", "x", "value", '{"a": 1}', "a\nb", "C:\temp"])
    | st.builds("{1}{0}{2}".format, st.just(CODE), texts, texts)
)
plain = st.recursive(
    st.none() | st.booleans() | st.integers() | numbers | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=6,
)
rows = few(st.fixed_dictionaries({"a": plain, "b c": numbers}, optional={"d": words}))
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
@settings(max_examples=30)
@given(data=st.data())
def test_a_value_reads_back_the_same(annotation, values, data):
    member = data.draw(values)
    for value in (holder(annotation)(x=member), RootModel[annotation](member)):
        for compact in (False, True):
            reply = dumps(value, compact=compact)
            result = Compiler(type(value)).compile(reply)
            assert (result.value, result.diagnostics) == (value, ()), reply


@settings(max_examples=200)
@given(plain | rows, st.booleans())
def test_plain_data_reads_back_the_same(value, compact):
    assert loads(dumps(value, compact=compact), type(value)) == value


@pytest.mark.parametrize(
    ("value", "target", "block"),
    [
        ({"a b": [1, 2.5], "c": None}, None, 'OUT{"a b":[1,2.5],c:null}'),
        ([1, 249.25], list[float], "OUT{value:[1, 249.25]}"),
        ([{"a": 1}], list, "OUT{value:[{a:1}]}"),
        ([{"a": 1, "b": 249.25}, {"b": 3, "a": 2}], list, "OUT{value(a,b):[[1,249.25],[2,3]]}"),
        ([{"a": 1, "b": 2}, {"a": 3}], list, "OUT{value:[{a:1,b:2},{a:3}]}"),
        ([Point(1.0, None), Point(2.0)], None, 'OUT{value(x,label):[[1.0,null],[2.0,"origin"]]}'),
        (
            [{"x": 1, "y": 2}, {"x": 3, "y": 4}, {"x": 5}],
            {"items": {"properties": {"x": {"type": "integer"}, "y": {"type": "integer"}}}},
            "OUT{value(x,y):[[1,2],[3,4],[5,null]]}",
        ),
        (
            [Order(ref=ref, lines=[Line(desc="A", qty=2, price="1.50")]) for ref in "xy"],
            None,
            'OUT{value(ref,lines(desc,qty,price)):[["x",[["A",2,1.50]]],["y",[["A",2,1.50]]]]}',
        ),
        (
            [Home(x=Address(city=city, country="FR")) for city in "AB"],
            None,
            'OUT{value(x.city,x.country):[["A","FR"],["B","FR"]]}',
        ),
        ([Cat(name="a"), Dog(name="b")], None, 'OUT{value:[{Cat:{name:"a"}},{Dog:{name:"b"}}]}'),
        (
            {"size": '12" cup', "code": CODE},
            None,
            f'<lvar code>{CODE}</lvar>\nOUT{{size:"12\\" cup",code:code}}',
        ),
        ({"path": "src\tests"}, None, 'OUT{path:"src\\u0009ests"}'),
        ({"a": 1}, {}, "OUT{a:1}"),
    ],
)
def test_dumps_writes_the_expected_compact_form(value, target, block):
    assert dumps(value, target, compact=True) == f"```lndl\n{block}\n```"


TAX = {"properties": {"code": {"type": "string"}, "rate": {"type": "integer"}}}
TAXES = [{"code": "A", "rate": 1}, {"code": "B", "rate": 2}, {"code": "C", "rate": 3}]


@pytest.mark.parametrize(
    ("inner", "last", "columns", "cells"),
    [
        (TAX, {"tax": {"code": "D"}}, "tax.code,tax.rate", '"D",null'),
        (TAX, {"tax": {}}, "tax.code,tax.rate", "null,null"),
        (TAX, {"tax": TAXES[0]}, "tax.code,tax.rate", '"A",1'),
        (TAX | {"type": ["object", "null"]}, {"tax": None}, "tax", "null"),
        (TAX | {"type": ["object", "null"]}, {"tax": {}}, "tax.code,tax.rate", "null,null"),
        ({"properties": {"code": {}, "rate": {}}}, {"tax": {"code": "D"}}, "tax", '{code:"D"}'),
        ({"anyOf": [TAX, {"properties": {"x": {}}}]}, {"tax": {"x": 1}}, "tax", "{x:1}"),
        ({"type": "object"}, {"tax": TAXES[0]}, "tax", '{code:"A",rate:1}'),
    ],
)
def test_an_inner_object_is_dotted_where_that_reads_back_the_same(inner, last, columns, cells):
    schema = {"items": {"properties": {"n": {}, "tax": inner}}}
    value = [*({"n": 1, "tax": tax} for tax in TAXES), {"n": 2} | last]
    reply = dumps(value, schema, compact=True)
    assert f"value(n,{columns}):" in reply and f"[2,{cells}]]" in reply
    assert loads(reply, schema) == value


def test_an_inner_table_may_be_null():
    value = [{"n": 1, "taxes": TAXES[:2]}, {"n": 2, "taxes": None}]
    assert 'value(n,taxes(code,rate)):[[1,[["A",1],["B",2]]],[2,null]]' in dumps(
        value, compact=True
    )


def test_a_first_row_that_spells_its_columns_is_still_data():
    rows = [{"name": "name"}, {"name": "Ann"}]
    assert loads(dumps(rows, compact=True), list) == rows


def test_a_union_member_written_inline_in_out_is_wrapped_in_its_class_name():
    assert 'OUT{value: {Dog: {name: "a\\r"}}}' in dumps(Dog(name="a\r"), Cat | Dog)


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize(
    ("value", "target", "cause"),
    [
        ({"ref": "A", "lines": [{"desc": "x", "qty": "few", "price": 1}]}, Order, "at lines.0.qty"),
        ({"city": "Lyon"}, Address, "at country: it is missing"),
        ([1], Address, "doesn't fit"),
        ({"port": "80"}, {"properties": {"port": {"type": "integer"}}}, "at port"),
        ({"port": 80}, {"properties": {"port": {"type": "string"}}}, "at port"),
        ({"prot": 80}, {"properties": {"port": {}}}, "would not read back.*prot"),
        ({"name": "Rex"}, Cat | Dog, "would not read back"),
        (Cat.model_construct(name=["x", "y"]), None, "would not read back"),
        (holder(date | str)(x=date(2026, 1, 31)), None, "would not read back"),
        (holder(SecretStr)(x="hunter2"), None, "asterisks"),
    ],
)
def test_a_value_that_would_not_come_back_is_refused(value, target, cause, compact):
    with pytest.raises(ValueError, match=cause):
        dumps(value, target, compact=compact)


@pytest.mark.parametrize("compact", [False, True])
def test_plain_data_dumped_for_a_model_reads_back_as_its_validated_value(compact):
    class Visit(BaseModel):
        id: UUID = Field(default_factory=uuid4)
        day: date
        people: Annotated[int, AfterValidator(lambda count, info: min(count, info.context))]

    reply = dumps({"day": "2026-01-31", "people": "3"}, Visit, compact=compact, context=5)
    visit = loads(reply, Visit, context=5)
    assert (visit.day, visit.people) == (date(2026, 1, 31), 3)


names = words | st.sampled_from(["$filter", "page[size]", "from", "from_", "path", "a.b", "r1"])
calls = st.builds(
    ActionCall,
    names,
    st.sampled_from(["read", "files.write-all"]),
    st.dictionaries(names, plain | rows | st.tuples(words), max_size=3),
    st.just(""),
)


@settings(max_examples=200)
@example([ActionCall("from", "read", {}, "")], False)
@given(st.lists(calls, min_size=1, max_size=3), st.booleans())
def test_calls_compile_back_to_the_same_calls(made, compact):
    result = Compiler().compile(dumps(made, compact=compact))
    assert [(call.function, call.arguments) for call in result.calls] == [
        (call.function, call.arguments) for call in made
    ]
    assert {found.code for found in result.diagnostics} <= {"reserved-alias"}


def test_dumps_writes_a_list_of_calls_as_lacts():
    made = [
        ActionCall("content", "write", {"_pos_0": "a.py", "content": f"  {CODE}\n"}, ""),
        ActionCall(
            "7f-a1", "get", {"$filter": [{"a": 1}, {"a": 2}], "page[size]": 5, "from": 1}, ""
        ),
    ]
    assert dumps(made, compact=True) == (
        f"```lndl\n<lvar content2>  {CODE}\n</lvar>\n"
        '<lact content>write("a.py",content=content2)</lact>\n'
        '<lact r2>get("$filter"(a)=[[1],[2]],"page[size]"=5,"from"=1)</lact>\n```'
    )
    assert '<lact r2>get("$filter"=[{"a": 1}, {"a": 2}], "page[size]"=5, "from"=1)<' in dumps(made)


def test_dumps_writes_tags_by_default():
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
