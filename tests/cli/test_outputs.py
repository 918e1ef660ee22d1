import gzip
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.logs.support import CELLS, COMMAND, GOOD, RECORDS, log, outcomes, rows, table

BAD = log("OUT{n: x}")
WRITERS = pytest.mark.parametrize("writer", [("parse", "--failed"), ("stats", "--html")])


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_failed_lines_are_copied_as_they_were(lndl, jobs):
    bad = [b'{"id":  1.10, "text": "OUT{n: x}"}\n', b'"caf\xe9"\n']
    data = b"\xef\xbb\xbf" + bad[0] + log(GOOD).encode() + bad[1].rstrip()
    done = lndl("parse", "l.jsonl", "--failed=again.jsonl", "-j", jobs, files={"l.jsonl": data})
    assert (done.exit_code, Path("again.jsonl").read_bytes()) == (1, b"".join(bad))


@pytest.mark.parametrize("name", ["f.jsonl", "f.jsonl.gz", "f.json"])
def test_failed_records_of_any_container_can_be_read_again(lndl, name):
    files = {"a.json": json.dumps(RECORDS, indent=2), "b.csv": table(*CELLS)}
    lndl("parse", *files, "--failed", name, files=files)
    done = lndl("parse", name, "--keep=id")
    assert outcomes(done) == ["truncated"] * 2 and rows(done)[1]["id"] == "008"


@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize("delimiter", ",;|")
def test_failed_csv_rows_are_copied_as_they_were(lndl, delimiter, jobs):
    header = "\ufeffText,Finish Reason,data,,\r\n"
    bad = ["short\r\n", '"a\nb", =1+1,"{""n"":1.10}",-5,007\r\n', "far,too,many,cells,in,it\n"]
    given = "".join([header, bad[0], f"{GOOD}\r\n", *bad[1:]]).replace(",", delimiter)
    done = lndl("parse", "l.csv", "--failed=f.csv", "-j", jobs, files={"l.csv": given.rstrip()})
    assert Path("f.csv").read_bytes().decode() == "".join([header, *bad]).replace(",", delimiter)
    assert (done.exit_code, done.stderr) == (1, "")


def test_failed_csv_rows_merge_their_columns_and_no_cell_becomes_a_formula(lndl):
    files = {"a.csv": "id,Text\n-1, =A1\n2,b,extra\n", "b.csv": 'text;n; @x;id\n"c;d";1.10;+3;4\n'}
    lndl("parse", *files, "--failed=f.tsv.gz", files=files)
    expected = [["id", "Text", "n", " @x"], ["-1", " =A1", "", ""], ["2", "b", "", "", "extra"]]
    copy = gzip.decompress(Path("f.tsv.gz").read_bytes()).decode()
    assert copy == table(*expected, ["4", "c;d", "1.10", "+3"], delimiter="\t")


def test_a_csv_cell_keeps_its_digits_in_json_lines(lndl):
    cell = '{"a": 1.10,\n "b": 12345678901234567.89}'
    lndl("parse", "l.csv", "--failed=f.jsonl", files={"l.csv": table(["text", "d"], ["x", cell])})
    expected = '{"text": "x", "d": {"a": 1.10,"b": 12345678901234567.89}}\n'
    assert Path("f.jsonl").read_text() == expected


def test_a_record_too_broken_to_copy_is_counted(lndl):
    done = lndl("parse", "l.csv", "--failed=f.csv", files={"l.csv": 'text\n"open\n'})
    assert "1 failed record(s) could not be copied" in done.stderr


@WRITERS
@pytest.mark.parametrize("name", ["day1.jsonl", "day1.log", "day1.html"])
def test_what_may_be_a_log_is_replaced_only_by_force(lndl, writer, name):
    done = lndl(*writer, name, "day2.jsonl", files={name: log(GOOD), "day2.jsonl": BAD})
    assert (done.exit_code, done.stdout, Path(name).read_text()) == (2, "", log(GOOD))
    assert "--force" in done.stderr
    assert lndl(*writer, name, name, "--jsonl", "--force").exit_code == 2
    assert Path(name).read_text() == log(GOOD)
    assert lndl(*writer, name, "day2.jsonl", "--force").exit_code < 2
    assert Path(name).read_text().startswith((BAD, "<!doctype html>"))


def test_a_page_or_an_empty_file_needs_no_force(lndl):
    files = {"a.jsonl": BAD, "b.jsonl": BAD, "r.html": ""}
    assert lndl("stats", "a.jsonl", "--html=r.html", files=files).exit_code == 0
    assert lndl("stats", "b.jsonl", "--html=r.html").exit_code == 0
    assert "lndl stats b.jsonl" in Path("r.html").read_text()


@WRITERS
@pytest.mark.parametrize("name", ["old.jsonl", "new.jsonl"])
def test_nothing_is_written_if_an_input_is_refused(lndl, writer, name):
    files = {"a.jsonl": BAD, "b.csv": "no,such\n1,2\n", "old.jsonl": log(GOOD)}
    assert lndl(*writer, name, "a.jsonl", "b.csv", "--force", files=files).exit_code == 2
    assert {each.name: each.read_text() for each in Path().iterdir()} == files


def test_failed_records_go_to_a_pipe_and_outlast_ctrl_c():
    reader, writer = os.pipe()
    command = [*COMMAND, "parse", "--jsonl", f"--failed=/dev/fd/{writer}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "pass_fds": [writer]}
    # A shell starts a background job with Ctrl-C ignored, and its children inherit that.
    pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, text=True, **pipes) as process, open(reader) as copy:
        os.close(writer)
        print(BAD + log(GOOD), file=process.stdin, flush=True)
        assert [json.loads(process.stdout.readline())["ok"] for _ in "12"] == [False, True]
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), copy.read()) == (130, BAD)


@pytest.mark.parametrize("more", [{}, {"text": "Go."}])
def test_fix_refuses_to_change_a_json_lines_log_with_a_dot_log_suffix(lndl, more):
    given = log("No.", more | {"response": "OUT {n: 1}"})
    done = lndl("lint", "--fix", "day.log", files={"day.log": given})
    assert (done.exit_code, Path("day.log").read_text()) == (2, given)


@pytest.mark.parametrize("name", ["./l.jsonl", "f.csv", "f.parquet", "missing/f.jsonl", "-"])
def test_failed_refuses_a_bad_place_and_loses_nothing(lndl, name):
    done = lndl("parse", "l.jsonl", "--failed", name, files={"l.jsonl": log(GOOD)})
    assert (done.exit_code, done.stdout, Path("l.jsonl").read_text()) == (2, "", log(GOOD))


def test_swapped_arguments_do_not_empty_the_log(lndl):
    done = lndl("parse", "again.jsonl", "--failed=l.jsonl", files={"l.jsonl": log(GOOD)})
    assert (done.exit_code, Path("l.jsonl").read_text()) == (2, log(GOOD))
