"""What tools put around a reply or say beside it, and the files that a run must not harm."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.logs.support import COMMAND, GOOD, chat, log, outcomes, rows

DRAFT, ONE = "OUT{n: 9}", {"n": 1}
LINES, VALUE = "<lvar a>x\ny</lvar>\nOUT{n: [a]}", {"n": "x\ny"}
ITEMS = [
    {"type": "reasoning", "summary": [{"type": "summary_text", "text": DRAFT}]},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": LINES}]},
]
ADK = {"content": {"role": "model", "parts": [{"text": DRAFT, "thought": True}, {"text": LINES}]}}


def parse(lndl, *records, flags=()):
    return lndl("parse", "l.jsonl", *flags, files={"l.jsonl": log(*records)})


def generation(output, **more):
    return {"traceId": "t", "type": "GENERATION", "output": output, **more}


@pytest.mark.parametrize("holder", [generation, lambda text: {"response": text}, chat])
@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (ITEMS, VALUE),
        (ADK, VALUE),
        (LINES, VALUE),
        (ADK | {"finish_reason": "MAX_TOKENS"}, "truncated"),
    ],
)
def test_a_known_wrapper_is_taken_off(lndl, holder, data, expected):
    assert outcomes(parse(lndl, holder(json.dumps(data)))) == [expected]


@pytest.mark.parametrize("holder", [generation, lambda text: {"text": text}, chat, str])
@pytest.mark.parametrize(
    "data", [{"a.b": [{"c": LINES}]}, [LINES], {"x": json.dumps({"y": LINES})}]
)
def test_an_unknown_wrapper_names_a_path_that_works(lndl, holder, data):
    done = parse(lndl, record := holder(json.dumps(data)))
    assert outcomes(done) == ["bad-record"]
    path = re.search(r"--field ([^`]+)", done.stdout)[1]
    assert outcomes(parse(lndl, record, flags=["--field", path])) == [VALUE]


def test_json_that_the_model_wrote_is_still_its_reply(lndl):
    record = generation('{"n": "one {two}"}')
    assert outcomes(parse(lndl, record, flags=["--allow=bare-json"])) == [{"n": "one {two}"}]
    assert "--field output.answer" in parse(lndl, generation({"answer": GOOD})).stdout


def test_langfuse_errors_are_bad_records_and_missing_finish_reasons_warn_once(lndl):
    failed = generation(None, level="ERROR", statusMessage="Rate limit")
    whole = generation(GOOD, level="WARNING", metadata={"finish_reason": "stop"})
    done = parse(lndl, failed, whole, generation(GOOD), generation(GOOD))
    assert outcomes(done) == ["bad-record", ONE, ONE, ONE] and "Rate limit" in done.stdout
    assert done.stderr.count("no finish reason") == 1 and " 2 record(s)" in done.stderr


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (f"{DRAFT}\n\n{GOOD}", ONE),
        (f"{DRAFT}\n\nSorry.", "no-lndl"),
        (f"Hm.\n\n{DRAFT}\n\n{GOOD}", ONE),
        (f"Hm.\n\n{DRAFT}\n\nSorry.", "bad-record"),
        (f"Hm.\n\n{DRAFT}\nSignature: abc=\n\n{GOOD}\n\nDone.", ONE),
    ],
)
def test_promptfoos_thinking_is_not_the_reply(lndl, output, expected):
    record = {"promptIdx": 0, "testIdx": 0, "response": {"output": f"Thinking: {output}"}}
    assert outcomes(parse(lndl, record)) == [expected]


@pytest.mark.parametrize("flags", [(), ("--transcript",)])
def test_inspect_samples_that_hit_max_tokens_or_failed_later_are_not_accepted(lndl, flags):
    reply = {"role": "assistant", "content": GOOD}
    output = {
        "choices": [{"message": reply, "stop_reason": "unknown"}],
        "usage": {"output_tokens": 5},
    }
    sample = {"id": 1, "epoch": 1, "input": "", "target": "", "output": output}
    cut = sample | {"events": [{"config": {"max_tokens": 5}, "output": output}]}
    asked = sample | {"messages": [reply, {"role": "user", "content": "And?"}]}
    failed = asked | {"error": {"message": "Boom"}}, asked | {"limit": {"type": "time"}}
    done = parse(lndl, sample, cut, *failed, flags=flags)
    assert outcomes(done) == [ONE, "truncated", "bad-record", "bad-record"]
    assert "1 record(s) have no finish reason" in done.stderr


def otlp(kind, attributes):
    attributes = attributes | {"openinference.span.kind": kind}
    pairs = [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()]
    return {"traceId": "t", "spanId": "s", "startTimeUnixNano": "1", "attributes": pairs}


def phoenix(kind, attributes):
    return {"span_kind": kind, "status_code": "OK", "attributes": attributes}


def phoenix_table(kind, attributes):
    columns = {f"attributes.{k}": v for k, v in attributes.items()}
    return {"span_kind": kind, "status_code": "OK"} | columns


@pytest.mark.parametrize("span", [otlp, phoenix, phoenix_table])
def test_openinference_llm_spans_give_replies_and_other_spans_are_skipped(lndl, span):
    said = {"llm.output_messages.0.message.content": GOOD}
    part = "llm.output_messages.0.message.contents.{}.message_content.{}".format
    parts = {part(0, "type"): "reasoning", part(0, "text"): DRAFT, part(1, "text"): GOOD}
    given = [
        said,
        parts,
        {"output.value": GOOD},
        said | {"llm.finish_reason": "length"},
        said | {"output.value": json.dumps(chat(reason="length"))},
    ]
    done = parse(lndl, span("CHAIN", said), *(span("LLM", each) for each in given))
    assert outcomes(done) == [ONE] * 3 + ["truncated"] * 2 and "passed over 1" in done.stderr


@pytest.mark.parametrize("command", ["parse", "stats", "lint"])
def test_a_run_with_no_record_fails(lndl, command):
    files = {"a.jsonl": log(otlp("CHAIN", {})), "b.jsonl": "", "c.jsonl": log(GOOD)}
    assert lndl(command, "a.jsonl", "b.jsonl", files=files).exit_code == 2
    assert lndl(command, *files).exit_code == 0


def test_an_empty_log_gives_no_page_and_does_not_fail_its_folder(lndl):
    assert lndl("lint", ".", files={"l.jsonl": ""}).exit_code == 0
    assert lndl("stats", "l.jsonl", "--html=p.html").exit_code == 2
    assert not Path("p.html").exists()


def test_a_reply_that_depends_on_earlier_rounds_gets_a_transcript_flag_hint(lndl):
    texts = ["Go.", "<lvar note.n a>1</lvar>", "Go on.", "OUT{n: [note.n]}"]
    messages = [
        {"role": r, "content": t} for r, t in zip(["user", "assistant"] * 2, texts, strict=True)
    ]
    assert "add --transcript" in parse(lndl, {"messages": messages}).stderr
    done = parse(lndl, {"messages": messages}, flags=["--transcript"])
    assert rows(done)[0]["ok"] and not done.stderr
    assert not parse(lndl, {"messages": messages[2:]}).stderr


@pytest.mark.parametrize(
    "arguments", [["parse", "l.jsonl"], ["parse", "--jsonl"], ["dump", "l.jsonl"]]
)
def test_a_log_is_not_read_while_it_is_added_to(tmp_path, arguments):
    (path := tmp_path / "l.jsonl").write_text(log(GOOD))
    with path.open("ab") as sink, path.open("rb") as source:
        done = subprocess.run(
            [*COMMAND, *arguments], stdin=source, stdout=sink, cwd=tmp_path, timeout=30
        )
    assert (done.returncode, path.read_text()) == (2, log(GOOD))


def test_only_our_own_page_is_replaced_without_force(lndl):
    files = {"l.jsonl": log(GOOD), "index.html": "<!doctype html>\n<title>Home</title>"}
    assert lndl("stats", "l.jsonl", "--html=index.html", files=files).exit_code == 2
    assert Path("index.html").read_text() == files["index.html"]
    for flags in (["--force"], []):
        assert lndl("stats", "l.jsonl", "--html=index.html", *flags).exit_code == 0


def test_a_schema_that_names_a_finish_reason_is_no_log(lndl):
    properties = {"truncated": {"type": "boolean"}, "finish_reason": {"type": "string"}}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    files = {
        "a.json": json.dumps(schema | {"examples": [{"truncated": True}]}),
        "b.json": json.dumps([{"name": "tool", "parameters": schema}]),
    }
    assert lndl("lint", "--embedded", *files, files=files).exit_code == 0
    cut = {"c.json": json.dumps({"text": GOOD, "truncated": True})}
    assert lndl("lint", "--embedded", *cut, files=cut).exit_code == 1
