"""Writing what follows from a verdict."""

from dataclasses import dataclass, field

from gateway.domain.caller import Owner
from gateway.domain.findings import Finding
from gateway.domain.memories import Author, Memory
from gateway.domain.messages import Message
from gateway.ids import new_id
from gateway.memory import deletion
from gateway.mining.reconciling import Verdict, rewritten
from gateway.storage import links, memories
from gateway.storage.database import Session
from gateway.storage.memories import MEMORIES

# The share of the remaining doubt that a repeat takes away.
_REPEAT = 0.4


@dataclass(slots=True)
class Keeper:
    tx: Session
    owner: Owner
    message: Message
    keeps_sensitive: bool
    # The numbers of the memories that changed.
    changed: set[int] = field(default_factory=set)
    author: Author = "miner"

    async def keep(self, verdict: Verdict) -> Memory | None:
        """The verdict was reached before this transaction, so each memory in it is read again."""
        if verdict.finding.sensitive and not self.keeps_sensitive:
            return None
        said_at = self.message.created_at
        twins = await MEMORIES.by_id(self.tx, self.owner, [memory.id for memory in verdict.twins])
        # What was deleted or replaced comes back only by being said afterwards.
        twin = next((m for m in twins if m.status_at(said_at) == "active" or said_at < m.updated_at), None)
        kept = await self._strengthen(twin, verdict.finding) if twin else await self._add(verdict)
        for memory, remainder in verdict.replaced:
            if await memories.unchanged(self.tx, self.owner, memory):
                await memories.change(self.tx, self.owner, memory, status="superseded", superseded_by=kept.id)
                self.changed.add(memory.seq)
                for text in remainder:
                    await self.keep_remainder(memory, text)
        return kept

    async def keep_remainder(self, memory: Memory, text: str) -> Memory:
        sources = (await links.messages_of(self.tx, self.owner, [memory.id], "source"))[memory.id]
        return await self._insert(rewritten(memory, new_id("mem"), text), sources)

    async def _add(self, verdict: Verdict) -> Memory:
        finding, newer, at = verdict.finding, verdict.outdated_by, self.message.created_at
        new = Memory(
            id=new_id("mem"),
            scope=self.message.scope,
            project=finding.project_in(self.message),
            speaker=self.message.name if self.message.role == "user" else "",
            text=finding.text,
            category=finding.category,
            confidence=finding.confidence,
            sensitive=finding.sensitive,
            core=finding.core,
            names=finding.names,
            quote=finding.quote,
            hints=finding.hints,
            source="extracted_from_chat",
            author=self.author,
            status="superseded" if newer else "active",
            superseded_by=newer.id if newer else None,
            created_at=at,
            updated_at=at,
            expires_at=finding.expires_at,
        )
        return await self._insert(new, [self.message.id, *finding.also_from])

    async def _insert(self, memory: Memory, sources: list[str]) -> Memory:
        memory = await memories.add(self.tx, self.owner, memory) or memory
        for message in filter(None, sources):
            await links.add(self.tx, self.owner, memory, message, "source")
        self.changed.add(memory.seq)
        return memory

    async def _strengthen(self, memory: Memory, finding: Finding) -> Memory:
        fresh = bool(self.message.id) and await links.add(self.tx, self.owner, memory, self.message.id, "source")
        if memory.status == "deleted":
            await deletion.set_status(self.tx, self.owner, memory, "deleted")
        # The assistant's saying it again is no evidence.
        elif fresh and memory.source == "extracted_from_chat" and self.message.role == "user":
            confidence = max(memory.confidence, finding.confidence)
            lasts = memory.expires_at and finding.expires_at and max(memory.expires_at, finding.expires_at)
            await memories.change(
                self.tx,
                self.owner,
                memory,
                confidence=min(0.99, round(confidence + _REPEAT * (1 - confidence), 3)),
                updated_at=max(memory.updated_at, self.message.created_at),
                expires_at=lasts,
            )
        return memory
