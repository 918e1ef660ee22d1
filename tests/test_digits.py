"""A number keeps its digits on every way in and out."""

import json
from decimal import Decimal
from typing import Any

import pytest
from click.testing import CliRunner
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from lionagi import testing
from pydantic import BaseModel
from pydantic_ai import DeferredToolRequests, DeferredToolResults, Tool
from pydantic_ai.messages import ModelMessagesTypeAdapter

from lndl_compiler import Compiler, loads
from lndl_compiler.cli.main import main as lndl
from runtime_bridge.adapters.langgraph import LndlState, model_node
from runtime_bridge.cli.main import main as bridge
from tests.bridge.adapters.langgraph_support import GO, Watcher, graph_of
from tests.bridge.adapters.lionagi_support import operate, ran
from tests.bridge.adapters.pydantic_ai_support import ANSWER, scripted
from tests.bridge.support import calls

LONG = "12345678901234567.89"
NUMBER = {"type": "number"}
PAY = {"name": "pay", "parameters": {"properties": {"x": NUMBER}}}


def exactly(text):
    return json.loads(text, parse_float=Decimal)


def rpc(method, **params):
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    done = CliRunner().invoke(bridge, ["serve"], line.replace('"LONG"', LONG))
    return exactly(done.stdout)["result"]


@pytest.mark.parametrize(
    "written", [LONG, "+1_000.00000000000000001", "-.10000000000000001", "1e-400"]
)
@pytest.mark.parametrize("reply", ["OUT{x: %s}", "<lvar t>a</lvar> OUT{x: %s, t: [t]}"])
@pytest.mark.parametrize(
    "schema",
    [
        None,
        {"properties": {"x": NUMBER, "t": {}}},
        {"properties": {"x": {}, "t": {"type": ["number", "string"]}}},
    ],
)
def test_parse_prints_every_digit(written, reply, schema, tmp_path):
    (file := tmp_path / "schema.json").write_text(json.dumps(schema))
    command, reply = ["parse", *(["--schema", str(file)] if schema else [])], reply % written
    assert exactly(CliRunner().invoke(lndl, command, reply).stdout)["x"] == Decimal(written)
    logged = CliRunner().invoke(lndl, [*command, "--jsonl"], json.dumps({"text": reply}))
    assert exactly(logged.stdout)["value"]["x"] == Decimal(written)


def test_other_numbers_are_plain_floats():
    class Typed(BaseModel):
        x: float
        y: Any

    assert {type(x) for x in loads("OUT{x: 1.50, y: 0.30000000000000004}").values()} == {float}
    for reply in (
        f"OUT{{x: {LONG}, y: {LONG}}}",
        f"<lvar x>{LONG}</lvar> OUT{{x: [x], y: {LONG}}}",
    ):
        assert {type(x) for _, x in loads(reply, Typed)} == {float}
    assert not Compiler({"properties": {"x": {"type": "integer"}}}).compile(f"OUT{{x: {LONG}}}").ok


@pytest.mark.parametrize(
    ("reply", "options"),
    [
        (f"<lact a>pay(x={LONG})</lact>", {}),
        (f"<lact a>pay(x={LONG})</lact>", {"tools": [PAY]}),
        (f"<lvar v>{LONG}</lvar> <lact a>pay(x=v)</lact>", {"tools": [PAY]}),
        ("<lact a>pay(x=r.n)</lact>", {"chains": True, "results": {"r": {"n": "LONG"}}}),
    ],
)
def test_a_calls_arguments_keep_every_digit_over_rpc(reply, options):
    (call,) = rpc("compile", reply=reply, **options)["calls"]
    assert call["arguments"] == {"x": Decimal(LONG)}


@pytest.mark.parametrize(("kind", "value"), [("number", Decimal(LONG)), ("string", LONG)])
def test_a_result_keeps_every_digit_over_rpc(kind, value):
    reply, schema = "<lact a>f()</lact> OUT{x: [a]}", {"properties": {"x": {"type": kind}}}
    assert rpc("compile", reply=reply, schema=schema, results={"a": "LONG"})["value"] == {
        "x": value
    }


def test_a_turn_keeps_every_digit_over_rpc():
    schema = {"properties": {"x": NUMBER}}
    policy = {"name": "lndl-calls", "foreign_calls": "run"}
    turn = rpc("turn.start", instruction="Go.", tools=[PAY], schema=schema, policy=policy)["turn"]
    native = [{"name": "pay", "arguments": {"x": "LONG"}}]
    for said in ({"reply": calls(a=f"pay(x={LONG})")}, {"reply": None, "tool_calls": native}):
        step = rpc("turn.resume", turn=rpc("turn.reply", turn=turn, **said)["turn"])
        assert step["calls"][0]["arguments"] == {"x": Decimal(LONG)}
    ended = rpc("turn.reply", turn=turn, reply=f"OUT{{x: {LONG}}}")
    assert ended["value"] == rpc("turn.resume", turn=ended["turn"])["value"] == {"x": Decimal(LONG)}


def test_an_rpc_result_keeps_every_digit_in_the_next_prompt_and_in_the_answer():
    schema = {"properties": {"x": NUMBER}}
    turn = rpc("turn.start", instruction="Go.", tools=[PAY], schema=schema, policy="inline")["turn"]

    def after(reply):
        asked = rpc("turn.reply", turn=turn, reply=reply)
        return rpc("turn.results", turn=asked["turn"], results={"a": "LONG"})

    assert LONG in after(calls(a="pay(x=1)"))["instruction"]
    assert after("<lact a>pay(x=1)</lact> OUT{x: [a]}")["value"] == {"x": Decimal(LONG)}


def test_lionagi_runs_no_call_with_a_number_that_it_would_round():
    def pay(x: float) -> float:
        """Pay."""
        return x

    reply = calls(a=f"pay({LONG})", b="pay(1.50)")
    branch = testing.TestBranch.from_text([reply, "OUT{answer: 1}"], tools=[pay])
    operate(branch, actions=True)
    assert ran(branch) == [1.5]


def paying():
    got = []

    def pay(amounts: list[Decimal | None], rate: float, cell: float | str = 0.0) -> str:
        """Pay."""
        got.append((list(map(str, amounts)), rate, cell))
        return "paid"

    return pay, got


PAYMENT = calls(a=f"pay([{LONG}, 19.90, 0.1], {LONG})")
PAID = [([LONG, "19.90", "0.1"], float(LONG), 0)]


@pytest.mark.parametrize("wrap", [tool, lambda function: function])
def test_langgraph_keeps_every_digit_through_a_checkpoint(wrap):
    pay, got = paying()
    options = {"checkpointer": InMemorySaver(), "interrupt_before": ["tools"]}
    graph, config = graph_of(PAYMENT, ANSWER, tools=[wrap(pay)], **options), Watcher().config
    json.dumps(graph.invoke(GO, config)["messages"][-1].tool_calls)  # as a provider's client would
    graph.invoke(None, config)
    assert got == PAID


def test_langgraph_passes_a_short_decimal_to_a_tool_as_a_float_not_a_string():
    def write(cell: float | str) -> str:
        """Write."""
        return repr(cell)

    state = graph_of(calls(a="write(2.50)"), ANSWER, tools=[write]).invoke(GO)
    assert state["messages"][2].content == "2.5"


def test_langgraph_checkpoints_an_output():
    model = GenericFakeChatModel(messages=iter([f"OUT{{x: {LONG}}}"]))
    node = model_node(model, target={"properties": {"x": NUMBER}})
    graph = StateGraph(LndlState).add_node("model", node).add_edge(START, "model")
    graph, config = graph.compile(checkpointer=InMemorySaver()), Watcher().config
    graph.invoke(GO, config)
    assert graph.get_state(config).values["output"] == {"x": Decimal(LONG)}


def test_pydantic_ai_passes_every_digit_to_a_tool():
    pay, got = paying()
    scripted(PAYMENT, calls(a="pay([], 1, 2.50)"), ANSWER, tools=[pay])[0].run_sync("Go.")
    assert got == [*PAID, ([], 1, 2.5)]


def test_pydantic_ai_keeps_every_digit_through_a_stored_history():
    pay, got = paying()
    tools = [Tool(pay, requires_approval=True)]
    agent, _ = scripted(PAYMENT, ANSWER, tools=tools, outputs=[DeferredToolRequests])
    paused = agent.run_sync("Go.")
    history = ModelMessagesTypeAdapter.validate_json(paused.all_messages_json())
    approved = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: True})
    agent.run_sync(message_history=history, deferred_tool_results=approved)
    assert list(map(Decimal, got[0][0])) == list(map(Decimal, PAID[0][0]))


def test_a_repair_shows_a_foreign_calls_number_with_every_digit():
    reply = '<tool_call>{"name": "pay", "arguments": {"sum": 12345678901234567.89}}</tool_call>'
    assert "pay(sum=12345678901234567.89)" in Compiler().compile(reply).diagnostics[0].message
