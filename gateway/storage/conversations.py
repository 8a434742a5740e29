"""Queries on conversations."""

from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.messages import Conversation
from gateway.storage.database import Session
from gateway.storage.table import OWNED, Table, to_column

CONVERSATIONS = Table("conversations", Conversation)


async def advance(tx: Session, owner: Owner, id: str, head: str, at: datetime) -> bool:
    """Move a conversation's head, unless it has a later one. Whether it moved."""
    sql = (
        f"UPDATE conversations SET head = ?, updated_at = ? WHERE {OWNED} AND id = ? "
        "AND (head IS NULL OR updated_at <= ?) RETURNING seq"
    )
    return bool(await tx.run(sql, head, to_column(at), *owner, id, to_column(at)))
