"""Queries on the tree of messages."""

from collections.abc import Collection
from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.messages import Message, MessageKind
from gateway.domain.names import Name
from gateway.domain.projects import Reach
from gateway.domain.prompts import Role
from gateway.storage import changes, revisions
from gateway.storage.database import Session, marks
from gateway.storage.table import IN_REACH, OWNED, Table, to_time

MESSAGES = Table("messages", Message)
# A tool loop can put this many steps between two messages that are worth showing.
_LONGEST_WALK = 400
_MOST_NEIGHBOURS = 200


async def add(tx: Session, owner: Owner, message: Message) -> Message | None:
    stored = await MESSAGES.insert(tx, owner, message)
    if stored and stored.role != "tool" and stored.content:
        await changes.log(tx, owner, "message", stored)
        if name := stored.speaker:
            sql = "INSERT INTO speakers VALUES (?, ?, '', ?, ?) ON CONFLICT DO NOTHING RETURNING name"
            if await tx.run(sql, *owner, name, stored.role):
                await revisions.renew(tx, owner)
    return stored


async def replies_like(
    session: Session, owner: Owner, fingerprints: Collection[str], conversation: str | None
) -> list[tuple[Message, bool]]:
    """Replies with one of these fingerprints, newest first, each with whether anything follows it."""
    sql = f"""
        SELECT {MESSAGES.columns}, EXISTS (
            SELECT 1 FROM messages c WHERE c.app = m.app AND c.user_id = m.user_id AND c.parent = m.id)
        FROM messages m WHERE {OWNED} AND fingerprint IN ({marks(fingerprints)})
        {"AND conversation || '' = ?" if conversation else ""} ORDER BY seq + 0 DESC LIMIT 200"""
    # The two idle operations keep SQLite on the fingerprint index.
    rows = await session.run(sql, *owner, *fingerprints, *([conversation] if conversation else []))
    return [(MESSAGES.read(row), bool(row[-1])) for row in rows]


async def child_like(
    session: Session, owner: Owner, conversation: str, parent: str | None, fingerprint: str
) -> Message | None:
    if parent is None:
        rest = "AND fingerprint = ? AND conversation || '' = ? AND COALESCE(parent, '') = ''"
        return await MESSAGES.first(session, owner, rest, fingerprint, conversation)
    return await MESSAGES.first(session, owner, "AND parent = ? AND fingerprint || '' = ?", parent, fingerprint)


async def children(session: Session, owner: Owner, parent: str) -> list[Message]:
    return sorted(await MESSAGES.select(session, owner, "AND parent = ?", parent), key=lambda child: child.seq)


async def branch(session: Session, owner: Owner, end: str | None, length: int) -> list[Message]:
    """The last `length` spoken messages on the way from the root to `end`, oldest first."""
    if end is None or not length:
        return []
    spoken = "CASE WHEN m.role = 'user' OR (m.role = 'assistant' AND m.content <> '') THEN 1 ELSE 0 END"
    sql = f"""
        WITH RECURSIVE way (at, up, steps, counted, spoken) AS (
            SELECT m.seq, m.parent, 0, {spoken}, {spoken} FROM messages m WHERE {OWNED} AND m.id = ?
            UNION ALL
            SELECT m.seq, m.parent, steps + 1, counted + {spoken}, {spoken} FROM way CROSS JOIN messages m
            WHERE {OWNED} AND m.id = way.up AND counted < ? AND steps < {_LONGEST_WALK})
        SELECT {MESSAGES.columns} FROM way CROSS JOIN messages WHERE seq = way.at AND spoken = 1 ORDER BY steps DESC"""
    return [MESSAGES.read(row) for row in await session.run(sql, *owner, end, *owner, length)]


async def human_of(session: Session, owner: Owner, message: Message) -> Message | None:
    """The human message that opens this message's turn."""
    found: Message | None = message
    for _ in range(_LONGEST_WALK):
        if found is None or found.role == "user":
            return found
        found = await MESSAGES.get(session, owner, found.parent)
    return None


async def of_its_turn(session: Session, owner: Owner, message: Message) -> list[Message]:
    """Every message with its turn number and its scope, on any branch."""
    return [
        one for one in await _of_turn(session, owner, message.conversation, message.turn) if one.scope == message.scope
    ]


async def _of_turn(session: Session, owner: Owner, conversation: str, turn: int) -> list[Message]:
    found = await MESSAGES.select(session, owner, "AND conversation = ? AND turn = ?", conversation, turn)
    return sorted(found, key=lambda message: message.seq)


async def latest(session: Session, owner: Owner, role: Role, limit: int) -> list[Message]:
    return await MESSAGES.select(session, owner, "AND role = ? ORDER BY created_at DESC LIMIT ?", role, limit)


async def last_spoke_at(session: Session, owner: Owner, reach: Reach, other_than: str) -> datetime | None:
    sql = f"SELECT created_at FROM messages WHERE {OWNED} AND role = 'user' AND {IN_REACH} AND id <> ?"
    rows = await session.run(f"{sql} ORDER BY created_at DESC LIMIT 1", *owner, *reach, other_than)
    return to_time(rows[0][0]) if rows else None


async def steps_to(session: Session, owner: Owner, reply: Message) -> list[Message]:
    """The reply's own branch of its turn, from the human message to itself."""
    known = {message.id: message for message in await _of_turn(session, owner, reply.conversation, reply.turn)}
    steps = [reply]
    while steps[-1].role != "user" and (parent := known.pop(steps[-1].parent or "", None)):
        steps.append(parent)
    return steps[::-1]


async def remove(tx: Session, owner: Owner, message: Message) -> None:
    await MESSAGES.delete(tx, owner, message.id)
    await changes.log(tx, owner, "message", message)


async def of_humans(session: Session, owner: Owner, scope: str) -> list[Message]:
    return await MESSAGES.select(session, owner, "AND role = 'user' AND scope = ? AND hidden = 0", scope)


async def speakers(session: Session, owner: Owner) -> dict[str, str]:
    """The role of each name that has spoken."""
    rows = await session.run(f"SELECT name, role FROM speakers WHERE {OWNED} LIMIT 100", *owner)
    return {row[0]: row[1] for row in rows}


async def around(
    session: Session, owner: Owner, reach: Reach, centres: Collection[int], turns: int, others: Collection[int]
) -> list[Message]:
    """The messages with these numbers, and those within so many `turns` of the `centres`."""
    near = f"""
        SELECT n.seq FROM messages c CROSS JOIN messages n WHERE c.seq IN ({marks(centres)}) AND n.app = c.app
        AND n.user_id = c.user_id AND n.conversation = c.conversation
        AND n.turn BETWEEN c.turn - {turns} AND c.turn + {turns}
        AND n.role || '' <> 'tool' AND n.content <> '' LIMIT {_MOST_NEIGHBOURS}"""
    seqs = f"SELECT seq FROM ({near}) AS near UNION SELECT seq FROM messages WHERE seq IN ({marks(others)})"
    sql = f"""
        SELECT {MESSAGES.columns} FROM messages WHERE seq IN ({seqs})
        AND app || '' = ? AND user_id = ? AND {IN_REACH} AND hidden = 0 AND kind <> 'replaced'"""
    return [MESSAGES.read(row) for row in await session.run(sql, *centres, *others, *owner, *reach)]


async def between(
    session: Session, owner: Owner, reach: Reach, start: datetime, end: datetime, limit: int
) -> list[Message]:
    """What was said from `start` to before `end`, newest first."""
    rest = f"""AND role IN ('user', 'assistant') AND created_at >= ? AND created_at < ? AND {IN_REACH} AND hidden = 0
        AND content <> '' AND kind <> 'replaced' ORDER BY created_at DESC LIMIT ?"""
    return await MESSAGES.select(session, owner, rest, start, end, *reach, limit)


async def ancestors(session: Session, owner: Owner, end: str | None, since_turn: int) -> set[str]:
    """The ids on the way from that turn to `end`."""
    # UNION, since an import could make a message its own ancestor.
    sql = f"""
        WITH RECURSIVE way (at, up) AS (
            SELECT id, parent FROM messages WHERE {OWNED} AND id = ?
            UNION
            SELECT m.id, m.parent FROM way CROSS JOIN messages m WHERE {OWNED} AND m.id = way.up AND m.turn >= ?)
        SELECT at FROM way"""
    return {row[0] for row in await session.run(sql, *owner, end, *owner, since_turn)}


async def of_kind(session: Session, owner: Owner, reach: Reach, kind: MessageKind, limit: int) -> list[Message]:
    """The newest, oldest first."""
    rest = f"AND kind <> '' AND kind = ? AND {IN_REACH} AND hidden = 0 ORDER BY created_at DESC, seq DESC LIMIT ?"
    return (await MESSAGES.select(session, owner, rest, kind, *reach, limit))[::-1]


async def with_others(
    session: Session, owner: Owner, reach: Reach, agent: str, since: datetime, limit: int
) -> list[Message]:
    """The newest of what was said with other agents, oldest first."""
    rest = f"""AND role IN ('user', 'assistant') AND created_at >= ? AND agent NOT IN ('', ?) AND {IN_REACH}
        AND hidden = 0 AND content <> '' ORDER BY created_at DESC, seq DESC LIMIT ?"""
    return (await MESSAGES.select(session, owner, rest, since, agent, *reach, limit))[::-1]


async def of_conversation(
    session: Session, owner: Owner, conversation: str, after: int = 0, limit: int = 2**31 - 1
) -> list[Message]:
    return await MESSAGES.select(
        session, owner, "AND conversation = ? AND seq + 0 > ? ORDER BY seq + 0 LIMIT ?", conversation, after, limit
    )


async def versions(session: Session, owner: Owner, message: Message) -> list[Message]:
    """Its other wordings, or the other answers to the same call."""
    same = message.parent, message.role, message.scope, message.name, message.call_shape
    return [
        one
        for one in await _of_turn(session, owner, message.conversation, message.turn)
        if (one.parent, one.role, one.scope, one.name, one.call_shape) == same and one.id != message.id
    ]


async def descendants(session: Session, owner: Owner, roots: Collection[Message]) -> list[Message]:
    """With the roots themselves."""
    found, edge = {message.id: message for message in roots}, list(roots)
    while edge and len(found) < _LONGEST_WALK:
        edge = [child for one in edge for child in await children(session, owner, one.id) if child.id not in found]
        found |= {child.id: child for child in edge}
    return list(found.values())


async def mark_replaced(tx: Session, owner: Owner, ids: Collection[str]) -> None:
    for id in ids:
        await MESSAGES.update(tx, owner, id, kind="replaced")


async def mark(tx: Session, owner: Owner, human: Message, sensitive: str, names: tuple[Name, ...], tells: bool) -> None:
    """A reply gives away what its question did."""
    for reply in await of_its_turn(tx, owner, human) if sensitive else []:
        if reply.role == "assistant":
            await MESSAGES.update(tx, owner, reply.id, sensitive=sensitive)
    # Unless it was erased meanwhile.
    has_text = names and await MESSAGES.first(tx, owner, "AND id = ? AND content <> ''", human.id)
    await MESSAGES.update(tx, owner, human.id, sensitive=sensitive, names=names if has_text else (), tells=tells)
