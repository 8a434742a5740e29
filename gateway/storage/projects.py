"""Queries on projects."""

from collections.abc import Sequence
from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.projects import Project
from gateway.storage.database import Session
from gateway.storage.memories import CURRENT
from gateway.storage.table import OWNED, Table, to_column

PROJECTS = Table("projects", Project, cached=True)
_MOST, _MOST_MARKS = 500, 50


async def known(session: Session, owner: Owner) -> list[Project]:
    """Newest first."""
    return await PROJECTS.select(session, owner, f"ORDER BY seq DESC LIMIT {_MOST}")


async def memory_counts(session: Session, owner: Owner, now: datetime) -> dict[str, int]:
    sql = f"SELECT project, COUNT(*) FROM memories WHERE {OWNED} AND project <> '' {CURRENT} GROUP BY project"
    return {row[0]: row[1] for row in await session.run(sql, *owner, to_column(now))}


async def note(tx: Session, owner: Owner, id: str, marks: Sequence[str], at: datetime) -> None:
    if not (project := await PROJECTS.get(tx, owner, id)):
        await PROJECTS.insert(tx, owner, Project(id=id, marks=tuple(marks), created_at=at))
    elif new := [mark for mark in marks if mark not in project.marks]:
        await PROJECTS.update(tx, owner, id, marks=(*project.marks, *new)[-_MOST_MARKS:])
