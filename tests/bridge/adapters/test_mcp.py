import asyncio
import sys
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.server.lowlevel import Server
from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel

from lndl_compiler import ActionCall
from runtime_bridge import Policy, arun
from runtime_bridge.adapters.mcp import executor, list_tools
from tests.bridge.support import ANSWER, Script, calls


def test_all_pages_of_tools_are_listed_and_text_data_and_errors_reach_the_model():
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


def told_of_a_call(server, **options):
    chat = Script(calls(a="find()"), ANSWER)

    async def main():
        async with Client(server, **options) as client:
            await arun("Go.", chat=chat, tools=[{"name": "find"}], execute=executor(client))

    asyncio.run(main())
    assert 'status="failed"' in chat.last
    return chat.last


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("code", [types.INVALID_PARAMS, types.INTERNAL_ERROR, -32000, 7])
def test_the_model_sees_the_servers_error(mode, code):
    async def refuse(context, params):
        raise MCPError(code, "Give a city.")

    assert ">Give a city.<" in told_of_a_call(Server("s", on_call_tool=refuse), mode=mode)


def test_the_model_does_not_see_the_clients_own_error():
    async def ask(context, params):
        schema = {"type": "object", "properties": {}}
        form = types.ElicitRequestFormParams(message="Who?", requested_schema=schema)
        return types.InputRequiredResult(input_requests={"q": types.ElicitRequest(params=form)})

    async def refuse(context, params):
        return types.ErrorData(code=types.INTERNAL_ERROR, message="No terminal.")

    told = told_of_a_call(Server("s", on_call_tool=ask), elicitation_callback=refuse)
    assert "MCPError" in told and "terminal" not in told


@pytest.mark.parametrize("body", [404, 500, {"neither": "result nor error"}])
def test_the_model_does_not_see_a_failure_of_http(provider, body):
    def welcome(request):
        result = {"capabilities": {}, "serverInfo": {"name": "s", "version": "1"}}
        result["protocolVersion"] = request["params"]["protocolVersion"]
        return {"jsonrpc": "2.0", "id": request["id"], "result": result}

    provider.script = [welcome, 202, body]
    assert "MCPError" in told_of_a_call(provider.url, mode="legacy")


def test_the_model_does_not_see_a_broken_connection():
    gone = "import os\nfrom mcp.server.mcpserver import MCPServer\ns = MCPServer('s')\n"
    gone += "s.tool('find')(lambda: os._exit(0))\ns.run()"
    told = told_of_a_call(StdioServerParameters(command=sys.executable, args=["-c", gone]))
    assert "ConnectionClosedError" in told and "Connection closed" not in told


def test_a_repeated_cursor_is_not_followed():
    asked = []

    async def page(context, params):
        asked.append(params and params.cursor)
        return types.ListToolsResult(tools=[], next_cursor="ab"[asked[-1] == "a"])

    async def main():
        async with Client(Server("s", on_list_tools=page)) as client:
            with pytest.raises(RuntimeError, match="repeats a cursor"):
                await list_tools(client)

    asyncio.run(main())
    assert asked == [None, "a", "b"]
