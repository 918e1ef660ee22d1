"""`python with_agents_sdk.py BASE_URL MODEL`: the OpenAI Agents SDK's tools, called in LNDL."""

import os
import sys

from agents import Agent, Model, ModelResponse, Runner, Usage, function_tool, set_tracing_disabled
from openai import AsyncOpenAI
from openai.types.responses import ResponseFunctionToolCall as Call
from openai.types.responses import ResponseOutputMessage as Message

from runtime_bridge.adapters.openai import OpenAIChat, to_tool_call
from runtime_bridge.adapters.rounds import Rounds


class LndlModel(Model):
    """For one run on a text input, with a text answer: the SDK's items can't hold a round."""

    def __init__(self, chat):
        self.chat, self.played = chat, []

    async def get_response(self, system_instructions, input, model_settings, tools, *_, **__):
        definitions = [
            {"name": t.name, "description": t.description, "parameters": t.params_json_schema}
            for t in tools
        ]
        names = {item["call_id"]: item["name"] for item in input if "arguments" in item}
        outputs = {item["call_id"]: item["output"] for item in input if "output" in item}
        for _attempt in range(4):
            rounds = Rounds(None, definitions, self.played)
            system = f"{system_instructions or ''}\n\n{rounds.guidance}".strip()
            messages = [{"role": "system", "content": system}, input[0]]
            for played in self.played:
                results = [(id, names[id], "ok", str(outputs[id])) for id in played["aliases"]]
                told = played["error"] or rounds.report(played, results)
                messages.append({"role": "assistant", "content": played["reply"]})
                messages.append({"role": "user", "content": told})
            played, calls, value = rounds.read(await self.chat(messages))
            self.played.append(played)
            if not played["error"]:
                return ModelResponse(items_for(calls, value), Usage(), None)
        raise RuntimeError(played["error"])

    def stream_response(self, *_, **__):
        raise NotImplementedError("this example does not stream")


def items_for(calls, value):
    if calls:
        made = {id: to_tool_call(call)["function"] for id, call in calls.items()}
        return [Call(type="function_call", call_id=id, **fields) for id, fields in made.items()]
    content = [{"type": "output_text", "text": value.answer, "annotations": []}]
    return [Message(id="m", type="message", role="assistant", status="completed", content=content)]


@function_tool
def stock(item: str) -> int:
    """How many of an item are in stock."""
    return {"lamp": 7}.get(item, 0)


set_tracing_disabled(True)
client = AsyncOpenAI(base_url=sys.argv[1], api_key=os.environ.get("LNDL_API_KEY", "none"))
agent = Agent("Shop", tools=[stock], model=LndlModel(OpenAIChat(client, sys.argv[2])))
print(Runner.run_sync(agent, "How many lamps and desks are in stock?").final_output)
