"""One step further: from "my sister" to her name, and from the name to what was said of her."""

import asyncio
from collections.abc import Sequence
from datetime import datetime

from gateway.domain.caller import Caller
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.names import Name
from gateway.domain.recall import Candidate, Found, Item, Question
from gateway.language.keywords import is_named, stems
from gateway.memory.search import Query, Search

# How many of the best matches are looked through for a name, and how many names are followed.
_LOOKED_AT, _FOLLOWED = 6, 2
# The cosine from which two words for a relation mean the same, as "gf" and "girlfriend" do.
_SAME_RELATION = 0.62
_SEARCHED, _LINKED = 12, 4


async def with_linked(found: Found, search: Search, caller: Caller, question: Question) -> Found:
    async def said_of(name: str) -> tuple[list[Candidate[Memory]], list[Candidate[Message]]]:
        terms = dict.fromkeys(question.terms, 0.3) | dict.fromkeys(stems(name), 1.0)
        query = Query(await search.embedder.embed(f"{name}: {question.text}"), terms)
        asked = caller.owner, caller.reach, query, _SEARCHED
        return await asyncio.gather(search.memories(*asked), search.messages(*asked))

    if not (names := (await _meant(found, search, question))[:_FOLLOWED]):
        return found
    memories, messages = ({one.item.id: one for one in found.memories}, {one.item.id: one for one in found.messages})
    for name, (known, said) in zip(names, await asyncio.gather(*map(said_of, names)), strict=True):
        _link(memories, [one for one in known if one.item.status == "active" and is_named(name, one.item.text)])
        _link(messages, [one for one in said if one.item.role == "user" and is_named(name, one.item.content)])
    return Found(list(memories.values()), list(messages.values()))


def _link(known: dict[str, Candidate[Item]], naming: Sequence[Candidate[Item]]) -> None:
    for one in sorted(naming, key=lambda one: -one.similarity)[:_LINKED]:
        known[one.item.id] = known.get(one.item.id, Candidate(one.item))._replace(is_linked=True)


async def _meant(found: Found, search: Search, question: Question) -> list[str]:
    """The newest first, since a manager or a childminder may have been replaced."""
    rows = sorted([*_naming(found.memories), *_naming(found.messages)], reverse=True)
    names = [name for _, _, its in rows for name in its if name.relation]
    asked = {*question.terms, *question.context_terms}
    meant = [name for name, relation in names if asked.intersection(stems(relation))]
    for relation in question.relations if not meant else ():
        meant += [its[0].name for _, text, its in rows if is_named(relation, text)][:1]
    if not meant and question.relations:
        wanted = [await search.embedder.embed(relation) for relation in question.relations[:_FOLLOWED]]
        for name, relation in names[:_LOOKED_AT]:
            vector = await search.embedder.embed(relation)
            meant += [name] * any(vector @ one >= _SAME_RELATION for one in wanted)
    return list(dict.fromkeys(meant))


def _naming(candidates: Sequence[Candidate[Item]]) -> list[tuple[datetime, str, tuple[Name, ...]]]:
    best = sorted((one for one in candidates if one.item.names), key=lambda one: (not one.keyword, -one.similarity))
    rows: list[Memory | Message] = [one.item for one in best[:_LOOKED_AT]]
    return [(row.created_at, row.text if isinstance(row, Memory) else row.content, row.names) for row in rows]
