"""`python with_gemini.py MODEL`, with the package google-genai, which reads GEMINI_API_KEY."""

import sys

from google import genai

from runtime_bridge import run
from runtime_bridge.adapters import reply_from

client = genai.Client()
ROLES = {"user": "user", "assistant": "model"}


def chat(messages):
    system, *rest = messages
    contents = [{"role": ROLES[m["role"]], "parts": [{"text": m["content"]}]} for m in rest]
    config = {"system_instruction": system["content"]}
    response = client.models.generate_content(model=sys.argv[1], contents=contents, config=config)
    return reply_from(response)


def stock(item: str) -> int:
    """How many of an item are in stock."""
    return {"lamp": 7}.get(item, 0)


outcome = run("How many lamps are in stock?", chat=chat, tools=[stock])
print(outcome.value.answer, outcome.spend, sep="\n")
