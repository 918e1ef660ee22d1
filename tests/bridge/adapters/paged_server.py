"""An MCP server that lists one tool a page."""

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

RESULTS = {
    "text": {
        "content": [
            {"type": "text", "text": "hello"},
            {"type": "image", "data": "", "mime_type": "image/png"},
        ]
    },
    "data": {"content": [], "structured_content": {"n": 1}},
    "fs.broken": {"content": [{"type": "text", "text": "no such file"}], "is_error": True},
}


async def list_tools(context, params):
    page = int((params and params.cursor) or 0)
    tool = types.Tool(name=list(RESULTS)[page], input_schema={"type": "object"})
    following = str(page + 1) if page + 1 < len(RESULTS) else None
    return types.ListToolsResult(tools=[tool], next_cursor=following)


async def call_tool(context, params):
    return types.CallToolResult(**RESULTS[params.name])


async def main():
    server = Server("paged", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(main)
