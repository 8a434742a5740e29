"""What the retention settings no longer keep, a batch at a time, across all users."""

from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.storage.database import Session
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.table import OWNED, to_column

_BATCH = 200
# An import can claim any source; only what came from a message was mined. What an agent saved goes as that does.
_MINED = """AND source = 'extracted_from_chat' AND (author = 'agent' OR EXISTS (
    SELECT 1 FROM links l WHERE l.app = memories.app AND l.user_id = memories.user_id AND l.item = memories.id
    AND l.kind = 'source'))"""
_VITAL = "status = 'active' AND category IN ('constraint', 'priority')"


async def owners(session: Session) -> list[Owner]:
    sql = " UNION ".join(
        f"SELECT DISTINCT app, user_id FROM {name}" for name in ("conversations", "memories", "instructions")
    )
    return [Owner(*row) for row in await session.run(sql)]


async def old_messages(session: Session, owner: Owner, before: datetime) -> list[Message]:
    """A message is mined before it goes."""
    rest = (
        f"AND role IN ('user', 'assistant', 'tool') AND created_at < ? AND (mined = 1 OR role = 'tool') LIMIT {_BATCH}"
    )
    return await MESSAGES.select(session, owner, rest, before)


async def remove_idle(tx: Session, owner: Owner, before: datetime) -> None:
    """Conversations with no message left, and working memory that nothing has set since."""
    await tx.run(f"DELETE FROM working_memories WHERE {OWNED} AND updated_at < ?", *owner, to_column(before))
    sql = f"""
        DELETE FROM conversations WHERE {OWNED} AND updated_at < ? AND NOT EXISTS (
            SELECT 1 FROM messages m WHERE m.app = ? AND m.user_id = ? AND m.conversation = conversations.id)"""
    await tx.run(sql, *owner, to_column(before), *owner)


async def old_memories(session: Session, owner: Owner, before: datetime) -> list[Memory]:
    return await MEMORIES.select(session, owner, f"{_MINED} AND updated_at < ? LIMIT {_BATCH}", before)


async def unused_memories(session: Session, owner: Owner, before: datetime) -> list[Memory]:
    rest = f"{_MINED} AND uses = 0 AND NOT ({_VITAL}) AND updated_at < ? LIMIT {_BATCH}"
    return await MEMORIES.select(session, owner, rest, before)


async def surplus_memories(session: Session, owner: Owner, kept: int, now: datetime) -> list[Memory]:
    current = "status = 'active' AND (expires_at IS NULL OR expires_at > ?)"
    order = f"({current}) DESC, ({_VITAL}) DESC, uses DESC, updated_at DESC, seq DESC"
    return await MEMORIES.select(session, owner, f"{_MINED} ORDER BY {order} LIMIT {_BATCH} OFFSET ?", now, kept)
