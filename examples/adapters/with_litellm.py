"""`python with_litellm.py PROVIDER/MODEL`, with the package litellm and that provider's key.

On import LiteLLM downloads a table of prices, unless LITELLM_LOCAL_MODEL_COST_MAP is True.
"""

import sys

import litellm

from runtime_bridge import run
from runtime_bridge.adapters import reply_from


def chat(messages):
    return reply_from(litellm.completion(model=sys.argv[1], messages=messages))


def stock(item: str) -> int:
    """How many of an item are in stock."""
    return {"lamp": 7}.get(item, 0)


outcome = run("How many lamps are in stock?", chat=chat, tools=[stock])
print(outcome.value.answer, outcome.spend, sep="\n")
