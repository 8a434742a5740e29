"""Keeping web pages away from a gateway that trusts whoever can reach it."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from gateway.dialects.paths import for_errors
from gateway.domain.errors import RequestError
from gateway.settings import Settings


class HostCheck:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, server = app, settings.server
        # A page has no key, so with keys the name that it uses does not matter.
        allowed = server.allowed_hosts or (("*",) if settings.auth.keys else ())
        self._hosts = {name.lower() for name in ("localhost", server.host, *allowed)}
        self._origins = set(server.allowed_origins)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(Headers(scope=scope))):
            await JSONResponse(for_errors(scope["path"]).error_body(refusal), refusal.status)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _refusal(self, headers: Headers) -> RequestError | None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._is_ours(host):
            return RequestError(f"The Host {host[:100]!r} is not in server.allowed_hosts.", 403, "host_not_allowed")
        if origin is not None and origin.partition("://")[2] != host and not self._origins & {origin, "*"}:
            message = f"The Origin {origin[:100]!r} is not in server.allowed_origins."
            return RequestError(message, 403, "origin_not_allowed")
        return None

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            # A page can point a name of its own at this machine, but it cannot be served from our address.
            return bool(self._hosts & {name, host.lower(), "*"} or ip_address(name))
        except ValueError:
            return False
