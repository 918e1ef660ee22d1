"""The same scripted turn through `run`, LangGraph and Pydantic AI."""

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode
from pydantic import BaseModel, field_validator
from pydantic_ai import Agent
from pydantic_ai import messages as m
from pydantic_ai.models.function import FunctionModel

from runtime_bridge import Policy, TurnError, run
from runtime_bridge.adapters import reply_from
from runtime_bridge.adapters.langgraph import LndlState, model_node, route
from runtime_bridge.adapters.pydantic_ai import LndlModel
from tests.provider import completion


class Checked(BaseModel):
    answer: str

    @field_validator("answer")
    @classmethod
    def _look_up(cls, answer):
        if answer == "down":
            raise OSError("the database is down")
        return answer


def through_turn(ask, tools, settings, target=Checked):
    def chat(messages):
        return reply_from(completion(*ask(messages[-1]["content"])))

    try:
        policy = Policy.named(**settings)
        return run("Go.", chat=chat, tools=tools, target=target, policy=policy).value
    except TurnError as failure:
        raise failure.__cause__ or failure from None


def through_langgraph(ask, tools, settings, target=Checked):
    def model(messages):
        text, reason = ask(messages[-1].text)
        return AIMessage(text, response_metadata={"finish_reason": reason})

    graph = StateGraph(LndlState)
    graph.add_node("model", model_node(RunnableLambda(model), tools, target, **settings))
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model").add_conditional_edges("model", route).add_edge("tools", "model")
    return graph.compile().invoke({"messages": ["Go."]})["output"]


def through_pydantic_ai(ask, tools, settings, target=Checked):
    def answer(messages, info):
        text, reason = ask("\n".join(str(part.content) for part in messages[-1].parts))
        return m.ModelResponse([m.TextPart(text)], provider_details={"finish_reason": reason})

    model = LndlModel(FunctionModel(answer), target, **settings)
    return (
        Agent(model, output_type=model.output_type, tools=tools, retries=3).run_sync("Go.").output
    )


LOOPS = [through_turn, through_langgraph, through_pydantic_ai]
