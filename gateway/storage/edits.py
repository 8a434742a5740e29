"""What the mining model changed."""

from gateway.domain.caller import Owner
from gateway.domain.edits import Edit
from gateway.storage.database import Session
from gateway.storage.table import OWNED, Table

EDITS = Table("edits", Edit)


async def remove_of(tx: Session, owner: Owner, id: str) -> None:
    """Those that hold words of this message, memory or instruction."""
    for column in ("message", "item"):
        await tx.run(f"DELETE FROM edits WHERE {OWNED} AND {column} = ?", *owner, id)
