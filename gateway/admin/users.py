"""/apps and /users: all that one user has."""

from pydantic import Field

from gateway.admin.call import Body, Call, Json
from gateway.admin.openapi import Operation
from gateway.domain.caller import DEFAULT_APP, MAX_ID_LENGTH, Owner
from gateway.domain.errors import RequestError
from gateway.memory.merging import merge
from gateway.storage import users
from gateway.transfer.exporting import timestamp

_COUNTED = "conversations messages memories instructions orders projects removals edits working_memories jobs"


class Merge(Body):
    other: str = Field(alias="from", min_length=1, max_length=MAX_ID_LENGTH)


async def list_apps(call: Call) -> Json:
    """Also those whose key is gone and whose data is not."""
    keyed = call.settings.auth.keys
    names = [*(keyed or [DEFAULT_APP]), *sorted(await users.apps(call.database))]
    return {"data": [{"id": name, "has_key": name in keyed} for name in dict.fromkeys(names)], "has_more": False}


async def list_users(call: Call) -> Json:
    rows = await users.listed(call.database, call.app, call.text("after"), call.limit + 1)
    return call.page(
        [
            {"id": id, "conversations": conversations, "memories": memories, "last_seen": at and timestamp(at)}
            for id, conversations, memories, at in rows
        ]
    )


async def erase_user(call: Call) -> Json:
    await call.parts.eraser.user(call.owner)
    return {"user": call.owner.user, "deleted": True}


async def merge_users(call: Call) -> Json:
    kept, parts = call.owner, call.parts
    other = Owner(kept.app, (await call.body(Merge)).other)
    if other == kept:
        raise RequestError("'from' and 'user' name the same user.")
    await parts.traces.flush()
    async with call.database.transaction() as tx:
        merged = await merge(tx, kept, other)
    parts.backlog.wake()
    # It is done even if this fails, and the worker tries again.
    with parts.faults.guard("erasure"):
        await parts.erasures.clean_up()
    return {
        "user": kept.user,
        "from": other.user,
        "moved": {table: merged.moved[table] for table in _COUNTED.split()},
        "already_there": {table: merged.already_there[table] for table in _COUNTED.split()},
        "renamed_conversations": merged.renamed,
    }


OPERATIONS = [
    Operation("GET", "/apps", list_apps, "List apps", ""),
    Operation("GET", "/users", list_users, "List users", "app limit after"),
    Operation("DELETE", "/users", erase_user, "Erase a user, for good"),
    Operation("POST", "/users/merge", merge_users, "Give this user all that another has", body=Merge),
]
