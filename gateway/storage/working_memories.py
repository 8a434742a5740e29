"""Queries on working memory."""

from collections.abc import Mapping
from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.messages import WorkingMemory
from gateway.language.text import digest
from gateway.storage.database import Session
from gateway.storage.table import OWNED, Table

WORKING_MEMORIES = Table("working_memories", WorkingMemory)


def id_for(scope: str, conversation: str) -> str:
    return f"wm_{digest(scope, conversation)}"


async def get(session: Session, owner: Owner, scope: str, conversation: str) -> WorkingMemory | None:
    return await WORKING_MEMORIES.get(session, owner, id_for(scope, conversation))


async def visible(session: Session, owner: Owner, scope: str, conversation: str) -> dict[str, str]:
    """The unscoped fields, with the scope's own over them."""
    rows = await WORKING_MEMORIES.by_id(session, owner, {id_for("", conversation), id_for(scope, conversation)})
    return {name: value for row in sorted(rows, key=lambda row: row.scope) for name, value in row.fields.items()}


async def put(
    tx: Session, owner: Owner, scope: str, conversation: str, fields: Mapping[str, str], at: datetime
) -> None:
    id = id_for(scope, conversation)
    new = WorkingMemory(
        id=id, scope=scope, conversation=conversation, fields=dict(fields), created_at=at, updated_at=at
    )
    if not await WORKING_MEMORIES.insert(tx, owner, new):
        await WORKING_MEMORIES.update(tx, owner, id, fields=dict(fields), updated_at=at)


async def remove_of(tx: Session, owner: Owner, conversation: str) -> None:
    await tx.run(f"DELETE FROM working_memories WHERE {OWNED} AND conversation = ?", *owner, conversation)
