"""The other messages that give a memory away."""

from collections.abc import Sequence

from gateway.domain.caller import Owner
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.projects import Reach
from gateway.language.dating import undated
from gateway.language.keywords import particulars, stems, terms
from gateway.language.passages import THEN, searched
from gateway.memory.search import Query, Search
from gateway.settings.schema import StopWords
from gateway.storage import memories, projects

_CANDIDATES = 40
# The cosine from which a message with one of the memory's ordinary words is on the same matter.
_SAME_MATTER = 0.55
_TOLD_OUTRIGHT = 0.75


def is_an_aside(memory: Memory) -> bool:
    """Mined from words that may only have mentioned something, such as a request with a name in it."""
    return memory.source == "extracted_from_chat" and memory.confidence < _TOLD_OUTRIGHT


async def mentions(
    search: Search, owner: Owner, gone: Sequence[Memory], stop_words: StopWords, kept: str = ""
) -> list[Message]:
    """By a word that neither `kept` nor a memory that stays has: a name or a number, or any on the same matter."""
    found, ids = [], {memory.id for memory in gone}
    for memory in gone:
        text = undated(memory.text).rpartition(THEN)[2]
        staying = [
            m.text
            for m in await memories.related(search.database, owner, memory.scope, text, 40)
            if m.status == "active" and m.id not in ids and not is_an_aside(m)
        ]
        own = {term for term in terms(text, stop_words) if len(term) > 1} - set(stems(" ".join([kept, *staying])))
        names = own.intersection(stems(" ".join(word for word in particulars(text) if len(word) > 3)))
        query = Query(await search.embedder.embed(text, "mining"), dict.fromkeys(own, 1.0))
        # What is known of the person may have been mentioned in any project.
        where = [memory.project] if memory.project else [one.id for one in await projects.known(search.database, owner)]
        reaches = [Reach(memory.scope, project) for project in where or [""]] if own else []
        said = {
            one.item.id: one for reach in reaches for one in await search.messages(owner, reach, query, _CANDIDATES)
        }
        for one in said.values():
            shared = own.intersection(stems(searched(one.item.content)))
            is_beside = one.item.scope == memory.scope and memory.project in ("", one.item.project)
            if is_beside and (shared & names or (shared and one.similarity >= _SAME_MATTER)):
                found.append(one.item)
    return found
