"""The logs of evaluation and tracing tools. tools/make.py wrote the files with those tools."""

import csv
import gzip
import io
import json
import tracemalloc
from pathlib import Path

import pytest

from lndl_compiler.logs import json_files
from tests.logs.support import GOOD, log, outcomes, rows

TOOLS = Path(__file__).parent / "tools"
PASSED_OVER = {"langfuse.json": 1, "langsmith.jsonl": 4, "otlp.jsonl": 1}
NAMES = [*PASSED_OVER, "inspect.eval", "inspect.json", "promptfoo.json", "promptfoo.jsonl"]
THREE = sorted(map(str, [{"n": 1}, "undeclared-alias", "truncated"]))


def found(done):
    return sorted(map(str, outcomes(done)))


def loaded(name):
    text = (TOOLS / name).read_text()
    return json.loads(text) if name.endswith(".json") else list(map(json.loads, text.splitlines()))


@pytest.mark.parametrize("flags", [(), ("--transcript",), ("--all-choices", "-j2")])
@pytest.mark.parametrize("name", NAMES)
def test_each_log_is_read_with_no_flags(lndl, name, flags):
    done = lndl("parse", str(TOOLS / name), *flags)
    assert found(done) == THREE
    count = PASSED_OVER.get(name)
    assert (f"passed over {count} span" in done.stderr) if count else done.stderr == ""


@pytest.mark.parametrize("name", NAMES)
def test_entries_saved_by_the_failed_flag_can_be_parsed_again(lndl, name):
    lndl("parse", str(TOOLS / name), "--failed=again.jsonl")
    assert found(lndl("parse", "again.jsonl")) == ["truncated", "undeclared-alias"]


@pytest.mark.parametrize("chunk", [1, 50, 10**6])
@pytest.mark.parametrize("name", [name for name in NAMES if name != "inspect.eval"])
def test_the_layout_of_the_json_does_not_matter(lndl, monkeypatch, name, chunk):
    monkeypatch.setattr(json_files, "_CHUNK", chunk)
    data = loaded(name)
    indented = "\ufeff" + json.dumps(data, indent=2, sort_keys=True).replace("\n", "\r\n")
    lines = log(*data) if isinstance(data, list) else log(data)
    files = {"a.json": indented, "b.json": lines, "c.jsonl": lines}
    assert [found(lndl("parse", each, files=files)) for each in files] == [THREE] * 3


@pytest.mark.parametrize("name", ["langfuse.json", "langsmith.jsonl"])
def test_an_export_may_store_its_data_as_json_text(lndl, name):
    entries = loaded(name)
    entries = entries["data"] if isinstance(entries, dict) else entries
    nested = ("input", "output", "metadata", "inputs", "outputs")
    flat = [{k: json.dumps(v) if k in nested else str(v) for k, v in e.items()} for e in entries]
    writer = csv.DictWriter(table := io.StringIO(), sorted({key for e in flat for key in e}))
    writer.writeheader()
    writer.writerows(flat)
    files = {"l.jsonl": log(*flat), "l.csv": table.getvalue()}
    assert [found(lndl("parse", each, files=files)) for each in files] == [THREE] * 2


def test_a_trace_gives_the_replies_inside_it(lndl):
    trace = {"id": "t", "output": "OUT{n: 9}", "observations": loaded("langfuse.json")["data"]}
    first, second, *others = loaded("langsmith.jsonl")
    tree = first | {"child_runs": [second | {"child_runs": others}]}
    files = {"traces.json": json.dumps([trace]), "tree.json": json.dumps(tree)}
    assert found(lndl("parse", "traces.json", files=files)) == THREE
    done = lndl("parse", "tree.json")
    assert found(done) == THREE and "passed over 4" in done.stderr


def test_a_record_that_only_resembles_a_tools_export_is_read_as_a_plain_record(lndl):
    records = [
        {"text": GOOD, "data": [{"text": "other"}], "samples": [1], "results": {"results": []}},
        {"text": GOOD, "traceId": "a", "spanId": "b", "type": "chat"},
    ]
    for name in ("l.json", "l.jsonl"):
        assert outcomes(lndl("parse", name, files={name: log(*records)})) == [{"n": 1}] * 2


def test_field_and_keep_take_paths_within_an_exported_entry(lndl):
    done = lndl("parse", str(TOOLS / "otlp.jsonl"), "--keep=attributes.gen_ai.request.model")
    assert {row["attributes.gen_ai.request.model"] for row in rows(done)} == {"small"}
    inspect = str(TOOLS / "inspect.json")
    assert found(lndl("parse", inspect, "--field=output.choices.0.message.content")) == THREE
    assert outcomes(lndl("parse", inspect, "--field=samples.2.output")) == [{"n": 1}]


def test_an_entry_with_no_reply_says_why(lndl):
    sample = loaded("inspect.json")["samples"][0]
    sample |= {"output": {"choices": [], "completion": ""}, "error": {"message": "Rate limit"}}
    spans = (TOOLS / "otlp.jsonl").read_text().replace("gen_ai.output.messages", "other")
    first, second, *_ = rows(lndl("parse", "-", "--jsonl", stdin=log(sample) + spans))
    assert "Rate limit" in first["diagnostics"][0]["message"]
    assert "record the messages' content" in second["diagnostics"][0]["message"]


def test_a_cut_file_is_never_taken_for_a_whole_one(lndl):
    packed = gzip.compress(log(*({"text": f"OUT{{n: {n}}}"} for n in range(9000))).encode())
    wholes = {"a.jsonl.gz": packed} | {name: (TOOLS / name).read_bytes() for name in NAMES[3:6]}
    for name, whole in wholes.items():
        Path(name).write_bytes(whole[: len(whole) // 2])
        done = lndl("stats", name)
        assert done.exit_code == 2 and name in done.stderr


def test_memory_does_not_grow_with_the_entries():
    def peak(count):
        sample = {"id": 1, "epoch": 1, "input": "q" * 900, "target": "", "output": GOOD}
        scores = [{"samples": [{"answer": "a" * 900}] * count}]
        source = io.BytesIO(
            json.dumps({"samples": [sample] * count, "reductions": scores}).encode()
        )
        tracemalloc.start()
        assert sum(1 for _ in json_files.json_rows(source, 10**8, None)) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(3000) < 1.5 * peak(300)
