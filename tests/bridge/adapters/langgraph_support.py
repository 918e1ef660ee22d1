"""A graph with a scripted model, and a watcher of its requests."""

from typing import Annotated

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode

from runtime_bridge.adapters.langgraph import LndlState, model_node, route
from tests.bridge.support import Stock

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


def graph_of(*replies, tools=(read,), finish_reasons=(), **options):
    graph = StateGraph(LndlState)
    model = GenericFakeChatModel(messages=iter(replies))
    graph.add_node(
        "model", model_node(model, tools, Stock, max_repairs=1, finish_reasons=finish_reasons)
    )
    graph.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    graph.add_edge(START, "model").add_conditional_edges("model", route).add_edge("tools", "model")
    return graph.compile(**options)
