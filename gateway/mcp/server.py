"""The tools as a client is told of them, on the official SDK."""

import json
import logging
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import BaseModel, ValidationError
from starlette.types import Receive, Scope, Send

from gateway.dialects.bodies import MAX_BODY
from gateway.domain.errors import RequestError
from gateway.language.text import all_storable
from gateway.mcp.agent import Agent
from gateway.mcp.tools import GUIDANCE, TOOLS
from gateway.runtime.faults import describe
from gateway.transfer.records import explained

log = logging.getLogger(__name__)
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


async def answer(agent: Agent, scope: Scope, receive: Receive, send: Send) -> None:
    """With no session, so any of several gateways can answer, and each call is checked by itself."""

    async def call_tool(_: Any, asked: types.CallToolRequestParams) -> types.CallToolResult:
        if not (tool := TOOLS.get(asked.name)):
            return refusal(f"No such tool. There are {', '.join(TOOLS)}.")
        try:
            [argument] = tool.takes.model_validate(all_storable(asked.arguments or {})).model_dump().values()
            result: BaseModel = await agent.run(asked.name, argument)
        except ValidationError as error:
            return refusal(explained(error))
        except RequestError as error:
            return refusal(str(error))
        except Exception as fault:
            log.warning("An MCP call failed: %s", describe(fault), exc_info=log.isEnabledFor(logging.DEBUG))
            return refusal("Memory is not available just now.")
        values = result.model_dump(mode="json")
        text = types.TextContent(text=json.dumps(values, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=values)

    manager = StreamableHTTPSessionManager(
        server_for(call_tool), json_response=True, stateless=True, max_request_body_size=MAX_BODY
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)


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
