"""Which messages a memory or an instruction came from, and which replies drew on it."""

from collections import defaultdict
from collections.abc import Collection

from gateway.domain.caller import Owner
from gateway.domain.memories import Instruction, LinkKind, Memory
from gateway.domain.messages import Conversation, Message
from gateway.domain.orders import Order
from gateway.domain.removals import Removal
from gateway.storage.database import Session, marks
from gateway.storage.table import OWNED


async def add(
    tx: Session, owner: Owner, item: Memory | Instruction | Order | Conversation | Removal, message: str, kind: LinkKind
) -> bool:
    """Whether the link is new."""
    sql = "INSERT INTO links (app, user_id, scope, item, message, kind) VALUES (?, ?, ?, ?, ?, ?)"
    return bool(await tx.run(f"{sql} ON CONFLICT DO NOTHING RETURNING seq", *owner, item.scope, item.id, message, kind))


async def messages_of(session: Session, owner: Owner, items: Collection[str], kind: LinkKind) -> dict[str, list[str]]:
    sql = f"SELECT item, message FROM links WHERE {OWNED} AND item IN ({marks(items)}) AND kind = ? ORDER BY seq"
    found = defaultdict(list)
    for item, message in await session.run(sql, *owner, *items, kind):
        found[item].append(message)
    return found


async def keep_hidden(session: Session, owner: Owner, messages: Collection[str]) -> bool:
    """Whether anything keeps one of these messages out of recall: a deleted memory or conversation, or a removal."""
    sql = f"""
        SELECT 1 FROM links l WHERE {OWNED} AND message IN ({marks(messages)}) AND (
            kind = 'hides' OR item || '' LIKE 'deleted %' OR EXISTS (
                SELECT 1 FROM memories m
                WHERE m.app = l.app AND m.user_id = l.user_id AND m.id = l.item AND m.status || '' = 'deleted'))
        LIMIT 1"""
    return bool(await session.run(sql, *owner, *messages))


async def hiding(session: Session, owner: Owner, messages: Collection[Message]) -> list[str]:
    """The removals and marks that keep any of these out of recall."""
    sql = f"SELECT item FROM links WHERE {OWNED} AND message IN ({marks(messages)}) AND kind = 'hides'"
    return [row[0] for row in await session.run(sql, *owner, *(message.id for message in messages))]


async def items_starting(session: Session, owner: Owner, start: str) -> list[str]:
    sql = f"SELECT DISTINCT item FROM links WHERE {OWNED} AND kind = 'hides' AND substr(item, 1, {len(start)}) = ?"
    return [row[0] for row in await session.run(sql, *owner, start)]


async def remove(tx: Session, owner: Owner, item: str) -> None:
    await tx.run(f"DELETE FROM links WHERE {OWNED} AND item = ?", *owner, item)


async def items_from(session: Session, owner: Owner, messages: Collection[Message]) -> list[str]:
    sql = f"SELECT item FROM links WHERE {OWNED} AND message IN ({marks(messages)}) AND kind = 'source'"
    return [row[0] for row in await session.run(sql, *owner, *(message.id for message in messages))]
