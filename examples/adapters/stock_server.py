"""A small MCP server, for with_mcp.py."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("stock")


@server.tool()
def stock(item: str) -> int:
    """How many of an item are in stock."""
    return {"lamp": 7}.get(item, 0)


if __name__ == "__main__":
    server.run()
