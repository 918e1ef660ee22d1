import csv
import gzip
import io
import json
import sys
import tracemalloc
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lndl_compiler.cli import log_files
from lndl_compiler.logs import json_files
from tests.logs.support import CELLS, GOOD, RECORDS, REPLY, chat, log, outcomes, rows, table

VALUE = {"n": 'é, "x";\ty'}


def parquet(records):
    pq.write_table(pa.Table.from_struct_array(pa.array(records)), sink := io.BytesIO())
    return sink.getvalue()


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (json.dumps(RECORDS), [1, 2]),
        ("\ufeff\r\n" + json.dumps(RECORDS, indent=2).replace("\n", "\r\n"), [1, 2]),
        (log(*RECORDS), [1, 2]),
        ("\n".join(json.dumps(record, indent=1) for record in RECORDS), [1, 11]),
    ],
)
def test_a_json_file_holds_an_array_or_one_value_after_another(lndl, text, lines):
    done = lndl("parse", "l.json", files={"l.json": text})
    assert outcomes(done) == [VALUE, "truncated"]
    assert [row["line"] for row in rows(done)] == lines


def test_json_lines_of_arrays_stay_lines(lndl):
    done = lndl("parse", "l.json", "--field=1", files={"l.json": log(["a", GOOD], ["b", GOOD])})
    assert outcomes(done) == [{"n": 1}] * 2


def test_a_comment_above_an_array_fails_alone(lndl):
    done = lndl("parse", "l.json", files={"l.json": "// Run 4\n" + json.dumps(RECORDS, indent=2)})
    assert outcomes(done) == ["bad-record", VALUE, "truncated"]


def test_a_saved_response_is_one_record(lndl):
    text = json.dumps(chat(REPLY), indent=2)
    files = {"r.json": text, "r.json.gz": gzip.compress(text.encode())}
    assert outcomes(lndl("parse", *files, files=files)) == [VALUE, VALUE]
    assert outcomes(lndl("parse", "--container=json", stdin=text)) == [VALUE]
    assert "--container json" in lndl("parse", stdin=text).stderr


def test_an_array_of_messages_is_one_conversation(lndl):
    messages = [{"content": "Go.", "role": "user"}, {"role": "assistant", "content": GOOD}]
    assert outcomes(lndl("parse", "c.json", files={"c.json": json.dumps(messages)})) == [{"n": 1}]


def test_a_reply_in_a_json_file_is_read_and_the_jsonl_flag_overrides_the_suffix(lndl):
    files = {"r.json": f"Here:\n{REPLY}", "l.csv": log(GOOD)}
    assert json.loads(lndl("parse", "r.json", files=files).stdout) == VALUE
    assert outcomes(lndl("parse", "l.csv", "--jsonl")) == [{"n": 1}]


@pytest.mark.parametrize("broken", [b'{"text": "cut', b'{"text":', b'"caf\xe9"', b"Title"])
def test_a_broken_line_of_a_json_file_fails_alone(lndl, broken):
    done = lndl("parse", "l.json", files={"l.json": broken + b"\n" + log(*RECORDS).encode()})
    assert outcomes(done) == ["bad-record", VALUE, "truncated"]


@pytest.mark.parametrize("ending", ["", ",", ', {"text": "cut', ' {"text": ""}]', "," + "[" * 9999])
def test_a_broken_array_gives_what_it_holds(lndl, ending):
    done = lndl("parse", "l.json", files={"l.json": f"[{json.dumps(GOOD)}{ending}"})
    assert (done.exit_code, outcomes(done)) == (1, [{"n": 1}, "bad-record"])


def test_a_record_past_the_limit_ends_the_array(lndl, monkeypatch):
    monkeypatch.setattr(log_files, "MAX_BYTES", 1000)
    done = lndl("parse", "l.json", files={"l.json": json.dumps([GOOD, "x" * 500_000, GOOD])})
    assert outcomes(done) == [{"n": 1}, "bad-record"] and "over 1,000 bytes" in done.stdout


texts = st.text('a é"\\\n[]{},')
scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e99, 1e99) | texts
objects = st.dictionaries(texts, scalars | st.lists(scalars, max_size=3), max_size=3)


@given(st.lists(objects | texts, max_size=4), st.sampled_from([None, 1]), st.integers(1, 9))
def test_an_array_is_split_rightly_wherever_its_chunks_end(records, indent, chunk):
    source = io.BytesIO(json.dumps(records, indent=indent).encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_files, "_CHUNK", chunk)
        assert [
            json.loads(row.source) for row in json_files.json_rows(source, 10**6, None)
        ] == records


def test_an_array_is_never_held_whole():
    source = io.BytesIO(json.dumps([{"text": "x" * 2000}] * 2000).encode())
    tracemalloc.start()
    count = sum(1 for _ in json_files.json_rows(source, 10**8, None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2000 and peak < 1_000_000


@pytest.mark.parametrize(
    "text",
    [
        table(*CELLS),
        "\ufeff" + table(*CELLS, quoting=csv.QUOTE_ALL, lineterminator="\n"),
        "sep=;\r\n" + table(*CELLS, delimiter=";"),
        table(*CELLS, delimiter="\t"),
        table(["Run 4, March"], [], ["id ", " text", "finish_reason"], *CELLS[1:], ["", "", ""]),
        table(["id", "TEXT", "Finish Reason"], *CELLS[1:]),
        table(*CELLS, delimiter="\0", quoting=csv.QUOTE_ALL).replace("\0", ", "),
        table(*CELLS[:2], [], CELLS[0], CELLS[2]),
        table(*([*row, "", ""] for row in CELLS)),
    ],
)
def test_csv_is_read_despite_a_bom_other_delimiters_titles_or_blank_rows(lndl, text):
    done = lndl("parse", "l.csv", "--keep=id", files={"l.csv": text})
    assert outcomes(done) == [VALUE, "truncated"]
    assert [row["id"] for row in rows(done)] == ["007", "008"]


def test_a_csv_title_line_that_looks_like_a_column_name_is_skipped(lndl):
    done = lndl("parse", "log.csv", files={"log.csv": f"Output\n\nid,response\n1,{GOOD}\n"})
    assert outcomes(done) == [{"n": 1}]


def test_a_response_stored_as_a_string_is_read_as_that_response(lndl):
    responses = chat('OUT{n: "a"}'), chat(reason="length")
    done = lndl("parse", "--jsonl", stdin=log(*({"response": json.dumps(r)} for r in responses)))
    assert outcomes(done) == [{"n": "a"}, "truncated"]


def test_indented_json_under_the_name_of_json_lines_says_so(lndl):
    done = lndl("parse", "l.jsonl", files={"l.jsonl": json.dumps([chat()], indent=2)})
    assert "Name the file `.json`" in rows(done)[0]["diagnostics"][0]["message"]


def test_a_copy_of_the_text_does_not_hide_that_its_response_was_cut(lndl):
    cut = chat(reason="length")
    records = {"text": GOOD, **cut}, {"text": GOOD, "response": cut}, {"text": GOOD, **chat()}
    done = lndl("parse", "--jsonl", stdin=log(*records))
    assert outcomes(done) == ["truncated", "truncated", {"n": 1}]


def test_a_csv_row_is_numbered_by_its_first_line(lndl):
    done = lndl("parse", "l.csv", files={"l.csv": table(["Title"], *CELLS)})
    assert [row["line"] for row in rows(done)] == [3, 5]


@pytest.mark.parametrize(
    ("column", "cell", "options"),
    [
        ("answer", REPLY, ["--field=answer"]),
        ("response", json.dumps(chat(REPLY)), []),
        ("raw", json.dumps(chat(REPLY)), ["--field=raw"]),
        ("raw", json.dumps({"a": REPLY, "b": "\ud800"}), ["--field=raw.a"]),
        ("messages", json.dumps([{"role": "assistant", "content": REPLY}]), []),
        ("text", json.dumps(VALUE), ["--allow=bare-json"]),
    ],
)
def test_a_csv_cell_may_hold_json(lndl, column, cell, options):
    done = lndl("parse", "l.csv", *options, files={"l.csv": table(["id", column], [1, cell])})
    assert outcomes(done) == [VALUE]


def test_a_badly_quoted_csv_row_is_refused(lndl):
    text = f'text\nOUT{{a: 1, b: 2}}\n{GOOD}\n"{GOOD}\n'
    done = lndl("parse", "l.csv", files={"l.csv": text})
    assert outcomes(done) == ["bad-record", {"n": 1}, "bad-record"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("l.csv", "Title\nid;answer\n1;x", "name one of `id`, `answer` with --field"),
        ("l.csv", "text,response\na,b", "`text`, `response` may each hold the reply"),
        ("l.csv", "Text,Completion\na,b", "`text`, `completion` may each hold the reply"),
        ("l.csv", "text,text\na,b", "two columns named `text`"),
        ("l.csv", table(*CELLS).encode("cp1252"), "not UTF-8"),
        ("l.csv", table(*CELLS).encode("utf-16"), "not UTF-8"),
        ("l.parquet", log(GOOD), "not a whole Parquet file"),
    ],
)
def test_a_file_that_is_no_log_says_why(lndl, name, content, message):
    done = lndl("parse", name, files={name: content})
    assert (done.exit_code, done.stdout) == (2, "") and message in done.stderr


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_parquet_file_is_read_as_a_log(lndl, jobs):
    records = [{"day": date(2026, 3, 1), "text": GOOD.encode(), "image": b"\xff"}, *RECORDS]
    done = lndl(
        "parse", "l.parquet", "--keep=day", "-j", jobs, files={"l.parquet": parquet(records)}
    )
    assert outcomes(done) == [{"n": 1}, VALUE, "truncated"]
    assert rows(done)[0]["day"] == "2026-03-01"


def test_parquet_without_pyarrow_says_which_extra_to_install(lndl, monkeypatch):
    files = {"l.parquet": parquet(RECORDS)}
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "lndl-compiler[parquet]" in lndl("stats", "l.parquet", files=files).stderr


@pytest.mark.parametrize(
    ("name", "text"), [("l.jsonl", "\n"), ("l.json", ""), ("l.json", "[ ]"), ("l.csv", "text\n")]
)
def test_an_empty_log_is_named(lndl, name, text):
    done = lndl("parse", name, files={name: text})
    assert (done.exit_code, done.stderr) == (
        2,
        f"Warning: {name} holds no records\nError: no record was read\n",
    )


def test_parquet_with_map_and_nanosecond_columns_is_read(lndl, tmp_path):
    import pyarrow as pa
    from pyarrow.parquet import write_table

    reasons = [[("finish_reason", "length")], [("finish_reason", "stop")]]
    moment = pa.timestamp("ns", "UTC")
    columns = {
        "text": [GOOD, GOOD],
        "response_metadata": pa.array(reasons, pa.map_(pa.string(), pa.string())),
        "at": pa.array([1, 2], moment),
        "steps": pa.array(
            [[{"took": 1}], None], pa.list_(pa.struct([("took", pa.duration("ns"))]))
        ),
    }
    write_table(pa.table(columns), tmp_path / "log.parquet")
    assert outcomes(lndl("parse", str(tmp_path / "log.parquet"))) == ["truncated", {"n": 1}]


@pytest.mark.parametrize("cell", ['"Hi" he said', '"Hi he said', '"Hi ""there"""'])
def test_a_quote_in_a_cell_of_tsv_loses_no_row(lndl, tmp_path, cell):
    rows = [f"{cell}\t{GOOD}", f"plain\t{GOOD}", f"more\t{GOOD}"]
    (log := tmp_path / "log.tsv").write_text("\n".join(["prompt\tresponse", *rows, ""]))
    assert outcomes(lndl("parse", str(log))) == [{"n": 1}] * 3
