"""/mcp over streamable HTTP, behind the same keys and limits as a chat request."""

import asyncio
import re
from contextlib import suppress
from importlib import import_module
from urllib.parse import unquote_to_bytes

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Match, Route
from starlette.types import Message, Receive, Scope, Send

from gateway.dialects.bodies import read_body
from gateway.domain.errors import RequestError
from gateway.identify.envelope import BaseUrl, Envelope
from gateway.mcp.agent import Agent
from gateway.runtime.threads import read_document
from gateway.server.app_keys import calling_app

# On the raw path, where an id may hold an encoded slash.
_PATH = re.compile(rb"(?:/u/(?P<user>[^/]+))?(?:/p/(?P<project>[^/]+))?/mcp/?")
_INVALID_REQUEST = -32600


class McpRoute(Route):
    def __init__(self) -> None:
        super().__init__("/mcp", _Endpoint())

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        found = scope["type"] == "http" and _PATH.fullmatch(
            scope["raw_path"].removeprefix(scope.get("root_path", "").encode())
        )
        if not found:
            return Match.NONE, {}
        return Match.FULL, {"base": BaseUrl(*(unquote_to_bytes(found[name] or b"") for name in BaseUrl._fields))}


class _Endpoint:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with suppress(ClientDisconnect):
                await _serve(Request(scope, receive), send)
        except RequestError as error:
            body = {"jsonrpc": "2.0", "id": None, "error": {"code": _INVALID_REQUEST, "message": str(error)}}
            await JSONResponse(body, error.status)(scope, receive, send)


async def _serve(request: Request, send: Send) -> None:
    state, headers = request.app.state, request.headers
    app = calling_app(headers.raw, state.live.current.auth.keys)
    unread: list[Message] = []
    if request.method == "POST":
        body = await read_body(headers, request.stream())
        document = await read_document(body, headers.get("content-encoding", ""))
        unread.append({"type": "http.request", "body": document.body})

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    agent = Agent(state.parts, state.live.current, Envelope.of(app, headers.raw, request.scope["base"], {}))
    # The SDK takes a second and 30 MB to import, which most gateways never need.
    http = await asyncio.to_thread(import_module, "gateway.mcp.http")
    await http.answer(agent, request.scope, receive, send)
