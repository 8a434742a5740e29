"""Writing a user's instructions and orders. Nothing here can touch what the operator set."""

from collections.abc import Sequence
from dataclasses import dataclass

from gateway.domain.caller import Owner
from gateway.domain.findings import Directive, GivenOrder
from gateway.domain.memories import Instruction
from gateway.domain.messages import Message
from gateway.domain.orders import Order
from gateway.domain.projects import Reach
from gateway.ids import new_id
from gateway.language.keywords import frame, signed_words
from gateway.mining.odds import of_replacing_a_rule, says_again
from gateway.models.local import Models
from gateway.storage import instructions, links, messages, orders
from gateway.storage.database import Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.orders import ORDERS

# How many of the newest a new one is set against.
_COMPARED = 30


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
    known, twin, rivals = known[-_COMPARED:], None, []
    for one, chances in zip(
        known, await models.compare([(directive.text, one.text) for one in known], "mining"), strict=True
    ):
        cosine = await models.cosine(directive.text, one.text)
        if says_again(directive.text, one.text, chances, cosine):
            twin = one if one.conversation == here and one.project in ("", directive.project_in(message)) else twin
        elif (
            of_replacing_a_rule(chances, (cosine + await models.cosine(frame(directive.text), frame(one.text))) / 2)
            >= 0
        ):
            rivals.append(one)
    return Ruling(directive, twin, rivals)


async def instruct(tx: Session, owner: Owner, message: Message, ruled: Ruling) -> Instruction | None:
    """The new one; None if it was only said again."""
    directive, at = ruled.directive, message.created_at
    if ruled.twin and (twin := await INSTRUCTIONS.get(tx, owner, ruled.twin.id)) and twin.status == "active":
        await INSTRUCTIONS.update(tx, owner, twin.id, updated_at=max(at, twin.updated_at))
        await links.add(tx, owner, twin, message.id, "source")
        return None
    here = message.conversation if directive.this_chat else ""
    current = await INSTRUCTIONS.by_id(tx, owner, [one.id for one in ruled.rivals])
    current = [one for one in current if one.status == "active" and one.from_chat]
    # A project's rule stands in for a general one there, as a conversation's does.
    project = directive.project_in(message)
    rivals = [one for one in current if one.conversation == here and (one.project or not project)]
    outdated = any(one.updated_at > at for one in rivals)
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
        overrides=tuple(one.id for one in current if one not in rivals),
        source="extracted_from_chat",
        author="miner",
        status="superseded" if outdated else "active",
        created_at=at,
        updated_at=at,
    )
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
