"""A Pydantic AI agent with a scripted model."""

from pydantic_ai import Agent
from pydantic_ai import messages as m
from pydantic_ai.models.function import FunctionModel

from runtime_bridge.adapters.pydantic_ai import LndlModel
from tests.bridge.support import Stock, read

ANSWER = '<lvar c>3</lvar> OUT{item: "pen", count: [c]}'


def scripted(*replies, tools=(read,), outputs=()):
    pending, seen = list(replies), []

    def answer(messages, info):
        assert not info.function_tools and "LNDL" in info.instructions
        assert not any(
            isinstance(p, m.ToolCallPart | m.ToolReturnPart) for e in messages for p in e.parts
        )
        seen.append(str([part.content for part in messages[-1].parts]))
        text, reason = reply if isinstance(reply := pending.pop(0), tuple) else (reply, "stop")
        return m.ModelResponse([m.TextPart(text)], finish_reason=reason)

    model = LndlModel(FunctionModel(answer), Stock)
    return Agent(model, output_type=[model.output_type, *outputs], tools=tools), seen
