import json
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
REPLY = '```lndl\n<lvar c>里昂</lvar>\nOUT{city: [c], days: "3"}\n```\n'
SCHEMA = json.dumps({"properties": {"city": {"type": "string"}, "days": {"type": "integer"}}})


@pytest.mark.parametrize(
    ("folder", "name", "key", "expected"),
    [("invoice", "Invoice", "total", "171.30"), ("review", "Review", "verdict", "request-changes")],
)
def test_the_examples_parse(lndl, folder, name, key, expected):
    reply, schema = EXAMPLES / folder / "reply.txt", EXAMPLES / folder / f"schema.py:{name}"
    done = lndl("parse", str(reply), "--schema", str(schema))
    assert (done.exit_code, json.loads(done.stdout)[key], done.stderr) == (0, expected, "")


def test_the_compact_invoice_is_the_same_invoice(lndl):
    schema = f"--schema={EXAMPLES}/invoice/schema.py:Invoice"
    tags, compact = (str(EXAMPLES / "invoice" / name) for name in ("reply.txt", "compact.txt"))
    assert lndl("parse", compact, schema).stdout == lndl("parse", tags, schema).stdout != ""


@pytest.mark.parametrize(
    "saved",
    [str, lambda t: "\ufeff" + t, lambda t: t.replace("\n", "\r\n"), lambda t: f"\n\n{t.strip()}"],
)
def test_files_with_a_bom_crlf_blank_lines_or_non_ascii_names_are_read(lndl, saved):
    files = {"ma réponse.txt": saved(REPLY), "mon schéma.json": saved(SCHEMA)}
    done = lndl("parse", "ma réponse.txt", "--schema", "mon schéma.json", files=files)
    assert done.stdout == '{\n  "city": "里昂",\n  "days": 3\n}\n'


def test_pending_calls_are_printed(lndl):
    done = lndl("parse", stdin="<lact a>f(x=1)</lact>")
    call = {"name": "a", "function": "f", "arguments": {"x": 1}, "raw_call": "f(x=1)"}
    assert (done.exit_code, json.loads(done.stdout)) == (0, {"calls": [call]})


def test_a_bad_reply_shows_its_line_and_a_caret(lndl):
    done = lndl("parse", "r.txt", files={"r.txt": "<lvar town>里昂</lvar> OUT{city: [twon]}"})
    assert (done.exit_code, done.stdout) == (1, "")
    assert done.stderr == (
        "r.txt:1:33: error[undeclared-alias] `twon` is not a declared alias.\n"
        " 1 | <lvar town>里昂</lvar> OUT{city: [twon]}\n"
        "   |                                   ^^^^\n"
        "   = help: Did you mean `town`?\n\n"
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "can't read missing.txt"),
        (["."], "Is a directory"),
        (["wide.txt"], "not UTF-8"),
        (["r.txt", "--schema", "r.txt"], "not valid JSON"),
        (["r.txt", "--schema", "list.json"], "holds no object"),
        (["r.txt", "--schema", "odd.json"], "invalid JSON Schema"),
        (["r.txt", "--schema", "boom.py"], "name a class"),
        (["r.txt", "--schema", "boom.py:X"], "ZeroDivisionError"),
        (["r.txt", "--schema", "json:Nope"], "nothing named Nope"),
        (["r.txt", "--tools", "list.json"], "neither a function nor a definition"),
        (["r.txt", "--field", "text"], "for logs"),
        (["--jsonl", "--keep", "line"], "can't keep"),
    ],
)
def test_a_bad_invocation_exits_with_2(lndl, arguments, message):
    files = {"r.txt": REPLY, "wide.txt": REPLY.encode("utf-16"), "list.json": "[1]"}
    done = lndl("parse", *arguments, files=files | {"boom.py": "1/0", "odd.json": '{"type": 1}'})
    assert done.exit_code == 2
    assert message in done.stderr


def test_one_bad_file_does_not_hide_the_rest(lndl):
    done = lndl("parse", "missing.txt", "r.txt", files={"r.txt": "OUT{n: 1}"})
    assert (done.exit_code, json.loads(done.stdout)) == (2, {"n": 1})


def test_a_value_carries_no_terminal_control(lndl):
    text = "a\x1b[2J\x9b\x7f\u202eb"
    done = lndl("parse", stdin=f"<lvar t>{text}</lvar> OUT{{t}}")
    assert done.stdout.replace("\n", "").isprintable()
    assert json.loads(done.stdout) == {"t": text}


def test_bare_cr_line_ends_are_named(lndl):
    done = lndl("parse", stdin="Here:\r```lndl\rOUT{a: 1}\r```")
    assert (done.exit_code, done.stdout) == (2, "") and "bare CR" in done.stderr
