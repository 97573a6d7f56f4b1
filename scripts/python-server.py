"""A server on the Python MCP SDK, for check-real-servers.ts."""

try:
    from mcp.server.mcpserver import MCPServer
except ImportError:  # Its name before 2.0.
    from mcp.server.fastmcp import FastMCP as MCPServer

server = MCPServer("python")


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two whole numbers."""
    return a + b


server.run()
