"""PROJECT BRIEF: how work is done in this project, whatever the task."""

from collections.abc import Sequence

from gateway.domain.memories import Memory
from gateway.domain.recall import Ranked, Recollection
from gateway.language.dating import undated
from gateway.language.text import tokens
from gateway.rewrite.block import Section, inert
from gateway.rewrite.draft import Draft

# Shares of the budget. A question about the past needs the room for quotes.
_FOR_THE_BRIEF, _BESIDE_QUOTES = 0.75, 0.35
# Tokens, for the last task and the guidelines.
_LEFT_OVER = 90
_THE_BEST = 2


def beside_the_brief(found: Recollection) -> list[Ranked[Memory]]:
    """Its lines cost half as much, so it has all of the project's but the very best."""
    briefed = {memory.id for memory in found.brief}
    left_to_it = [entry.item.id for entry in found.memories if entry.kept and entry.item.id in briefed][_THE_BEST:]
    return [entry for entry in found.memories if entry.item.id not in left_to_it]


def add_brief(draft: Draft, memories: Sequence[Memory], recalls: bool) -> None:
    """Chosen in the order given, and shown oldest first, so that a later line reads as the later word."""
    left = min(draft.block.room(Section.BRIEF) - _LEFT_OVER, draft.share(_BESIDE_QUOTES if recalls else _FOR_THE_BRIEF))
    for memory in memories:
        line = f"- {inert(memory.text)}"
        is_new = memory.id not in draft.shown and not draft.held.has_text(undated(memory.text))
        if is_new and tokens(line) <= left and draft.block.add(Section.BRIEF, line, (memory.updated_at, memory.seq)):
            draft.shown[memory.id], left = memory.text, left - tokens(line)
