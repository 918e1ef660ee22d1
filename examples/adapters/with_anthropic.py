"""`python with_anthropic.py BASE_URL MODEL`, for any server with Anthropic's messages API."""

import os
import sys

from anthropic import Anthropic

from runtime_bridge import run
from runtime_bridge.adapters.anthropic import AnthropicChat


def stock(item: str) -> int:
    """How many of an item are in stock."""
    return {"lamp": 7}.get(item, 0)


client = Anthropic(base_url=sys.argv[1], api_key=os.environ.get("LNDL_API_KEY", "none"))
outcome = run(
    "How many lamps are in stock?", chat=AnthropicChat(client, sys.argv[2]), tools=[stock]
)
print(outcome.value.answer, outcome.spend, sep="\n")
