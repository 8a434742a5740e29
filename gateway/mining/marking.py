"""Marking as sensitive or not what mining has not read: older data, imports, and what the API added."""

from dataclasses import dataclass

from gateway.domain.caller import Owner
from gateway.domain.errors import NotReadyError
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.language.dating import undated
from gateway.language.markup import prose
from gateway.mining.marks import names_in, private_matter, tells
from gateway.models.local import Models
from gateway.runtime.backlog import Backlog
from gateway.storage import marks, memories, messages
from gateway.storage.database import Database
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES

_BATCH = 20


@dataclass(slots=True)
class Marker:
    database: Database
    models: Models
    backlog: Backlog
    # How far this pass has come in each table. Rows that wait for an encoder are passed over until the next.
    _memories: int = 0
    _messages: int = 0

    async def step(self) -> int:
        """How many rows it looked at."""
        unread = await marks.unread(self.database, MEMORIES, self._memories, _BATCH)
        said = await marks.unread(self.database, MESSAGES, self._messages, _BATCH)
        self._memories, self._messages = (rows[-1][1].seq if rows else 0 for rows in (unread, said))
        rows: list[tuple[Owner, Memory | Message]] = [*unread, *said]
        for owner, row in rows:
            await self.backlog.give_way()
            try:
                parts = await self.models.read(
                    prose(row.content if isinstance(row, Message) else undated(row.text)), "index"
                )
            except NotReadyError:
                continue
            private, names = private_matter(parts), names_in(parts)
            async with self.database.transaction(owner) as tx:
                if isinstance(row, Message):
                    await messages.mark(tx, owner, row, private, names, tells(parts))
                # Unless it was edited meanwhile.
                elif (now := await MEMORIES.get(tx, owner, row.id)) and now.text == row.text:
                    core = any(part.is_core for part in parts) and not private
                    await memories.change(tx, owner, row, sensitive=private, core=core, names=names)
        return len(unread) + len(said) if _BATCH in (len(unread), len(said)) else 0
