"""The admin API's routes."""

import logging
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from gateway.admin import instructions, memories, preview, status, users
from gateway.admin.call import Call, Json
from gateway.dialects.chat import Chat
from gateway.domain.errors import RequestError
from gateway.memory.faults import describe

log = logging.getLogger(__name__)
Handler = Callable[[Call], Awaitable[Json | Response]]

_HANDLERS: dict[str, dict[str, Handler]] = {
    "/status": {"GET": status.status},
    "/users": {"DELETE": users.erase_user},
    "/memories": {"GET": memories.list_memories},
    "/memories/{id:path}": {
        "GET": memories.get_memory,
        "PATCH": memories.patch_memory,
        "DELETE": memories.delete_memory,
    },
    "/instructions": {"GET": instructions.list_instructions},
    "/preview": {"POST": preview.preview},
    "/import": {"POST": users.import_lines},
    "/export": {"GET": users.export_lines},
    "/{unknown:path}": {},
}


def admin_routes() -> list[Route]:
    methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
    routes = [Route(f"/memory/v1{path}", _endpoint(handlers), methods=methods) for path, handlers in _HANDLERS.items()]
    return [Route("/health", status.health), *routes]


def _endpoint(handlers: dict[str, Handler]) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            call = Call(request)
            if not handlers:
                raise RequestError("No such admin route.", 404, "not_found")
            if request.method not in handlers:
                raise RequestError(f"This route takes {', '.join(handlers)}.", 405, "method_not_allowed")
            result = await handlers[request.method](call)
        except RequestError as error:
            return JSONResponse(Chat().error_body(error), error.status)
        except Exception as fault:
            log.warning("An admin call failed: %s", describe(fault), exc_info=log.isEnabledFor(logging.DEBUG))
            return JSONResponse(Chat().error_body(RequestError(describe(fault), 503, "memory_unavailable")), 503)
        return result if isinstance(result, Response) else JSONResponse(result)

    return endpoint
