"""Literals and rows show in `partial` before their OUT closes."""

import copy
import json
import random
from datetime import date
from decimal import Decimal
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from lndl_compiler import Compiler, dumps
from lndl_compiler.streaming import open_out, partial
from tests.streaming.agreement import chunked


class Item(BaseModel):
    name: str
    count: int = 1
    price: Decimal | None = None


class Order(BaseModel):
    shop: str = Field("", alias="Shop")
    state: Literal["open", "opened"] = "open"
    day: date | None = None
    items: list[Item] = []
    best: Item | None = None
    tags: list[str] = []


class Cat(BaseModel):
    kind: Literal["cat"]
    tag: int


class Dog(BaseModel):
    kind: Literal["dog"]
    tag: str


def partials(target, reply, size=1):
    stream, seen, copies = Compiler(target).stream(), [], []
    for chunk in chunked(reply, [size]):
        stream.feed(chunk)
        if not seen or stream.partial != seen[-1]:
            seen.append(stream.partial)
            copies.append(copy.deepcopy(stream.partial))
    assert seen == copies  # a snapshot never changes
    return seen[1:]


def test_text_grows_and_other_values_appear_whole():
    assert partials(Order, 'OUT{shop:"ab",state:"opened",best:{count:12,name:"c') == [
        {"Shop": "a"},
        {"Shop": "ab"},
        {"Shop": "ab", "state": "opened"},
        {"Shop": "ab", "state": "opened", "best": {"count": 12}},
        {"Shop": "ab", "state": "opened", "best": {"count": 12, "name": "c"}},
    ]


@pytest.mark.parametrize("target", [Order, Order.model_json_schema(), None])
def test_a_row_appears_as_it_ends(target):
    lamp, desk = {"name": "la]mp", "count": 2}, {"name": "desk", "count": 1}
    reply = '```lndl\nOUT{items(name,count):[["la]mp",2],["desk",1],["sofa",3'
    assert partials(target, reply) == [{"items": [lamp]}, {"items": [lamp, desk]}]


@pytest.mark.parametrize(
    ("target", "reply", "seen"),
    [
        (Order, '<lvar a>z</lvar>OUT{tags:["x",a,b,"y"],', [{"tags": ["x"]}, {"tags": ["x", "z"]}]),
        (dict[str, list[int]], "OUT{example.com:[1],", [{"example.com": [1]}]),
        (Order, 'OUT{items(name,price):[["a",1,249.50],["b",2]', []),
        (dict[str, int], "OUT{a.b:1,", [{"a.b": 1}]),
        (
            list[Cat | Dog],
            'OUT{pets:[{kind:"dog",tag:"12"}',
            [[{"kind": "dog"}], *([{"kind": "dog", "tag": tag}] for tag in ("1", "12"))],
        ),
        (None, r'OUT{p:"C:\temp\new"', [{"p": "C"}, {"p": "C:"}, {"p": r"C:\temp\new"}]),
    ],
)
def test_the_partial_value_shows_nothing_that_the_final_value_would_not_hold(target, reply, seen):
    assert partials(target, reply) == seen


def test_a_string_keeps_its_text_so_far_if_a_syntax_error_comes_with_its_end():
    stream = Compiler().stream()
    for chunk in ('```lndl\nOUT{terms: ["net-3', '0"a}'):
        stream.feed(chunk)
        assert stream.partial == {"terms": ["net-3"]}


@pytest.mark.parametrize("size", range(1, 12))
def test_an_answer_shows_after_reasoning_that_ends_inside_an_out(size):
    assert partials(None, "OUT{rows(n,q</think>\n\nOUT{n:1}", size) == [{"n": 1}]


def test_an_escape_is_never_shown_in_part():
    seen = partials(None, r'OUT{s:"\u00e9\n\ud83d\ude00\\\"", r:r"\d", t:"""a"b"""')
    assert [each["s"] for each in seen[:5]] == ['é\n😀\\"'[:n] for n in range(1, 6)]
    assert seen[-1] == {"s": 'é\n😀\\"', "r": "\\d", "t": 'a"b'}


@pytest.mark.parametrize(
    ("target", "reply", "last"),
    [
        (
            Order,
            'OUT{items(name,price):[["a",3.50],["b",null]]',
            {"items": [{"name": "a", "price": Decimal("3.50")}, {"name": "b", "price": None}]},
        ),
        (Order, 'OUT{\n "tags": ["a", "b"], # note: {\n best.name = "c', None),
        (Order, 'OUT{order:{tags:["a","b"],best:{name:"c', None),
        (
            Order,
            'OUT{nonsense:{a:["x"]},tags:["a","b"],day:"2026-0,best.name:',
            {"tags": ["a", "b"]},
        ),
        (Order, "<lvar t>text</lvar>OUT{shop:t,state:opened,", {"Shop": "text", "state": "opened"}),
        (
            Order,
            '<lvar Item.name n>a</lvar><lvar Order.tags t>b</lvar>OUT{tags:[t],shop:"c',
            {"tags": ["b"], "Shop": "c"},
        ),
        (Order, 'OUT{shop:"a",best:{count:12 kg, name:"b"', {"Shop": "a"}),
        (list[Item], 'OUT{items(name):[["a"],["b"', [{"name": "a"}]),
        (list[Item], 'OUT{value:[{name:"a"},{name:"b', [{"name": "a"}, {"name": "b"}]),
        (dict[str, list[int]], 'OUT{"a.b":[1,2,3', {"a.b": [1, 2]}),
        (
            None,
            'OUT{t(a,u(b.c,"d e")):[[1,[[2,3]]]',
            {"t": [{"a": 1, "u": [{"b": {"c": 2}, "d e": 3}]}]},
        ),
        (None, "<lact c>f()</lact>OUT{n:1,x:[c],y:c}", {"n": 1}),
        (None, "Like OUT{n:1, and so:\n```lndl\nOUT{m:2,", {"m": 2}),
        (None, '  ```lndl\r\n  OUT{s:"a\r\n   b",', {"s": "a\n b"}),
    ],
)
def test_an_unfinished_out_gives_the_same_partial_value_at_any_chunk_size(target, reply, last):
    for size in (1, 3, 1000):
        stream = Compiler(target).stream()
        for chunk in chunked(reply, [size]):
            stream.feed(chunk)
            shown = stream.partial
        assert shown == (last or {"tags": ["a", "b"], "best": {"name": "c"}})


scalars = st.one_of(st.none(), st.booleans(), st.integers(), st.text('ab"\\\n{]é😀 ', max_size=6))
keys = st.sampled_from(["a", "b", "c d", "e.f"])
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(keys, inner, max_size=3)
        | st.lists(st.fixed_dictionaries({"a": inner, "b": scalars}), max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=120)
@given(st.dictionaries(keys, values, min_size=1), st.integers(1, 9))
def test_all_but_the_last_brace_gives_what_compile_does(value, size):
    for reply in (dumps(value, compact=True), f"OUT{json.dumps(value, indent=1)}"):
        result, stream = Compiler().compile(reply), Compiler().stream()
        if result.ok and not result.program.lvars:
            for chunk in chunked(reply[: reply.rindex("}")] + ",", [size]):
                stream.feed(chunk)
                shown = stream.partial
            assert shown == result.data


def test_each_row_of_a_long_table_shows_with_the_chunk_that_ends_it():
    stream = Compiler(Order).stream()
    stream.feed("OUT{items(name):[")
    for count in range(1, 501):
        for character in f'["{"x" * 30}"]':
            stream.feed(character)
            shown = stream.partial
        assert len(shown["items"]) == count
        stream.feed(",")


def test_a_long_table_is_up_to_date_when_it_is_read_now_and_then():
    stream = Compiler(Order).stream()
    stream.feed("OUT{items(name):[")
    for count in range(1, 201):
        stream.feed(f'["{"x" * 500}"],')
        assert len(stream.partial["items"]) == count


class Untyped(BaseModel):
    name: list[list[str]] = []
    count: list = []
    items: list[dict[str, str]] = []


HEADERS = [
    *["Item.name", "Item.count"] * 6,
    *("Order.items.name", "Order.items.0.count", "Order.items.9.name", "Order.items", "Item.none"),
    *("Order.tags", "Order.tags", "Order.shop", "Order.best.name", "name", "count", "tags"),
    *("Cat.tag", "Cat.tag"),
]
BODIES = [*["lamp", "2"] * 8, "", "...", "null", "[a, b, c, d, e, f]", '[{"name": "x"}]', "a\nb"]
MEMBERS = [*['{name:"a",count:2}', '{name:"b"}'] * 6, "{name:n}", '["c",3]', '"d"', "4", "null"]


def many_tags(rng):
    headers = rng.sample(HEADERS, rng.choice([2, 4, 20]))
    tags = (f"<lvar {rng.choice(headers)} a{n}>{rng.choice(BODIES)}</lvar>\n" for n in range(16))
    return "".join(tags)


def many_items(rng):
    def listed(members):
        return f"[{','.join(rng.choices(members, k=rng.choice([2, 6, 10])))}]"

    members = rng.sample(MEMBERS, 2)
    lists = listed([listed(["1", "2"]), "[3]"])
    return (
        f"<lvar n>e</lvar>OUT{{more:{{lists:{lists}}},items:{listed(members)},tags:{listed(['7'])}"
    )


@pytest.mark.parametrize("target", [Order, list[Item], list[Item | Cat], Untyped, None])
@pytest.mark.parametrize("write", [many_tags, many_items])
def test_setting_a_long_lists_items_aside_changes_no_partial_value(target, write, monkeypatch):
    for seed in range(12):
        rng = random.Random(seed)
        reply, size = f"```lndl\n{write(rng)}", rng.choice([5, 40, 150])
        seen = partials(target, reply, size)
        with monkeypatch.context() as patch:
            for module in (open_out, partial):
                patch.setattr(module, "SHORT_LIST", 1000)
            assert repr(seen) == repr(partials(target, reply, size)), reply
