"""Filling the block: what matters most is offered the budget first."""

from datetime import datetime

from gateway.domain.additions import Addition, Sent
from gateway.domain.caller import Caller
from gateway.domain.recall import Recollection
from gateway.rewrite.block import PER_TURN, Block, Section, enclosed, inert
from gateway.rewrite.draft import Draft
from gateway.rewrite.lines import state_line
from gateway.rewrite.sections.brief import add_brief, beside_the_brief
from gateway.rewrite.sections.conversation import add_recent, add_summary, add_working_memory
from gateway.rewrite.sections.history import add_history
from gateway.rewrite.sections.instructions import add_guidelines, add_instructions, add_orders
from gateway.rewrite.sections.memories import MemoryLines
from gateway.rewrite.sections.quotes import Quotes
from gateway.rewrite.visible_text import VisibleText
from gateway.settings import Settings

# Shares of the budget. The first applies where one budget stands for both.
_FOR_HISTORY, _FOR_GUIDELINES = 0.6, 0.15
# Tokens.
_UNPROMPTED = 80


def pack(
    found: Recollection, sent: Sent | None, held: VisibleText, caller: Caller, settings: Settings, now: datetime
) -> tuple[str, Addition]:
    """The whole block, and its parts."""
    block = Block(caller.budget, settings.wording)
    draft = Draft(block, held, caller, settings, now)
    memories, quotes = MemoryLines(draft, beside_the_brief(found)), Quotes(draft)

    retracted = _retract(draft, sent) if sent else ()
    add_instructions(draft, [row for row in found.instructions if not row.from_chat])
    add_orders(draft, found.orders, found.turn)
    add_instructions(draft, [row for row in found.instructions if row.from_chat])
    directed = bool(draft.shown)
    if found.promise:
        block.add(Section.STATE, getattr(settings.wording, found.promise.outcome), 9)
    memories.add()
    add_working_memory(draft, found.working_memory)
    block.add(Section.STATE, state_line(found.turn, now, caller.timezone, found.previous_message_at), 0)
    with block.allowance(caller.history_budget, otherwise=_FOR_HISTORY):
        counted = add_history(draft, found.history)
        quotes.add_series(found.series)
    memories.give_way_to([*counted, *add_recent(draft, found.recent)])
    add_brief(draft, found.brief, found.recalls)
    quotes.add_last_task(found.last_task)
    needed = directed or found.turn > 1 or caller.guidelines != settings.wording.guidelines or found.asks_for_format
    if needed:
        add_guidelines(draft, caller.guidelines, draft.share(_FOR_GUIDELINES))
    quotes.add_resumed(found.resumed)
    quotes.add_found(found.quotes, memories, found.is_brief, found.recalls)
    # On a first turn with nothing to follow, one is enough, and takes only room that is spare.
    if not needed:
        add_guidelines(
            draft, caller.guidelines[:1], min(draft.share(_FOR_GUIDELINES), _UNPROMPTED - memories.unprompted_spent)
        )
    add_summary(draft, found.summary)

    stable = block.text(section for section in Section if section not in PER_TURN)
    return enclosed(block.text()), Addition(stable, block.text(PER_TURN), tuple(draft.shown), retracted)


def _retract(draft: Draft, sent: Sent) -> tuple[str, ...]:
    wording, said = draft.settings.wording, list[str]()
    for section, label, texts in (
        (Section.INSTRUCTIONS, wording.withdrawn, sent.withdrawn),
        (Section.USER, wording.outdated, sent.outdated),
    ):
        for id, text in texts.items():
            if draft.block.add(section, f"- {label} {inert(text)}", -1 - len(said)):
                said.append(id)
    return tuple(said)
