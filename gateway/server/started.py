"""Saying what to do when the application is served without its lifespan, as a mounted one is."""

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from gateway.dialects.paths import for_errors
from gateway.domain.errors import RequestError

_NOT_STARTED = RequestError(
    "The gateway's lifespan is not running. An application that mounts it must run it: "
    "Starlette(lifespan=gateway.router.lifespan_context), where gateway = create_app().",
    503,
    "not_started",
)


class StartedCheck:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not scope["app"].state.is_started:
            await JSONResponse(for_errors(scope["path"]).error_body(_NOT_STARTED), 503)(scope, receive, send)
        else:
            await self._app(scope, receive, send)
