"""Queries that count or scan a stretch of a user's past."""

from datetime import datetime
from typing import NamedTuple

from gateway.domain.caller import Owner
from gateway.storage.database import Session
from gateway.storage.table import IN_SCOPE, OWNED, to_column, to_time

_WITHIN = f"created_at >= ? AND created_at < ? AND {IN_SCOPE} AND hidden = 0 AND content <> '' AND id <> ?"


class Said(NamedTuple):
    id: str
    conversation: str
    turn: int
    at: datetime
    content: str


async def counts(
    session: Session, owner: Owner, scope: str, start: datetime, end: datetime, leaving_out: str
) -> tuple[int, int]:
    """Conversations, and messages."""
    sql = f"""
        SELECT COUNT(DISTINCT conversation), COUNT(*) FROM messages
        WHERE {OWNED} AND role IN ('user', 'assistant') AND {_WITHIN}"""
    [(conversations, messages)] = await session.run(sql, *owner, to_column(start), to_column(end), scope, leaving_out)
    return conversations, messages


async def said(
    session: Session, owner: Owner, scope: str, start: datetime, end: datetime, leaving_out: str
) -> list[Said]:
    """The user's own messages, oldest first, apart from their orders."""
    sql = f"""
        SELECT id, conversation, turn, created_at, substr(content, 1, 3000) FROM messages
        WHERE {OWNED} AND role = 'user' AND {_WITHIN} AND kind <> 'order' ORDER BY created_at"""
    rows = await session.run(sql, *owner, to_column(start), to_column(end), scope, leaving_out)
    return [Said(id, conversation, turn, to_time(at), content) for id, conversation, turn, at, content in rows]


async def first_spoke_at(session: Session, owner: Owner, scope: str) -> datetime | None:
    sql = f"SELECT created_at FROM messages WHERE {OWNED} AND role = 'user' AND {IN_SCOPE} ORDER BY created_at LIMIT 1"
    rows = await session.run(sql, *owner, scope)
    return to_time(rows[0][0]) if rows else None
