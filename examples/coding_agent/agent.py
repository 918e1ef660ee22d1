"""A small coding agent: it reads, edits and writes the files of a scratch folder, and runs none.

    python agent.py BASE_URL MODEL FOLDER "Add a test for slug.py"

BASE_URL is any server with OpenAI's chat completions, and LNDL_API_KEY holds its key, if any.
The model writes a file's text between tags and passes it by name, so it escapes nothing.
"""

import argparse
import os
import sys

from folder import Folder
from openai import OpenAI

from runtime_bridge import Policy, TurnError, run
from runtime_bridge.adapters.openai import OpenAIChat

SYSTEM = "You change the files of a project. Read a file before you edit it, and say what you did."


def show(event):
    if event.kind == "call":
        print(f"{event.call.function}({event.call.arguments.get('path', '')!r})")


def harmless(text):
    """A model's text must not be able to steer the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
for name in ("base_url", "model", "folder", "task"):
    parser.add_argument(name)
parser.add_argument("--rounds", type=int, default=12, help="the most requests to make")
parser.add_argument("--max-tokens", type=int, default=4096, help="the longest reply")
given = parser.parse_args()
if not os.path.isdir(given.folder):
    parser.error(f"{given.folder} is not a folder")

client = OpenAI(base_url=given.base_url, api_key=os.environ.get("LNDL_API_KEY", "none"))
try:
    outcome = run(
        given.task,
        chat=OpenAIChat(client, given.model, max_tokens=given.max_tokens),
        tools=Folder(given.folder).tools,
        # In order, since two calls of a round may change one file.
        policy=Policy.named(sequential=True, round_budget=given.rounds),
        system=SYSTEM,
        on_event=show,
    )
except TurnError as failure:
    sys.exit(f"{harmless(str(failure))}\n{failure.spend}")
print(harmless(outcome.value.answer), outcome.spend, sep="\n")
