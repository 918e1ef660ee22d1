import asyncio
import json
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage, AIMessageChunk, SystemMessage, messages_from_dict
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver

from lndl_compiler import LNDLError
from runtime_bridge.adapters.langgraph import model_node
from tests.bridge.adapters.langgraph_support import GO, Watcher, graph_of
from tests.bridge.support import UNSENDABLE, Stock, calls

ANSWER = '<lvar c>3</lvar> OUT{item: "pen", count: [c]}'
CALL = calls(a='read("x")', b='read("bad")')


@pytest.mark.parametrize("is_async", [False, True])
def test_calls_go_through_the_tool_node(is_async):
    graph, watcher = graph_of(CALL, ANSWER), Watcher()
    state = (
        asyncio.run(graph.ainvoke(GO, watcher.config))
        if is_async
        else graph.invoke(GO, watcher.config)
    )
    assert (state["output"], watcher.tools) == (Stock(item="pen", count=3), 2)
    guidance, _, said, results = watcher.requests[1]
    assert "read(path:" in guidance.text and (said.text, said.tool_calls) == (CALL, [])
    assert "<result a>text of x" in results.text and 'b status="failed"' in results.text


def test_a_call_alias_from_an_earlier_round_of_a_version_1_history_is_still_known():
    def stored(aliases, error):
        played = {"version": 1, "reply": "", "error": error, "aliases": aliases}
        return AIMessage("", response_metadata={"lndl": played | {"notes": {}, "notices": []}})

    history = ["Go.", stored({"call_1": "a"}, None), stored({}, "Refused."), "On."]
    graph = graph_of('OUT{item: ["a"], count: 3}', ANSWER)
    assert graph.invoke({"messages": history})["output"].item == "pen"


def test_an_interrupt_holds_the_calls():
    graph = graph_of(CALL, ANSWER, checkpointer=InMemorySaver(), interrupt_before=["tools"])
    watcher = Watcher()
    graph.invoke(GO, watcher.config)
    assert watcher.tools == 0
    assert (graph.invoke(None, watcher.config)["output"].count, watcher.tools) == (3, 2)


@pytest.mark.parametrize(
    "fields",
    [
        {"content": CALL, "response_metadata": {"finish_reason": "length"}},
        {
            "content": [{"type": "text", "text": CALL}],
            "response_metadata": {"stop_reason": "max_tokens"},
        },
        {"content": "", "tool_calls": [{"name": "read", "args": {"path": "x"}, "id": "1"}]},
        {"content": calls(a='read("x", state={})')},
    ],
)
def test_a_bad_round_runs_nothing_and_is_repaired(fields):
    watcher = Watcher()
    assert graph_of(AIMessage(**fields), ANSWER).invoke(GO, watcher.config)["output"].count == 3
    assert watcher.tools == 0 and "refused" in watcher.requests[1][-1].text
    with pytest.raises(LNDLError, match="after 1 repair"):
        graph_of(AIMessage(**fields), AIMessage(**fields)).invoke(GO)


def test_a_refusal_raises():
    with pytest.raises(LNDLError, match="I won't"):
        graph_of(AIMessage("", additional_kwargs={"refusal": "I won't."})).invoke(GO)


@pytest.mark.parametrize(("reply", "sent"), UNSENDABLE)
def test_a_reply_goes_back_in_a_form_that_providers_take(reply, sent):
    watcher = Watcher()
    assert graph_of(reply, ANSWER).invoke(GO, watcher.config)["output"].count == 3
    *_, said, error = watcher.requests[1]
    assert said.content == sent and "\ud83d" not in error.content


CACHED = {"type": "text", "text": "Two.", "cache_control": {"type": "ephemeral"}}


@pytest.mark.parametrize("second", ["Two.", [CACHED]])
def test_the_model_is_sent_one_system_message(second):
    watcher, messages = Watcher(), [SystemMessage("One."), SystemMessage(second), "Go."]
    graph_of(ANSWER).invoke({"messages": messages}, watcher.config)
    system, asked = watcher.requests[0]
    assert (system.type, asked.type) == ("system", "human") and "read(" in system.text
    assert system.text.startswith("One.\n\nTwo.\n\n") or system.content[1] == CACHED


def test_every_block_of_a_result_is_shown_or_named():
    @tool
    def fetch() -> list:
        """Fetch."""
        return [
            {"type": "text", "text": "Here."},
            {"type": "json", "json": {"n": 7}},
            {"type": "file", "base64": "AAAA", "mime_type": "application/pdf", "filename": "a.pdf"},
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
        ]

    watcher = Watcher()
    graph_of(calls(a="fetch()"), ANSWER, tools=[fetch]).invoke(GO, watcher.config)
    shown = 'Here.\n{"n": 7}\n(file, a.pdf, application/pdf, not shown)\n(image_url, not shown)<'
    assert shown in watcher.requests[1][-1].text


def test_a_host_adds_its_servers_finish_reason():
    reply = AIMessage(ANSWER, response_metadata={"done_reason": "over"})
    assert graph_of(reply, finish_reasons=["over"]).invoke(GO)["output"].count == 3


def test_a_refusal_among_the_blocks_ends_the_turn():
    with pytest.raises(LNDLError, match="I won't"):
        graph_of(AIMessage([{"type": "refusal", "refusal": "I won't."}])).invoke(GO)


def test_the_limit_on_repairs_holds_when_every_message_has_the_same_id():
    with pytest.raises(LNDLError, match="repair"):
        graph_of(*[AIMessage("Hm.", id="same") for _ in range(3)]).invoke(GO)


@pytest.mark.parametrize("keeps_metadata", [False, True])
@pytest.mark.parametrize("identity", [{}, {"id": "new"}])
def test_a_held_call_can_be_edited(keeps_metadata, identity):
    graph = graph_of(CALL, ANSWER, checkpointer=InMemorySaver(), interrupt_before=["tools"])
    watcher = Watcher()
    held = graph.invoke(GO, watcher.config)["messages"][-1]
    edited = [held.tool_calls[0] | {"args": {"path": "edited"}} | identity]
    metadata = held.response_metadata if keeps_metadata else {}
    message = AIMessage(held.content, id=held.id, tool_calls=edited, response_metadata=metadata)
    graph.update_state(watcher.config, {"messages": [message]})
    assert graph.invoke(None, watcher.config)["output"].count == 3
    *_, written, results = watcher.requests[-1]
    assert 'read(path="edited")' in written.text and "text of edited" in results.text


def test_merged_chunks_give_the_final_answer_and_commentary_is_ignored():
    blocks = [
        {"type": "text", "text": 'OUT{item:"x",count:0}', "id": "1", "phase": "commentary"},
        {"type": "text", "text": f"```lndl\n{ANSWER}\n```", "id": "2", "phase": "final_answer"},
        {"type": "text", "text": "Done", "id": "3"},
    ]
    ended = {"finish_reason": "stop"}
    merged = AIMessageChunk(blocks, response_metadata=ended) + AIMessageChunk(
        [], response_metadata=ended
    )
    assert merged.response_metadata["finish_reason"] == "stopstop"
    assert graph_of(merged).invoke(GO)["output"].count == 3


def test_a_history_that_version_2_wrote_goes_on_under_its_policy():
    stored = json.loads((Path(__file__).parents[1] / "turns_v2.json").read_text())
    history, replies = messages_from_dict(stored["langgraph"]), ["Hello!", "OUT{answer:note.k}"]
    node = model_node(RunnableLambda(lambda messages: AIMessage(replies.pop(0))))
    refused = node.invoke({"messages": history})
    assert refused.get("output") is None
    assert node.invoke({"messages": history + refused["messages"]})["output"].answer == "kept"
