import gzip
import json
import os
import pty
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from lndl_compiler.cli import log_files
from tests.logs.support import COMMAND, GOOD, chat, log, outcome, outcomes, rows

SMALL_MODEL = str(Path(__file__).parents[2] / "examples" / "logs" / "small_model.jsonl")


def message(reason="end_turn"):
    parts = [{"type": "text", "text": part} for part in (GOOD[:4], GOOD[4:])]
    return {
        "content": [{"type": "thinking", "thinking": "OUT{n: 2}"}, *parts],
        "stop_reason": reason,
    }


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (GOOD, {"n": 1}),
        ({"text": GOOD}, {"n": 1}),
        ({"text": GOOD, "finish_reason": "length"}, "truncated"),
        (chat(), {"n": 1}),
        (chat(reason="length"), "truncated"),
        (chat(None), "no-lndl"),
        (chat(None, refusal="No."), "bad-record"),
        ({"response": {"status_code": 200, "body": chat()}, "error": None}, {"n": 1}),
        ({"response": {"body": chat(reason="length")}}, "truncated"),
        ({"response": None, "error": {"message": "expired"}}, "bad-record"),
        (message(), {"n": 1}),
        (message("max_tokens"), "truncated"),
        ({"result": {"type": "succeeded", "message": message()}}, {"n": 1}),
        ({"result": {"message": message("model_context_window_exceeded")}}, "truncated"),
        ({"result": {"type": "canceled"}}, "bad-record"),
        *((odd, "bad-record") for odd in (None, 3, [], {}, {"text": 3}, {"content": [1]})),
    ],
)
def test_each_providers_record_shape_is_read(lndl, record, expected):
    (row,) = rows(lndl("parse", "--jsonl", stdin=log(record)))
    assert outcome(row) == expected


def test_a_failed_request_says_why(lndl):
    record = {"result": {"type": "errored", "error": {"error": {"message": "Overloaded"}}}}
    assert "Overloaded" in lndl("parse", "--jsonl", stdin=log(record)).stdout


def test_a_prompt_beside_its_reply_needs_field(lndl):
    record = {"text": "Answer as in OUT{n: 0}", "response": GOOD}
    done = lndl("parse", "--jsonl", stdin=log(record, {"output": json.dumps(record)}))
    assert outcomes(done) == ["bad-record"] * 2 and done.stdout.count("--field") == 2
    assert outcomes(lndl("parse", "--jsonl", "--field=response", stdin=log(record))) == [{"n": 1}]
    assert "looks like a log" in lndl("parse", stdin=log(record)).stderr


def test_field_picks_the_reply_and_keep_copies_other_fields(lndl):
    records = [{"id": n, "a": {"b": [chat(reason=r)]}} for n, r in enumerate(["stop", "length"])]
    field = "a.b.0.choices.0.message.content"
    done = lndl("parse", "--jsonl", "--field", field, "--keep", "id,x.y", stdin=log(*records, {}))
    first, *others = rows(done)
    own = {"line": 1, "ok": True, "value": {"n": 1}, "calls": [], "diagnostics": []}
    assert first == own | {"id": 0, "x.y": None}
    assert [outcome(row) for row in others] == ["truncated", "bad-record"]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_bad_lines_fail_alone_and_order_is_kept(lndl, monkeypatch, jobs):
    monkeypatch.setattr(log_files, "MAX_BYTES", 200_000)
    good = log(*(f"OUT{{n: {n}}}" for n in range(1200))).replace("\n", "\r\n").encode()
    bad = [b'{"text": "cut', b'"caf\xe9"', b"[" * 100_000, b"1" * 300_000, b"1" * 5000]
    data = b"\xef\xbb\xbf\r\n \n" + b"\n".join(bad) + b"\n" + good.rstrip()
    done = lndl("parse", "l.jsonl.gz", "-j", jobs, files={"l.jsonl.gz": gzip.compress(data)})
    assert done.exit_code == 1
    assert [row["line"] for row in rows(done)] == list(range(3, 1208))
    assert list(map(outcome, rows(done))) == ["bad-record"] * 5 + [{"n": n} for n in range(1200)]


def test_a_cut_archive_gives_what_it_holds(lndl):
    data = gzip.compress(log(*[GOOD] * 3).encode())[:-6]
    done = lndl("parse", "l.jsonl.gz", files={"l.jsonl.gz": data})
    assert list(map(outcome, rows(done))) == [{"n": 1}] * 3 + ["bad-record"]


def test_output_is_strict_json(lndl):
    line = '{"text": "<lvar t>a\\u2028\\ud800</lvar> OUT{t}", "score": NaN}'
    done = lndl("parse", "--jsonl", "--keep", "score", stdin=line)
    assert done.stdout.isascii() and rows(done)[0]["score"] is None


def test_workers_load_a_schema_from_a_file(lndl):
    files = {"s.py": "import dataclasses\nprint('hi')\n@dataclasses.dataclass\nclass T:\n n: str"}
    done = lndl("parse", "l.jsonl", "-j2", "--schema=s.py:T", files=files | {"l.jsonl": log(GOOD)})
    assert outcome(*rows(done)) == {"n": "1"}


def test_an_unknown_finish_reason_is_an_error_unless_the_flag_adds_it(lndl):
    given = log(chat(reason="ALL_DONE"))
    assert "ALL_DONE" in rows(lndl("parse", "--jsonl", stdin=given))[0]["diagnostics"][0]["message"]
    assert outcomes(lndl("parse", "--jsonl", "--finish-reason=all_done", stdin=given)) == [{"n": 1}]


def test_only_the_first_choice_is_read_with_a_hint_unless_all_choices_is_set(lndl):
    choices = [chat(text)["choices"][0] for text in (GOOD, "OUT{n: x}", "OUT{n: y}")]
    files = {"l.jsonl": log({"choices": choices})}
    done = lndl("parse", "l.jsonl", files=files)
    assert outcomes(done) == [{"n": 1}] and "--all-choices" in done.stderr
    done = lndl("parse", "l.jsonl", "--all-choices", "--failed=again.jsonl")
    assert [(row["choice"], row["ok"]) for row in rows(done)] == [(0, True), (1, False), (2, False)]
    assert (done.stderr, Path("again.jsonl").read_text()) == ("", files["l.jsonl"])


def test_chained_calls_and_bare_json_are_accepted_only_with_their_flags(lndl):
    given = log('{"n": 1}', "<lact a>f()</lact><lact b>g(x=a.id)</lact>")
    assert [row["ok"] for row in rows(lndl("parse", "--jsonl", stdin=given))] == [False, False]
    first, second = rows(lndl("parse", "--jsonl", "--chains", "--allow=bare-json", stdin=given))
    assert (first["value"], [call["name"] for call in second["calls"]]) == ({"n": 1}, ["a"])
    assert lndl("parse", "--allow=syntax", stdin=GOOD).exit_code == 2


@pytest.mark.parametrize("command", ["parse", "stats"])
def test_a_schema_in_the_settings_is_named_when_unused(lndl, command):
    files = {
        "pyproject.toml": '[tool.lndl]\nschema = "s.json"',
        "s.json": "{}",
        "l.jsonl": log(GOOD),
    }
    done = lndl(command, "l.jsonl", files=files)
    assert done.exit_code == 0 and "[tool.lndl]" in done.stderr and "s.json" in done.stderr
    assert lndl(command, "l.jsonl", "--schema=s.json").stderr == ""
    assert lndl(command, "l.jsonl", files={"pyproject.toml": "[broken"}).exit_code == 0


def test_a_kept_field_that_no_record_has_is_named(lndl):
    given = log({"text": GOOD, "id": None}, GOOD)
    done = lndl("parse", "--jsonl", "--keep=id,idd", stdin=given)
    assert done.stderr == "Warning: no record has the field 'idd' that --keep names\n"


def test_lint_places_a_finding_in_the_log_and_in_the_reply(lndl):
    text = log(GOOD, "\n\nOUT {n: 1}")
    (found,) = json.loads(lndl("lint", "--fix", "--format=json", files={"l.jsonl": text}).stdout)
    assert (found["line"], found["reply_line"], found["fixable"]) == (2, 3, False)
    assert Path("l.jsonl").read_text() == text


def test_stats_counts_outcomes_by_group(lndl):
    texts = [GOOD, "OUT {n: 1}", "OUT{a: [x], b: [y]}", "```lndl\nOUT{n"]
    records = [{"text": text, "m": n % 2} for n, text in enumerate(texts)]
    done = lndl("stats", "-", "--by=m", "--format=json", stdin=log(*records))
    counted = json.loads(done.stdout)
    assert counted["shares"] == dict.fromkeys(["clean", "repaired", "failed", "truncated"], 0.25)
    (code,) = counted["groups"]["0"]["codes"]
    assert (code["code"], code["records"], code["example"]["line"]) == ("undeclared-alias", 1, 3)
    assert lndl("stats", "-", "--by=nope", stdin=log(*records)).exit_code == 2
    assert lndl("stats", "-", "--format=json", stdin="").exit_code == 2


def test_stats_prints_the_counts_and_examples_of_the_small_model_log(lndl):
    shown = lndl("stats", SMALL_MODEL, "--by", "model").stdout
    assert "smollm2-360m-instruct-q8_0 12 5 (42%) 0 (0%) 6 (50%) 1 (8%)" in " ".join(shown.split())
    assert "█ 2 (17%) error\n    line 3: <lvar City.name a>Kyoto</lvar>" in shown


@pytest.mark.parametrize(("command", "jobs"), [("parse", "1"), ("parse", "2"), ("lint", "2")])
@pytest.mark.parametrize(("ending", "status"), [("pipe", 141), ("ctrl-c", 130)])
def test_a_closed_pipe_or_ctrl_c_ends_the_command_with_no_traceback(
    tmp_path, command, jobs, ending, status
):
    (path := tmp_path / "l.jsonl").write_text(log("OUT {n: 1}") * 100_000)
    with subprocess.Popen(
        [*COMMAND, command, path, "-j", jobs],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        if ending == "pipe":
            process.stdout.close()
        else:
            os.killpg(process.pid, signal.SIGINT)
            process.stdout.read()
        assert (process.stderr.read(), process.wait()) == (b"", status)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_workers_end_with_their_parent(tmp_path, ending):
    (path := tmp_path / "l.jsonl").write_text(log(GOOD) * 100_000)
    command = [*COMMAND, "parse", path, "-j", "3"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        process.stdout.readline()
        process.send_signal(ending)
        try:
            process.communicate(timeout=30)  # each worker holds the pipe open while it lives
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        assert process.returncode == -ending


def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    command, shown = [*COMMAND, "parse", SMALL_MODEL], b""
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:
        while chunk := terminal.read(4096):
            shown += chunk
    assert b" records" in shown and len(done.stdout.splitlines()) == 24
