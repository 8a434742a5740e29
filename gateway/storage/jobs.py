"""The durable queue. A job is added in the transaction that calls for it, and removed in the one that does it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import Any, Literal, NamedTuple

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.storage.database import Session, marks
from gateway.storage.table import OWNED, of_user_or_app, to_column, to_time

Kind = Literal["mine", "review", "embed"]
_COLUMNS = "seq, app, user_id, kind, subject, bulk, attempts, run_at"
# Each kind has a queue of its own. Saying what it is not lets a query use the index that leaves out an import's many.
_QUEUES = {"mine": "kind = 'mine'"} | {kind: f"kind <> 'mine' AND kind = '{kind}'" for kind in ("review", "embed")}
_IN_TURN = "kind = 'mine' AND run_at IS NOT NULL AND bulk = ?"
_MINED = "role = 'user' AND mined = 1 AND hidden = 0 AND kind <> 'replaced'"
_REVIEW_WAITS = f"{_QUEUES['review']} AND {OWNED} AND bulk = ? AND run_at IS NOT NULL"
_IN_CONVERSATION = f"""EXISTS (
    SELECT 1 FROM messages WHERE {OWNED} AND id = jobs.subject AND conversation = ?)"""


@dataclass(frozen=True, slots=True)
class Job:
    seq: int
    owner: Owner
    kind: Kind
    subject: str
    # From an import: live traffic goes first.
    bulk: bool
    attempts: int
    # None once it has failed for good.
    run_at: datetime | None


class Unmined(NamedTuple):
    seq: int
    bulk: int
    attempts: int
    message: str
    role: str
    conversation: str
    # It is only to be read again.
    was_mined: int
    said_at: datetime


async def add(tx: Session, owner: Owner, kind: Kind, message: Message | Memory, bulk: bool = False) -> None:
    sql = """
        INSERT INTO jobs (app, user_id, scope, kind, subject, bulk, attempts, run_at, error)
        VALUES (?, ?, ?, ?, ?, ?, 0, 0, '')"""
    await tx.run(sql, *owner, message.scope, kind, message.id, int(bulk))


async def add_for_mined(tx: Session, whose: Owner) -> int:
    """To read every human message that still counts again, oldest first. With no user, all of the app's."""
    sql = f"""
        INSERT INTO jobs (app, user_id, scope, kind, subject, bulk, attempts, run_at, error)
        SELECT app, user_id, scope, 'mine', id, 1, 0, 0, '' FROM messages
        WHERE {of_user_or_app(whose)} AND {_MINED} ORDER BY created_at, seq RETURNING seq"""
    return len(await tx.run(sql, *whose))


async def sizes_of_mined(session: Session, whose: Owner, longest: int) -> list[tuple[int, int]]:
    """For each conversation that `add_for_mined` would read: its turns, and their characters up to `longest` each."""
    sql = f"""
        SELECT COUNT(*), SUM(LENGTH(SUBSTR(content, 1, {longest}))) FROM messages
        WHERE {of_user_or_app(whose)} AND {_MINED} GROUP BY user_id, conversation"""
    return [(turns, int(characters)) for turns, characters in await session.run(sql, *whose)]


async def ready(session: Session, now: datetime, limit: int, kind: Kind, other_than: Collection[Owner]) -> list[Job]:
    """Oldest first. A job that waits to be tried again holds back its user's others, so that they stay in order."""
    held_back = f"SELECT app, user_id, bulk FROM jobs WHERE attempts > 0 AND run_at > ? AND {_QUEUES[kind]}"
    if kind == "review":
        # An import is read locally to its end first, or its conversations would be reviewed in pieces.
        held_back += " UNION SELECT app, user_id, 1 FROM jobs WHERE kind = 'mine' AND bulk = 1 AND run_at IS NOT NULL"
    sql = f"""
        SELECT {_COLUMNS} FROM jobs WHERE run_at <= ? AND {_QUEUES[kind]} {f"AND NOT ({OWNED}) " * len(other_than)}
        AND (app, user_id, bulk) NOT IN ({held_back}) ORDER BY bulk, seq LIMIT ?"""
    rows = await session.run(sql, to_column(now), *chain(*other_than), to_column(now), limit)
    return [_job(row) for row in rows]


async def next_user(session: Session, bulk: bool, after: Owner) -> Job | None:
    """The first message that waits to be mined, of the user who comes after this one."""
    sql = f"""
        SELECT {_COLUMNS} FROM jobs WHERE {_IN_TURN} AND (app, user_id) > (?, ?) ORDER BY app, user_id, seq LIMIT 1"""
    return next(map(_job, await session.run(sql, int(bulk), *after)), None)


async def is_next(session: Session, job: Job) -> bool:
    """Whether it is as it was when listed, and first in its user's line."""
    sql = f"""
        SELECT seq, attempts FROM jobs WHERE bulk = ? AND seq <= ? AND {OWNED} AND run_at IS NOT NULL
        AND {_QUEUES[job.kind]} ORDER BY seq LIMIT 1"""
    return list(map(tuple, await session.run(sql, int(job.bulk), job.seq, *job.owner))) == [(job.seq, job.attempts)]


async def reviews_of(session: Session, owner: Owner, conversation: str, bulk: bool, limit: int) -> list[Job]:
    """Those that wait, oldest first."""
    sql = f"SELECT {_COLUMNS} FROM jobs WHERE {_REVIEW_WAITS} AND {_IN_CONVERSATION} ORDER BY seq LIMIT ?"
    return [_job(row) for row in await session.run(sql, *owner, int(bulk), *owner, conversation, limit)]


async def schedule(tx: Session, waiting: Sequence[Job], run_at: datetime) -> None:
    """Not one that has failed, which keeps to its own time."""
    sql = f"UPDATE jobs SET run_at = ? WHERE attempts = 0 AND seq IN ({marks(waiting)})"
    await tx.run(sql, to_column(run_at), *(job.seq for job in waiting))


async def live_subjects(session: Session) -> set[tuple[Owner, str]]:
    """Of the work that live turns still wait for."""
    sql = "SELECT app, user_id, subject FROM jobs WHERE bulk = 0 AND run_at IS NOT NULL"
    return {(Owner(app, user), subject) for app, user, subject in await session.run(sql)}


async def unmined(session: Session, owner: Owner) -> list[Unmined]:
    """The user's last live turns that wait, newest first; and then the last of their import's messages, if one does."""
    one = f"""
        SELECT * FROM (SELECT j.seq, j.bulk, j.attempts, j.subject, m.role, m.conversation, m.mined, m.created_at
        FROM (SELECT * FROM jobs WHERE {_IN_TURN} AND {OWNED} ORDER BY seq DESC LIMIT ?) AS j
        JOIN messages m ON m.app = j.app AND m.user_id = j.user_id AND m.id = j.subject) AS waiting"""
    rows = await session.run(f"{one} UNION ALL {one} ORDER BY bulk, seq DESC", 0, *owner, 8, 1, *owner, 1)
    return [Unmined._make((*row, to_time(at))) for *row, at in rows]


async def first_live(session: Session, owner: Owner) -> Job | None:
    sql = f"SELECT {_COLUMNS} FROM jobs WHERE {_IN_TURN} AND {OWNED} ORDER BY seq LIMIT 1"
    return next(map(_job, await session.run(sql, 0, *owner)), None)


async def live_up_to(session: Session, seq: int) -> int:
    """How many are left, of anyone's."""
    return int((await session.run(f"SELECT COUNT(*) FROM jobs WHERE {_IN_TURN} AND seq <= ?", 0, seq))[0][0])


async def oldest_live(session: Session) -> datetime | None:
    """When the turn that has waited longest was recorded: its reply's time, since a question's is before the stream."""
    sql = """
        SELECT m.created_at FROM jobs j JOIN messages m ON m.app = j.app AND m.user_id = j.user_id AND m.id = j.subject
        WHERE j.bulk = 0 AND j.kind = 'mine' AND j.run_at IS NOT NULL AND m.role = 'assistant' ORDER BY j.seq LIMIT 1"""
    return next((to_time(row[0]) for row in await session.run(sql)), None)


async def claim(tx: Session, job: Job) -> bool:
    """Remove the job. False if it is gone: done elsewhere, or erased with its user."""
    return bool(await tx.run("DELETE FROM jobs WHERE seq = ? RETURNING seq", job.seq))


async def put_back(tx: Session, job: Job, error: str, run_at: datetime | None) -> None:
    """With no `run_at` the job has failed for good, and stays for the operator."""
    sql = "UPDATE jobs SET attempts = attempts + 1, error = ?, run_at = ? WHERE seq = ?"
    await tx.run(sql, error, to_column(run_at), job.seq)


async def postpone(tx: Session, job: Job, reason: str, run_at: datetime) -> None:
    """It holds back its user's other jobs, and uses up no more than one attempt however long it waits."""
    sql = "UPDATE jobs SET attempts = ?, error = ?, run_at = ? WHERE seq = ?"
    await tx.run(sql, max(1, job.attempts), reason, to_column(run_at), job.seq)


async def counts(session: Session, only_bulk: bool = False) -> tuple[int, int]:
    """Pending, and failed."""
    [(pending, total)] = await session.run("SELECT COUNT(run_at), COUNT(*) FROM jobs WHERE bulk >= ?", int(only_bulk))
    return pending, total - pending


async def troubled(session: Session) -> tuple[int, int, str]:
    """How many will be tried again, how many will not, and one of their errors."""
    [(again, total, error)] = await session.run(
        "SELECT COUNT(run_at), COUNT(*), MAX(error) FROM jobs WHERE attempts > 0"
    )
    return again, total - again, error or ""


async def failed(session: Session, retrying_too: bool, after: int, limit: int) -> list[tuple[Job, str]]:
    """Each with its last error."""
    which = "attempts > 0" if retrying_too else "run_at IS NULL"
    sql = f"SELECT {_COLUMNS}, error FROM jobs WHERE {which} AND seq > ? ORDER BY seq LIMIT ?"
    return [(_job(row), row[-1]) for row in await session.run(sql, after, limit)]


async def about(session: Session, owner: Owner, subjects: Collection[str]) -> list[tuple[Job, str]]:
    """Each with its last error, if it has had one."""
    sql = f"SELECT {_COLUMNS}, error FROM jobs WHERE {OWNED} AND subject IN ({marks(subjects)}) ORDER BY seq"
    return [(_job(row), row[-1]) for row in await session.run(sql, *owner, *subjects)]


async def retry(tx: Session, seq: int) -> bool:
    """At once, whether it has given up or waits for its next attempt."""
    sql = "UPDATE jobs SET attempts = 0, run_at = 0, error = '' WHERE seq = ? AND attempts > 0 RETURNING seq"
    return bool(await tx.run(sql, seq))


def _job(row: Sequence[Any]) -> Job:
    seq, app, user, kind, subject, bulk, attempts, run_at, *_ = row
    return Job(seq, Owner(app, user), kind, subject, bool(bulk), attempts, None if run_at is None else to_time(run_at))
