"""The tools as a client is told of them, on the official SDK."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server

from gateway.mcp.tools import GUIDANCE, TOOLS

CallTool = Callable[[Any, types.CallToolRequestParams], Awaitable[types.CallToolResult]]


def server_for(call_tool: CallTool) -> Server[Any]:
    return Server(
        "memory-gateway",
        version=version("memory-gateway"),
        instructions=GUIDANCE,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
    )


def refusal(reason: str) -> types.CallToolResult:
    """A result, and no error of the protocol: the model is shown it, and can tell the user."""
    return types.CallToolResult(content=[types.TextContent(text=reason)], is_error=True)


async def _list_tools(*_: Any) -> types.ListToolsResult:
    return types.ListToolsResult(tools=_LISTED)


_LISTED = [
    types.Tool(
        name=name,
        description=tool.description,
        input_schema=tool.takes.model_json_schema(),
        output_schema=tool.gives.model_json_schema(),
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes,
            destructive_hint=name == "forget",
            idempotent_hint=True,
            open_world_hint=False,
        ),
        # Or Claude Code hides it behind a search for tools, and the model never thinks of it.
        _meta={"anthropic/alwaysLoad": True},
    )
    for name, tool in TOOLS.items()
]
