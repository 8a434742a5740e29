"""Carrying out "forget that". It reaches only what was mined, in the scope of the message that asks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gateway.domain.caller import Owner
from gateway.domain.findings import Forgetting
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.language.claims import claims, meaningful
from gateway.language.keywords import terms
from gateway.memory import erasure
from gateway.memory.search import Query, find_memories, find_messages
from gateway.memory.stores import Stores
from gateway.settings import Settings
from gateway.storage import links, memories, messages
from gateway.storage.database import Session
from gateway.storage.memories import MEMORIES

# Where no memory holds the topic's words, the nearest in meaning goes if it is at least this near.
_NEAR_ENOUGH = 0.45
_IDLE_WORDS = frozenset(meaningful("where what who when how which about ever said told onde qual quem como sobre"))
# "Forget my address" names a slot, and no word of "I live in Tartu".
_SLOTS = {"address": "home", "live": "home", "home": "home", "endereco": "home", "moro": "home", "age": "age"}
_SLOTS |= {"job": "job", "employ": "employer", "emprego": "employer", "name": "name", "nome": "name", "idad": "age"}


@dataclass(slots=True)
class Doomed:
    memories: list[Memory] = field(default_factory=list)
    # Also those that spoke of the topic and left no memory.
    messages: list[Message] = field(default_factory=list)


async def find_doomed(stores: Stores, owner: Owner, asking: Message, request: Forgetting, settings: Settings) -> Doomed:
    database, scope = stores.database, asking.scope
    if request.everything:
        found = Doomed(await memories.mined(database, owner, scope), await messages.of_humans(database, owner, scope))
    elif request.previous:
        said = [m for m in await messages.branch(database, owner, asking.parent, 4) if m.role == "user"][-1:]
        found = Doomed(await MEMORIES.by_id(database, owner, await links.items_from(database, owner, said)), said)
    else:
        found = await _on_topic(stores, owner, asking, request.topic, settings)
    return Doomed(
        [
            m
            for m in found.memories
            if m.scope == scope and m.source == "extracted_from_chat" and m.created_at <= asking.created_at
        ],
        [m for m in found.messages if m.scope == scope and m.created_at <= asking.created_at],
    )


async def forget(tx: Session, owner: Owner, asking: Message, doomed: Doomed) -> None:
    for memory in doomed.memories:
        # The request itself names what is to be forgotten.
        await links.add(tx, owner, memory, asking.id, "use")
        await memories.change(tx, owner, memory, updated_at=max(memory.updated_at, asking.created_at))
        await erasure.set_status(tx, owner, memory, "deleted")
    for message in (asking, *doomed.messages):
        if turn := await messages.of_turn(tx, owner, message.conversation, message.turn):
            await erasure.set_hidden(tx, owner, turn, True)


async def _on_topic(stores: Stores, owner: Owner, asking: Message, topic: str, settings: Settings) -> Doomed:
    words = [word for word in meaningful(topic) if word not in _IDLE_WORDS]
    if not words:
        return Doomed()
    query = Query(
        await stores.embedder.embed(topic, background=True), dict.fromkeys(terms(topic, settings.stop_words), 1.0)
    )
    near = await find_memories(stores, owner, asking.scope, query, 30)
    related = await memories.related(stores.database, owner, asking.scope, topic)
    known = {memory.id: memory for memory in (*related, *(candidate.item for candidate in near))}.values()
    slot = _SLOTS.get(words[0]) if len(words) == 1 else None
    if slot:
        mined = await memories.mined(stores.database, owner, asking.scope)
        found = [m for m in mined if any(claim.slot == slot and not claim.subject for claim in claims(m.text))]
    else:
        found = [memory for memory in known if _holds(memory.text, words)]
    nearest = max(
        (one for one in near if one.item.status == "active"), key=lambda candidate: candidate.similarity, default=None
    )
    if not found and nearest and nearest.similarity >= _NEAR_ENOUGH and not _names_another(topic, nearest.item.text):
        found = [nearest.item]
    said = await find_messages(stores, owner, asking.scope, Query(None, query.terms), 100) if not slot else []
    recent = await messages.latest(stores.database, owner, "user", 20) if not slot else []
    spoke = {m.id: m for m in (*recent, *(candidate.item for candidate in said)) if _holds(m.content[:20_000], words)}
    return Doomed(found, list(spoke.values()))


def _holds(text: str, words: Sequence[str]) -> bool:
    """By their first letters, since "allergy" and "allergic" have different stems."""
    has = {word[:6] for word in meaningful(text)}
    return all(word[:6] in has for word in words)


def _names_another(topic: str, text: str) -> bool:
    """ "My peanut allergy" is near "I'm allergic to walnuts", and is not it."""
    asked, has = {word[:6] for word in meaningful(topic)} - _IDLE_WORDS, {word[:6] for word in meaningful(text)}
    subjects = {claim.subject for claim in claims(text)} - {""}
    return bool(asked & has and asked - has and has - asked) or bool(subjects and not asked & has)
