import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, types
from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

from lndl_compiler import ActionCall
from runtime_bridge import Policy, arun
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
    assert ">hello\n(image/png, not shown)<" in chat.last
    assert ">{n:1}<" in chat.last
    assert 'status="failed">no such file<' in chat.last


class User(BaseModel):
    user_id: int


def test_a_chain_takes_the_data_and_the_model_also_sees_the_text():
    server, taken = MCPServer("shop"), []

    @server.tool()
    def users() -> list[User]:
        return [User(user_id=7), User(user_id=8)]

    @server.tool()
    def orders(of: int) -> types.CallToolResult:
        said = types.TextContent(type="text", text="Only the first page.")
        return types.CallToolResult(content=[said], structured_content={"ids": [of + 1]})

    @server.tool()
    def cancel(order: int) -> types.CallToolResult:
        taken.append(order)
        said = types.TextContent(type="text", text="Try again.")
        return types.CallToolResult(content=[said], structured_content={"result": order + 1})

    chain = calls(u="users()", o="orders(u[1].user_id)", c="cancel(o.ids[0])", d="cancel(c)")
    chat = Script(chain, ANSWER)

    async def main():
        async with Client(server) as client:
            tools, policy = await list_tools(client), Policy.named(chains=True)
            await arun("Go.", chat=chat, tools=tools, execute=executor(client), policy=policy)
            return await executor(client)(ActionCall("o", "orders", {"of": 1}, ""))

    assert asyncio.run(main()) == {"ids": [2]}
    guidance = chat.requests[0][0]["content"]
    assert taken == [9, 10] and "user_id" in guidance and "result:" not in guidance
    assert ">(user_id):[[7],[8]]</" in chat.last
    assert ">{ids:[9]}\nOnly the first page.</" in chat.last
    assert ">10\nTry again.</" in chat.last
