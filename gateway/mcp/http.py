"""Answering one HTTP request."""

import json
import logging
from typing import Any

from mcp import types
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import BaseModel, ValidationError
from starlette.types import Receive, Scope, Send

from gateway.dialects.bodies import MAX_BODY
from gateway.domain.errors import RequestError
from gateway.language.text import all_storable
from gateway.mcp.agent import Agent
from gateway.mcp.server import refusal, server_for
from gateway.mcp.tools import TOOLS
from gateway.runtime.faults import describe
from gateway.transfer.records import explained

log = logging.getLogger(__name__)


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
        values = result.model_dump(mode="json", exclude_none=True)
        text = types.TextContent(text=json.dumps(values, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=values)

    manager = StreamableHTTPSessionManager(
        server_for(call_tool), json_response=True, stateless=True, max_request_body_size=MAX_BODY
    )
    async with manager.run():
        await manager.handle_request(scope, receive, send)
