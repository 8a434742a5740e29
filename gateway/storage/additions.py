"""What the gateway added to each turn, kept by the turn's human message."""

import json

from gateway.domain.caller import Owner
from gateway.domain.exchange import Addition
from gateway.domain.messages import Message
from gateway.storage.database import Session
from gateway.storage.table import OWNED


async def save(tx: Session, owner: Owner, human: Message, addition: Addition) -> None:
    sql = """
        INSERT INTO additions (app, user_id, scope, message, stable, per_turn, shown) VALUES (?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (app, user_id, message)
        DO UPDATE SET stable = excluded.stable, per_turn = excluded.per_turn, shown = excluded.shown"""
    await tx.run(sql, *owner, human.scope, human.id, addition.stable, addition.per_turn, json.dumps(addition.shown))


async def of_message(session: Session, owner: Owner, message: str) -> Addition | None:
    sql = f"SELECT stable, per_turn, shown FROM additions WHERE {OWNED} AND message = ?"
    rows = await session.run(sql, *owner, message)
    return Addition(rows[0][0], rows[0][1], tuple(json.loads(rows[0][2]))) if rows else None


async def remove_showing(tx: Session, owner: Owner, id: str) -> None:
    """Drop every addition that showed this memory, instruction or message."""
    sql = f"DELETE FROM additions WHERE {OWNED} AND replace(shown, ?, '') <> shown"
    await tx.run(sql, *owner, json.dumps(id))


async def remove_of(tx: Session, owner: Owner, message: str) -> None:
    await tx.run(f"DELETE FROM additions WHERE {OWNED} AND message = ?", *owner, message)
