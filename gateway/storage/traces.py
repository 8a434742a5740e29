"""Queries on traces, and on the feedback that they got."""

import json
from datetime import datetime
from typing import NamedTuple

from gateway.domain.caller import Owner
from gateway.domain.traces import Trace
from gateway.storage.database import Session, marks
from gateway.storage.table import OWNED, Table, following, of_user_or_app, to_column, to_time

TRACES = Table("traces", Trace)


class Served(NamedTuple):
    id: str
    at: datetime
    tokens: int
    added_ms: float
    shown: list[str]


class Vote(NamedTuple):
    """On a request (with no item), or on one memory in it; with what it changed, so that it can be taken back."""

    item: str
    rating: str
    confidence: float = 0
    uses: int = 0


async def newest(session: Session, whose: Owner, before: int, limit: int) -> list[tuple[str, Trace]]:
    """Each with its user."""
    order, start = following(before, newest_first=True)
    sql = f"SELECT {TRACES.columns}, user_id FROM traces WHERE {of_user_or_app(whose)} {order} LIMIT ?"
    return [(row[-1], TRACES.read(row)) for row in await session.run(sql, *whose, start, limit)]


async def find(session: Session, whose: Owner, id: str) -> tuple[Owner, Trace] | None:
    rows = await session.run(
        f"SELECT {TRACES.columns}, user_id FROM traces WHERE id = ? AND {of_user_or_app(whose)}", id, *whose
    )
    return (Owner(whose.app, rows[0][-1]), TRACES.read(rows[0])) if rows else None


async def served(session: Session, whose: Owner, since: datetime) -> list[Served]:
    sql = (
        f"SELECT id, created_at, tokens, added_ms, shown FROM traces WHERE {of_user_or_app(whose)} AND created_at >= ?"
    )
    rows = await session.run(sql, *whose, to_column(since))
    return [
        Served(id, to_time(at), tokens, ms, json.loads(shown) if whose.user else [])
        for id, at, tokens, ms, shown in rows
    ]


async def blank_showing(tx: Session, whose: Owner, id: str) -> None:
    await tx.run(
        f"UPDATE traces SET added = '' WHERE {of_user_or_app(whose)} AND replace(shown, ?, '') <> shown",
        *whose,
        json.dumps(id),
    )


async def blank_all(tx: Session, owner: Owner) -> None:
    await tx.run(f"UPDATE traces SET added = '' WHERE {OWNED} AND added <> ''", *owner)


async def trim(tx: Session, before: datetime, kept: int) -> None:
    await tx.run("DELETE FROM traces WHERE created_at < ?", to_column(before))
    await tx.run("DELETE FROM traces WHERE seq <= (SELECT seq FROM traces ORDER BY seq DESC LIMIT 1 OFFSET ?)", kept)
    await tx.run("DELETE FROM feedback WHERE request NOT IN (SELECT id FROM traces)")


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


async def vote_counts(session: Session, whose: Owner, since: datetime) -> dict[tuple[str, str], int]:
    """By item and rating."""
    sql = f"""
        SELECT item, rating, COUNT(*) FROM feedback WHERE {of_user_or_app(whose)}
        AND request IN (SELECT id FROM traces WHERE created_at >= ?) GROUP BY item, rating"""
    return {(item, rating): count for item, rating, count in await session.run(sql, *whose, to_column(since))}
