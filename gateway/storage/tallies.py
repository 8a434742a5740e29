"""Queries that count or scan a stretch of a user's past."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import groupby, pairwise
from typing import NamedTuple

from gateway.domain.caller import Owner
from gateway.domain.projects import Reach
from gateway.storage.database import Session, on_postgres
from gateway.storage.table import IN_REACH, OWNED, to_column, to_time

_WITHIN = f"created_at >= ? AND created_at < ? AND {IN_REACH} AND hidden = 0 AND content <> '' AND id <> ?"
_SENT = f"{OWNED} AND role = 'user' AND {_WITHIN}"
_MAYBE_ACCENTED = re.compile("[aeioucnsz]|[^ -~]")
# With more, to read every message is quicker.
_MOST_WORDS = 12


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
    most: int,
) -> list[Said]:
    """The user's own messages, oldest first, apart from their orders; of an edited one, the last version.

    It may leave out those that hold none of the folded `words`. Of more than `most`, the newest.
    """
    holding, likes = _holding(words)
    wanted = f"role || '' = 'user' AND {_WITHIN} AND kind NOT IN ('order', 'role play', 'replaced')"
    sql = f"""
        SELECT id, created_at, substr(content, 1, 3000) FROM messages m WHERE {OWNED} AND role = 'user' AND {wanted}
        AND ({holding}) AND NOT EXISTS (
            SELECT 1 FROM messages WHERE app = m.app AND user_id = m.user_id AND conversation = m.conversation
            AND turn = m.turn AND (created_at + 0, seq + 0) > (m.created_at, m.seq)
            AND {wanted.replace("_at ", "_at + 0 ")})
        ORDER BY created_at DESC LIMIT ?"""
    # The idle operations keep SQLite on the index of turns.
    within = (to_column(start), to_column(end), *reach, leaving_out)
    return list(map(Said._make, reversed(await session.run(sql, *owner, *within, *likes, *within, most))))


def _holding(words: Collection[str]) -> tuple[str, list[str]]:
    """A condition and its arguments. Only in a text with more than ASCII may a letter have an accent."""
    words = [word for word in words if not any(word != other and other in word for other in words)]
    if not 0 < len(words) <= _MOST_WORDS:
        return "1 = 1", []
    any_of = " OR ".join(["lower(content) LIKE ?"] * len(words))
    size = on_postgres("octet_length(content)", otherwise="length(CAST(content AS BLOB))")
    likes = [f"%{word}%" for word in (*(_MAYBE_ACCENTED.sub("_", word) for word in words), *words)]
    return f"CASE WHEN {size} > length(content) THEN {any_of} ELSE {any_of} END", likes


async def time_after(
    session: Session, owner: Owner, reach: Reach, start: datetime, end: datetime, messages: int
) -> datetime:
    """When the user had sent so many messages since `start`, or `end` if that comes first."""
    sql = f"SELECT created_at FROM messages WHERE {_SENT} ORDER BY created_at LIMIT 1 OFFSET ?"
    rows = await session.run(sql, *owner, to_column(start), to_column(end), *reach, "", messages)
    return to_time(rows[0][0]) if rows else end


async def sent_by_day(
    session: Session, owner: Owner, reach: Reach, midnights: Sequence[datetime], end: datetime, leaving_out: str
) -> dict[int, int]:
    """How many messages the user sent before `end`, by the place of the day's first midnight."""
    sql = f"SELECT (created_at - ?) / ? AS day, COUNT(*) FROM messages WHERE {_SENT} GROUP BY day"
    found, place = dict[int, int](), 0
    # One query for each run of days of one length: the clocks change twice a year.
    for length, same in groupby(pairwise(map(to_column, midnights)), lambda day: day[1] - day[0]):
        days = list(same)
        start, stop = days[0][0], min(days[-1][1], to_column(end))
        if start < stop:
            rows = await session.run(sql, start, length, *owner, start, stop, *reach, leaving_out)
            found |= {place + day: count for day, count in rows}
        place += len(days)
    return found


async def first_spoke_at(session: Session, owner: Owner, reach: Reach) -> datetime | None:
    sql = f"SELECT created_at FROM messages WHERE {OWNED} AND role = 'user' AND {IN_REACH} ORDER BY created_at LIMIT 1"
    rows = await session.run(sql, *owner, *reach)
    return to_time(rows[0][0]) if rows else None
