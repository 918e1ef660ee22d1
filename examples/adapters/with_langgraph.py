"""A LangGraph agent that speaks LNDL. Its model is scripted, so this runs offline."""

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import ToolNode
from pydantic import BaseModel

from runtime_bridge.adapters.langgraph import LndlState, model_node, route


class Stock(BaseModel):
    lamps: int


def stock(item: str) -> int:
    """How many of an item are in stock."""
    return {"lamp": 7}.get(item, 0)


replies = iter(['<lact n>stock(item="lamp")</lact>', "<lvar n>7</lvar> OUT{lamps: [n]}"])

graph = StateGraph(LndlState)
graph.add_node("model", model_node(GenericFakeChatModel(messages=replies), [stock], Stock))
graph.add_node("tools", ToolNode([stock]))
graph.add_edge(START, "model")
graph.add_conditional_edges("model", route, ["tools", "model", END])
graph.add_edge("tools", "model")

state = graph.compile().invoke({"messages": ["How many lamps are in stock?"]})
print(f"{state['output'].lamps} lamps.")
