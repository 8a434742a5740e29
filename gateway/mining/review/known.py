"""The memories and instructions that a stretch may touch. What was set by hand is not among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from gateway.domain.caller import Owner
from gateway.domain.memories import Instruction, Memory
from gateway.domain.projects import Reach
from gateway.domain.readings import FORGETTING
from gateway.mining.reconciling import Reconciler
from gateway.mining.review.stretch import Turn
from gateway.storage import instructions, links
from gateway.storage.database import marks
from gateway.storage.memories import MEMORIES

_NEAREST, _FOR_A_RETRACTION, _MOST_OLD, _MOST_RULES = 8, 16, 20, 8


@dataclass(frozen=True, slots=True)
class Known:
    # The model is shown them numbered from 1.
    items: Sequence[Memory | Instruction]
    # By the id of each that the local reader made of this stretch, the id of its message.
    drafts: Mapping[str, str]

    def memories(self, numbers: Sequence[int]) -> list[Memory]:
        return [one for one in self.numbered(numbers) if isinstance(one, Memory)]

    def numbered(self, numbers: Sequence[int]) -> list[Memory | Instruction]:
        return [self.items[number - 1] for number in dict.fromkeys(numbers) if 0 < number <= len(self.items)]

    def is_displaced(self, item: Memory | Instruction) -> bool:
        """The local reader took it to be changed by this stretch."""
        return isinstance(item, Memory) and item.status == "superseded" and item.superseded_by in self.drafts


async def known_to(reconciler: Reconciler, owner: Owner, turns: Sequence[Turn]) -> Known:
    database, first, last = reconciler.search.database, turns[0].message, turns[-1].message
    made = {id: one.message.id for one in turns for id in await links.items_from(database, owner, [one.message])}
    own = [m for m in await MEMORIES.by_id(database, owner, made) if m.status in ("active", "superseded")]
    rules = [
        one
        for one in await instructions.from_chat(database, owner, Reach.of(first))
        if one.conversation in ("", first.conversation) and one.created_at <= last.created_at
        if one.offered == bool(first.origin)
    ][-_MOST_RULES:]
    shown: list[Memory | Instruction] = [*own, *rules]
    drafts = {one.id: made[one.id] for one in shown if one.id in made and one.created_at >= first.created_at}
    rest = f"AND status = 'superseded' AND superseded_by IN ({marks(drafts)})"
    own += await MEMORIES.select(database, owner, rest, *drafts) if drafts else []
    nearest = []
    for turn in turns:
        for part in turn.of_note:
            limit = _FOR_A_RETRACTION if part.chance(*FORGETTING) > 0.05 else _NEAREST
            # An import is reviewed once it has been read to its end, so some of the nearest were said later.
            near = await reconciler.nearest(owner, turn.message, part.topic or part.text, 3 * limit, 0)
            nearest.append([m for m in near if m.status == "active" and m.created_at < first.created_at][:limit])
    old = list({m.id: m for rank in zip_longest(*nearest) for m in rank if m}.values())[:_MOST_OLD]
    mined = {m.id: m for m in (*old, *own) if m.source == "extracted_from_chat" and m.category != "action"}
    return Known([*sorted(mined.values(), key=lambda m: (m.created_at, m.seq)), *rules], drafts)
