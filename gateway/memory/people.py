"""A user's people and things, with what is known of each."""

from dataclasses import dataclass, field
from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.language.text import folded
from gateway.storage.database import Session
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES

# Of the memories and of the messages that name something, the newest.
_READ = 2000


@dataclass(slots=True)
class Person:
    name: str
    relations: dict[str, str] = field(default_factory=dict)
    memories: list[Memory] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)


async def people(session: Session, owner: Owner, now: datetime) -> list[Person]:
    """The most recently named first."""
    newest = "AND names <> '[]' ORDER BY created_at DESC LIMIT ?"
    known = await MEMORIES.select(session, owner, f"AND status = 'active' {newest}", _READ)
    said = await MESSAGES.select(session, owner, f"AND hidden = 0 AND kind <> 'replaced' {newest}", _READ)
    rows: list[Memory | Message] = [*(memory for memory in known if memory.status_at(now) == "active"), *said]
    found: dict[str, Person] = {}
    for row in sorted(rows, key=lambda row: row.created_at, reverse=True):
        for name, relation in row.names:
            person = found.setdefault(folded(name), Person(name))
            person.relations |= {folded(relation): relation} if relation else {}
            if isinstance(row, Message):
                person.messages.append(row.id)
            else:
                person.memories.append(row)
    return list(found.values())
