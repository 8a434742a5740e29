"""The admin API's routes."""

import logging
from collections.abc import Awaitable, Callable, Mapping

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from gateway.admin import (
    analytics,
    conversations,
    instructions,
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


async def openapi(call: Call) -> Json:
    return document(OPERATIONS)


_PARTS = (
    status, users, memories, instructions, people, removals, mining, conversations,
    search, preview, requests, analytics, transfer,
)  # fmt: skip
OPERATIONS = [
    *(operation for part in _PARTS for operation in part.OPERATIONS),
    Operation("GET", "/openapi.json", openapi, "This document", ""),
]


def admin_routes() -> list[Route]:
    handlers: dict[str, dict[str, Handler]] = {"/metrics": {"GET": status.metrics}}
    for operation in OPERATIONS:
        handlers.setdefault(PREFIX + operation.path.replace("{id}", "{id:path}"), {})[operation.method] = (
            operation.handler
        )
    handlers[PREFIX + "/{unknown:path}"] = {}
    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    return [
        Route("/health", status.health),
        *(Route(path, _endpoint(by), methods=methods) for path, by in handlers.items()),
    ]


def _endpoint(handlers: Mapping[str, Handler]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            call = Call(request)
            if not handlers:
                raise RequestError("No such admin route.", 404, "not_found")
            if request.method not in handlers:
                raise RequestError(f"This route takes {', '.join(handlers)}.", 405, "method_not_allowed")
            await call.check_app()
            result = await handlers[request.method](call)
        except RequestError as error:
            return JSONResponse(openai_error(error), error.status)
        except Exception as fault:
            log.warning("An admin call failed: %s", describe(fault), exc_info=log.isEnabledFor(logging.DEBUG))
            return JSONResponse(openai_error(RequestError(describe(fault), 503, "memory_unavailable")), 503)
        return result if isinstance(result, Response) else JSONResponse(result)

    return endpoint
