"""Queries on conversations."""

from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.messages import Conversation
from gateway.storage.database import Session
from gateway.storage.table import IN_SCOPE, OWNED, Table, following, to_column

CONVERSATIONS = Table("conversations", Conversation)


async def advance(tx: Session, owner: Owner, id: str, head: str, at: datetime) -> bool:
    """Move a conversation's head, unless it has a later one. Whether it moved."""
    sql = (
        f"UPDATE conversations SET status = 'active', head = ?, updated_at = ? WHERE {OWNED} AND id = ? "
        "AND (head IS NULL OR updated_at <= ?) RETURNING seq"
    )
    return bool(await tx.run(sql, head, to_column(at), *owner, id, to_column(at)))


async def previous(session: Session, owner: Owner, scope: str, other_than: str, limit: int) -> list[Conversation]:
    """The conversations that were last in use, newest first."""
    rest = f"AND {IN_SCOPE} AND id <> ? AND head IS NOT NULL ORDER BY updated_at DESC LIMIT ?"
    return await CONVERSATIONS.select(session, owner, rest, scope, other_than, limit)


async def listed(
    session: Session, owner: Owner, status: str, after: int, limit: int, newest_first: bool
) -> list[Conversation]:
    order, start = following(after, newest_first)
    return await CONVERSATIONS.select(session, owner, f"AND ? IN ('all', status) {order} LIMIT ?", status, start, limit)
