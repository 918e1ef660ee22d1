"""A support desk over sqlite and an MCP server. Each message is a process of its own.

    python desk.py FOLDER say "Refund my broken lamp."
    python desk.py FOLDER approve        (or: deny)

FOLDER holds the shop and the conversation. The client reads OPENAI_API_KEY and OPENAI_BASE_URL.
"""

import asyncio
import json
import sqlite3
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from mcp import Client, StdioServerParameters
from openai import AsyncOpenAI

from runtime_bridge import Turn, TurnError, arun
from runtime_bridge.adapters.mcp import executor, list_tools
from runtime_bridge.adapters.openai import OpenAIChat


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


def next_turn(stored, tools, command, text=""):
    if (command == "say") == ("saved" in stored):
        sys.exit("Approve or deny the waiting call first." if "saved" in stored else "None waits.")
    if command == "say":
        return Turn(text, tools=tools, system="You work at a shop's support desk.", **stored)
    turn = Turn.restore(stored["saved"], tools=tools)
    for call in turn.pending:
        turn.approve(call.name) if command == "approve" else turn.deny(call.name)
    return turn


async def main(folder, *command):
    file, shop = folder / "conversation.json", folder / "shop.db"
    stored = json.loads(file.read_bytes()) if file.exists() else {"history": []}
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
                    checkpoint=lambda saved: file.write_text(json.dumps({"saved": saved})),
                )
            except TurnError as error:
                if error.reason != "approval":
                    raise
                waiting = Turn.restore(error.saved, tools=tools).pending
                print("To approve:", ascii([(call.function, call.arguments) for call in waiting]))
                return
    file.write_text(json.dumps({"history": outcome.messages, "kept": outcome.kept}))
    print("".join(each for each in outcome.value.answer if each.isprintable() or each == "\n"))


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[2] not in ("say", "approve", "deny"):
        sys.exit(__doc__)
    asyncio.run(main(Path(sys.argv[1]), *sys.argv[2:]))
