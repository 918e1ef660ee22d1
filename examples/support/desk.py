"""A support desk over sqlite and an MCP server. Each message is a process of its own.

    python desk.py FOLDER say "Refund my broken lamp."
    python desk.py FOLDER approve [QUESTION]       (or: deny)
    python desk.py FOLDER resume                   (after a crash)

QUESTION is the number that the desk printed, 1 by default. It keeps a second click on one button
from approving the next call too.

FOLDER holds the shop and the conversation. The client reads OPENAI_API_KEY and OPENAI_BASE_URL.
"""

import asyncio
import json
import sqlite3
import sys
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from mcp import Client, StdioServerParameters
from openai import AsyncOpenAI

from runtime_bridge import Turn, TurnError, arun
from runtime_bridge.adapters.mcp import executor, list_tools
from runtime_bridge.adapters.openai import OpenAIChat

COMMANDS = ("say", "approve", "deny", "resume")


class NotNow(Exception):
    """The command doesn't fit the state that the conversation is in."""


def orders(db: sqlite3.Connection, since: int = 0) -> list[sqlite3.Row]:
    """The customer's orders, oldest first.

    Args:
        since: Only those after this order.
    """
    return db.execute("select * from orders where id > ?", [since]).fetchall()


def open_shop(path):
    db = sqlite3.connect(path, check_same_thread=False)  # `arun` has one thread for its calls
    db.row_factory = sqlite3.Row
    with db:
        db.execute("create table if not exists orders (id integer primary key, item, total)")
        db.execute("create table if not exists refunds (order_id, amount)")
        rows = [(n, "lamp" if n == 1900 else "paper", 10 + n % 40) for n in range(1, 2001)]
        db.executemany("insert or ignore into orders values (?, ?, ?)", rows)
    return db


@contextmanager
def claimed(folder):
    """Only one process at a time may read the conversation and run it, or both would pay.

    sqlite's lock is atomic, and ends with its process, so a crash leaves nothing locked.
    """
    with closing(sqlite3.connect(folder / "claim.db", timeout=0, isolation_level=None)) as lock:
        try:
            lock.execute("begin immediate")
        except sqlite3.OperationalError:
            sys.exit("Another process has this conversation.")
        yield


def store(file, **fields):
    (scratch := file.with_suffix(".new")).write_text(json.dumps(fields))
    scratch.replace(file)  # in one step, so that a crash leaves no half of a file


def next_turn(stored, tools, command, text="1"):
    if (command == "say") == ("saved" in stored):
        raise NotNow("Approve, deny or resume first." if "saved" in stored else "Nothing waits.")
    if command == "say":
        return Turn(text, tools=tools, system="You work at a shop's support desk.", **stored)
    turn = Turn.restore(stored["saved"], tools=tools)
    if command != "resume":
        if not stored.get("is_open") or text != str(stored["question"]):
            raise NotNow("That question is not open. To see what waits, use `resume`.")
        for call in turn.pending:
            turn.approve(call.name) if command == "approve" else turn.deny(call.name)
    return turn


async def main(folder, *command):
    file, shop = folder / "conversation.json", folder / "shop.db"
    stored = json.loads(file.read_bytes()) if file.exists() else {"history": []}
    question = stored.get("question", 0)
    script = str(Path(__file__).with_name("payments.py"))
    server = StdioServerParameters(command=sys.executable, args=[script, str(shop)])
    with closing(open_shop(shop)) as db:
        async with Client(server) as client, AsyncOpenAI() as openai:
            tools = [partial(orders, db), *await list_tools(client)]
            try:
                outcome = await arun(
                    next_turn(stored, tools, *command),
                    chat=OpenAIChat(openai, "gpt-4.1-mini"),
                    execute=executor(client),
                    needs_approval=lambda call: call.function == "refund",
                    checkpoint=lambda saved: store(file, saved=saved, question=question),
                )
            except NotNow as error:
                return str(error)
            except TurnError as error:
                if error.reason != "approval":
                    raise
                store(file, saved=error.saved, question=question + 1, is_open=True)
                waiting = Turn.restore(error.saved, tools=tools).pending
                shown = ascii([(call.function, call.arguments) for call in waiting])
                print(f"To approve (question {question + 1}): {shown}")
                return None
    store(file, history=outcome.messages, kept=outcome.kept)
    print("".join(each for each in outcome.value.answer if each.isprintable() or each == "\n"))
    return None


if __name__ == "__main__":
    if len(sys.argv) < 3 + (sys.argv[2:] == ["say"]) or sys.argv[2] not in COMMANDS:
        sys.exit(__doc__)
    with claimed(Path(sys.argv[1])):
        sys.exit(asyncio.run(main(Path(sys.argv[1]), *sys.argv[2:])))
