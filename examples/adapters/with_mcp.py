"""An MCP server's tools in a turn. A stand-in takes the model's place, so this runs offline."""

import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

from runtime_bridge import arun
from runtime_bridge.adapters.mcp import executor, list_tools


def chat(messages):
    if len(messages) == 2:
        return '<lact n>stock(item="lamp")</lact>'
    count = messages[-1]["content"].removeprefix("<result n>").removesuffix("</result>")
    return f"{count} lamps."


async def main():
    script = str(Path(__file__).with_name("stock_server.py"))
    async with Client(StdioServerParameters(command=sys.executable, args=[script])) as client:
        tools, execute = await list_tools(client), executor(client)
        outcome = await arun("How many lamps?", chat=chat, tools=tools, execute=execute)
    print(outcome.value.answer, outcome.spend, sep="\n")


asyncio.run(main())
