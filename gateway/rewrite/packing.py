"""Filling the block: what matters most is offered the budget first."""

from dataclasses import dataclass, field
from datetime import datetime

from gateway.domain.caller import Caller
from gateway.domain.exchange import Addition
from gateway.domain.recall import Recollection
from gateway.rewrite.block import PER_TURN, Block, Section, enclosed
from gateway.rewrite.draft import Draft
from gateway.rewrite.held import Held
from gateway.rewrite.history import add_history
from gateway.rewrite.lines import state_line
from gateway.rewrite.memories import MemoryLines
from gateway.rewrite.quotes import Quotes
from gateway.rewrite.standing import add_guidelines, add_instructions, add_orders
from gateway.rewrite.thread import add_recent, add_summary, add_working_memory
from gateway.settings import Settings

# Shares of the budget. The first applies where one budget stands for both.
_FOR_HISTORY, _FOR_GUIDELINES = 0.6, 0.15
# Tokens.
_UNPROMPTED = 80


@dataclass(frozen=True, slots=True)
class Packed:
    text: str = ""
    addition: Addition = field(default_factory=Addition)


def pack(found: Recollection, held: Held, caller: Caller, settings: Settings, now: datetime) -> Packed:
    block = Block(caller.budget, settings.wording)
    draft = Draft(block, held, caller, settings, now)
    memories, quotes = MemoryLines(draft, found.memories), Quotes(draft)

    add_instructions(draft, [row for row in found.instructions if not row.from_chat])
    add_orders(draft, found.orders, found.turn)
    add_instructions(draft, [row for row in found.instructions if row.from_chat])
    directed = bool(draft.shown)
    memories.add()
    add_working_memory(draft, found.working_memory)
    block.add(Section.STATE, state_line(found.turn, now, caller.timezone, found.previous_message_at))
    with block.allowance(caller.history_budget, otherwise=_FOR_HISTORY):
        counted = add_history(draft, found.history)
        quotes.add_series(found.series)
    memories.give_way_to([*counted, *add_recent(draft, found.recent)])
    needed = directed or found.turn > 1 or caller.guidelines != settings.wording.guidelines or found.is_structured
    if needed:
        add_guidelines(draft, draft.share(_FOR_GUIDELINES))
    quotes.add_resumed(found.resumed)
    quotes.add_found(found.quotes, memories)
    # On a first turn with nothing to follow, they take only room that is spare.
    if not needed:
        add_guidelines(draft, min(draft.share(_FOR_GUIDELINES), _UNPROMPTED - memories.unprompted_spent))
    add_summary(draft, found.summary)

    stable = block.text(section for section in Section if section not in PER_TURN)
    return Packed(enclosed(block.text()), Addition(stable, block.text(PER_TURN), tuple(draft.shown)))
