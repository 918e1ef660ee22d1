"""Rows and tables keep their labels, and a long failure keeps its end."""

import json
import sqlite3
from decimal import Decimal
from typing import Any, NamedTuple

import numpy
import pandas
import pyarrow
import pytest
import sqlalchemy
from pydantic import BaseModel

from lndl_compiler.internal import passed
from runtime_bridge import Policy, ToolError, Turn, run
from runtime_bridge.rounds.results import as_data, store
from tests.bridge.support import Script, aliases, block, calls, say, start


class Point(NamedTuple):
    x: int
    y: int


class Place(BaseModel):
    at: Point


class Box(BaseModel):
    corner: tuple[int, int]


SALES = pandas.DataFrame({"city": ["A", "A", "B"], "n": [1, 3, 2]})
ONE = SALES[:1]
DAY = pandas.to_datetime(["2026-01-31"])
TWO_NAMES = "select 1 as name, 2 as name, 3 as NAME"


@pytest.mark.parametrize(
    ("value", "data"),
    [
        (SALES.n, [1, 3, 2]),
        (ONE, [{"city": "A", "n": 1}]),
        (SALES.groupby("city").n.sum(), [{"city": "A", "n": 4}, {"city": "B", "n": 2}]),
        (ONE.describe()[1:3], [{"index": "mean", "n": 1.0}, {"index": "std", "n": None}]),
        (SALES[2:], [{"index": 2, "city": "B", "n": 2}]),
        (ONE.groupby("city").city.count(), [{"city_index": "A", "city": 1}]),
        (ONE.groupby(["city", "n"]).size(), [{"city": "A", "n": 1, "value": 1}]),
        (pandas.Series({("a", 1): 2}), [{"level_0": "a", "level_1": 1, "value": 2}]),
        (ONE.groupby("city").agg(["min", "max"]), [{"city": "A", "n_min": 1, "n_max": 1}]),
        (ONE[["n", "n"]], [{"n": 1, "n_2": 1}]),
        (pandas.Series([1], DAY), [{"index": "2026-01-31T00:00:00", "value": 1}]),
        (pandas.Series([1], DAY.to_period("M")), [{"index": "2026-01", "value": 1}]),
        (pandas.cut(ONE.n, [0, 5]).value_counts(), [{"n": "(0, 5]", "count": 1}]),
        (pandas.Series([1], [False]), [{"index": False, "value": 1}]),
        ([pandas.NaT, pandas.NA], [None, None]),
        (pyarrow.table([[1], [2]], names=["n", "n"]), [{"n": 1, "n_2": 2}]),
        (numpy.array([(1, 2)], dtype=[("x", int), ("y", int)]), [{"x": 1, "y": 2}]),
        (pandas.Series([0]).value_counts(), [{"index": 0, "count": 1}]),
        (numpy.array(["2026-01-31", "NaT"], "M8[ns]"), ["2026-01-31T00:00:00.000000000", None]),
        (numpy.array([5], "m8[ns]"), ["5 nanoseconds"]),
        (ONE[["n"]].dtypes, [{"index": "n", "value": "int64"}]),
        ([Point(1, 2)], [{"x": 1, "y": 2}]),
        (Place(at=Point(1, 2)), {"at": [1, 2]}),
    ],
)
def test_labelled_data_is_the_same_when_shown_passed_on_and_saved(value, data):
    assert as_data(value) == passed(value, ()) == json.loads(store(value).encoded) == data


def test_keys_that_are_one_key_in_json_are_both_shown():
    assert as_data({1: "a", "1": "b"}) == {"1": "a", "1_2": "b"}


def test_columns_of_one_name_are_all_shown():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    rows = database.execute(TWO_NAMES).fetchall()
    engine = sqlalchemy.create_engine("sqlite://", creator=lambda: database)
    database.row_factory = None
    with engine.connect() as connection:
        row = connection.exec_driver_sql(TWO_NAMES).one()
    database.close()
    rows += [row, row._mapping]
    assert as_data(rows) == passed(rows, ()) == [{"name": 1, "name_2": 2, "NAME": 3}] * 3


def take(
    anything: Any = None,
    pair: tuple[int, int] | None = None,
    pairs: list[tuple[int, int]] = (),
    box: Box | None = None,
    point: Point | None = None,
): ...


@pytest.mark.parametrize("is_restored", [False, True])
@pytest.mark.parametrize(
    ("name", "path", "given"),
    [
        ("anything", "a.all[0][1]", 2),
        ("anything", "a.all[0].y", 2),
        ("anything", "a.all", [{"x": 1, "y": 2}]),
        ("anything", "a.price", {"x": 1.5, "y": 2}),
        ("pair", "a.corner", [3, 4]),
        ("pairs", "a.all", [[1, 2]]),
        ("pairs", "[a.corner, a.corner]", [[3, 4], [3, 4]]),
        ("pairs", "[a.corner]", [[3, 4]]),
        ("box", "a.box", {"corner": [5, 6]}),
        ("point", "a.corner", [3, 4]),
    ],
)
def test_a_namedtuple_has_names_and_positions(name, path, given, is_restored):
    turn = start("agent", tools=[take], chains=True)
    say(turn, calls(a="take()"))
    points = {"all": [Point(1, 2)], "corner": Point(3, 4), "box": {"corner": Point(5, 6)}}
    turn.receive_results({"a": points | {"price": Point(Decimal("1.50"), 2)}})
    turn = Turn.restore(turn.save(), tools=[take]) if is_restored else turn
    assert say(turn, calls(b=f"take({name}={path})")).calls[0].arguments == {name: given}


@pytest.mark.parametrize("written", ["a", "[a]"])
def test_a_namedtuple_fills_a_tuple_field(written):
    turn = start("inline", target=Box, tools=[take])
    step = say(turn, block("<lact a>take()</lact>", f"OUT{{corner: {written}}}"))
    assert aliases(step) == ["a"]
    assert turn.receive_results({"a": Point(1, 2)}).output == Box(corner=(1, 2))
    restored = Turn.restore(turn.save(), tools=[take], target=Box)
    assert restored.outcome().value == Box(corner=(1, 2))


def test_the_end_of_a_long_failure_can_be_read():
    changes = []

    def check():
        raise ToolError("a test passed\n" * 100 + "the cause")

    def change(text: str):
        changes.append(text)

    tools, last_part = [check, change], calls(p='next_part(result="a",part=2)')
    options = {"tools": tools, "policy": Policy.named(chains=True, max_result_chars=1000)}
    chat = Script(calls(a="check()", b="change('x')"), "It failed.")
    first = run("Go.", chat=chat, **options)
    assert 'next_part(result="a",part=2)' in chat.last and "the cause" not in chat.last
    later = Turn("Why?", history=first.messages, kept=json.loads(json.dumps(first.kept)), **options)
    same = Turn("Go.", **options)
    say(same, calls(a="check()"))
    same.receive_results({"a": ToolError("a test passed\n" * 100 + "the cause")})
    for saved in (later.save(), same.save()):
        turn = Turn.restore(saved, tools=tools)
        assert "no result is held" in say(turn, calls(c="change(a)")).error
        say(turn, last_part)
        assert "the cause" in turn.next_instruction()
    assert changes == []
