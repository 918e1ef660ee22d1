"""Shows an answer in the terminal while the model writes it.

The replies are model-written and replayed, so this runs offline. To go live, pass
`chat=OpenAIChat(client, model, stream=True)`.
"""

import sys
import time

from rich.live import Live
from rich.text import Text

from runtime_bridge import run

REPLIES = iter(
    [
        '<lact r1>stock(item="lamp")</lact>',
        "Seven lamps are in stock, so the order for five can ship.",
    ]
)


def stock(item: str) -> int:
    """How many of an item are in stock."""
    return {"lamp": 7, "desk": 2}.get(item, 0)


def chat(messages):
    for character in next(REPLIES):
        time.sleep(0.02 if sys.stdout.isatty() else 0)
        yield character


def harmless(text):
    """A model's text must not steer the terminal."""
    return Text("".join(each for each in str(text) if each.isprintable() or each == "\n"))


with Live() as live:

    def show(event):
        if event.kind == "partial":
            live.update(harmless(event.partial.get("answer", "")))
        elif event.kind == "call":
            live.update(harmless(f"Calling {event.call.raw_call}"))
        elif event.kind == "repair":
            live.update("Asking again")

    outcome = run("Can five lamps ship?", chat=chat, tools=[stock], on_event=show)
    live.update(harmless(f"{outcome.value.answer}\n{outcome.spend}"))
