"""The routes of the admin API, and of a user's own page."""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from gateway.admin import (
    analytics,
    conversations,
    instructions,
    links,
    me,
    memories,
    mining,
    people,
    preview,
    removals,
    requests,
    search,
    status,
    transfer,
    users,
)
from gateway.admin.call import Call, Json
from gateway.admin.openapi import PREFIX, Operation, document
from gateway.dialects.content import openai_error
from gateway.domain.errors import RequestError
from gateway.runtime.faults import describe

log = logging.getLogger(__name__)
Handler = Callable[[Call], Awaitable[Json | Response]]
_NOT_KEPT = {"Cache-Control": "no-store"}
_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]


async def openapi(call: Call) -> Json:
    return document([*OPERATIONS, *links.OPERATIONS])


_PARTS = (
    status, users, memories, instructions, people, removals, mining, conversations,
    search, preview, requests, analytics, transfer,
)  # fmt: skip
OPERATIONS = [
    *(operation for part in _PARTS for operation in part.OPERATIONS),
    Operation("GET", "/openapi.json", openapi, "This document", ""),
]


def admin_routes() -> list[Route]:
    return [
        Route("/health", status.health),
        *_routes("", [Operation("GET", "/metrics", status.metrics, "")], Call),
        *_routes(PREFIX, links.OPERATIONS, links.AppCall),
        *_routes(PREFIX, OPERATIONS, Call),
        Route(PREFIX + "/{unknown:path}", _endpoint({}, Call), methods=_METHODS),
        *_routes(me.PREFIX, me.OPERATIONS, me.OwnCall),
        Route(me.PREFIX + "/{unknown:path}", _endpoint({}, me.OwnCall), methods=_METHODS),
    ]


def _routes(prefix: str, operations: Sequence[Operation], kind: type[Call]) -> list[Route]:
    handlers: dict[str, dict[str, Handler]] = {}
    for one in operations:
        handlers.setdefault(prefix + one.path.replace("{id}", "{id:path}"), {})[one.method] = one.handler
    return [Route(path, _endpoint(by, kind), methods=_METHODS) for path, by in handlers.items()]


def _endpoint(handlers: Mapping[str, Handler], kind: type[Call]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            call = kind(request)
            await call.admit()
            if not handlers:
                raise RequestError("No such route.", 404, "not_found")
            if request.method not in handlers:
                raise RequestError(f"This route takes {', '.join(handlers)}.", 405, "method_not_allowed")
            result = await handlers[request.method](call)
        except RequestError as error:
            headers = {"Retry-After": error.retry_after} if error.retry_after else None
            return JSONResponse(openai_error(error), error.status, headers)
        except Exception as fault:
            log.warning("An admin call failed: %s", describe(fault), exc_info=log.isEnabledFor(logging.DEBUG))
            return JSONResponse(openai_error(RequestError(describe(fault), 503, "memory_unavailable")), 503)
        return result if isinstance(result, Response) else JSONResponse(result, headers=_NOT_KEPT)

    return endpoint
