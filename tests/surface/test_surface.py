"""What users' programs and stored files rely on. The `_v1` files are never to be rewritten."""

import io
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from lndl_compiler import Success
from lndl_compiler.cli.main import main as lndl
from runtime_bridge import Turn
from runtime_bridge.adapters.rounds import Rounds, played_in
from runtime_bridge.cli.main import main as lndl_bridge
from runtime_bridge.host_types import Reply
from runtime_bridge.rpc import serve
from tests.surface.describe import PINNED, surface

HERE = Path(__file__).parent
REPLY = "<lact a>f(x=1)</lact> OUT {n: [a]}"
RECORD = json.dumps({"text": REPLY, "id": 7})
CALL = {"name": str, "function": str, "arguments": {"x": int}, "raw_call": str}
FOUND = {"code": str, "severity": str, "message": str, "line": int, "column": int}
RESULT = {"ok": bool, "value": type(None), "calls": [CALL], "diagnostics": [FOUND]}
OUTCOMES = ("clean", "repaired", "failed", "truncated")
EXAMPLE = {"line": int, "text": str, "message": str}
TALLY = {
    **dict.fromkeys(("records", *OUTCOMES, "refused"), int),
    "shares": dict.fromkeys(OUTCOMES, float),
    "codes": [{"code": str, "severity": str, "records": int, "example": EXAMPLE}],
}
FINDING = FOUND | {"path": str, "fixable": bool}
END = {"end_line": int, "end_column": int}
EDIT = {"line": int, "column": int, **END, "text": str}
IN_REPLY = {f"reply_{key}": int for key in ("line", "column", *END)}


def shape(data):
    if isinstance(data, dict):
        return {key: shape(value) for key, value in data.items()}
    return list(map(shape, data[:1])) if isinstance(data, list) else type(data)


def test_public_names_signatures_flags_and_codes_match_the_pinned_list():
    assert surface() == PINNED.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "given", "expected"),
    [
        ("parse", REPLY, {"calls": [CALL]}),
        ("parse --jsonl --keep id", RECORD, RESULT | {"line": int, "id": int}),
        ("lint - --format json", REPLY, [FINDING | END | {"edits": [EDIT]}]),
        (
            "lint - --format json --jsonl",
            RECORD,
            [FINDING | IN_REPLY | {"edits": []}],
        ),
        ("stats - --format json --by id", RECORD, TALLY | {"groups": {"7": TALLY}}),
    ],
)
def test_the_json_that_lndl_prints_keeps_its_shape(command, given, expected):
    assert shape(json.loads(CliRunner().invoke(lndl, command, input=given).stdout)) == expected


def rpc(method, **params):
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    serve(io.BytesIO(request.encode()), sink := io.BytesIO(), 100_000)
    return json.loads(sink.getvalue())["result"]


def test_the_json_that_the_server_sends_keeps_its_shape():
    assert shape(rpc("compile", reply=REPLY)) == RESULT | {"notes": {}}
    assert shape(rpc("lint", text=REPLY)) == {"diagnostics": [FOUND]}
    assert shape(rpc("guidance")) == {"guidance": str}
    tools = [{"name": "f", "parameters": {"properties": {"x": {}}}}]
    ask = rpc("turn.start", instruction="Go.", tools=tools, policy="inline")
    run = rpc("turn.reply", turn=ask["turn"], reply="<lact a>f(x=1)</lact> OUT{answer: [a]}")
    end = rpc("turn.results", turn=run["turn"], results={"a": "fine"})
    step = {"next": str, "turn": str}
    played = step | {"rounds": [{"outcome": str, "error": type(None), "calls": int}]}
    asking = {"instruction": str, "messages": [{"role": str, "content": str}], "tools": []}
    assert [each["next"] for each in (ask, run, end)] == ["ask", "run", "end"]
    assert shape(ask) == step | asking | {"rounds": []}
    assert shape(run) == played | {"calls": [CALL | {"id": str}]}
    assert shape(end) == played | {"value": {"answer": str}, "error": type(None)}


def test_rows_of_version_1_give_a_report_of_the_same_shape():
    command = ["report", str(HERE / "rows_v1.jsonl"), "--format", "json"]
    report = json.loads(CliRunner().invoke(lndl_bridge, command).stdout)
    assert report == json.loads((HERE / "report_v1.json").read_text(encoding="utf-8"))


def test_a_saved_turn_of_version_1_goes_on():
    turn = Turn.restore((HERE / "turn_v1.json").read_bytes())
    assert [(call.name, call.arguments) for call in turn.pending] == [("c", {"button": "c"})]
    assert turn.receive_results({"c": 3}) == Success({"item": "pen", "count": 3})
    assert [each.outcome for each in turn.trace.rounds] == ["continue", "retry", "success"]


def test_message_metadata_of_version_1_goes_on():
    stored = {"version": 1, "reply": "", "error": None, "aliases": {"call_1": "a"}}
    played = played_in({"lndl": stored | {"notes": {"n": "kept"}, "notices": []}})
    rounds = Rounds(None, [], [played])
    assert "<result a>" in rounds.report(played, [("call_1", "f", "ok", "7")])
    assert rounds.read(Reply("OUT{answer: [note.n]}")).value.answer == "kept"
    assert rounds.read(Reply("Prose is no answer under its policy.")).played["error"]
