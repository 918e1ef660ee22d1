from openai import OpenAI
from pydantic import BaseModel

from runtime_bridge import Policy, run
from runtime_bridge.adapters.openai import OpenAIChat


class Person(BaseModel):
    name: str
    age: int


chat = OpenAIChat(OpenAI(), "gpt-4.1-mini")  # reads OPENAI_API_KEY and OPENAI_BASE_URL
print(run("Ada is 36.", chat=chat, target=Person, policy=Policy.named(round_budget=3)).value)
