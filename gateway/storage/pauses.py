"""The users who have paused their memory."""

from gateway.domain.caller import Owner
from gateway.storage.database import Session
from gateway.storage.table import OWNED


async def is_paused(session: Session, owner: Owner) -> bool:
    return bool(await session.run(f"SELECT 1 FROM pauses WHERE {OWNED}", *owner))


async def set_paused(tx: Session, owner: Owner, paused: bool) -> None:
    pause = "INSERT INTO pauses VALUES (?, ?, '') ON CONFLICT DO NOTHING"
    await tx.run(pause if paused else f"DELETE FROM pauses WHERE {OWNED}", *owner)
