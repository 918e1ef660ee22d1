"""Filling targets. Most tests run against a Python type and against its JSON Schema."""

import dataclasses
import typing
from collections import deque
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple

import pytest
from pydantic import AliasPath, BaseModel, ConfigDict, Field, RootModel, field_validator

from lndl_compiler import ActionCall, Compiler, loads
from tests.assembly.support import Add, Shipment, Tree, tags
from tests.compiler.checks import Refused, check, check_both, codes, holder
from tests.conformance.targets import (
    Address,
    Bank,
    Card,
    Contact,
    Finding,
    Invoice,
    Order,
    Party,
    Priority,
    Row,
    Tagged,
)


class Cat(BaseModel):
    name: str


class Dog(BaseModel):
    name: str


class Note(BaseModel):
    title: str
    body: str


INVALID = Refused("invalid-value")
LYON = {"city": "Lyon", "country": "FR"}
ROME = {"city": "Rome", "country": "IT"}
PLACES = "Address.city c=Lyon; Address.country k=FR; Address.city c2=Rome; Address.country k2=IT"
ACME = {"number": "7", "vendor": {"name": "Acme", "address": LYON}}
BY_CLASS = "Invoice.number n=7; Party.name v=Acme; Address.city c=Lyon; Address.country k=FR"
BY_PATH = (
    "Invoice.number n=7; Invoice.vendor.name v=Acme; "
    "Invoice.vendor.address.city c=Lyon; vendor.address.country k=FR"
)
LINES = "Order.ref r=P; Line.desc d=A; Line.qty q=1; Line.price p=2"
LINE = {"desc": "A", "qty": 1, "price": "2"}
LEAF = {"name": "b", "children": []}


@pytest.mark.parametrize(
    ("annotation", "body", "expected"),
    [
        (int, "-1_000", -1000),
        (int, "12.0", 12),
        *[(int, body, INVALID) for body in ("1.5", "1,000", "", "true", "9" * 5000, "1e999")],
        *[(float, body, INVALID) for body in ("nan", "inf", "15%")],
        (bool, "Yes", True),
        (bool, "maybe", INVALID),
        (str, "007", "007"),
        (str | None, "null", Refused("ambiguous-value")),
        (str | None, "", ""),
        (int | None, "None", None),
        (int | str, "42", "42"),
        (int | bool, "true", True),
        (Literal["a", "A"], "A", "A"),
        (Literal["ab", "AB"], "Ab", INVALID),
        (Literal["none", "low"] | None, "none", "none"),
        (Literal[0, 7], "7", 7),
        (Priority | None, "", None),
        (date, "soon", INVALID),
        (datetime, "2026", INVALID),
        (str, '{"a": [1]}', '{"a": [1]}'),
        (str | list[str], '["a"]', '["a"]'),
        (int | list[int], "[1, 2]", [1, 2]),
        (list[str], "['a', 'b, c']", ["a", "b, c"]),
        (list[str], "[1.10, true]", ["1.10", "true"]),
        (list[str], "[1] See the docs", ["[1] See the docs"]),
        (list[str], "[\n a,\n b\n]", ["a", "b"]),
        (list[str], '```json\n["a"]\n```', ["a"]),
        (list[str], '["a", "b]', INVALID),
        (list[str], "", []),
        (list[str], '{"a": 1}', ['{"a": 1}']),
        (list[str] | None, "null", None),
        (list[str] | None, "[]", []),
        (list[int], "1, 2", INVALID),
        (list[float], "[NaN]", INVALID),
        (list[Address], '{"city": "Lyon", "country": "FR"}', [LYON]),
        (Address | None, "", None),
        (Address, "{'city': 'Lyon', 'country': 'FR'}", LYON),
        (Address, '{"city": "a", "city": "b", "country": "FR"}', INVALID),
        (Address, '{"citty": "Lyon", "country": "FR"}', Refused("unknown-field")),
        (Finding, '{"title": "cut', INVALID),
        (dict[str, int], "hello", Refused("unkeyed-value")),
        (list[Any], "[" * 5000 + "]" * 5000, Refused("too-deep")),
    ],
)
def test_a_tags_body_converts_to_the_fields_type_or_is_refused(annotation, body, expected):
    expected = expected if isinstance(expected, Refused) else {"x": expected}
    check_both(f"<lvar a>{body}</lvar>OUT{{x: [a]}}", holder(annotation), expected)


@pytest.mark.parametrize(
    ("annotation", "declared", "written", "expected"),
    [
        (str, "", "01234", "01234"),
        (str, "", "null", INVALID),
        (int, "", "true", INVALID),
        (int, "", '"12"', 12),
        (int | str, "", "12", 12),
        (str, "", "[]", INVALID),
        (str | None, "", "[]", None),
        (str, "a=1; b=2", "[a, b]", Refused("too-many-values")),
        (Literal["paid", "open"], "", "Open", "open"),
        (Literal["paid", "open"], "open=paid", "open", "paid"),
        (Literal["paid", "open"], "", "late", Refused("undeclared-alias")),
        (Literal["none", "low"], "", "none", "none"),
        (Literal["none", "low"] | None, "", "none", INVALID),
        (list[Literal["a", "b"]], "", "[a, b]", ["a", "b"]),
        (list[str], "", '"a\\nb"', ["a\nb"]),
        (list[str], "a=1\n2; b=[3]", "[a, b]", ["1\n2", "[3]"]),
        (list[int | None], "", "[null]", [None]),
        (str | list[str], "", '["a"]', ["a"]),
        (list[int] | list[str], "", '["1", "2"]', ["1", "2"]),
        (list[list[int]], "a=1; b=2", "[a, b]", Refused("ambiguous-value")),
        (tuple[int, str], "", "[1, 2, 3]", Refused("too-many-values")),
        (tuple[int, ...], "", "[1, 2]", [1, 2]),
        (dict[str, int], "", "[]", {}),
        (dict[str, int], "x.2025 a=1; x.content-type b=2; x.3.10 c=3; k d=4", "[a, b, c, d]",
         {"2025": 1, "content-type": 2, "3.10": 3, "k": 4}),
        (dict[str, int], "k a=1", "[a]", {"k": 1}),
        (dict[str, int], "Tax.k a=1", "[a]", {"k": 1}),
        (dict[str, int], "x.k a=1; x.k b=2", "[a, b]", Refused("too-many-values")),
        (dict[str, list[int]], "x.k a=1; x.k b=2", "[a, b]", {"k": [1, 2]}),
        (dict[str, Address], PLACES, "{a: [c, k], b: [c2, k2]}", {"a": LYON, "b": ROME}),
        (dict[str, Address], "x.a.city c=Lyon; x.a.country k=FR", "[[c, k]]", {"a": LYON}),
        (Address, PLACES, "[[c, k]]", LYON),
        (Address, PLACES, "[c, c2, k]", Refused("too-many-values")),
        (Address, PLACES, "[c]", Refused("missing-field")),
        (Address, "Address.country k=FR; a=Lyon", "[k, a]", LYON),
        (Address | None, "", "[]", None),
        (Address | None, "Address.city c=; k=FR", "[c, k]", {"city": "", "country": "FR"}),
        (Contact, "email=e; name=n", "[email, name]", {"name": "n", "email": "e"}),
        (Invoice, BY_CLASS, "[k, c, v, n]", ACME),
        (Invoice, BY_CLASS, "[[[c, k], v], n]", ACME),
        (Invoice, BY_PATH, "[n, [v, [c, k]]]", ACME),
        (Invoice, BY_PATH, "{number: n, vendor: {name: v, address: [c, k]}}", ACME),
        (Invoice, BY_PATH, "{number: n, vendor.name: v, vendor.address: [c, k]}", ACME),
        (Invoice, "n=7; v=Acme; c=Lyon; k=FR", "[n, [v, [c, k]]]", ACME),
        (Invoice, "", '["7", {name: "Acme", address: ["Lyon", "FR"]}]', ACME),
        (Shipment, PLACES, "[[c, k], [c2, k2]]", {"billing": LYON, "shipping": ROME}),
        (Shipment, PLACES, "[c, k]", Refused("ambiguous-value", "ambiguous-value")),
        (Order, LINES, "[r, d, q, p, d, q, p]", {"ref": "P", "lines": [LINE, LINE]}),
        (Order, LINES, "[r, [d, q, p], [d, q, p]]", {"ref": "P", "lines": [LINE, LINE]}),
        (Order, LINES, "[r, []]", {"ref": "P", "lines": []}),
        (Order, "Order.ref r=P; Order.lines.0.desc d=A; lines.0.qty q=1; lines.0.price p=2",
         "[r, d, q, p]", {"ref": "P", "lines": [LINE]}),
        (list[Order], LINES, "[r, d, q, p, r, [[d, q, p]]]", [{"ref": "P", "lines": [LINE]}] * 2),
        (list[Party], BY_CLASS, "[v, c, k, v, c, k]", [ACME["vendor"]] * 2),
        (list[Address], PLACES, "[c, k, c2, k2]", [LYON, ROME]),
        (list[Address], "", '["Lyon", "FR", "Rome", "IT"]', [LYON, ROME]),
        (list[Address], PLACES, '[[c, k], {city: "Rome", country: k2}]', [LYON, ROME]),
        (list[Address | None], PLACES, "[null, [c, k]]", [None, LYON]),
        (list[Row], "", '["a", 1, 2, "b", 3, 4]', Refused("too-many-values")),
        (list[Tagged], "Tagged.tags t=x; Tagged.name n=a", "[t, n, t, t, n]",
         [{"name": "a", "tags": ["x"]}, {"name": "a", "tags": ["x", "x"]}]),
        (Tree, "Tree.name a=a; Tree.name b=b", "[a, [[b], [b, [[b]]]]]",
         {"name": "a", "children": [LEAF, {"name": "b", "children": [LEAF]}]}),
        (Card | Bank, "", '{kind: "bank", iban: "F"}', {"kind": "bank", "iban": "F"}),
        (Card | Bank, "k=bank; i=F", "[k, i]", {"kind": "bank", "iban": "F"}),
        (Card | Bank, "", '{kind: "bank"}', Refused("missing-field")),
        (Card | Bank, "Card.kind k=bank; Card.last4 i=F", "[k, i]", INVALID),
        (Address | Contact, "a=1; b=2", "[a, b]", Refused("ambiguous-value")),
        (list[Card | Bank], "Card.kind k=card; Card.last4 l=1; Bank.kind b=bank; Bank.iban i=F",
         "[k, l, b, i]", [{"kind": "card", "last4": "1"}, {"kind": "bank", "iban": "F"}]),
        (list[Note], "Note.body b=B; Note.title t=T", "[[b, t]]", [{"title": "T", "body": "B"}]),
    ],
)  # fmt: skip
def test_an_out_value_converts_to_the_fields_type_or_is_refused(
    annotation, declared, written, expected
):
    reply = f"{tags(declared)}OUT{{x: {written}}}"
    check_both(
        reply, holder(annotation), expected if type(expected) is Refused else {"x": expected}
    )


@pytest.mark.parametrize(
    ("target", "declared", "entries", "expected"),
    [
        (Invoice, BY_CLASS, "n, v, c, k", ACME),
        (Invoice, BY_PATH, "[n, v, c, k]", ACME),
        (Invoice, BY_CLASS, "invoice: [n, v, c, k]", ACME),
        (Invoice, BY_CLASS, "number: n\nvendor.name: v\nvendor.address: [c]\nk", ACME),
        (Address, "city=Lyon; country k=FR", "city, k", LYON),
        (Address, "Place.city c=Lyon; Place.country k=FR", "c, k", LYON),
        (Address, "a=Lyon; b=FR", "[a, b]", Refused("unkeyed-value")),
        (Address, "", 'citty: "Lyon", country: "FR"', Refused("unknown-field")),
        (Address, "", "", Refused("missing-field", "missing-field")),
        (Address, "city=Lyon", "city, contry", Refused("undeclared-alias")),
        (Address, "", 'city.name: "Lyon", country: "FR"', Refused("unknown-field")),
        (list[Address], PLACES, "anything: [[c, k], [c2, k2]]", [LYON, ROME]),
        (list[Address], PLACES, "[c, k], [c2, k2]", [LYON, ROME]),
        (list[int], "", "a: [1], b: [2]", Refused("too-many-values")),
        (list[int], "", "", Refused("missing-field")),
        (int, "a=1", "a", 1),
        (RootModel[list[int]], "", "root: [1, 2]", [1, 2]),
        (RootModel[dict[str, int]], "", "root: {a: 1}", {"a": 1}),
        (dict[str, int], "", "a: 1", {"a": 1}),
        (dict[str, int], "tax.low a=1", "tax: [a]", {"low": 1}),
        (Tree, "", 'name: "b"', LEAF),
        (Card | Bank, "", 'kind: "bank", iban: "F"', {"kind": "bank", "iban": "F"}),
        (Card | Bank, "", 'payment: {kind: "bank", iban: "F"}', {"kind": "bank", "iban": "F"}),
    ],
)
def test_outs_top_level_entries_fill_the_target_or_are_refused(target, declared, entries, expected):
    check_both(f"{tags(declared)}OUT{{{entries}}}", target, expected)


def test_a_tuple_with_too_few_values_is_refused():
    assert not Compiler(holder(tuple[int, str])).compile("OUT{x: [1]}").ok


def test_a_class_name_picks_between_members_that_look_alike():
    reply = tags("Dog.name d=Rex; Cat.name c=Tom") + "OUT{x: [[d], [c], {name: d}]}"
    pets = loads(reply, holder(list[Cat | Dog])).x
    assert [type(pet) for pet in pets] == [Dog, Cat, Dog]
    listed = loads(
        tags("Cat.name c=Tom") + "OUT{x: [null, [c], null]}", holder(list[Cat | Dog | None])
    )
    assert listed.x == [None, Cat(name="Tom"), None]


def test_a_discriminator_that_has_a_default_may_be_left_out():
    class Cash(BaseModel):
        kind: Literal["cash"] = "cash"
        amount: int

    target = holder(Annotated[Card | Cash, Field(discriminator="kind")])
    assert loads("<lvar Cash.amount a>5</lvar>OUT{x: [a]}", target).x == Cash(amount=5)


def test_a_recursive_union_is_not_tried_in_every_combination():
    value = loads(f"OUT{{left: {'{left: ' * 30}1{'}' * 30}}}", Add)
    assert value.model_dump_json().count("left") == 31


@dataclasses.dataclass
class Point:
    x: float
    y: float = 0.0


class Pair(NamedTuple):
    a: int
    b: str


class Outline(typing.TypedDict):
    at: Point
    pair: typing.NotRequired[Pair]
    parts: "list[Outline]"


def test_dataclasses_named_tuples_and_typed_dicts_are_filled_from_a_reply():
    reply = "<lvar Point.x p>1.5</lvar>OUT{at: [p], pair: [1, 'b'], parts: [{at: [2], parts: []}]}"
    assert loads(reply, Outline) == {
        "at": Point(1.5),
        "pair": Pair(1, "b"),
        "parts": [{"at": Point(2), "parts": []}],
    }


def test_pydantics_config_aliases_and_validators_still_apply():
    class Strict(BaseModel):
        model_config = ConfigDict(strict=True, extra="allow")
        day: date
        price: int
        queue: deque[Decimal]
        deep: int = Field(validation_alias=AliasPath("a", 0))

        @field_validator("price", mode="before")
        @classmethod
        def without_symbol(cls, text):
            return int(text.removeprefix("$"))

    reply = "<lvar p>12</lvar>OUT{day: '2026-01-31', price: p, queue: [1.10], deep: 1, more: [2]}"
    assert loads(reply, Strict).model_dump() == {
        "day": date(2026, 1, 31),
        "price": 12,
        "queue": deque([Decimal("1.10")]),
        "deep": 1,
        "more": [2],
    }
    check(reply.replace("price: p", "price: 1"), Strict, INVALID)


def test_a_schema_with_all_of_type_lists_and_a_root_reference_is_filled():
    base = {"type": "object", "properties": {"id": {"type": ["integer", "null"]}}}
    schema = {
        "definitions": {"base": base},
        "allOf": [{"$ref": "#/definitions/base"}, {"properties": {"next": {"$ref": "#"}}}],
        "additionalProperties": True,
    }
    reply = "<lvar Any.id a>1</lvar><lvar b>null</lvar>OUT{next: [a], id: [b], other: 2}"
    assert loads(reply, schema) == {"next": {"id": 1}, "id": None, "other": 2}


@pytest.mark.parametrize("target", [{"type": "text"}, {"$ref": "other.json"}, {"$ref": "#/no"}])
def test_a_bad_schema_is_refused_at_once(target):
    with pytest.raises(ValueError, match="JSON Schema"):
        Compiler(target)


@pytest.mark.parametrize("as_schema", [False, True])
def test_each_validation_failure_is_placed_at_its_source(as_schema):
    class Item(BaseModel):
        name: str = Field(max_length=2)
        count: int = Field(gt=0)

    target = holder(list[Item | None])
    reply = "<lvar Item.name n>long</lvar>OUT{x: [['ok', 1], [n, -1], ['ok']]}"
    result = Compiler(target.model_json_schema() if as_schema else target).compile(reply)
    assert [(found.code, reply[slice(*found.span)]) for found in result.diagnostics] == [
        ("invalid-value", "<lvar Item.name n>long</lvar>"),
        ("invalid-value", "-1"),
        ("missing-field", "['ok']"),
    ]
    assert "`x[1].count`" in result.diagnostics[1].message


@pytest.mark.parametrize(
    ("annotation", "result", "expected"),
    [
        (list[str], "a\nb", ["a\nb"]),
        (list[str], '["a"]', ['["a"]']),
        (list[str] | None, None, None),
        (list[Address], LYON, [LYON]),
        (Address, LYON, LYON),
        (Finding, "title", {"title": "title", "severity": "low", "file": None}),
        (str, 42, "42"),
        (int, "42", 42),
        (int, "many", INVALID),
    ],
)
def test_a_result_fills_its_field(annotation, result, expected):
    expected = expected if isinstance(expected, Refused) else {"x": expected}
    for reply in ("<lact a>f()</lact>OUT{x: [a]}", "OUT{x: [a]}"):
        check_both(reply, holder(annotation), expected, results={"a": result})


def test_calls_wait_in_the_data_and_run_once_in_the_order_declared():
    reply = "<lact Row.qty q>count()</lact><lact d>name()</lact>OUT{x: [[d, q], [d, 2]]}"
    result = Compiler(holder(list[Row])).compile(reply)
    count, name = ActionCall("q", "count", {}, "count()"), ActionCall("d", "name", {}, "name()")
    assert (result.ok, result.value, result.calls) == (True, None, [count, name])
    assert result.data == {"x": [{"desc": name, "qty": count}, {"desc": name, "qty": 2}]}


def test_a_calls_result_fills_one_field_beside_other_values_and_the_whole_object_alone():
    row = {"desc": "a", "qty": 1, "price": 0}
    check_both("OUT{x: [d, 1]}", holder(list[Row]), {"x": [row]}, results={"d": "a"})
    check_both("OUT{x: [d, d]}", holder(list[Row]), {"x": [row, row]}, results={"d": row})
    reply = "<lact rates r>f()</lact>OUT{x: [r]}"
    check_both(reply, holder(dict[str, int]), {"x": {"a": 1}}, results={"r": {"a": 1}})
    check_both(reply, holder(dict[str, int]), {"x": {"rates": 1}}, results={"r": 1})


def test_no_call_runs_for_an_answer_that_can_never_be_valid():
    check_both("<lact d>name()</lact>OUT{desc: d}", Row, Refused("missing-field"))


def test_notes_are_collected_and_a_new_note_replaces_an_old_one():
    result = Compiler().compile("<lvar note.a>1</lvar><lact note.b c>f()</lact>")
    assert (result.ok, result.notes) == (True, {"a": "1", "b": result.calls[0]})
    check("<lvar note.a n>new</lvar>OUT{x: note.a}", None, {"x": "new"}, notes={"a": "old"})


@pytest.mark.parametrize(
    ("code", "target", "reply", "value"),
    [
        ("unclosed-out", None, "OUT{x: [1, 2", {"x": [1, 2]}),
        ("multiple-out", None, "OUT{x: 1} OUT{x: 2}", {"x": 1}),
        ("missing-note", list[int], "OUT{x: [1, note.a]}", [1]),
        ("unkeyed-value", dict[str, int], "<lvar a>1</lvar>OUT{x: 2, [a]}", {"x": 2}),
        ("unknown-field", Cat, "OUT{name: 'Tom', age: 2}", Cat(name="Tom")),
    ],
)
def test_allow_gives_the_lenient_value_with_a_warning(code, target, reply, value):
    check(reply, target, Refused(code))
    result = Compiler(target, allow={code}).compile(reply)
    assert (result.value, codes(result, "warning")) == (value, [code])


def test_an_unknown_field_below_the_top_is_never_allowed():
    result = Compiler(holder(Cat), allow={"unknown-field"}).compile("OUT{x: {name: 'a', b: 1}}")
    assert codes(result) == ["unknown-field"]
