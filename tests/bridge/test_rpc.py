import json
from enum import Enum

import pytest
from click.testing import CliRunner

from lndl_compiler import Compiler
from runtime_bridge import Reply
from runtime_bridge.cli.main import main
from tests.bridge.support import ANSWER, calls

TOOLS = [{"name": "read", "inputSchema": {"properties": {"path": {"type": "string"}}}}]
SCHEMA = {"properties": {"n": {"type": "integer"}}}


def serve(*lines):
    data = b"\n".join(
        line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines
    )
    done = CliRunner().invoke(main, ["serve", "--max-bytes=200000"], data, catch_exceptions=False)
    assert done.exit_code == 0
    return [json.loads(line) for line in done.stdout.splitlines()]


def request(method, **params):
    return {"jsonrpc": "2.0", "id": "x", "method": method, "params": params}


def call(method, **params):
    """Each call goes to a new server, which shows that none keeps any state."""
    (response,) = serve(request(method, **params))
    assert response["id"] == "x"
    return response.get("result") or response["error"]


def test_compile_lint_and_guidance_return_their_results_over_rpc():
    compiled = call("compile", reply="<lvar note.k a>2</lvar> OUT{n: [a]}", schema=SCHEMA)
    assert compiled == {
        "ok": True,
        "value": {"n": 2},
        "calls": [],
        "diagnostics": [],
        "notes": {"k": "2"},
    }
    (found,) = call("lint", text="<lact a>raed()</lact>", tools=TOOLS)["diagnostics"]
    assert (found["code"], found["line"], found["column"]) == ("unknown-tool", 1, 9)
    assert "read(path?:str" in call("guidance", tools=TOOLS)["guidance"]


def test_a_turn_runs_from_start_to_end_over_rpc():
    step = call(
        "turn.start",
        instruction="Go.",
        tools=TOOLS,
        policy={"name": "lndl-calls", "round_budget": 2},
    )
    assert (step["next"], step["messages"][-1]["content"]) == ("ask", "Go.")
    step = call("turn.reply", turn=step["turn"], reply=calls(a="read()", b="read()", c="read()"))
    assert [each["name"] for each in step["calls"]] == ["a", "b", "c"]
    assert call("turn.resume", turn=step["turn"]) == step
    assert call("turn.reply", turn=step["turn"], reply="")["code"] == -32000
    outcomes = {"results": {"a": [1]}, "errors": {"b": "gone"}, "denied": {"c": "no"}}
    step = call("turn.results", turn=step["turn"], **outcomes)
    assert all(s in step["instruction"] for s in ("a>[1]", '"failed', '"denied'))
    assert call("turn.reply", turn=step["turn"], reply=ANSWER)["value"] == {"answer": "fine"}
    cut = call("turn.reply", turn=step["turn"], reply=ANSWER, truncated=True)
    assert (cut["next"], cut["value"], "cut off" in cut["error"]) == ("end", None, True)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{", -32700),
        (b"\xff", -32700),
        (b"[" * 100_000, -32700),
        (b"NaN", -32700),
        (b"x" * 300_000, -32600),
        ([], -32600),
        ({"id": 1, "method": "lint"}, -32600),
        (request("nope"), -32601),
        (request("compile"), -32602),
        (request("compile", reply=1), -32602),
        (request("compile", reply="", extra=1), -32602),
        (request("compile", reply="", schema={"$ref": "other.json"}), -32602),
        (request("turn.start", instruction="", policy="react"), -32602),
        (request("turn.start", instruction="", policy={"timeout": 5}), -32602),
        (request("turn.reply", turn="{}", reply=""), -32602),
    ],
    ids=lambda value: str(value)[-40:],
)
def test_a_bad_message_gets_an_error_and_the_server_lives_on(line, code):
    refusal, answer = serve(line, request("compile", reply="OUT{n: 1}"))
    assert (refusal["error"]["code"], answer["result"]["value"]) == (code, {"n": 1})


def test_a_batch_is_answered_and_a_notification_is_not():
    notification = {"jsonrpc": "2.0", "method": "guidance"}
    ((answer, refusal),) = serve(notification, b"\r", [request("guidance"), notification, 1])
    assert "result" in answer and refusal["error"]["code"] == -32600


def test_a_conversation_with_parts_comes_back_as_the_next_history():
    parts = [{"type": "image_url", "image_url": {"url": "data:,"}}]
    step = call("turn.start", instruction=parts, system="Be brief.", policy={"form": "tags"})
    assert step["instruction"] == step["messages"][1]["content"] == parts
    history = call("turn.reply", turn=step["turn"], reply=ANSWER)["messages"]
    system, *rest = call("turn.start", instruction="More.", history=history)["messages"]
    assert [each["content"] for each in rest] == [parts, ANSWER, "More."]
    assert step["messages"][0]["content"].startswith("Be brief.") and system["role"] == "system"


def test_each_wave_of_a_chain_is_a_step():
    chain = calls(a="read('x')", b="read(path=a.next)")
    assert not call("compile", reply=chain)["ok"]
    (second,) = call("compile", reply=chain, results={"a": {"next": "y"}}, chains=True)["calls"]
    assert call("lint", text=chain, tools=TOOLS, chains=True) == {"diagnostics": []}
    step = call("turn.start", instruction="Go.", tools=TOOLS, policy={"chains": True})
    step = call("turn.reply", turn=step["turn"], reply=chain)
    step = call("turn.results", turn=step["turn"], results={"a": {"next": "y"}})
    (ready,) = step["calls"]
    assert (step["next"], ready | second, second["arguments"]) == ("run", ready, {"path": "y"})


def test_a_call_that_began_takes_its_result_but_is_not_run_again():
    step = call("turn.start", instruction="Go.", tools=TOOLS)
    step = call("turn.reply", turn=step["turn"], reply=calls(a="read('x')"))
    begun = call("turn.begin", turn=step["turn"])
    assert "gone" in call("turn.results", turn=begun["turn"], errors={"a": "gone"})["instruction"]
    resumed = call("turn.resume", turn=begun["turn"])
    assert (resumed["next"], resumed["interrupted"]) == ("ask", step["calls"])


def test_tables_compile_over_rpc_and_a_repair_names_the_cut_reason():
    table = 'OUT{rows(id,name):[[1,"a"],[2,"b"]]}'
    rows = {"rows": [{"id": 1, "name": "a"}, {"id": 2, "name": "b"}]}
    step = call("turn.start", instruction="Go.", schema={"type": "object"})
    assert call("compile", reply=table)["value"] == rows
    assert call("turn.reply", turn=step["turn"], reply=table)["value"] == rows
    cut = call("turn.reply", turn=step["turn"], reply=table, truncated="RECITATION")
    assert "RECITATION" in cut["instruction"]


class Reason(Enum):
    STOP = "STOP"
    MAX_TOKENS = "MAX_TOKENS"


@pytest.mark.parametrize(
    ("given", "is_cut"),
    [
        *((whole, False) for whole in ("stop", "END_TURN", "tool_calls", "", None, Reason.STOP)),
        *((cut, True) for cut in (True, "length", "never_heard_of", Reason.MAX_TOKENS)),
    ],
)
def test_truncated_takes_any_finish_reason_everywhere(given, is_cut):
    assert Compiler().compile(ANSWER, truncated=given).ok != is_cut
    (stream := Compiler().stream()).feed(ANSWER)
    assert stream.close(truncated=given).ok != is_cut
    assert Reply(ANSWER, given).truncated is is_cut
    if not isinstance(given, Enum):
        assert call("compile", reply=ANSWER, truncated=given)["ok"] != is_cut
        turn = call("turn.start", instruction="Go.")["turn"]
        step = call("turn.reply", turn=turn, reply=ANSWER, truncated=given)
        assert step["next"] == ("ask" if is_cut else "end")


def test_a_reply_that_is_marked_as_cut_stays_so_whatever_its_reason():
    reply = Reply(ANSWER, True, cut_reason="stop")
    assert (reply.truncated, reply.cut_reason) == (True, None)


def test_a_call_waits_for_approval_and_its_result_reaches_the_next_turn():
    step = call("turn.start", instruction="Go.", tools=TOOLS, history=[], policy={"chains": True})
    step = call("turn.reply", turn=step["turn"], reply=calls(a="read('x')"))
    held = call("turn.hold", turn=step["turn"], calls=["a"])["turn"]
    assert call("turn.resume", turn=held)["next"] == "approve"
    assert call("turn.results", turn=held, results={"a": 1})["code"] == -32000
    assert call("turn.results", turn=held, denied={"a": "No."})["next"] == "ask"
    assert call("turn.approve", turn=held, name="a", arguments={"path": [1]})["code"] == -32602
    step = call("turn.approve", turn=held, name="a", arguments={"path": "y"})
    assert (step["next"], step["calls"][0]["arguments"]) == ("run", {"path": "y"})
    step = call("turn.results", turn=step["turn"], results={"a": "z"})
    step = call("turn.reply", turn=step["turn"], reply="Done.")
    earlier = {"history": step["messages"], "kept": step["kept"], "policy": {"chains": True}}
    step = call("turn.start", instruction="Again.", tools=TOOLS, **earlier)
    step = call("turn.reply", turn=step["turn"], reply=calls(b="read(a)"))
    assert step["calls"][0]["arguments"] == {"path": "z"}


def damaged(node):
    """Each copy with one value replaced or left out."""
    yield from (None, "x", "{", -1, True, [], {}, ["x"])
    for key in (
        node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    ):
        for other in damaged(node[key]):
            (copy := node.copy())[key] = other
            yield copy
        del (copy := node.copy())[key]
        yield copy


@pytest.mark.parametrize("policy", ["agent", "inline"])
def test_a_damaged_saved_turn_never_gives_an_internal_error(policy):
    step = call(
        "turn.start", instruction="Go.", tools=TOOLS, policy={"name": policy, "chains": True}
    )
    step = call("turn.reply", turn=step["turn"], reply=calls(z="read('x')"))
    step = call("turn.results", turn=step["turn"], results={"z": "x"})
    reply = calls(a="read(z)", b="read(a)") + "\n```lndl\nOUT{answer:b}\n```" * (policy == "inline")
    waiting = call("turn.reply", turn=step["turn"], reply=reply)["turn"]
    ended = call("turn.reply", turn=step["turn"], reply=ANSWER)["turn"]
    for saved, method, given in [
        (step["turn"], "turn.reply", {"reply": reply}),
        (waiting, "turn.results", {"results": {"a": "x"}}),
        (ended, "turn.resume", {}),
    ]:
        for each in map(json.dumps, damaged(json.loads(saved))):
            assert (answer := call(method, turn=each, **given)).get("code") != -32603, answer


def test_a_note_reaches_a_later_call_exactly():
    notes = call("compile", reply="<lvar note.k a>\n  one\n  two\n</lvar>")["notes"]
    later = call("compile", reply="<lact r>read(path=note.k)</lact>", notes=notes)
    assert later["calls"][0]["arguments"] == {"path": "  one\n  two\n"}
    assert call("compile", reply="OUT{a: note.k}", notes=notes)["value"] == {"a": "one\ntwo"}
