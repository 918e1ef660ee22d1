"""`lndl-bridge batch`, with a scripted provider that answers each file of requests."""

import json
import random
from pathlib import Path

import pytest
from click.testing import CliRunner
from openai.types.chat import ChatCompletion

from runtime_bridge import Spend
from runtime_bridge.cli.main import main
from tests.bridge.translation.support import (
    Statement,
    batch_request,
    batch_result,
    capped,
    expected,
)
from tests.drafts.support import rows, table
from tests.provider import completion

ERROR = {"error": {"message": "busy"}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, lines):
    Path(name).write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return name


def read(kind):
    return [json.loads(line) for line in Path(f"in.{kind}.jsonl").read_text().splitlines()]


def outputs():
    return [path.read_bytes() for path in sorted(Path().glob("in.*.jsonl"))]


def batch(*results):
    return CliRunner().invoke(main, ["batch", "in.jsonl", *results])


def body_for(request):
    """By its number, a document is cut, has a bad cell, gets bare JSON, or never gets LNDL."""
    messages = request["body"]["messages"]
    number = int(next(each["content"] for each in messages if each["role"] == "user"))
    listed = rows(3 + number % 40)
    if "response_format" in request["body"] or number % 7 == 1:
        return completion(expected(listed).model_dump_json())
    if number % 7 == 2:
        return completion("I would rather not.")
    if number % 7 == 3 and len(listed) > 20:
        bad = table([["x", "many", 1] if at == 5 else row for at, row in enumerate(listed)])
        first = f"OUT{{lines(desc,qty,price):{bad},total:{len(listed)}}}"
        mend = f"```lndl\nEDIT{{lines[5]:{json.dumps(listed[5])}}}\n```"
        return completion(mend if len(messages) > 2 else first)
    return capped(listed, 400)(request["body"])


def test_all_200_documents_complete_despite_cuts_bad_cells_and_errors():
    rng, files, paid = random.Random(0), [], 0
    write("in.jsonl", [batch_request(f"doc-{n}", str(n)) for n in range(200)])
    while (done := batch(*files)).exit_code == 0 and (requests := read("next")):
        results = []
        for request in requests:
            luck = rng.random() if len(files) < 2 else 1
            expired = {"custom_id": request["custom_id"], "response": None, "error": {"code": "x"}}
            failures = [batch_result(request, ERROR, 500), batch_result(request, ERROR), expired]
            results += [rng.choice(failures)] * (0.05 < luck <= 0.2)
            results += [batch_result(request, body_for(request))] * (luck > 0.2)
            paid += luck > 0.2
        rng.shuffle(results)
        files.append(write(f"r{len(files)}.jsonl", results))
    assert done.output.startswith("200 done and 0 given up") and f"{paid * 3:,} out" in done.output
    bodies = {each["custom_id"]: each["response"]["body"] for each in read("answers")}
    assert sum(body["usage"]["completion_tokens"] for body in bodies.values()) == paid * 3
    for n in range(200):
        (choice,) = ChatCompletion.model_validate(bodies[f"doc-{n}"] | {"created": 1}).choices
        assert Statement.model_validate_json(choice.message.content) == expected(rows(3 + n % 40))
    before = outputs()
    assert batch(*files).output == done.output and outputs() == before


def two_rounds():
    write("in.jsonl", [batch_request("a", "39"), batch_request("b", "39")])
    for files in ([], ["r1"]):
        batch(*files)
        write(f"r{len(files) + 1}", [batch_result(each, body_for(each)) for each in read("next")])


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (["r2", "r1"], "out of order"),
        (["r1", "r1"], "given twice"),
        (["r1", "copy"], "repeats the custom_id"),
        (["doubled"], "repeats the custom_id"),
        (["r2"], "r2:1 has the unknown custom_id"),
        (["in.jsonl"], "is no result"),
        (["r1", "half"], "half:1 is not one line"),
        (["in.next.jsonl"], "it is also the input"),
    ],
)
def test_wrong_result_files_are_refused_and_nothing_is_written(files, said):
    two_rounds()
    for name, text in {
        "copy": (r1 := Path("r1").read_text()),
        "doubled": r1 * 2,
        "half": r1[:99],
    }.items():
        Path(name).write_text(text)
    before, done = outputs(), batch(*files)
    assert (done.exit_code, said in done.output, outputs()) == (2, True, before)


@pytest.mark.parametrize(
    ("requests", "said"),
    [
        ([batch_request("a", "38"), batch_request("b", "39")], "unknown custom_id"),
        ([batch_request("a", "39")] * 2, "in.jsonl:2 repeats"),
        ([batch_request("a-lndl1-0")], "name your own request file"),
    ],
)
def test_a_changed_or_wrong_request_file_is_refused(requests, said):
    two_rounds()
    write("in.jsonl", requests)
    assert said in batch("r1").output


def test_files_saved_on_windows_give_the_same_result():
    two_rounds()
    said, before = batch("r1", "r2").output, outputs()
    for path in map(Path, ["in.jsonl", "r1", "r2"]):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert (batch("r1", "r2").output, outputs()) == (said, before)


def test_an_embedding_request_is_sent_unchanged_and_given_up_after_three_failures():
    line = '{"custom_id":"e",  "url":"/v1/embeddings","body":{"input":"é"}}\n'
    Path("in.jsonl").write_text(line, encoding="utf-8")
    files = [write(name, [batch_result({"custom_id": "e"}, ERROR, 500)]) for name in "abc"]
    assert "1 to submit" in batch("a", "b").output
    assert Path("in.next.jsonl").read_text(encoding="utf-8") == line
    assert "0 done and 1 given up" in batch(*files).output and read("next") == []
    write("c", [result := batch_result({"custom_id": "e"}, {"data": []})])
    assert "1 done" in batch(*files).output and read("answers") == [result]


def test_a_cut_fall_back_is_given_up_and_still_says_that_it_was_cut():
    write("in.jsonl", [batch_request("a")])
    for files in ([], ["r1"], ["r1", "r2"]):
        done = batch(*files, "--max-requests", "1")
        cut = [batch_result(each, completion('{"lines":[', "length")) for each in read("next")]
        write(f"r{len(files) + 1}", cut)
    assert "0 done and 1 given up" in done.output
    assert read("answers")[0]["response"]["body"]["choices"][0]["finish_reason"] == "length"


def test_a_forgotten_result_file_loses_no_answer():
    write("in.jsonl", [batch_request("a", "1")])
    batch()
    batch(write("r1", [batch_result(each, body_for(each), "200") for each in read("next")]))
    assert "Give every result file" in batch().output and len(read("answers")) == 1


def test_a_request_of_ours_that_the_server_rejects_falls_back():
    write("in.jsonl", [request := batch_request("a")])
    batch()
    batch(write("r1", [batch_result(each, ERROR, 400) for each in read("next")]))
    assert [each["body"] for each in read("next")] == [request["body"]]


def test_token_counts_that_were_saved_as_floats_are_read():
    write("in.jsonl", [batch_request("a", "1")])
    batch()
    results = [
        batch_result(e, body_for(e) | {"usage": {"prompt_tokens": 9.0}}) for e in read("next")
    ]
    assert "9 token(s) in" in batch(write("r1", results)).output


def test_the_id_of_a_first_request_is_the_same_in_every_release():
    write("in.jsonl", [batch_request("a")])
    batch()
    assert read("next")[0]["custom_id"] == "a-lndl1-944c2085ca1523384eea"


def test_spends_add_up():
    first = Spend(requests=1, input_tokens=5, calls_per_round=(2,), repair_causes=(None,))
    second = Spend(requests=2, input_tokens=1, output_tokens=0, wall_seconds=1.5)
    assert sum([first, second], Spend()) == Spend(
        requests=3,
        input_tokens=6,
        output_tokens=0,
        wall_seconds=1.5,
        calls_per_round=(2,),
        repair_causes=(None,),
    )
