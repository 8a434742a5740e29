"""The same tools over stdio. Each call goes on to the gateway, which alone holds the data dir."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

import httpx2
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.server.stdio import stdio_server

from gateway.mcp.server import refusal, server_for

_PATIENCE = 120


async def relay(url: str, headers: Mapping[str, str], started: Future[bool]) -> None:
    async def call_tool(_: Any, asked: types.CallToolRequestParams) -> types.CallToolResult:
        # A connection for each call, so that a gateway may restart between two.
        http = httpx2.AsyncClient(headers=sent, timeout=_PATIENCE, trust_env=False)
        try:
            await asyncio.shield(asyncio.wrap_future(started))
            async with http, Client(streamable_http_client(url, http_client=http)) as gateway:
                return await gateway.call_tool(asked.name, asked.arguments)
        except Exception as fault:
            while isinstance(fault, ExceptionGroup):
                fault = fault.exceptions[0]
            return refusal(f"The memory gateway did not take the call: {fault}")

    sent, server = {name.encode(): value.encode() for name, value in headers.items() if value}, server_for(call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
