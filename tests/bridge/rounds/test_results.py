"""What the model is shown of a result or a failure."""

import dataclasses
import enum
import itertools
import json
import logging
import sqlite3
import uuid
from pathlib import PurePosixPath
from typing import Any

import numpy
import pyarrow
import pytest
from pydantic import BaseModel, Field, SecretStr, field_serializer, field_validator

from runtime_bridge import ToolError, Turn, TurnError, run
from runtime_bridge.rounds.results import as_text, drained
from tests.bridge.support import ANSWER, Script, calls, say, start


class Connection:
    def __repr__(self):
        return "Connection(password='hunter2')"


class User(BaseModel):
    name: str = Field("Ann", serialization_alias="Name")
    password: str = Field("hunter2", exclude=True)
    card: str = "4111111111111111"
    extra: Any = None

    @field_serializer("card", when_used="json")
    def _last_digits(self, card):
        return card[-4:]


@dataclasses.dataclass
class Page:
    user: User
    extra: Any


@pytest.mark.parametrize(
    ("odd", "shown"),
    [
        (float("nan"), "NaN"),
        (Connection(), "(a Connection, not shown)"),
        (OSError("hunter2"), "(a OSError, not shown)"),
        (b"\xff\x00", "(2 bytes of binary data, not shown)"),
        (SecretStr("hunter2"), "(a secret, not shown)"),
        (iter([1]), "(a generator, not read)"),
        ([1, float("-inf"), {2: b"\xff"}], [1, "-Infinity", {"2": as_text(b"\xff")}]),
        (numpy.arange(3), [0, 1, 2]),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (PurePosixPath("/a/b"), "/a/b"),
        (enum.Enum("Size", "SMALL").SMALL, 1),
    ],
)
def test_a_value_with_no_json_form_does_not_change_how_its_neighbours_are_shown(odd, shown):
    user = {"Name": "Ann", "card": "1111", "extra": None}
    assert json.loads(as_text([User(), odd])) == [user, shown]
    assert json.loads(as_text(User(extra=odd))) == user | {"extra": shown}
    assert json.loads(as_text(Page(User(), odd))) == {"user": user, "extra": shown}


def test_sqlite_rows_numpy_arrays_and_arrow_tables_are_shown_as_json():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    rows = database.execute("select 7 as id, 'Ann' as name").fetchall()
    database.close()
    assert as_text(rows) == '[{"id": 7, "name": "Ann"}]'
    assert json.loads(as_text(numpy.arange(2000))) == list(range(2000))
    assert as_text(pyarrow.table({"id": [7]})) == '[{"id": 7}]'
    turn = start(chains=True)
    say(turn, calls(a="read('x')", b="read(a[0].name)"))
    assert turn.receive_results({"a": rows}).calls[0].arguments == {"path": "Ann"}


def test_a_value_that_holds_itself_is_shown_once():
    value = [1]
    value.append(value)
    assert as_text(value) == '[1, "(a list, not shown)"]'


def test_a_generator_is_bounded_by_size():
    assert "characters" in str(drained(itertools.repeat("x" * 1_000_000)))


@pytest.mark.parametrize("kind", [Exception, OSError])
def test_only_the_host_gets_the_text_of_an_exception(drive, kind, caplog):
    failure, events, saves = kind("password=hunter2"), [], []

    def query():
        raise failure

    chat = Script(calls(a="query()"), ANSWER)
    with caplog.at_level(logging.WARNING, "runtime_bridge"):
        drive("Go.", chat=chat, tools=[query], on_event=events.append, checkpoint=saves.append)
    assert f'"failed">{kind.__name__}<' in chat.last
    assert "hunter2" not in json.dumps([chat.requests, saves])
    assert [each.result for each in events if each.kind == "result"] == [failure]
    assert [record.exc_info[1] for record in caplog.records] == [failure]


def test_a_tool_error_is_meant_for_the_model():
    turn = start()
    say(turn, calls(a="read('x')"))
    turn.receive_results({"a": ToolError("No such file.")})
    assert '"failed">No such file.<' in turn.next_instruction()


def test_a_validators_own_failure_is_not_saved():
    class Checked(BaseModel):
        answer: str

        @field_validator("answer")
        def _look_up(cls, answer):
            raise OSError("password=hunter2")

    with pytest.raises(TurnError, match="hunter2") as raised:
        run("Go.", chat=Script(ANSWER), target=Checked)
    assert "hunter2" not in raised.value.saved
    assert Turn.restore(raised.value.saved, target=Checked).state == "reply"
