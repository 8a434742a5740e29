"""An admin operation is declared once, for both its route and the OpenAPI document."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version

from pydantic import BaseModel
from starlette.responses import Response

from gateway.admin.call import Call, Json

PREFIX = "/memory/v1"
LISTING, EITHER = "user! status limit after", "user all_users"
_PARAMETERS = {
    "user": ("string", "The user's id."),
    "app": ("string", "The app's name. Needed where `auth.keys` is set."),
    "all_users": ("boolean", "In place of `user`: what the app sets for everyone."),
    "limit": ("integer", "The size of a page: 100 by default, 1,000 at most."),
    "after": ("string", "The id of the last item of the previous page."),
    "order": ("string", "`oldest` (the default) or `newest` first."),
    "status": ("string", "One status, or `all`. By default, what is in force."),
    "q": ("string", "Words that the text must hold, whatever their case and accents."),
    "category": ("string", "A memory's category; for activity, its kind."),
    "project": ("string", "A project's id."),
    "sensitive": ("boolean", "Only what gives away a private matter."),
    "conversation": ("string", "Its id, where the path has `-` in its place."),
    "erase": ("boolean", "Remove it for good."),
    "imports": ("boolean", "Leave out the jobs of live turns."),
    "timezone": ("string", "An IANA name: whose days to count in. By default, `identity.timezone`."),
    "mode": ("string", "As `X-Memory-Mode`."),
    "scope": ("string", "As `X-Memory-Scope`."),
    "agent": ("string", "As `X-Agent-Id`."),
    "days": ("integer", "How many days, up to and including today."),
}
_PAGE = {
    "type": "object",
    "required": ["data", "has_more"],
    "properties": {"data": {"type": "array", "items": {"type": "object"}}, "has_more": {"type": "boolean"}},
}


@dataclass(frozen=True, slots=True)
class Operation:
    method: str
    path: str
    handler: Callable[[Call], Awaitable[Json | Response]]
    summary: str
    # The names of its query parameters; "user!" is required, and `app` goes with any user.
    query: str = "user!"
    # A JSON body's model, or another body's media type.
    body: type[BaseModel] | str | None = None


def document(operations: Sequence[Operation]) -> Json:
    paths: dict[str, Json] = {}
    for operation in operations:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _described(operation)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Memory Gateway admin API", "version": version("memory-gateway")},
        "servers": [{"url": PREFIX}],
        "security": [{"admin_key": []}],
        "components": {"securitySchemes": {"admin_key": {"type": "http", "scheme": "bearer"}}},
        "paths": paths,
    }


def _described(operation: Operation) -> Json:
    parameters: list[Json] = []
    if "{id}" in operation.path:
        parameters.append({"name": "id", "in": "path", "required": True, "schema": {"type": "string"}})
    named = ["conversation"] * operation.path.startswith("/conversations/")
    for name in [*operation.query.replace("user", "app user", 1).split(), *named]:
        kind, meaning = _PARAMETERS[name.rstrip("!")]
        where = {"name": name.rstrip("!"), "in": "query", "required": name.endswith("!")}
        parameters.append(where | {"description": meaning, "schema": {"type": kind}})
    result = {"application/json": {"schema": _PAGE if "after" in operation.query else {"type": "object"}}}
    described: Json = {
        "operationId": operation.handler.__name__,
        "summary": operation.summary,
        "parameters": parameters,
        "responses": {
            "200": {
                "description": "Done.",
                "content": {"application/x-ndjson": {}} if operation.path == "/export" else result,
            },
            "default": {"description": 'An error: {"error": {"message": ...}}.'},
        },
    }
    if isinstance(body := operation.body, str):
        described["requestBody"] = {"required": True, "content": {body: {}}}
    elif body:
        described["requestBody"] = {
            "required": True,
            "content": {"application/json": {"schema": body.model_json_schema()}},
        }
    return described
