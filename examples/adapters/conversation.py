"""`python conversation.py BASE_URL MODEL IMAGE.png`: two turns about a picture of a shelf.

They have a system prompt, an image, a tool, and a typed answer that is shown as it streams.
"""

import base64
import os
import sys
from pathlib import Path

from openai import OpenAI
from pydantic import BaseModel

from runtime_bridge import run
from runtime_bridge.adapters.openai import OpenAIChat

SYSTEM = "You help a shop to keep its shelves full."


class Advice(BaseModel):
    item: str
    order: int
    reason: str


def stock(item: str) -> int:
    """How many of an item are in the storeroom."""
    return {"lamp": 7}.get(item, 0)


def show(event):
    if event.kind == "partial":
        print(f"so far: {event.partial!r}")
    elif event.kind == "call":
        print(f"calling {event.call.function}")


base_url, model, image = sys.argv[1:]
client = OpenAI(base_url=base_url, api_key=os.environ.get("LNDL_API_KEY", "none"))
chat = OpenAIChat(client, model, stream=True)
picture = f"data:image/png;base64,{base64.b64encode(Path(image).read_bytes()).decode()}"
first = [
    {"type": "text", "text": "We want 10 of what is on this shelf. What should we order?"},
    {"type": "image_url", "image_url": {"url": picture}},
]

history = []
for question in (first, "And if we want 20?"):
    outcome = run(
        question,
        chat=chat,
        tools=[stock],
        target=Advice,
        system=SYSTEM,
        history=history,
        on_event=show,
    )
    history = outcome.messages
    print(f"Order {outcome.value.order} of {outcome.value.item!r}.", outcome.spend, sep="\n")
