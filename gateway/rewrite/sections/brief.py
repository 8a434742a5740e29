"""PROJECT BRIEF: how work is done in this project, whatever the task."""

from collections.abc import Sequence

from gateway.domain.memories import Memory
from gateway.language.ages import ago
from gateway.language.dating import undated
from gateway.language.text import tokens
from gateway.rewrite.block import Section, inert
from gateway.rewrite.draft import Draft

# A share of the budget.
_FOR_THE_BRIEF = 0.5


def add_brief(draft: Draft, memories: Sequence[Memory]) -> None:
    """Chosen in the order given, and shown oldest first, so that a later line reads as the later word."""
    left = draft.share(_FOR_THE_BRIEF)
    for memory in memories:
        line = f"- {inert(memory.text)} ({ago(memory.updated_at, draft.now)})"
        is_new = memory.id not in draft.shown and not draft.held.has_text(undated(memory.text))
        if is_new and tokens(line) <= left and draft.block.add(Section.BRIEF, line, (memory.updated_at, memory.seq)):
            draft.shown[memory.id], left = memory.text, left - tokens(line)
