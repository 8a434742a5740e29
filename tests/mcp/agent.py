"""An agent on the official SDK."""

import asyncio
from urllib.parse import quote

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


class Agent:
    def __init__(self, user, path=None, headers=None, mode="auto"):
        self.user, self.headers, self.mode = user, headers, mode
        self.url = user.gateway.url + (path or f"/u/{quote(user.id, safe='')}/mcp")

    def on(self, work):
        async def connected():
            async with (
                httpx2.AsyncClient(headers=self.headers, timeout=60) as http,
                Client(streamable_http_client(self.url, http_client=http), mode=self.mode) as client,
            ):
                return await work(client)

        return asyncio.run(connected())

    def call(self, tool, **arguments):
        result = self.on(lambda client: client.call_tool(tool, arguments))
        assert not result.is_error, result.content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self.on(lambda client: client.call_tool(tool, arguments))
        assert result.is_error, result.structured_content
        return result.content[0].text

    def finds(self, query):
        self.user.gateway.settle()
        found = self.call("search_memory", query=query)
        return [one["text"] for one in (*found["memories"], *found["quotes"])]
