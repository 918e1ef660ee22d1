"""A pydantic-ai agent that speaks LNDL. Its model is scripted, so this runs offline."""

from pydantic import BaseModel
from pydantic_ai import Agent, ModelResponse, TextPart
from pydantic_ai.models.function import FunctionModel

from runtime_bridge.adapters.pydantic_ai import LndlModel


class Stock(BaseModel):
    lamps: int


replies = iter(['<lact n>stock(item="lamp")</lact>', "<lvar n>7</lvar> OUT{lamps: [n]}"])
scripted = FunctionModel(lambda messages, info: ModelResponse([TextPart(next(replies))]))

model = LndlModel(scripted, Stock)  # or LndlModel("provider:model-name", Stock)
agent = Agent(model, output_type=model.output_type, retries=3)


@agent.tool_plain
def stock(item: str) -> int:
    """How many of an item are in stock."""
    return {"lamp": 7}.get(item, 0)


print(f"{agent.run_sync('How many lamps are in stock?').output.lamps} lamps.")
