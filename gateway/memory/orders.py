"""The life of an order: waiting, due, and then done, cancelled or expired.

Whether one is due follows from the tree of messages and from the turns that delivered it. Nothing is counted down, so
no retry, regeneration or restart can lose a step or take one twice.
"""

from collections.abc import Collection, Sequence
from datetime import datetime

from gateway.domain.caller import Owner
from gateway.domain.messages import Message, Place
from gateway.domain.orders import LATEST_TURNS, ActiveOrder, Order
from gateway.language.keywords import terms
from gateway.settings.schema import StopWords
from gateway.storage import links, messages
from gateway.storage.database import Session
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS


async def active(
    session: Session, owner: Owner, known: Sequence[Order], place: Place | None, now: datetime
) -> list[ActiveOrder]:
    """Those that are due first."""
    here = ("", place.conversation if place else "")
    near = [order for order in known if order.conversation in here and _may_be_due(order, place, now)]
    if not near:
        return []
    uses = await links.messages_of(session, owner, [order.id for order in near], "use")
    wanted = {id for order in near for id in (order.message, order.refers_to or "", *uses[order.id][-LATEST_TURNS:])}
    rows = {message.id: message for message in await MESSAGES.by_id(session, owner, wanted)}
    since = min(
        (rows[order.message].turn for order in near if order.kind == "turn" and order.message in rows), default=None
    )
    branch = await messages.ancestors(session, owner, place.parent, since) if place and since is not None else set()
    found = []
    for order in near:
        delivered = [rows[id] for id in uses[order.id] if id in rows]
        forgotten = order.message in rows and await _is_forgotten(session, owner, rows[order.message])
        if not forgotten and _is_due(order, delivered, branch, place):
            referred = rows.get(order.refers_to or "")
            found.append(ActiveOrder(order, referred.content if referred and not referred.hidden else ""))
    return sorted(found, key=lambda one: one.order.kind == "condition")


async def deliver(
    tx: Session, owner: Owner, shown: Collection[str], human: Message, now: datetime, stop_words: StopWords
) -> None:
    """The final reply to `human` reached the client, and the model had been `shown` these."""
    for order in await ORDERS.by_id(tx, owner, [id for id in shown if id.startswith("ord_")]):
        is_cued = not set(terms(order.cue, stop_words)).isdisjoint(terms(human.content[:4000], stop_words))
        if order.kind == "condition" and not (order.once and is_cued):
            continue
        await links.add(tx, owner, order, human.id, "use")
        if order.status == "waiting" and (not order.every or 0 < order.last_turn <= human.turn):
            await ORDERS.update(tx, owner, order.id, status="done", updated_at=now)


async def _is_forgotten(session: Session, owner: Owner, message: Message) -> bool:
    """Only a removal takes an order with its message, and not one that was aimed at a fact in that message."""
    if not message.hidden:
        return False
    reasons = await links.hiding(session, owner, await messages.of_its_turn(session, owner, message))
    told = await MEMORIES.by_id(session, owner, await links.items_from(session, owner, [message]))
    return any(id.startswith("rem_") for id in reasons) and not any(one.status == "deleted" for one in told)


def _may_be_due(order: Order, place: Place | None, now: datetime) -> bool:
    if order.kind == "turn":
        last = order.last_turn or (0 if order.every else order.due_turn + LATEST_TURNS)
        return place is not None and order.due_turn <= place.turn <= (last or place.turn)
    return order.status_at(now) != "expired" and (order.due_at is None or order.due_at <= now)


def _is_due(order: Order, delivered: Sequence[Message], branch: Collection[str], place: Place | None) -> bool:
    if order.kind != "turn":
        again = place and any((m.conversation, m.turn) == (place.conversation, place.turn) for m in delivered)
        return order.status == "waiting" or bool(again)
    assert place
    # The latest turn that it was due on. If that turn had no reply, it is still owed.
    owed = place.turn - (place.turn - order.due_turn) % order.every if order.every else order.due_turn
    return order.message in branch and not any(m.id in branch and m.turn >= owed for m in delivered)
