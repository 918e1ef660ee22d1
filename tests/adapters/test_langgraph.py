import asyncio
from typing import Annotated

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode

from lndl_compiler import LNDLError
from runtime_bridge.adapters.langgraph import LndlState, model_node, route
from tests.bridge.support import UNSENDABLE, Stock, calls

ANSWER = '<lvar c>3</lvar> OUT{item: "pen", count: [c]}'
CALL = calls(a='read("x")', b='read("bad")')
GO = {"messages": ["Go."]}


@tool
def read(path: str, state: Annotated[dict, InjectedState]) -> str:
    """Read a file."""
    if path == "bad":
        raise OSError("unreadable")
    return f"text of {path}"


class Watcher(BaseCallbackHandler):
    def __init__(self):
        self.requests, self.tools = [], 0
        self.config = {"callbacks": [self], "configurable": {"thread_id": "1"}}

    def on_chat_model_start(self, serialized, messages, **_):
        self.requests += messages

    def on_tool_start(self, *_, **__):
        self.tools += 1


def graph_of(*replies, **options):
    graph = StateGraph(LndlState)
    model = GenericFakeChatModel(messages=iter(replies))
    graph.add_node("model", model_node(model, [read], Stock, max_repairs=1))
    graph.add_node("tools", ToolNode([read], handle_tool_errors=True))
    graph.add_edge(START, "model").add_conditional_edges("model", route).add_edge("tools", "model")
    return graph.compile(**options)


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
    assert "read(path: string)" in guidance.text and (said.text, said.tool_calls) == (CALL, [])
    assert (
        'status="ok">\ntext of x' in results.text
        and 'alias="b" tool="read" status="failed"' in results.text
    )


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
