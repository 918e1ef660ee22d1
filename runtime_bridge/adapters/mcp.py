"""Lets a turn list and call the tools of an MCP server, through an MCP client."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from traceback import walk_tb
from typing import Any

from lndl_compiler import ActionCall

from ..host_types import ToolError
from ..rounds.results import Remarked
from . import needs
from .rounds import with_plain_floats

with needs("mcp"):
    from mcp import Client, ClientSession, types
    from mcp.shared.exceptions import MCPError, UrlElicitationRequiredError

__all__ = ["executor", "list_tools"]
_MOST_PAGES = 1000
#: The messages that the MCP client makes up for an HTTP error that holds no JSON-RPC error.
_HTTP_FAILURES = ("Not Found", "Server returned an error response")


async def list_tools(client: Client | ClientSession) -> list[types.Tool]:
    """Every page of the server's tools, for `arun`'s `tools`."""
    tools: list[types.Tool] = []
    cursor, followed = None, set[str]()
    for _ in range(_MOST_PAGES):
        if isinstance(client, ClientSession):
            page = await client.list_tools(params=types.PaginatedRequestParams(cursor=cursor))
        else:
            page = await client.list_tools(cursor=cursor)
        tools += map(_as_executed, page.tools)
        if (cursor := page.next_cursor) is None:
            return tools
        if cursor in followed:
            raise RuntimeError("the server's list of tools would never end: it repeats a cursor")
        followed.add(cursor)
    raise RuntimeError(f"the server's list of tools had not ended after {_MOST_PAGES} pages")


def executor(client: Client | ClientSession) -> Callable[[ActionCall], Awaitable[Any]]:
    """Returns an `execute` for `arun`. An `is_error` result or a server error fails the call."""

    async def execute(call: ActionCall) -> Any:
        try:
            result = await client.call_tool(call.function, with_plain_floats(call.arguments))
        except MCPError as error:
            if error.code != types.URL_ELICITATION_REQUIRED:
                if not (error.message and _is_for_the_caller(error)):
                    raise
                raise ToolError(error.message) from error
            asked = UrlElicitationRequiredError.from_error(error.error).elicitations
            steps = "".join(f"\n{each.url} ({each.message})" for each in asked)
            raise ToolError(f"The call did not run. The user must first open:{steps}") from error
        texts, data = list(map(_text, result.content)), result.structured_content
        value = data["result"] if _is_wrapper(data) else data
        if result.is_error:
            raise ToolError("\n".join(texts) or data or "The tool failed, and gave no reason.")
        if data is None:
            return "\n".join(texts)
        # Servers also send the structured data as text, in one block or one per item. Drop those.
        copies = set(map(_canonical, [data, value, *(value if isinstance(value, list) else ())]))
        remark = "\n".join(text for text in texts if not _is_among(text, copies))
        return Remarked(value, remark) if remark else value

    return execute


def _is_for_the_caller(error: MCPError) -> bool:
    """Whether the error is the server's answer to the call, not a client or transport failure."""
    *_, (frame, _) = walk_tb(error.__traceback__)
    return not (
        type(error) is not MCPError  # a subclass means a timeout or a lost connection or session
        # Servers also send this code, but only a client-side failure has a `__cause__`.
        or (error.code == types.CONNECTION_CLOSED and error.__cause__)
        or error.code in (types.PARSE_ERROR, types.INVALID_REQUEST)  # protocol errors
        or error.message in _HTTP_FAILURES
        # An error raised inside the MCP client, as when a client callback refuses a request.
        or frame.f_globals.get("__name__", "").startswith("mcp.client.")
    )


def _is_wrapper(members: Any) -> bool:
    """Servers wrap a value that is not an object: 7 is sent as {"result": 7}."""
    return isinstance(members, dict) and list(members) == ["result"]


def _as_executed(tool: types.Tool) -> types.Tool:
    """Removes the `{"result": …}` wrapper from the output schema, to match `executor`'s results."""
    schema = tool.output_schema or {}
    if not _is_wrapper(schema.get("properties")):
        return tool
    shared = {key: schema[key] for key in ("$defs", "definitions") if key in schema}
    inner = schema["properties"]["result"]
    unwrapped = inner | shared if isinstance(inner, dict) else None
    return tool.model_copy(update={"output_schema": unwrapped})


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)


def _is_among(text: str, copies: set[str]) -> bool:
    with suppress(ValueError, RecursionError):
        return _canonical(text) in copies or _canonical(json.loads(text)) in copies
    return False


def _text(block: types.ContentBlock) -> str:
    if isinstance(block, types.ResourceLink):
        return f"(a link to {block.uri})"
    content = block.resource if isinstance(block, types.EmbeddedResource) else block
    if isinstance(content, types.TextContent | types.TextResourceContents):
        return content.text
    return f"({content.mime_type or 'binary data'}, not shown)"
