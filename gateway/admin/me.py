"""/me/v1: part of the admin API, for the one user that a link names."""

from starlette.responses import StreamingResponse

from gateway.admin import conversations, instructions, memories, users
from gateway.admin.call import Body, Call, Json
from gateway.admin.openapi import Operation
from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.domain.memories import Instruction
from gateway.storage import passes, pauses
from gateway.storage.table import Row, Table
from gateway.transfer.exporting import export_file, timestamp

PREFIX = "/me/v1"


class Pause(Body):
    paused: bool


class OwnCall(Call):
    """The token alone says whose call it is."""

    author = "user"

    async def admit(self) -> None:
        if not (found := await passes.holder(self.database, self.bearer, self.now)):
            raise RequestError(
                "This link has expired, or is incomplete. Ask the app for a new one.", 401, "invalid_link"
            )
        self._owner, self.expires_at = found
        if self.request.method == "PATCH" and self.request.path_params:
            self.parts.limits.count(self._owner, self.settings)

    def text(self, name: str) -> str:
        return {"app": self._owner.app, "user": self._owner.user, "all_users": ""}.get(name, super().text(name))

    @property
    def app(self) -> str:
        return self._owner.app

    async def named(self, table: Table[Row], owner: Owner) -> Row:
        row = await super().named(table, owner)
        if isinstance(row, Instruction) and not row.from_chat:
            raise self.no_such(table)
        return row


async def get_self(call: Call) -> Json:
    assert isinstance(call, OwnCall)
    paused = await pauses.is_paused(call.database, call.owner)
    return {"user": call.owner.user, "paused": paused, "expires_at": timestamp(call.expires_at)}


async def patch_self(call: Call) -> Json:
    asked = await call.body(Pause)
    async with call.database.transaction(call.owner) as tx:
        await pauses.set_paused(tx, call.owner, asked.paused)
    return await get_self(call)


async def patch_instruction(call: Call) -> Json:
    if (await call.body(instructions.InstructionPatch)).category == "security":
        raise RequestError("Only the operator gives instructions of the category 'security'.", 403, "forbidden")
    return await instructions.patch_instruction(call)


async def patch_conversation(call: Call) -> Json:
    if (await call.body(conversations.ConversationPatch)).model_fields_set - {"status"}:
        raise RequestError("A conversation's title and metadata are the app's.", 403, "forbidden")
    return await conversations.patch_conversation(call)


async def export_own(call: Call) -> StreamingResponse:
    def is_own(record: Json) -> bool:
        return (record["type"], record.get("author")) != ("instruction", "operator")

    return StreamingResponse(export_file(call.database, call.owner, is_own), media_type="application/x-ndjson")


OPERATIONS = [
    Operation("GET", "", get_self, "Whose link it is"),
    Operation("PATCH", "", patch_self, "Pause or resume memory"),
    Operation("DELETE", "", users.erase_user, "Erase everything"),
    Operation("GET", "/export", export_own, "All that is held"),
    Operation("GET", "/memories", memories.list_memories, "List memories"),
    Operation("GET", "/memories/{id}", memories.get_memory, "A memory, with its sources"),
    Operation("PATCH", "/memories/{id}", memories.patch_memory, "Correct or restore it"),
    Operation("DELETE", "/memories/{id}", memories.delete_memory, "Delete it"),
    Operation("GET", "/instructions", instructions.list_instructions, "List the user's own instructions"),
    Operation("GET", "/instructions/{id}", instructions.get_instruction, "An instruction"),
    Operation("PATCH", "/instructions/{id}", patch_instruction, "Correct or restore it"),
    Operation("DELETE", "/instructions/{id}", instructions.delete_instruction, "Delete it"),
    Operation("GET", "/orders", instructions.list_orders, "List delayed and conditional orders"),
    Operation("DELETE", "/orders/{id}", instructions.cancel_order, "Cancel one"),
    Operation("GET", "/conversations", conversations.list_conversations, "List conversations"),
    Operation("GET", "/conversations/{id}/messages", conversations.list_messages, "One's messages"),
    Operation("PATCH", "/conversations/{id}", patch_conversation, "Restore one"),
    Operation("DELETE", "/conversations/{id}", conversations.delete_conversation, "Delete one"),
]
