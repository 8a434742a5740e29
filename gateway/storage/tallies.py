"""Queries that count or scan a stretch of a user's past."""

import re
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from gateway.domain.caller import Owner
from gateway.domain.projects import Reach
from gateway.storage.database import Session
from gateway.storage.table import IN_REACH, OWNED, to_column, to_time

_WITHIN = f"created_at >= ? AND created_at < ? AND {IN_REACH} AND hidden = 0 AND content <> '' AND id <> ?"
_MAYBE_ACCENTED = re.compile("[aeioucnsz]|[^ -~]")
# With more, to read every message is quicker.
_MOST_WORDS = 6


class Said(NamedTuple):
    id: str
    microseconds: int
    content: str

    @property
    def at(self) -> datetime:
        return to_time(self.microseconds)


async def counts(
    session: Session, owner: Owner, reach: Reach, start: datetime, end: datetime, leaving_out: str
) -> tuple[int, int]:
    """Conversations, and messages."""
    sql = f"""
        SELECT COUNT(DISTINCT conversation), COUNT(*) FROM messages
        WHERE {OWNED} AND role IN ('user', 'assistant') AND {_WITHIN}"""
    [(conversations, messages)] = await session.run(sql, *owner, to_column(start), to_column(end), *reach, leaving_out)
    return conversations, messages


async def said(
    session: Session,
    owner: Owner,
    reach: Reach,
    start: datetime,
    end: datetime,
    leaving_out: str,
    words: Collection[str],
) -> list[Said]:
    """The user's own messages, oldest first, apart from their orders; of an edited one, the last version.

    It may leave out those that hold none of the folded `words`.
    """
    likes = [f"%{_MAYBE_ACCENTED.sub('_', word)}%" for word in words] if len(words) <= _MOST_WORDS else []
    wanted = f"role || '' = 'user' AND {_WITHIN} AND kind NOT IN ('order', 'role play', 'replaced')"
    sql = f"""
        SELECT id, created_at, substr(content, 1, 3000) FROM messages m WHERE {OWNED} AND role = 'user' AND {wanted}
        AND ({" OR ".join(["lower(content) LIKE ?"] * len(likes)) or "1 = 1"}) AND NOT EXISTS (
            SELECT 1 FROM messages WHERE app = m.app AND user_id = m.user_id AND conversation = m.conversation
            AND turn = m.turn AND (created_at + 0, seq + 0) > (m.created_at, m.seq)
            AND {wanted.replace("_at ", "_at + 0 ")})
        ORDER BY created_at"""
    # The idle operations keep SQLite on the index of turns.
    within = (to_column(start), to_column(end), *reach, leaving_out)
    return list(map(Said._make, await session.run(sql, *owner, *within, *likes, *within)))


async def first_spoke_at(session: Session, owner: Owner, reach: Reach) -> datetime | None:
    sql = f"SELECT created_at FROM messages WHERE {OWNED} AND role = 'user' AND {IN_REACH} ORDER BY created_at LIMIT 1"
    rows = await session.run(sql, *owner, *reach)
    return to_time(rows[0][0]) if rows else None
