"""The sections that tell the model what to do: instructions, orders, guidelines."""

from collections.abc import Sequence

from gateway.domain.memories import Instruction
from gateway.domain.orders import ActiveOrder
from gateway.language.text import tokens
from gateway.rewrite.block import Section, inert
from gateway.rewrite.draft import Draft
from gateway.rewrite.lines import opening


def add_instructions(draft: Draft, instructions: Sequence[Instruction]) -> None:
    """By priority, and by how lately they were given or came up."""
    # "In this chat, answer in German" stands in for "always answer in French".
    overridden = {id for row in instructions for id in row.overrides}
    for row in sorted(instructions, key=_precedence):
        if row.from_chat and row.id in overridden:
            continue
        asked = f"{draft.settings.wording.user_asked} " if row.from_chat else ""
        if draft.block.add(
            Section.INSTRUCTIONS, f"{draft.block.count(Section.INSTRUCTIONS) + 1}. {asked}{inert(row.text)}"
        ):
            draft.shown[row.id] = row.text


def add_orders(draft: Draft, orders: Sequence[ActiveOrder], turn: int) -> None:
    wording = draft.settings.wording
    for one in orders:
        when = (
            wording.order_in_force if one.order.kind == "condition" else wording.order_due.replace("{turn}", str(turn))
        )
        line = f"- {when} {wording.user_asked} {inert(one.order.text)}"
        room = min(draft.share(0.4), draft.block.room(Section.ORDERS) - tokens(f"{line} {wording.order_refers_to} "))
        referred = opening(one.referred_text, room)
        if draft.block.add(Section.ORDERS, f"{line} {wording.order_refers_to} {referred}" if referred else line):
            draft.shown[one.order.id] = one.order.text
            if referred and one.order.refers_to:
                draft.shown[one.order.refers_to] = referred


def add_guidelines(draft: Draft, lines: Sequence[str], most: float) -> None:
    for line in lines:
        if tokens(line) <= most and draft.block.add(Section.GUIDELINES, line):
            most -= tokens(line)


def _precedence(row: Instruction) -> tuple[int, float, int]:
    return -row.priority, -max(row.updated_at, row.used_at or row.updated_at).timestamp(), row.seq
