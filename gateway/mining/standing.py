"""Writing a user's instructions and orders. Nothing here can touch what the operator set."""

from collections.abc import Sequence
from dataclasses import dataclass

from gateway.domain.caller import Owner
from gateway.domain.findings import Amendment, Directive, GivenOrder, Retraction, Withdrawal
from gateway.domain.memories import Instruction
from gateway.domain.messages import Message
from gateway.domain.orders import Order
from gateway.ids import new_id
from gateway.language.directions import dimension, is_negative, topic
from gateway.language.text import aligned
from gateway.storage import instructions, links, messages, orders
from gateway.storage.database import Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.orders import ORDERS


@dataclass(frozen=True, slots=True)
class Standing:
    tx: Session
    owner: Owner
    message: Message

    async def instruct(self, directive: Directive) -> None:
        message, at = self.message, self.message.created_at
        conversation = message.conversation if directive.this_chat else ""
        own = await self._own_instructions()
        if isinstance(directive, Amendment):
            here = ("", message.conversation)
            amended = [
                one.conversation for one in own if one.conversation in here and _replaces(directive.text, one.text)
            ]
            if not amended:
                return
            conversation = max(amended)
        known = [one for one in own if one.conversation == conversation]
        if twin := next((one for one in known if _repeats(directive.text, one.text)), None):
            await INSTRUCTIONS.update(self.tx, self.owner, twin.id, updated_at=max(at, twin.updated_at))
            await links.add(self.tx, self.owner, twin, message.id, "source")
            return
        rivals = [one for one in known if _replaces(directive.text, one.text)]
        outdated = any(one.updated_at > at for one in rivals)
        for rival in () if outdated else rivals:
            await INSTRUCTIONS.update(self.tx, self.owner, rival.id, status="superseded")
        new = Instruction(
            id=new_id("ins"),
            scope=message.scope,
            conversation=conversation,
            text=directive.text,
            category=directive.category,
            priority=directive.priority,
            source="extracted_from_chat",
            status="superseded" if outdated else "active",
            created_at=at,
            updated_at=at,
        )
        await INSTRUCTIONS.insert(self.tx, self.owner, new)
        await links.add(self.tx, self.owner, new, message.id, "source")

    async def order(self, given: GivenOrder, refers_to: str | None) -> None:
        message, trigger = self.message, given.trigger
        by_turn = trigger.kind == "turn"
        new = Order(
            id=new_id("ord"),
            scope=message.scope,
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
        for known in await self._own_orders():
            if _is_replaced(known, new):
                await ORDERS.update(self.tx, self.owner, known.id, status="cancelled", updated_at=message.created_at)
        await ORDERS.insert(self.tx, self.owner, new)

    async def withdraw(self, request: Withdrawal) -> bool:
        """Whether there was anything to take back."""
        here, at = ("", self.message.conversation), self.message.created_at
        known: list[Instruction | Order] = [
            *await self._own_orders(),
            *([] if request.only_orders else await self._own_instructions()),
        ]
        if isinstance(request, Retraction):
            before = await messages.branch(self.tx, self.owner, self.message.parent, 2)
            given_at = {message.created_at for message in before if message.role == "user"}
            known = [one for one in known if one.created_at in given_at]
        taken = _taken([one for one in known if one.conversation in here and one.created_at <= at], request)
        for one in taken:
            if isinstance(one, Order):
                await ORDERS.update(self.tx, self.owner, one.id, status="cancelled", updated_at=at)
            else:
                await INSTRUCTIONS.update(self.tx, self.owner, one.id, status="deleted", updated_at=at)
        return bool(taken)

    async def _own_instructions(self) -> list[Instruction]:
        return await instructions.from_chat(self.tx, self.owner, self.message.scope)

    async def _own_orders(self) -> list[Order]:
        return await orders.waiting(self.tx, self.owner, self.message.scope)


def _repeats(new: str, old: str) -> bool:
    return topic(new) == topic(old) and is_negative(new) == is_negative(old) and (bool(topic(new)) or new == old)


def _replaces(new: str, old: str) -> bool:
    shared = topic(new) & topic(old)
    if is_negative(new) != is_negative(old):
        return bool(shared) and shared in (topic(new), topic(old))
    if dimension(new):
        return dimension(new) == dimension(old)
    return bool(shared) and any(word in aligned(new) for word in ("instead", "em vez", "ao inves"))


def _is_replaced(known: Order, new: Order) -> bool:
    if known.kind != new.kind or known.conversation != new.conversation or known.created_at > new.created_at:
        return False
    if new.kind == "condition":
        return topic(known.cue) == topic(new.cue) != frozenset() and "also" not in aligned(new.text)
    # Said again, as a retry does.
    return new.kind == "time" and known.text == new.text


def _taken(known: Sequence[Instruction | Order], request: Withdrawal) -> list[Instruction | Order]:
    if request.everything:
        return list(known)
    if not request.topic:
        if request.of_negative is False:
            # "Back to normal" ends a manner of speaking, and no reminder or ban.
            known = [one for one in known if isinstance(one, Instruction) and not is_negative(one.text)]
        return sorted(known, key=lambda one: one.created_at)[-1:]
    fitting = [one for one in known if request.of_negative in (None, is_negative(one.text))]
    # A named dimension counts as a word: "the language rule".
    shared = [(len(request.topic & topic(f"{one.text} {dimension(one.text)}")), one) for one in fitting]
    most = max((count for count, _ in shared), default=0)
    best = [one for count, one in shared if count == most > 0]
    if request.of_negative is not None:
        # It names no rule, so most of its words must fit: "Stop the Italian playlist" leaves "Reply in Italian".
        return best if 2 * most > len(request.topic) else []
    return [one for one in best if 2 * most >= min(len(request.topic), 2 * len(topic(one.text)))]
