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
    users,
)
from gateway.admin.call import Call, Json
from gateway.admin.openapi import PREFIX, Operation, document
from gateway.dialects.content import openai_error
from gateway.domain.errors import RequestError
from gateway.runtime.faults import describe
from gateway.transfer.records import InstructionRecord, MemoryRecord

log = logging.getLogger(__name__)
Handler = Callable[[Call], Awaitable[Json | Response]]
_LIST, _EITHER = "user! status limit after", "user all_users"


async def openapi(call: Call) -> Json:
    return document(OPERATIONS)


# An id may hold a slash, so a longer path comes before the shorter one that would swallow it.
OPERATIONS = [
    Operation("GET", "/status", status.status, "Count pending and failed background work", ""),
    Operation("GET", "/jobs", status.failed_jobs, "List failed jobs", "limit after"),
    Operation("POST", "/jobs/{id}/retry", status.retry_job, "Try a failed job again", ""),
    Operation("POST", "/reindex", status.reindex, "Build the index anew, in the background", ""),
    Operation("POST", "/remine", status.remine, "Read stored messages again, in the background", "user"),
    Operation("GET", "/apps", users.list_apps, "List apps", ""),
    Operation("GET", "/users", users.list_users, "List users", "app limit after"),
    Operation("DELETE", "/users", users.erase_user, "Erase a user, for good"),
    Operation("POST", "/users/merge", users.merge_users, "Give this user all that another has", body=users.Merge),
    Operation("GET", "/memories", memories.list_memories, "List memories", f"{_LIST} order q category"),
    Operation("POST", "/memories", memories.add_memory, "Add a memory", body=MemoryRecord),
    Operation("GET", "/memories/{id}", memories.get_memory, "A memory, with its sources and history"),
    Operation("PATCH", "/memories/{id}", memories.patch_memory, "Edit or restore a memory", body=memories.MemoryPatch),
    Operation("DELETE", "/memories/{id}", memories.delete_memory, "Delete a memory", "user! erase"),
    Operation("GET", "/instructions", instructions.list_instructions, "List them", f"{_EITHER} status limit after"),
    Operation("POST", "/instructions", instructions.add_instruction, "Add an instruction", _EITHER, InstructionRecord),
    Operation("GET", "/instructions/{id}", instructions.get_instruction, "An instruction", _EITHER),
    Operation(
        "PATCH",
        "/instructions/{id}",
        instructions.patch_instruction,
        "Edit or restore it",
        _EITHER,
        instructions.InstructionPatch,
    ),
    Operation("DELETE", "/instructions/{id}", instructions.delete_instruction, "Delete it", f"{_EITHER} erase"),
    Operation("GET", "/orders", instructions.list_orders, "List delayed and conditional orders", _LIST),
    Operation("DELETE", "/orders/{id}", instructions.cancel_order, "Cancel an order"),
    Operation(
        "GET", "/people", people.list_people, "List the people and things that a user has named", "user! limit after"
    ),
    Operation("GET", "/removals", removals.list_removals, "List what was forgotten or withdrawn from chat", _LIST),
    Operation("POST", "/removals/{id}/undo", removals.undo_removal, "Bring it back"),
    Operation("GET", "/mining", mining.mining, "The mining model, and its tokens today", "user"),
    Operation("GET", "/edits", mining.list_edits, "List what the mining model changed", _LIST),
    Operation("POST", "/edits/{id}/undo", mining.undo_edit, "Take the change back"),
    Operation("GET", "/conversations", conversations.list_conversations, "List conversations", f"{_LIST} order"),
    Operation(
        "POST",
        "/conversations",
        conversations.add_conversation,
        "Start a conversation",
        body=conversations.NewConversation,
    ),
    Operation("GET", "/conversations/{id}/messages", conversations.list_messages, "Its messages", "user! limit after"),
    Operation("GET", "/conversations/{id}/working-memory", conversations.get_working_memory, "Its working memory"),
    Operation(
        "PUT",
        "/conversations/{id}/working-memory",
        conversations.put_working_memory,
        "Replace its working memory",
        body=conversations.Fields,
    ),
    Operation("GET", "/conversations/{id}", conversations.get_conversation, "A conversation"),
    Operation(
        "PATCH",
        "/conversations/{id}",
        conversations.patch_conversation,
        "Edit or restore a conversation",
        body=conversations.ConversationPatch,
    ),
    Operation("DELETE", "/conversations/{id}", conversations.delete_conversation, "Delete it", "user! erase"),
    Operation("POST", "/search", search.search, "Ranked memories and quotes", body=search.Search),
    Operation("POST", "/preview", preview.preview, "A chat request as it would go on", "user", "application/json"),
    Operation("GET", "/requests", requests.list_requests, "List requests, newest first", "user limit after"),
    Operation(
        "POST", "/requests/{id}/feedback", requests.give_feedback, "Rate a reply or a memory", "user", requests.Feedback
    ),
    Operation("GET", "/requests/{id}", requests.get_request, "A request's trace", "user"),
    Operation("GET", "/activity", search.activity, "Count a user's past", "user! days category"),
    Operation("GET", "/analytics", analytics.analytics, "Usage and effectiveness", "user days"),
    Operation("POST", "/import", users.import_lines, "Import records", _EITHER, "application/x-ndjson"),
    Operation("GET", "/export", users.export_lines, "Export all of a user's records", _EITHER),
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
