"""Carrying out a review's plan, with a record of each change by which it can be undone."""

from dataclasses import dataclass, field, replace
from typing import Any

from gateway.domain.caller import Owner
from gateway.domain.edits import Action, Edit
from gateway.domain.findings import Finding
from gateway.domain.memories import Instruction, Memory
from gateway.ids import new_id
from gateway.memory.edits import set_fields
from gateway.mining import standing
from gateway.mining.keeping import Keeper
from gateway.mining.removing import remove
from gateway.mining.review.checking import Noted, Plan
from gateway.mining.review.known import Known
from gateway.mining.review.support import Source
from gateway.storage import links, memories, messages
from gateway.storage.database import Session
from gateway.storage.edits import EDITS
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES

# A memory that the user dictated has this confidence, and keeps its words.
_DICTATED = 0.99


@dataclass(slots=True)
class Editor:
    """The model took its time, so each row is read again, and left alone if anything has happened to it since."""

    tx: Session
    owner: Owner
    known: Known
    model: str
    keeps_sensitive: bool
    # The numbers of the memories that changed.
    changed: set[int] = field(default_factory=set)
    _noted: set[str] = field(default_factory=set)

    async def carry_out(self, plan: Plan) -> None:
        for noted in plan.notes:
            if await self._still_counts(noted.source):
                await self._note(noted)
        for source, ruled in plan.rules:
            if await self._still_counts(source):
                await self._rule(source, ruled)
        for source, item in plan.mistakes:
            if await self._still_counts(source) and item.id not in self._noted:
                await self._mend(source, item)
        # Last, so that a fact and the request to forget it, in one stretch, end as they would have one by one.
        for source, targets in plan.removals:
            if await MESSAGES.first(self.tx, self.owner, "AND id = ? AND content <> ''", source.turn.message.id):
                await remove(self._keeper(source), targets)

    async def _note(self, noted: Noted) -> None:
        source, finding = noted.source, noted.verdict.finding
        same = [now for one in noted.same if one.id not in self._noted and (now := await self._unchanged(one))]
        if noted.same and not same and not (finding.quote and noted.same[0].id in self._noted):
            return
        if finding.sensitive:
            await self._mark_turn(source, finding.sensitive)
        if finding.sensitive and not self.keeps_sensitive:
            for memory in (one for one in same if one.id in self.known.drafts):
                await self._change(source, "dropped", memory, status="expired", sensitive=finding.sensitive)
            return
        kept = await self._reword(source, same[0], finding) if same else await self._add(noted)
        if not kept:
            return
        self._noted.add(kept.id)
        await links.add(self.tx, self.owner, kept, source.turn.message.id, "source")
        for twin in same[1:] if finding.quote else ():
            for message in (await links.messages_of(self.tx, self.owner, [twin.id], "source"))[twin.id]:
                await links.add(self.tx, self.owner, kept, message, "source")
            await self._change(source, "merged", twin, status="superseded", superseded_by=kept.id)
        for old, remainder in noted.verdict.replaced:
            if (now := await self._unchanged(old)) and now.id != kept.id:
                await self._change(source, "superseded", now, status="superseded", superseded_by=kept.id)
                for text in remainder:
                    await self._record(source, "added", await self._keeper(source).keep_remainder(now, text))

    async def _add(self, noted: Noted) -> Memory | None:
        source, verdict = noted.source, noted.verdict
        kept = await self._keeper(source).keep(replace(verdict, replaced=()))
        if kept and kept.id not in {twin.id for twin in verdict.twins}:
            await self._record(source, "added", kept)
        elif kept and kept.source == "extracted_from_chat" and kept.status != "deleted":
            await self._change(source, "marked", kept, **_marks(kept, verdict.finding))
        return kept if kept and kept.status != "deleted" else None

    async def _reword(self, source: Source, memory: Memory, finding: Finding) -> Memory:
        values = _marks(memory, finding)
        if is_reworded := bool(finding.quote) and memory.confidence < _DICTATED and memory.text != finding.text:
            values |= {"text": finding.text, "quote": finding.quote}
            values |= {"category": finding.category} if memory.id in self.known.drafts else {}
        await self._change(source, "reworded" if is_reworded else "marked", memory, **values)
        return memory

    async def _rule(self, source: Source, ruled: standing.Ruling) -> None:
        rivals = [now for one in ruled.rivals if (now := await INSTRUCTIONS.get(self.tx, self.owner, one.id)) == one]
        new = await standing.instruct(self.tx, self.owner, source.turn.message, replace(ruled, rivals=()))
        if new:
            await self._record(source, "added", new)
        for rival in rivals:
            if rival and rival.conversation == (source.turn.message.conversation if ruled.directive.this_chat else ""):
                await self._change(source, "superseded", rival, status="superseded")

    async def _mend(self, source: Source, item: Memory | Instruction) -> None:
        if isinstance(item, Instruction):
            if await INSTRUCTIONS.get(self.tx, self.owner, item.id) == item:
                await self._change(source, "dropped", item, status="expired")
        elif (now := await self._unchanged(item)) and self.known.is_displaced(now):
            await self._change(source, "restored", now, status="active", superseded_by=None)
        elif now:
            await self._change(source, "dropped", now, status="expired")
            for older in await MEMORIES.select(
                self.tx, self.owner, "AND status = 'superseded' AND superseded_by = ?", now.id
            ):
                await self._change(source, "restored", older, status="active", superseded_by=None)

    async def _still_counts(self, source: Source) -> bool:
        now = await MESSAGES.get(self.tx, self.owner, source.turn.message.id)
        return now is not None and not now.hidden and now.kind != "replaced"

    async def _unchanged(self, memory: Memory) -> Memory | None:
        return await memories.unchanged(self.tx, self.owner, memory)

    async def _mark_turn(self, source: Source, sensitive: str) -> None:
        message = source.turn.message
        await messages.mark(self.tx, self.owner, message, message.sensitive or sensitive, message.names, True)

    async def _change(self, source: Source, action: Action, item: Memory | Instruction, **values: Any) -> None:
        if values := {name: value for name, value in values.items() if getattr(item, name) != value}:
            await set_fields(self.tx, self.owner, item, values)
            await self._record(source, action, item, {name: getattr(item, name) for name in values})

    async def _record(
        self, source: Source, action: Action, item: Memory | Instruction, earlier: dict[str, Any] | None = None
    ) -> None:
        message = source.turn.message
        edit = Edit(
            id=new_id("edt"),
            scope=message.scope,
            message=message.id,
            quote=source.quote,
            action=action,
            item=item.id,
            earlier=earlier or {},
            model=self.model,
            created_at=message.created_at,
        )
        await EDITS.insert(self.tx, self.owner, edit)
        self.changed |= {item.seq} if isinstance(item, Memory) else set()

    def _keeper(self, source: Source) -> Keeper:
        return Keeper(self.tx, self.owner, source.turn.message, self.keeps_sensitive, self.changed)


def _marks(memory: Memory, finding: Finding) -> dict[str, Any]:
    """The model can make a memory private, and never the other way round."""
    sensitive = memory.sensitive or finding.sensitive
    names = {name.name: name for name in memory.names} | {
        name.name: name for name in finding.names if name.relation or name.name not in dict(memory.names)
    }
    hints = finding.hints or memory.hints
    return {"sensitive": sensitive, "core": memory.core and not sensitive, "names": (*names.values(),), "hints": hints}
