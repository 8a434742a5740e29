"""The durable queue. A job is added in the transaction that calls for it, and removed in the one that does it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from gateway.domain.caller import Owner
from gateway.domain.messages import Message
from gateway.storage.database import Session
from gateway.storage.table import to_column

Kind = Literal["mine", "extract", "digest"]
_COLUMNS = "seq, app, user_id, kind, subject, bulk, attempts"


@dataclass(frozen=True, slots=True)
class Job:
    seq: int
    owner: Owner
    kind: Kind
    subject: str
    # From an import: live traffic goes first.
    bulk: bool
    attempts: int


async def add(tx: Session, owner: Owner, kind: Kind, message: Message, bulk: bool = False) -> None:
    sql = """
        INSERT INTO jobs (app, user_id, scope, kind, subject, bulk, attempts, run_at, error)
        VALUES (?, ?, ?, ?, ?, ?, 0, 0, '')"""
    await tx.run(sql, *owner, message.scope, kind, message.id, int(bulk))


async def ready(session: Session, now: datetime, limit: int, local: bool) -> list[Job]:
    """Local jobs, or those that call the mining model."""
    sql = f"SELECT {_COLUMNS} FROM jobs WHERE run_at <= ?"
    # Jobs for the model are never bulk, which spares them a scan of an import's.
    sql += " AND kind = 'mine' ORDER BY bulk, seq" if local else " AND kind <> 'mine' AND bulk = 0 ORDER BY seq"
    return [_job(row) for row in await session.run(f"{sql} LIMIT ?", to_column(now), limit)]


async def claim(tx: Session, job: Job) -> bool:
    """Remove the job. False if it is gone: done elsewhere, or erased with its user."""
    return bool(await tx.run("DELETE FROM jobs WHERE seq = ? RETURNING seq", job.seq))


async def put_back(tx: Session, job: Job, error: str, run_at: datetime | None) -> None:
    """With no `run_at` the job has failed for good, and stays for the operator."""
    sql = "UPDATE jobs SET attempts = attempts + 1, error = ?, run_at = ? WHERE seq = ?"
    await tx.run(sql, error, to_column(run_at), job.seq)


async def counts(session: Session) -> tuple[int, int]:
    """Pending, and failed."""
    [(pending, total)] = await session.run("SELECT COUNT(run_at), COUNT(*) FROM jobs")
    return pending, total - pending


async def failed(session: Session, after: int, limit: int) -> list[tuple[Job, str]]:
    """Each with its last error."""
    sql = f"SELECT {_COLUMNS}, error FROM jobs WHERE run_at IS NULL AND seq > ? ORDER BY seq LIMIT ?"
    return [(_job(row), row[-1]) for row in await session.run(sql, after, limit)]


async def retry(tx: Session, seq: int) -> bool:
    return bool(
        await tx.run("UPDATE jobs SET attempts = 0, run_at = 0 WHERE seq = ? AND run_at IS NULL RETURNING seq", seq)
    )


def _job(row: Sequence[Any]) -> Job:
    seq, app, user, kind, subject, bulk, attempts, *_ = row
    return Job(seq, Owner(app, user), kind, subject, bool(bulk), attempts)
