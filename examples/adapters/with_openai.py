"""`python with_openai.py BASE_URL MODEL`, for any server with OpenAI's chat completions."""

import os
import sys

from openai import OpenAI

from runtime_bridge import run
from runtime_bridge.adapters.openai import OpenAIChat


def stock(item: str) -> int:
    """How many of an item are in stock."""
    return {"lamp": 7}.get(item, 0)


client = OpenAI(base_url=sys.argv[1], api_key=os.environ.get("LNDL_API_KEY", "none"))
outcome = run("How many lamps are in stock?", chat=OpenAIChat(client, sys.argv[2]), tools=[stock])
print(outcome.value.answer, outcome.spend, sep="\n")
