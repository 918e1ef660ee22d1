import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

from runtime_bridge import arun
from runtime_bridge.adapters.mcp import executor, list_tools
from tests.bridge.support import ANSWER, Script, calls


def test_every_page_and_every_kind_of_result():
    chat = Script(calls(a="text()", b="data()", c="fs.broken()"), ANSWER)
    script = str(Path(__file__).with_name("paged_server.py"))

    async def main():
        async with Client(StdioServerParameters(command=sys.executable, args=[script])) as client:
            tools = await list_tools(client)
            assert tools == await list_tools(client.session)
            return await arun("Go.", chat=chat, tools=tools, execute=executor(client))

    assert asyncio.run(main()).spend.tool_calls == 3
    assert 'status="ok">\nhello\n(image/png, not shown)\n' in chat.last
    assert 'status="ok">\n{"n": 1}\n' in chat.last
    assert 'status="failed">\nno such file\n' in chat.last
