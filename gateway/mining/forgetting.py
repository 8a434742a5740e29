"""Carrying out "forget that". It reaches only what was mined, in the scope of the message that asks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gateway.domain.caller import Owner
from gateway.domain.findings import Forgetting
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.ids import new_id
from gateway.language.claims import Claim, as_sentence, claims, meaningful
from gateway.language.keywords import terms
from gateway.language.sentences import sentences
from gateway.language.text import phrases
from gateway.memory import deletion
from gateway.memory.search import Query, Search
from gateway.settings import Settings
from gateway.storage import links, memories, messages
from gateway.storage.database import Session
from gateway.storage.memories import MEMORIES

# Where no memory holds the topic's words, the nearest in meaning goes if it is at least this near.
_NEAR_ENOUGH = 0.45
_IDLE_WORDS = frozenset(meaningful("where what who when how which about ever said told onde qual quem como sobre"))
# "Forget my address" names a slot, and no word of "I live in Tartu".
_SLOTS = {
    word: slots
    for words, slots in {
        "address live home endereco moro": ("home",),
        "age old idade": ("age",),
        "job work emprego trabalho": ("job", "employer"),
        "employer": ("employer",),
        "name nome": ("name",),
    }.items()
    for word in meaningful(words)
}
_LEANS = phrases("it|that|this|them|there|he|she|him|her|isso|ele|ela")
_READ, _LONGEST = 2000, 400
_AND = re.compile(r" (?:and|e) (?:about |sobre |[oa] )?(?=(?:my|our|where|that|meu|minha|onde|que) )")


@dataclass(slots=True)
class Doomed:
    memories: list[Memory] = field(default_factory=list)
    # Also those that spoke of the topic and left no memory.
    messages: list[Message] = field(default_factory=list)
    # By memory: the other facts of its sentence, which live on.
    spared: dict[str, list[Claim]] = field(default_factory=dict)


async def find_doomed(search: Search, owner: Owner, asking: Message, request: Forgetting, settings: Settings) -> Doomed:
    database, scope = search.database, asking.scope
    if request.everything:
        found = Doomed(await memories.mined(database, owner, scope), await messages.of_humans(database, owner, scope))
    elif request.previous:
        said = [m for m in await messages.branch(database, owner, asking.parent, 4) if m.role == "user"][-1:]
        found = Doomed(await MEMORIES.by_id(database, owner, await links.items_from(database, owner, said)), said)
    else:
        found = await _on_topics(search, owner, asking, _AND.split(request.topic), settings)
    return Doomed(
        [
            m
            for m in found.memories
            if m.scope == scope and m.source == "extracted_from_chat" and m.created_at <= asking.created_at
        ],
        [m for m in found.messages if m.scope == scope and m.created_at <= asking.created_at],
        found.spared,
    )


async def forget(tx: Session, owner: Owner, asking: Message, doomed: Doomed) -> None:
    for memory in doomed.memories:
        # The request itself names what is to be forgotten.
        await links.add(tx, owner, memory, asking.id, "use")
        await memories.change(tx, owner, memory, updated_at=max(memory.updated_at, asking.created_at))
        await deletion.set_status(tx, owner, memory, "deleted")
        sources = (await links.messages_of(tx, owner, [memory.id], "source"))[memory.id]
        for claim in doomed.spared.get(memory.id, []) if memory.status == "active" else ():
            rest = replace(memory, id=new_id("mem"), text=as_sentence(claim))
            await memories.add(tx, owner, rest)
            for source in sources:
                await links.add(tx, owner, rest, source, "source")
    for message in (asking, *doomed.messages):
        if turn := await messages.of_its_turn(tx, owner, message):
            await deletion.set_hidden(tx, owner, turn, True)


async def _on_topics(search: Search, owner: Owner, asking: Message, topics: list[str], settings: Settings) -> Doomed:
    each = [await _on_topic(search, owner, asking, topic, settings) for topic in topics]
    found = Doomed(list({m.id: m for one in each for m in one.memories}.values()))
    found.messages = [message for one in each for message in one.messages]
    for memory in found.memories:
        parts = claims(memory.text)
        others = [part for part in parts if not any(_is_about(part.text, _words(topic)) for topic in topics)]
        # What follows may lean on what goes: "I have diabetes and I take insulin for it".
        if len(others) < len(parts):
            found.spared[memory.id] = [part for part in others if not _LEANS.search(part.text)]
    return found


def _words(topic: str) -> list[str]:
    return [word for word in meaningful(topic) if word not in _IDLE_WORDS]


def _slots(words: Sequence[str]) -> tuple[str, ...]:
    return _SLOTS.get(words[0], ()) if len(words) == 1 else ()


def _is_about(text: str, words: Sequence[str]) -> bool:
    if not (slots := _slots(words)):
        return _holds(text, words)
    found = (claim for sentence in sentences(text[:_READ]) for claim in claims(sentence[:_LONGEST]))
    return any((claim.slot in slots and not claim.subject) or claim.subject == words[0] for claim in found)


async def _on_topic(search: Search, owner: Owner, asking: Message, topic: str, settings: Settings) -> Doomed:
    words = _words(topic)
    if not words:
        return Doomed()
    query = Query(await search.embedder.embed(topic, "mining"), dict.fromkeys(terms(topic, settings.stop_words), 1.0))
    near = await search.memories(owner, asking.scope, query, 30)
    related = await memories.related(search.database, owner, asking.scope, topic)
    known = {memory.id: memory for memory in (*related, *(candidate.item for candidate in near))}.values()
    candidates = await memories.mined(search.database, owner, asking.scope) if _slots(words) else known
    found = [memory for memory in candidates if _is_about(memory.text, words)]
    nearest = max(
        (one for one in near if one.item.status == "active"), key=lambda candidate: candidate.similarity, default=None
    )
    near_enough = nearest and nearest.similarity >= _NEAR_ENOUGH and not _names_another(topic, nearest.item.text)
    if nearest and near_enough and not found:
        found = [nearest.item]
    said = await search.messages(owner, asking.scope, Query(None, query.terms), 100)
    # These may still wait for the mining model.
    recent = await messages.latest(search.database, owner, "user", 20)
    spoke = {m.id: m for m in (*recent, *(one.item for one in said)) if _is_about(m.content[:20_000], words)}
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
