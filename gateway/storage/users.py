"""Queries on all that a user owns."""

from gateway.domain.caller import Owner
from gateway.storage.database import Session
from gateway.storage.table import OWNED

_TABLES = (
    "conversations",
    "messages",
    "additions",
    "memories",
    "memory_keys",
    "working_memories",
    "instructions",
    "orders",
    "links",
    "speakers",
    "revisions",
    "jobs",
    "changes",
)


async def remove(tx: Session, owner: Owner) -> None:
    for table in _TABLES:
        await tx.run(f"DELETE FROM {table} WHERE {OWNED}", *owner)
