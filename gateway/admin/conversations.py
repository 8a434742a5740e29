"""/conversations and /messages"""

from typing import Any, Literal

from pydantic import Field, RootModel

from gateway.admin.call import Body, Call, Json
from gateway.admin.openapi import LISTING, Operation
from gateway.domain.errors import RequestError
from gateway.domain.messages import Conversation
from gateway.ids import new_id
from gateway.memory import deletion
from gateway.memory.removals import remove_turn
from gateway.storage import conversations, messages, working_memories
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.messages import MESSAGES
from gateway.storage.removals import REMOVALS
from gateway.transcript.stored_form import stored_metadata, stored_text
from gateway.transfer.exporting import as_record
from gateway.transfer.records import Id, Label


class NewConversation(Body):
    id: Id | None = None
    title: str = ""
    agent: Label = ""
    scope: Label = ""
    metadata: dict[str, Any] = Field(default_factory=dict)


class ConversationPatch(Body):
    title: str | None = None
    metadata: dict[str, Any] | None = None
    status: Literal["active", "deleted"] | None = None


class Fields(RootModel[dict[Id, str]]):
    """All of a working memory's fields, by name."""


async def list_conversations(call: Call) -> Json:
    status, after = call.choice("status", ("active", "deleted", "all")), await call.after(CONVERSATIONS, call.owner)
    rows = await conversations.listed(call.database, call.owner, status, after, call.limit + 1, call.newest_first)
    return call.page([as_record(row) for row in rows])


async def add_conversation(call: Call) -> Json:
    given = await call.body(NewConversation)
    new = Conversation(
        id=given.id or new_id("conv"),
        scope=given.scope,
        agent=given.agent,
        title=stored_text("user", given.title, call.settings),
        metadata=stored_metadata(given.metadata, call.settings),
        created_at=call.now,
        updated_at=call.now,
    )
    async with call.database.transaction(call.owner) as tx:
        if not await CONVERSATIONS.insert(tx, call.owner, new):
            raise RequestError("That id is taken.", 409, "conflict")
    return as_record(new)


async def get_conversation(call: Call) -> Json:
    return as_record(await _named(call))


async def patch_conversation(call: Call) -> Json:
    patch, row = await call.body(ConversationPatch), await _named(call)
    async with call.database.transaction(call.owner) as tx:
        if patch.status:
            await deletion.set_conversation_status(tx, call.owner, row, patch.status)
        if patch.title is not None:
            await CONVERSATIONS.update(tx, call.owner, row.id, title=stored_text("user", patch.title, call.settings))
        if patch.metadata is not None:
            await CONVERSATIONS.update(tx, call.owner, row.id, metadata=stored_metadata(patch.metadata, call.settings))
    return await get_conversation(call)


async def delete_conversation(call: Call) -> Json:
    row = await _named(call)
    if call.flag("erase"):
        await call.parts.eraser.conversation(call.owner, row)
    else:
        async with call.database.transaction(call.owner) as tx:
            await deletion.set_conversation_status(tx, call.owner, row, "deleted")
    return {"id": row.id, "deleted": True}


async def list_messages(call: Call) -> Json:
    row, after = await _named(call), await call.after(MESSAGES, call.owner)
    found = await messages.of_conversation(call.database, call.owner, row.id, after, call.limit + 1)
    removals = await REMOVALS.select(call.database, call.owner, "AND status = 'removed'")
    hidden_by = {id: removal.id for removal in removals for id in removal.messages}
    return call.page([as_record(message) | {"removal": hidden_by.get(message.id)} for message in found])


async def delete_message(call: Call) -> Json:
    """With the rest of its turn, since a reply repeats what it answers."""
    message = await call.named(MESSAGES, call.owner)
    if call.flag("erase"):
        await call.parts.eraser.turn(call.owner, message)
        return {"id": message.id, "deleted": True}
    async with call.database.transaction(call.owner) as tx:
        removal = await remove_turn(tx, call.owner, message, call.now)
    return {"id": message.id, "deleted": True, "removal": removal.id}


async def get_working_memory(call: Call) -> Json:
    row = await _named(call)
    return {"fields": await working_memories.visible(call.database, call.owner, row.scope, _thread(call, row))}


async def put_working_memory(call: Call) -> Json:
    row, given = await _named(call), (await call.document()).value
    # What GET returns can be sent back as it is.
    fields = call.checked(Fields, given["fields"] if isinstance(given.get("fields"), dict) else given).root
    async with call.database.transaction(call.owner) as tx:
        await working_memories.put(
            tx, call.owner, row.scope, _thread(call, row), stored_metadata(fields, call.settings), call.now
        )
    return await get_working_memory(call)


async def _named(call: Call) -> Conversation:
    """Clients choose these ids, and a path cannot carry all of them: "..", "a/messages", one with a line break."""
    if row := await CONVERSATIONS.get(call.database, call.owner, call.text("conversation") or call.path_id):
        return row
    raise RequestError("This user's conversations have no such id.", 404, "not_found")


def _thread(call: Call, row: Conversation) -> str:
    return "" if call.settings.working_memory.is_shared(row.project) else row.id


# An id may hold a slash, so a longer path comes before the shorter one that would swallow it.
OPERATIONS = [
    Operation("GET", "/conversations", list_conversations, "List conversations", f"{LISTING} order"),
    Operation("POST", "/conversations", add_conversation, "Start a conversation", body=NewConversation),
    Operation("GET", "/conversations/{id}/messages", list_messages, "Its messages", "user! limit after"),
    Operation("GET", "/conversations/{id}/working-memory", get_working_memory, "Its working memory"),
    Operation(
        "PUT", "/conversations/{id}/working-memory", put_working_memory, "Replace its working memory", body=Fields
    ),
    Operation("GET", "/conversations/{id}", get_conversation, "A conversation"),
    Operation(
        "PATCH", "/conversations/{id}", patch_conversation, "Edit or restore a conversation", body=ConversationPatch
    ),
    Operation("DELETE", "/conversations/{id}", delete_conversation, "Delete it", "user! erase"),
    Operation("DELETE", "/messages/{id}", delete_message, "Delete a message, with its turn", "user! erase"),
]
