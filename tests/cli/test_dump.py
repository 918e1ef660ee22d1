import json
from pathlib import Path

import pytest

from tests.logs.support import log, outcomes, rows

LOGS = Path(__file__).parents[2] / "examples" / "logs"
SCHEMA = f"--schema={LOGS}/receipt.py:Receipt"
ITEMS = [{"name": 'a "b"\nc', "count": 1, "price": "2.50"}, {"name": "é", "count": 2, "price": "3"}]
ROW = {"shop": "Deli", "day": "2026-03-01", "items": ITEMS, "total": "8.50"}


@pytest.mark.parametrize(
    ("form", "sign"), [([], "items(name,count,price):"), (["--tags"], "<lvar")]
)
@pytest.mark.parametrize("schema", [[], [SCHEMA]])
def test_what_is_dumped_parses_back(lndl, form, sign, schema):
    done = lndl("dump", "r.json", *form, *schema, files={"r.json": json.dumps([ROW] * 2, indent=2)})
    assert done.exit_code == 0 and sign in rows(done)[0]["text"]
    assert outcomes(lndl("parse", "--jsonl", *schema, stdin=done.stdout)) == [ROW] * 2


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_row_that_does_not_fit_is_a_failed_line(lndl, jobs):
    given = [{"id": 1, "a": ROW | {"day": "soon"}}, {"id": 2}, {"id": 3, "a": json.dumps(ROW)}]
    done = lndl("dump", SCHEMA, "--field=a", "--keep=id", "-j", jobs, stdin=log(*given) + "{oops")
    assert done.exit_code == 1
    assert [(row["id"], row["ok"]) for row in rows(done)] == [
        *((1, False), (2, False), (3, True), (None, False))
    ]
    assert "day" in rows(done)[0]["diagnostics"][0]["message"] and rows(done)[0]["text"] is None


def test_numbers_are_not_changed(lndl):
    exact = json.dumps(ROW).replace('"8.50"', "1234567890.123456789")
    assert "1234567890.123456789" in lndl("dump", SCHEMA, stdin=exact).stdout
    first, second = rows(lndl("dump", stdin='{"a": 0.10000000000000001}\n{"a": NaN}'))
    assert "a:0.1}" in first["text"] and not second["ok"]


def test_the_text_format_is_ready_for_a_prompt(lndl):
    done = lndl("dump", "--format=text", stdin=log({"n": 1}, 5, {"n": 2}))
    assert done.stdout == "```lndl\nOUT{n:1}\n```\n\n```lndl\nOUT{n:2}\n```\n\n"
    assert done.exit_code == 1 and done.stderr.startswith("-:2: ")


def test_csv_is_refused(lndl):
    assert lndl("dump", "r.csv", files={"r.csv": "n\n1\n"}).exit_code == 2
