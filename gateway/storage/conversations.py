"""Queries on conversations."""

from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.messages import Conversation
from gateway.domain.projects import Reach
from gateway.storage.database import Session
from gateway.storage.table import IN_REACH, OWNED, Table, following, to_column

CONVERSATIONS = Table("conversations", Conversation)


async def advance(tx: Session, owner: Owner, id: str, head: str, at: datetime) -> bool:
    """Move a conversation's head, unless it has a later one. Whether it moved."""
    sql = (
        f"UPDATE conversations SET status = 'active', head = ?, updated_at = ? WHERE {OWNED} AND id = ? "
        "AND (head IS NULL OR updated_at <= ?) RETURNING seq"
    )
    return bool(await tx.run(sql, head, to_column(at), *owner, id, to_column(at)))


async def previous(session: Session, owner: Owner, reach: Reach, other_than: str, limit: int) -> list[Conversation]:
    """The conversations that were last in use, newest first."""
    rest = f"AND {IN_REACH} AND id <> ? AND head IS NOT NULL ORDER BY updated_at DESC LIMIT ?"
    return await CONVERSATIONS.select(session, owner, rest, *reach, other_than, limit)


async def last_in_project(session: Session, owner: Owner, reach: Reach, other_than: str) -> Conversation | None:
    rest = f"AND {IN_REACH} AND project <> '' AND id <> ? AND head IS NOT NULL ORDER BY updated_at DESC"
    return await CONVERSATIONS.first(session, owner, rest, *reach, other_than)


async def listed(
    session: Session, owner: Owner, status: str, after: int, limit: int, newest_first: bool
) -> list[Conversation]:
    order, start = following(after, newest_first)
    return await CONVERSATIONS.select(session, owner, f"AND ? IN ('all', status) {order} LIMIT ?", status, start, limit)
