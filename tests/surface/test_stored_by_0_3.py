"""What version 0.3.0 stored opens whole, and goes on."""

import json
from pathlib import Path

from langchain_core.messages import AIMessage, messages_from_dict
from langchain_core.runnables import RunnableLambda
from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai import messages as m
from pydantic_ai.models.function import FunctionModel

from runtime_bridge import Turn
from runtime_bridge.adapters.langgraph import model_node
from runtime_bridge.adapters.pydantic_ai import LndlModel

STORED = json.loads((Path(__file__).parents[1] / "bridge" / "turns_v3.json").read_text("utf-8"))
REST = '```lndl\nEDIT{lines[2:]:[["c",3]],total:6}\n```'
WHOLE = {"lines": [{"item": item, "qty": qty} for qty, item in enumerate("abc", 1)], "total": 6}


class Line(BaseModel):
    item: str
    qty: int


class Order(BaseModel):
    lines: list[Line]
    total: int


def test_a_saved_turn_with_a_cut_answer_resumes_to_the_whole_answer():
    turn = Turn.restore(STORED["cut_turn"])
    turn.next_instruction()
    assert turn.receive_reply(REST).output == WHOLE


def test_a_langgraph_history_with_a_cut_answer_resumes_to_the_whole_answer():
    node = model_node(RunnableLambda(lambda messages: AIMessage(REST)), target=Order)
    done = node.invoke({"messages": messages_from_dict(STORED["langgraph"])})
    assert done["output"] == Order(**WHOLE)


def test_a_pydantic_ai_history_keeps_its_rounds_and_notes():
    def answer(messages, info):
        seen.extend(str(part.content) for message in messages for part in message.parts)
        return m.ModelResponse([m.TextPart("```lndl\nOUT{answer:note.k}\n```")])

    history, seen = m.ModelMessagesTypeAdapter.validate_python(STORED["pydantic_ai"]), []
    model = LndlModel(FunctionModel(answer))
    done = Agent(model, output_type=model.output_type).run_sync("Again.", message_history=history)
    assert done.output.answer == "kept"
    assert "<lact a>refund(90)</lact>" in seen[1] and seen[2].startswith("<result a>")
