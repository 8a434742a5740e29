"""PROJECT BRIEF: how work is done in this project, whatever the task."""

from collections.abc import Sequence

from gateway.domain.memories import Memory
from gateway.language.dating import undated
from gateway.language.text import tokens
from gateway.rewrite.block import Section, inert
from gateway.rewrite.draft import Draft

# Shares of the budget. A question about the past needs the room for quotes.
_FOR_THE_BRIEF, _BESIDE_QUOTES = 0.75, 0.35
# Tokens, for the last task and the guidelines.
_LEFT_OVER = 90


def add_brief(draft: Draft, memories: Sequence[Memory], recalls: bool) -> None:
    """Chosen in the order given, and shown oldest first, so that a later line reads as the later word."""
    left = min(draft.block.room(Section.BRIEF) - _LEFT_OVER, draft.share(_BESIDE_QUOTES if recalls else _FOR_THE_BRIEF))
    for memory in memories:
        line = f"- {inert(memory.text)}"
        is_new = memory.id not in draft.shown and not draft.held.has_text(undated(memory.text))
        if is_new and tokens(line) <= left and draft.block.add(Section.BRIEF, line, (memory.updated_at, memory.seq)):
            draft.shown[memory.id], left = memory.text, left - tokens(line)
