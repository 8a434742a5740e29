"""Whether a finding repeats a memory, replaces it, or stands beside it.

Losing a true memory is worse than keeping a stale one, so in doubt both stay.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.findings import Finding
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.projects import Reach
from gateway.domain.readings import TELLING, Comparison
from gateway.language.dating import undated
from gateway.language.keywords import frame
from gateway.language.passages import THEN
from gateway.language.text import folded
from gateway.memory.search import Search
from gateway.mining.findings import as_sentence
from gateway.mining.odds import by_chance, is_of_another, of_replacing, says_again
from gateway.models.local import Models
from gateway.runtime.faults import Faults
from gateway.storage import memories
from gateway.storage.memories import MEMORIES

_COMPARED = 8
# A cosine under which two texts are not worth comparing.
_UNRELATED = 0.15
# Odds that must be passed: by the likeliest memory, and by any other.
_THE_BEST, _ANOTHER, _OUT_OF_THE_QUESTION = 0, 2.5, -4
# Among many memories, one on another matter sounds replaced by chance; more often to the multilingual comparer.
_LEAST_LEAD = {"english": 0.14, "multilingual": 0.32}


@dataclass(frozen=True, slots=True)
class Verdict:
    finding: Finding
    twins: Sequence[Memory] = ()
    # Each with what else it said, which is still true.
    replaced: Sequence[tuple[Memory, Sequence[str]]] = ()
    # Said later than the finding, as when an older chat is imported, and at odds with it.
    outdated_by: Memory | None = None


@dataclass(frozen=True, slots=True)
class Reconciler:
    search: Search
    models: Models
    faults: Faults

    async def verdict(self, owner: Owner, message: Message, finding: Finding) -> Verdict:
        text, at = undated(finding.text), message.created_at
        known = await self.nearest(owner, message, text)
        # What holds for one project replaces nothing that holds elsewhere.
        home = finding.project_in(message)
        pairs = [(undated(m.text), text) if at < m.updated_at else (text, undated(m.text)) for m in known]
        twins, leads, odds = [], list[tuple[Memory, Sequence[str]]](), {}
        cosines, comparisons = (
            [await self.models.cosine(*pair) for pair in pairs],
            await self.models.compare(pairs, "mining"),
        )
        # A lone memory is held to the same as one among a few dozen.
        crowd = [cosine for memory, cosine in zip(known, cosines, strict=True) if memory.status == "active"]
        crowding = max(0, by_chance(crowd) - 0.25) + by_chance(())
        least_lead = _LEAST_LEAD[self.models.tongue(text)]
        for memory, compared, cosine in zip(known, comparisons, cosines, strict=True):
            if _is_its_lead(finding, memory):
                # The answer holds all that its lead did, and the lead alone would crowd it out.
                leads += [(memory, ())] * (memory.status == "active" and memory.category == "fact" and not memory.core)
            elif says_again(finding.text, memory.text, compared, cosine):
                twins += [memory] * (memory.project in ("", home))
            elif (
                memory.project in (home, message.project)
                and _may_conflict(finding, memory, at)
                and compared.replaces > _OUT_OF_THE_QUESTION
            ):
                # It is the value that differs, so two texts are most alike without it.
                framed = await self.models.cosine(frame(text), frame(undated(memory.text)))
                lead = (framed + await self.models.matter(text, undated(memory.text))) / 2 - crowding
                changes = finding.changes if at > memory.updated_at else 0.3
                if lead >= least_lead:
                    odds[memory] = of_replacing(compared, lead, changes, memory.category, finding.category)
        replaced, newer = [lead for lead in leads if lead[0].from_chat], None
        for memory, its in odds.items():
            if its < (_THE_BEST if its == max(odds.values()) else _ANOTHER):
                continue
            # What a tool or the assistant says does not displace what the user said. A decision is both parties'.
            may = message.role == "user" or finding.category == memory.category == "decision"
            if at < memory.updated_at:
                newer = memory
            elif may and memory.from_chat:
                replaced.append((memory, await self.remainder(memory, text, lambda one: one.replaces)))
        return Verdict(finding, twins, replaced, newer)

    async def nearest(
        self, owner: Owner, message: Message, text: str, limit: int = _COMPARED, least: float = _UNRELATED
    ) -> list[Memory]:
        """That this speaker may change, whatever their status. Without the index, by their words alone."""
        database, embed, reach = self.search.database, self.search.embedder.embed, Reach.of(message)
        vector, found = await embed(text, "mining"), await memories.related(database, owner, message.scope, text)
        near = {}
        with self.faults.guard("index"):
            near = await self.search.index.nearest(owner, reach, "memory", vector, 2 * limit)
            found += await MEMORIES.by_seq(database, owner, near.keys() - {memory.seq for memory in found})
        scored = [
            (near[m.seq].similarity if m.seq in near else float(vector @ await embed(undated(m.text), "mining")), m)
            for m in found
            if reach.may_change(m) and (m.speaker in ("", message.name) or not message.name)
        ]
        best = [memory for score, memory in sorted(scored, key=lambda one: -one[0])[:limit] if score > least]
        earlier = [memory for memory in best if memory.status == "superseded"]
        if len(earlier) > limit // 2:
            # A fact's earlier values are as near as today's, and can crowd it out.
            line = await memories.lineage(database, owner, max(earlier, key=lambda one: one.updated_at))
            best += [memory for memory in line if memory.status == "active" and memory not in best]
        return best

    async def remainder(self, memory: Memory, later: str, reaches: Callable[[Comparison], float]) -> list[str]:
        """Where a memory holds several facts, those that the `later` words leave alone."""
        parts = [] if THEN in memory.text else await self.models.read(undated(memory.text), "mining")
        acts = (*TELLING, "rule", "world", "detail") if memory.project else TELLING
        facts = [part for part in parts if part.chance(*acts) > 0.5 and not part.leans]
        if len(facts) < 2:
            return []
        compared = await self.models.compare([(later, part.text) for part in facts], "mining")
        odds = [
            reaches(its) / 2 + 10 * await self.models.cosine(later, p.text)
            for p, its in zip(facts, compared, strict=True)
        ]
        return [as_sentence(part.text) for part, its in zip(facts, odds, strict=True) if its < max(odds) - 1]


def rewritten(memory: Memory, id: str, text: str) -> Memory:
    """Left for the marker, since the part that is gone may have been the private one."""
    return replace(memory, id=id, text=text, sensitive=None, core=False, names=(), quote="", hints=(), wordings=())


def _is_its_lead(finding: Finding, memory: Memory) -> bool:
    """An answer's memory holds the request that led to it."""
    lead = folded(finding.text.partition(THEN)[0])
    return THEN in finding.text and THEN not in memory.text and folded(undated(memory.text)).rstrip(".") in lead


def _may_conflict(finding: Finding, memory: Memory, at: datetime) -> bool:
    if memory.status != "active" or at == memory.updated_at or "action" in (memory.category, finding.category):
        return False
    return finding.changes >= 0.5 or not is_of_another(undated(finding.text), undated(memory.text))
