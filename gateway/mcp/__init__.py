"""The MCP server: an agent looks things up, saves and forgets on purpose."""
