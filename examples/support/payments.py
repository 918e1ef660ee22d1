"""An MCP server that pays refunds, for desk.py. Its argument is the shop's database."""

import sqlite3
import sys
from contextlib import closing

from mcp.server.mcpserver import MCPServer

server = MCPServer("payments")


@server.tool()
def refund(order: int, amount: int) -> str:
    """Pay money back for an order."""
    with closing(sqlite3.connect(sys.argv[1])) as db, db:
        db.execute("insert into refunds values (?, ?)", [order, amount])
    return f"Refunded {amount} for order {order}."


if __name__ == "__main__":
    server.run()
