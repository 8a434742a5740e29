"""Queries on traces, and on the feedback that they got."""

import json
from collections.abc import AsyncIterator, Collection
from datetime import datetime
from typing import NamedTuple

from gateway.domain.caller import Owner
from gateway.domain.traces import Trace
from gateway.storage.database import Session, marks, unless_busy
from gateway.storage.table import OWNED, Table, of_user_or_app, to_column

TRACES = Table("traces", Trace)
# In the place of a memory status: the provider refused the request, or did not answer.
FAILED = "failed"
_BATCH = 500


class Vote(NamedTuple):
    """On a request (with no item), or on one memory in it; with what it changed, so that it can be taken back."""

    item: str
    # Empty for a memory that only follows the vote on the reply.
    rating: str
    confidence: float = 0
    uses: int = 0


async def asked(
    session: Session, whose: Owner, status: str, before: int, limit: int, characters: int
) -> list[tuple[int, str | None]]:
    """Newest first: each trace's number, and the start of its message if that is stored."""
    text = f"""
        SELECT substr(content, 1, {characters}) FROM messages m
        WHERE m.app = t.app AND m.user_id = t.user_id AND m.id = t.message"""
    which = "provider_status >= 400 AND ? <> ''" if status == FAILED else "? IN ('', status)"
    sql = f"""
        SELECT seq, ({text}) FROM traces t WHERE seq IN (
            SELECT seq FROM traces WHERE {of_user_or_app(whose)} AND {which} AND seq < ? ORDER BY seq DESC LIMIT ?)
        ORDER BY seq DESC"""
    return [(seq, said) for seq, said in await session.run(sql, *whose, status, before or 2**62, limit)]


async def numbered(session: Session, seqs: Collection[int]) -> list[tuple[Owner, Trace]]:
    return await _select(session, f"seq IN ({marks(seqs)}) ORDER BY seq DESC", *seqs)


async def find(session: Session, id: str) -> list[tuple[Owner, Trace]]:
    """Whoever's it is."""
    return await _select(session, "id = ?", id)


async def are_any(session: Session) -> bool:
    return bool(await session.run("SELECT 1 FROM traces LIMIT 1"))


async def every(session: Session) -> AsyncIterator[tuple[Owner, Trace]]:
    after = 0
    while found := await _select(session, "seq > ? ORDER BY seq LIMIT ?", after, _BATCH):
        for one in found:
            yield one
        after = found[-1][1].seq


async def _select(session: Session, where: str, *args: object) -> list[tuple[Owner, Trace]]:
    rows = await session.run(f"SELECT {TRACES.columns}, app, user_id FROM traces WHERE {where}", *args)
    return [(Owner(row[-2], row[-1]), TRACES.read(row)) for row in rows]


async def blank_showing(tx: Session, whose: Owner, id: str) -> None:
    await tx.run(
        f"UPDATE traces SET added = '' WHERE {of_user_or_app(whose)} AND replace(shown, ?, '') <> shown",
        *whose,
        json.dumps(id),
    )


async def blank_all(tx: Session, owner: Owner) -> None:
    await tx.run(f"UPDATE traces SET added = '' WHERE {OWNED} AND added <> ''", *owner)


async def trim(tx: Session, before: datetime, kept: int) -> None:
    beyond = "seq <= (SELECT seq FROM traces ORDER BY seq DESC LIMIT 1 OFFSET ?)"
    await tx.run(f"DELETE FROM traces WHERE {unless_busy('traces', 'seq', 'created_at < ?')}", to_column(before))
    await tx.run(f"DELETE FROM traces WHERE {unless_busy('traces', 'seq', beyond)}", kept)
    orphaned = "NOT EXISTS (SELECT 1 FROM traces WHERE id = request)"
    await tx.run(f"DELETE FROM feedback WHERE {unless_busy('feedback', 'request, item', orphaned)}")


async def votes_on(session: Session, owner: Owner, request: str) -> list[Vote]:
    sql = f"SELECT item, rating, confidence, uses FROM feedback WHERE {OWNED} AND request = ?"
    return [Vote(*row) for row in await session.run(sql, *owner, request)]


async def vote(tx: Session, owner: Owner, trace: Trace, cast: Vote) -> None:
    sql = """
        INSERT INTO feedback VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (request, item)
        DO UPDATE SET rating = excluded.rating, confidence = excluded.confidence, uses = excluded.uses"""
    await tx.run(sql, *owner, trace.scope, trace.id, *cast)


async def ratings(session: Session, requests: list[str]) -> dict[str, str]:
    rows = await session.run(
        f"SELECT request, rating FROM feedback WHERE item = '' AND request IN ({marks(requests)})", *requests
    )
    return {row[0]: row[1] for row in rows}


async def with_votes(session: Session) -> set[str]:
    return {row[0] for row in await session.run("SELECT request FROM feedback")}


async def mark_votes_that_follow(tx: Session) -> None:
    """Earlier releases gave the reply's rating to each memory that it moved."""
    sql = """
        UPDATE feedback SET rating = '' WHERE item <> ''
        AND (request, rating) IN (SELECT request, rating FROM feedback WHERE item = '')"""
    await tx.run(sql)
