"""Setting a finding against what is known, and writing the result."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from gateway.domain.caller import Owner
from gateway.domain.findings import Finding
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.ids import new_id
from gateway.language.claims import Claim, as_sentence, claims
from gateway.memory import deletion
from gateway.memory.search import Search
from gateway.mining.reconciling import NO_HOME, Relation, relation
from gateway.runtime.faults import Faults
from gateway.storage import links, memories
from gateway.storage.database import Session
from gateway.storage.memories import MEMORIES

# The share of the remaining doubt that a repeat takes away.
_REPEAT = 0.4
_COMPARED = 12
_A_TOWN = "I moved to a city, a town in another country. I live there."
_A_TOOL = "We moved to another software tool, app or platform."
# How much nearer the second of those a move must be, not to count as a change of home.
_TOOL_MARGIN = 0.03


async def likenesses(
    search: Search, faults: Faults, owner: Owner, message: Message, finding: Finding
) -> dict[str, float]:
    """For a finding that speaks of a change: how alike it is to each related memory. Too slow for a transaction."""
    new = claims(finding.text)
    if any(claim.slot == "home" for claim in new):
        return await _no_homes(search, owner, message, finding)
    if not any(claim.switched for claim in new):
        return {}
    vector = await search.embedder.embed(finding.text, "mining")
    related = await memories.related(search.database, owner, message.scope, finding.text)
    with faults.guard("index"):
        near = await search.index.nearest(owner, message.scope, "memory", vector, 6)
        related = await MEMORIES.by_seq(search.database, owner, near) + related
    active = [memory for memory in related if memory.status == "active" and memory.scope == message.scope]
    return {m.id: float(vector @ await search.embedder.embed(m.text, "mining")) for m in active[:_COMPARED]}


async def _no_homes(search: Search, owner: Owner, message: Message, finding: Finding) -> dict[str, float]:
    related = await memories.related(search.database, owner, message.scope, finding.text)
    homes = [m for m in related if m.status == "active" and any(claim.slot == "home" for claim in claims(m.text))]
    if homes and await _moves_to_a_tool(search, finding.text):
        return {memory.id: NO_HOME for memory in homes}
    return {memory.id: NO_HOME for memory in homes if await _moves_to_a_tool(search, memory.text)}


async def _moves_to_a_tool(search: Search, text: str) -> bool:
    """No list could tell "we moved to Notion" from "we moved to Braga"."""
    for claim in claims(text):
        if claim.destination:
            texts = (f"We moved to {claim.destination}.", _A_TOWN, _A_TOOL)
            move, town, tool = [await search.embedder.embed(one, "mining") for one in texts]
            return float(move @ tool - move @ town) > _TOOL_MARGIN
    return False


@dataclass(slots=True)
class Keeper:
    tx: Session
    owner: Owner
    message: Message
    # The numbers of the memories that changed.
    changed: set[int] = field(default_factory=set)

    async def keep(self, finding: Finding, alike: Mapping[str, float]) -> None:
        new, said_at = claims(finding.text), self.message.created_at
        known = {m.id: m for m in await memories.related(self.tx, self.owner, self.message.scope, finding.text)}
        known |= {m.id: m for m in await MEMORIES.by_id(self.tx, self.owner, {*alike, finding.replaces or ""})}
        twin, replaced, newer, standing = None, list[tuple[Memory, list[Claim]]](), None, new
        for memory in known.values():
            old = claims(memory.text)
            found = [[relation(n, o, memory.category, alike.get(memory.id, 0)) for o in old] for n in new]
            # What was deleted or replaced comes back only by being said afterwards.
            counts = memory.status_at(said_at) == "active" or said_at < memory.updated_at
            if all(Relation.REPEATS in row for row in found):
                twin = twin or (memory if counts else None)
            elif memory.status != "active":
                continue
            elif said_at < memory.updated_at:
                like = alike.get(memory.id, 0)
                left = [
                    n
                    for n in standing
                    if Relation.REPLACES not in {relation(o, n, finding.category, like) for o in old}
                ]
                if len(left) < len(standing):
                    newer, standing = memory, left
            elif memory.source == "extracted_from_chat" and self._may_replace(finding, memory):
                left = [o for at, o in enumerate(old) if all(row[at] is not Relation.REPLACES for row in found)]
                if len(left) < len(old) or memory.id == finding.replaces:
                    replaced.append((memory, left if len(left) < len(old) else []))
        kept = await self._strengthen(twin, finding) if twin else await self._add(finding, newer)
        for memory, left in replaced:
            await self._supersede(memory, kept, left)
        for claim in standing if newer and not twin else ():
            await self.keep(replace(finding, text=as_sentence(claim), replaces=None), {})

    def _may_replace(self, finding: Finding, memory: Memory) -> bool:
        """What a tool or the assistant says does not displace what the user said. A decision is both parties'."""
        return self.message.role == "user" or finding.category == memory.category == "decision"

    async def _add(self, finding: Finding, newer: Memory | None) -> Memory:
        at = self.message.created_at
        new = Memory(
            id=new_id("mem"),
            scope=self.message.scope,
            text=finding.text,
            category=finding.category,
            confidence=finding.confidence,
            source="extracted_from_chat",
            status="superseded" if newer else "active",
            superseded_by=newer.id if newer else None,
            created_at=at,
            updated_at=at,
            expires_at=finding.expires_at,
        )
        return await self._insert(new, [self.message.id, *finding.also_from])

    async def _insert(self, memory: Memory, sources: list[str]) -> Memory:
        memory = await memories.add(self.tx, self.owner, memory) or memory
        for message in sources:
            await links.add(self.tx, self.owner, memory, message, "source")
        self.changed.add(memory.seq)
        return memory

    async def _strengthen(self, memory: Memory, finding: Finding) -> Memory:
        fresh = await links.add(self.tx, self.owner, memory, self.message.id, "source")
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

    async def _supersede(self, memory: Memory, by: Memory, still_true: list[Claim]) -> None:
        await memories.change(self.tx, self.owner, memory, status="superseded", superseded_by=by.id)
        self.changed.add(memory.seq)
        sources = (await links.messages_of(self.tx, self.owner, [memory.id], "source"))[memory.id]
        for claim in still_true:
            await self._insert(replace(memory, id=new_id("mem"), text=as_sentence(claim)), sources)
