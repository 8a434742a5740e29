"""Writing a user's instructions and orders. Nothing here can touch what the operator set.

What was said to another product is only offered, and an offer changes nothing that is in force.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from gateway.domain.caller import Owner
from gateway.domain.findings import Directive, GivenOrder
from gateway.domain.memories import Instruction
from gateway.domain.messages import Message
from gateway.domain.orders import Order
from gateway.domain.projects import Reach
from gateway.ids import new_id
from gateway.language.keywords import frame, signed_words
from gateway.language.text import folded
from gateway.mining.odds import of_replacing_a_rule, says_again
from gateway.models.local import Models
from gateway.storage import instructions, links, messages, orders
from gateway.storage.database import Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.orders import ORDERS

# How many of the newest a new one is set against.
_COMPARED = 30
_ON_ACCEPTING = ("text", "project", "overrides", "enabled", "offered", "status", "updated_at")


@dataclass(frozen=True, slots=True)
class Ruling:
    directive: Directive
    twin: Instruction | None
    rivals: Sequence[Instruction]


async def ruling(session: Session, models: Models, owner: Owner, message: Message, directive: Directive) -> Ruling:
    here = message.conversation if directive.this_chat else ""
    known = [
        one for one in await instructions.from_chat(session, owner, Reach.of(message)) if one.conversation in ("", here)
    ]
    # Apart, so that many offers do not crowd out what is in force. Those come last, to be the twin if both are.
    offers = sorted((one for one in known if one.offered), key=lambda one: folded(one.text) == folded(directive.text))
    known, twin, rivals = [*offers[-_COMPARED:], *[one for one in known if not one.offered][-_COMPARED:]], None, []
    for one, chances in zip(
        known, await models.compare([(directive.text, one.text) for one in known], "mining"), strict=True
    ):
        cosine = await models.cosine(directive.text, one.text)
        if says_again(directive.text, one.text, chances, cosine):
            twin = one if one.conversation == here and one.project in ("", directive.project_in(message)) else twin
        elif (one.offered or not message.origin) and (
            of_replacing_a_rule(chances, (cosine + await models.cosine(frame(directive.text), frame(one.text))) / 2)
            >= 0
        ):
            rivals.append(one)
    return Ruling(directive, twin, rivals)


async def instruct(tx: Session, owner: Owner, message: Message, ruled: Ruling) -> Instruction | None:
    """The new one, or the offer that it switched on; None if it was only said again."""
    directive, at, is_offer = ruled.directive, message.created_at, bool(message.origin)
    if is_offer and directive.this_chat:
        return None
    twin = await INSTRUCTIONS.get(tx, owner, ruled.twin.id) if ruled.twin else None
    twin = twin if twin and twin.status == "active" else None
    if twin and (is_offer or not twin.offered):
        await INSTRUCTIONS.update(tx, owner, twin.id, updated_at=max(at, twin.updated_at))
        await links.add(tx, owner, twin, message.id, "source")
        return None
    here = message.conversation if directive.this_chat else ""
    current = await INSTRUCTIONS.by_id(tx, owner, [one.id for one in ruled.rivals])
    current = [one for one in current if one.status == "active" and one.from_chat and (one.offered or not is_offer)]
    # A project's rule stands in for a general one there, as a conversation's does.
    project = directive.project_in(message)
    rivals = [one for one in current if one.conversation == here and (one.project or not project)]
    outdated = any(one.updated_at > at and one.offered == is_offer for one in rivals)
    for rival in () if outdated else rivals:
        await INSTRUCTIONS.update(tx, owner, rival.id, status="superseded")
        await messages.mark_replaced(tx, owner, (await links.messages_of(tx, owner, [rival.id], "source"))[rival.id])
    new = Instruction(
        id=new_id("ins"),
        scope=message.scope,
        project=project,
        conversation=here,
        text=directive.text,
        category=directive.category,
        overrides=tuple(one.id for one in current if one not in rivals and not one.offered),
        enabled=not is_offer,
        offered=is_offer,
        source="extracted_from_chat",
        author="miner",
        status="superseded" if outdated else "active",
        created_at=at,
        updated_at=at,
    )
    if twin:
        # In the words that were just said, since nobody has reviewed the offer's.
        taken = {name: getattr(new, name) for name in _ON_ACCEPTING}
        await INSTRUCTIONS.update(tx, owner, twin.id, **taken)
        new = replace(twin, **taken)
    else:
        await INSTRUCTIONS.insert(tx, owner, new)
    await links.add(tx, owner, new, message.id, "source")
    return new


async def order(tx: Session, owner: Owner, message: Message, given: GivenOrder, refers_to: str | None) -> None:
    trigger, by_turn = given.trigger, given.trigger.kind == "turn"
    new = Order(
        id=new_id("ord"),
        scope=message.scope,
        project=given.project_in(message),
        text=given.text,
        kind=trigger.kind,
        conversation=message.conversation if by_turn or given.this_chat else "",
        message=message.id,
        refers_to=refers_to,
        due_turn=message.turn + trigger.after if by_turn else 0,
        every=trigger.every,
        last_turn=message.turn + trigger.lasts if trigger.lasts else 0,
        due_at=trigger.at,
        cue=trigger.cue,
        once=trigger.once,
        created_at=message.created_at,
        updated_at=message.created_at,
    )
    for known in await orders.waiting(tx, owner, Reach.of(message)):
        if _is_replaced(known, new):
            await ORDERS.update(tx, owner, known.id, status="cancelled", updated_at=message.created_at)
    await ORDERS.insert(tx, owner, new)


def _is_replaced(known: Order, new: Order) -> bool:
    if (known.kind, known.project, known.conversation) != (
        new.kind,
        new.project,
        new.conversation,
    ) or known.created_at > new.created_at:
        return False
    if new.kind == "condition":
        return signed_words(known.cue) == signed_words(new.cue) and "also" not in signed_words(new.text)
    # Said again, as a retry does.
    return new.kind == "time" and known.text == new.text
