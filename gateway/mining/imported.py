"""What was said to another product tells of the user, but commands nothing here."""

from dataclasses import replace

from gateway.domain.caller import Owner
from gateway.domain.findings import Directive, GivenOrder, Reading
from gateway.domain.memories import Instruction
from gateway.domain.messages import Message
from gateway.mining.forgetting import Targets
from gateway.storage import links
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES


def is_lasting(order: GivenOrder) -> bool:
    return order.trigger.kind == "condition" and not order.trigger.once


def without_orders(read: Reading) -> Reading:
    """A lasting condition is offered as an instruction. An order for a turn or a time was the other product's to do."""
    lasting = [
        Directive(one.text, "workflow", one.this_chat, is_personal=one.is_personal)
        for one in read.orders
        if is_lasting(one)
    ]
    return replace(read, directives=[*read.directives, *lasting], orders=())


async def of_its_product(
    session: Session, owner: Owner, asking: Message, targets: Targets, is_sweeping: bool = False
) -> Targets:
    """A request to forget reaches only what came from the same product's chats, and no instruction that is on.

    "Forget everything" is mostly a way to start a chat afresh, so it reaches only its own.
    """
    if not asking.origin or not targets:
        return targets

    def reaches(message: Message) -> bool:
        return message.origin == asking.origin and (message.conversation == asking.conversation or not is_sweeping)

    offers = [rule for rule in targets.rules if isinstance(rule, Instruction) and rule.offered]
    ids = [*(memory.id for memory, _ in targets.memories), *(offer.id for offer in offers)]
    sources = await links.messages_of(session, owner, ids, "source")
    said = await MESSAGES.by_id(session, owner, {message for id in ids for message in sources[id]})
    reached = {message.id for message in said if reaches(message)}
    own = {id for id in ids if sources[id] and reached.issuperset(sources[id])}
    return Targets(
        tuple(one for one in targets.memories if one[0].id in own),
        tuple(offer for offer in offers if offer.id in own),
        tuple(filter(reaches, targets.messages)),
    )


def takes_effect(targets: Targets, asking: Message) -> bool:
    """Said here, "Stop using emoji" is a rule of its own if all that it takes back is an offer."""
    rules = tuple(
        rule for rule in targets.rules if asking.origin or not (isinstance(rule, Instruction) and rule.offered)
    )
    return bool(replace(targets, rules=rules))
