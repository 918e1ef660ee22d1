"""The `agent` policy: signatures, order, long results, what is kept, and its bounds."""

import json
import re
import sqlite3
import threading
from contextlib import closing
from datetime import date
from functools import partial
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from lndl_compiler import Exhausted, Retry, loads
from lndl_compiler.prompting.round_report import read_report
from runtime_bridge import Policy, Turn, run
from runtime_bridge.rounds.paging import parts_of
from tests.bridge.support import Script, aliases, calls, say, start

ROWS = [{"id": n, "item": f"item {n}", "total": n % 90} for n in range(2000)]


class Address(BaseModel):
    city: str = Field(description="Its English name.")


class Order(BaseModel):
    id: int = Field(description="Never shown.")
    to: Address


def orders(
    tenant: str,
    day: date,
    limit: Annotated[int, Field(ge=1)] = 50,
    status: Literal["open", "late"] | None = None,
) -> list[Order]:
    """A customer's orders.

    Args:
        tenant: The host's own.
        limit: At most
            this many.

    Note:
        It is slow.
    """


def ship(to: Address): ...


def bill(to: Address, copies: int = 1):
    """Send a bill.

    :param copies: How many.
    """


def test_tools_are_signatures_that_say_each_thing_once():
    guidance = start("agent", tools=[partial(orders, tenant="a"), ship, bill], chains=True).guidance
    assert guidance.partition("\n\n")[0].splitlines() == [
        "Tools:",
        'orders(day:"YYYY-MM-DD",limit:int=50,status?:"open"|"late"|null)->[{id,to:{city}}]'
        " A customer's orders.",
        " Note:",
        "     It is slow.",
        " limit: At most this many. (minimum 1)",
        "ship(to:Address)",
        " Address = {city:str}",
        " Address.city: Its English name.",
        "bill(to:Address,copies:int=1) Send a bill.",
        " copies: How many.",
    ]


def test_only_what_the_turn_can_use_is_taught():
    def add(n: int) -> int: ...

    guidance = start("agent", tools=[add]).guidance
    assert not any(word in guidance for word in ("lvar", "OUT", "r1[0]", "table", "->", "note"))
    assert "at the same time" in start("lndl-calls").guidance


def test_changes_run_in_order_and_neighbouring_reads_together():
    turn = start("agent", read_only_tools="read")
    step = say(turn, calls(a="read('a')", b="read('b')", c="tap('c')", d="tap('d')", e="read('e')"))
    assert aliases(step) == ["a", "b"]
    assert aliases(turn.receive_results({"a": 1})) == ["b"]
    assert aliases(turn.receive_results({"b": 1})) == ["c"]
    turn = Turn.restore(turn.save())
    assert aliases(turn.receive_results({"c": OSError()})) == ["e"]
    turn.receive_results({"e": 1})
    assert '<result d status="not run">`c` before it' in turn.next_instruction()


def test_a_writing_call_that_needs_a_later_call_is_refused_instead_of_reordered():
    reply = calls(a="tap(c)", b="tap('b')", c="tap('c')")
    assert "Write `c` first" in say(start("agent", chains=True), reply).error


@pytest.mark.parametrize("timeout", [None, 20])
def test_sync_calls_share_one_thread(drive, timeout):
    threads = set()

    def add(db: sqlite3.Connection, n: int):
        threads.add(threading.current_thread())
        db.execute("insert into t values (?)", [n])

    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as db:
        db.execute("create table t (n)")
        chat = Script(calls(a="add(1)", b="add(2)"), calls(c="add(3)"), "Done.")
        drive("Go.", chat=chat, tools=[partial(add, db)], policy=Policy.named(timeout=timeout))
        assert db.execute("select * from t").fetchall() == [(1,), (2,), (3,)]
    assert len(threads) == 1
    if drive is run:
        assert (threading.current_thread() in threads) == (timeout is None)


def paged(result, **settings):
    """Each part that the model is shown, if it takes up every offer."""
    turn, parts = start("agent", **settings), []
    say(turn, calls(r1="read('a')"))
    turn.receive_results({"r1": result})
    while True:
        turn = Turn.restore(turn.save())
        report = read_report(turn.next_instruction())
        parts += report.results
        if not (offer := re.search("<lact.*", "\n".join(report.remarks))):
            return parts
        assert not hasattr(turn.receive_reply(offer[0]), "calls")


@pytest.mark.parametrize("wrap", [list, json.dumps, lambda rows: {"rows": rows, "total": 2000}])
def test_a_long_result_is_paged_between_rows(wrap):
    parts = paged(wrap(ROWS))
    tables = [re.search(r"\(id,item,total\):.*", part.text)[0] for part in parts]
    assert [row for table in tables for row in loads(f"OUT{{t{table}}}")["t"]] == ROWS
    assert all(len(part.text) <= 20_000 and part.extent.endswith("of 2000") for part in parts)
    assert len(parts) == 3 and ("total:2000" in parts[0].text) == isinstance(wrap([]), dict)


@given(st.text("ab\n", max_size=200), st.integers(1, 40))
def test_the_parts_of_a_text_make_up_the_text(text, limit):
    parts, is_all = parts_of([text], limit, 10_000)
    assert is_all and "".join(part.text for part in parts) == text
    for part in parts[:-1]:
        assert len(part.text) <= limit and (part.text.endswith("\n") or "\n" not in part.text)


_DATA = st.recursive(
    st.just("X") | st.booleans(),
    lambda each: st.lists(each) | st.dictionaries(st.text("ab ", max_size=3), each),
)


@given(_DATA, st.integers(60, 100))
def test_paging_a_result_shows_each_of_its_values_exactly_once(data, limit):
    parts, _ = parts_of([data], limit, 1_000_000)
    assert sum(part.text.count("X") for part in parts) == json.dumps(data).count("X")


def test_a_result_that_is_too_long_to_keep_is_not_offered():
    (part,) = paged(ROWS, max_kept_chars=30_000)
    assert part.extent.endswith("of 2000")


def test_paging_does_not_reveal_excluded_fields():
    class Row(BaseModel):
        id: int
        key: str = Field("secret", exclude=True)

    assert "secret" not in str(paged([Row(id=n) for n in range(99)], max_result_chars=100))


def test_results_outlast_a_turn():
    taken = []

    def rows():
        return ROWS

    def take(n: int):
        taken.append(n)

    options = {"tools": [rows, take], "policy": Policy.named(chains=True)}
    first = run("Go.", chat=Script(calls(r1="rows()"), "Done."), **options)
    kept = json.loads(json.dumps(first.kept, sort_keys=True))
    uses = calls(r2="take(r1[1999].id)", r3='next_part(result="r1",part=3)')
    chat = Script(uses, "Done.")
    second = run("More.", chat=chat, history=first.messages, kept=kept, **options)
    assert (taken, second.spend.tool_calls) == ([1999], 1) and '[1999,"item 1999"' in chat.last
    assert [each["name"] for each in second.kept["values"]] == ["r1", "r2"]
    for reply in (calls(r2="take(r1[0].id)"), calls(r2='next_part(result="r1",part=2)')):
        assert "no result is held" in say(Turn("", history=first.messages, **options), reply).error
    with pytest.raises(ValueError, match=r"Outcome\.kept"):
        Turn("", kept={"r1": 7})


def test_only_repairs_in_a_row_end_the_turn():
    turn = start("agent")
    for _ in range(5):
        assert all(isinstance(say(turn, ""), Retry) for _ in range(3))
        say(turn, calls(a="read('a')"))
        turn.receive_results({"a": 1})
    assert [type(say(turn, "")) for _ in range(4)] == [Retry, Retry, Retry, Exhausted]
