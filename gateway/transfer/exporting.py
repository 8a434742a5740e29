"""All that is held on a user, as records that import to the same state."""

import json
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from gateway.domain.caller import Owner
from gateway.domain.edits import Edit
from gateway.domain.memories import Instruction, Memory
from gateway.domain.messages import Conversation, Message, WorkingMemory
from gateway.domain.orders import Order
from gateway.domain.projects import Project
from gateway.domain.removals import Removal
from gateway.storage import links
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session
from gateway.storage.edits import EDITS
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
from gateway.storage.projects import PROJECTS
from gateway.storage.removals import REMOVALS
from gateway.storage.working_memories import WORKING_MEMORIES
from gateway.transfer.records import FORMAT

Json = dict[str, Any]


async def export(session: Session, owner: Owner) -> AsyncIterator[list[Json]]:
    """Pages of records, each after those that it refers to."""
    async for projects in PROJECTS.pages(session, owner):
        yield [as_record(row) for row in projects]
    async for conversations in CONVERSATIONS.pages(session, owner):
        yield [as_record(row) for row in conversations]
    async for messages in MESSAGES.pages(session, owner):
        yield [as_record(row) for row in messages]
    async for memories in MEMORIES.pages(session, owner):
        yield await with_links(session, owner, memories)
    async for instructions in INSTRUCTIONS.pages(session, owner):
        yield await with_links(session, owner, instructions)
    async for orders in ORDERS.pages(session, owner):
        yield await with_links(session, owner, orders)
    async for removals in REMOVALS.pages(session, owner):
        yield [as_record(row) for row in removals]
    async for edits in EDITS.pages(session, owner):
        yield [as_record(row) for row in edits]
    async for notes in WORKING_MEMORIES.pages(session, owner):
        yield [as_record(row) | {"type": "working_memory"} for row in notes]


async def with_links(session: Session, owner: Owner, items: Sequence[Memory | Instruction | Order]) -> list[Json]:
    ids = [item.id for item in items]
    sources = await links.messages_of(session, owner, ids, "source")
    uses = await links.messages_of(session, owner, ids, "use")
    records = [as_record(item) for item in items]
    for item, record in zip(items, records, strict=True):
        if not isinstance(item, Order):
            record["messages"] = sources[item.id]
        if not isinstance(item, Instruction):
            record["used_in"] = uses[item.id]
    return records


def as_record(
    row: Project | Conversation | Message | Memory | Instruction | Order | Removal | Edit | WorkingMemory,
) -> Json:
    values = {key: timestamp(value) if isinstance(value, datetime) else value for key, value in asdict(row).items()}
    del values["seq"]
    return {"type": type(row).__name__.lower(), "format": FORMAT, **values}


def timestamp(at: datetime) -> str:
    return at.isoformat().replace("+00:00", "Z")


async def export_file(
    session: Session, owner: Owner, keeps: Callable[[Json], bool] = lambda _: True
) -> AsyncIterator[bytes]:
    """As JSON Lines."""
    async for records in export(session, owner):
        yield "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records if keeps(record)).encode()
