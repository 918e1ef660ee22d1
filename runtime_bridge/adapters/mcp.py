"""An MCP client's tools as a turn's tools."""

from collections.abc import Awaitable, Callable
from typing import Any

from lndl_compiler import ActionCall

from ._extras import needs

with needs("mcp"):
    from mcp import Client, ClientSession, types

__all__ = ["executor", "list_tools"]
_MOST_PAGES = 1000


async def list_tools(client: Client | ClientSession) -> list[types.Tool]:
    """Every page of the server's tools, for `arun`'s `tools`."""
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(_MOST_PAGES):
        if isinstance(client, ClientSession):
            page = await client.list_tools(params=types.PaginatedRequestParams(cursor=cursor))
        else:
            page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if (cursor := page.next_cursor) is None:
            return tools
    raise RuntimeError(f"the server's list of tools had not ended after {_MOST_PAGES} pages")


def executor(client: Client | ClientSession) -> Callable[[ActionCall], Awaitable[Any]]:
    """`arun`'s `execute`. A result with `is_error` is a failed call."""

    async def execute(call: ActionCall) -> Any:
        result = await client.call_tool(call.function, call.arguments)
        text, data = "\n".join(map(_text, result.content)), result.structured_content
        if result.is_error:
            raise Exception(text or data or "The tool failed, and gave no reason.")
        if isinstance(data, dict) and list(data) == ["result"]:
            return data["result"]  # how servers wrap a value that is not an object
        return text if data is None else data

    return execute


def _text(block: types.ContentBlock) -> str:
    if isinstance(block, types.ResourceLink):
        return f"(a link to {block.uri})"
    content = block.resource if isinstance(block, types.EmbeddedResource) else block
    if isinstance(content, types.TextContent | types.TextResourceContents):
        return content.text
    return f"({content.mime_type or 'binary data'}, not shown)"
