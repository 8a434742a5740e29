"""Queries on standing instructions."""

from gateway.domain.caller import Owner
from gateway.domain.memories import Instruction
from gateway.domain.projects import Reach
from gateway.storage.database import Session
from gateway.storage.table import CHANGEABLE, IN_REACH, Table

INSTRUCTIONS = Table("instructions", Instruction, cached=True)


async def in_force(session: Session, owner: Owner, reach: Reach) -> list[Instruction]:
    """The user's own, and those that the app set for everyone."""
    sql = f"""
        SELECT {INSTRUCTIONS.columns} FROM instructions
        WHERE app = ? AND user_id IN (?, '') AND status = 'active' AND enabled = 1 AND {IN_REACH}"""
    return [INSTRUCTIONS.read(row) for row in await session.run(sql, *owner, *reach)]


async def listed(
    session: Session, owner: Owner, status: str, after: int, limit: int, only_own: bool = False
) -> list[Instruction]:
    own = "AND author <> 'operator'" if only_own else ""
    rest = f"{own} AND ? IN ('all', status) AND seq > ? ORDER BY seq LIMIT ?"
    return await INSTRUCTIONS.select(session, owner, rest, status, after, limit)


async def from_chat(session: Session, owner: Owner, reach: Reach) -> list[Instruction]:
    rest = f"AND status = 'active' AND author <> 'operator' AND {CHANGEABLE}"
    return await INSTRUCTIONS.select(session, owner, rest, *reach)


async def ever_given(session: Session, owner: Owner, reach: Reach, limit: int) -> list[Instruction]:
    """The newest from chat, with those that a later one replaced."""
    rest = f"AND status IN ('active', 'superseded') AND author <> 'operator' AND {IN_REACH}"
    return await INSTRUCTIONS.select(session, owner, f"{rest} ORDER BY seq DESC LIMIT ?", *reach, limit)
