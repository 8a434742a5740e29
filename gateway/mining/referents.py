"""Finding the earlier message that an order refers to: "recite the quote by Ada Lovelace"."""

from collections.abc import Sequence

from gateway.domain.caller import Owner
from gateway.domain.messages import Message
from gateway.domain.projects import Reach
from gateway.language.keywords import terms
from gateway.language.markup import MASK, masked
from gateway.memory.search import Query, Search
from gateway.runtime.faults import Faults
from gateway.settings import Settings

_READ = 2000


async def referent(
    search: Search,
    faults: Faults,
    owner: Owner,
    ordering: Message,
    text: str,
    before: Sequence[Message],
    settings: Settings,
) -> str | None:
    names = set(terms(" ".join(word for word in text.split()[1:] if word[:1].isupper()), settings.stop_words))
    words = set(terms(text, settings.stop_words))
    found = []
    with faults.guard("index"):
        found = await search.messages(owner, Reach.of(ordering), Query(None, dict.fromkeys(names or words, 1.0)), 10)

    def fit(message: Message) -> tuple[int, bool, bool, int, int]:
        has = set(terms(message.content[:_READ], settings.stop_words))
        quoted = MASK * 8 in masked(message.content[:_READ])
        return len(names & has), message.role == "user" and quoted, quoted, len(words & has), message.seq

    known = [
        m
        for m in (*before, *(one.item for one in found))
        if m.seq < ordering.seq and not m.hidden and m.kind in ("", "role play")
    ]
    best = max((m for m in known if m.scope in ("", ordering.scope)), key=fit, default=None)
    return best.id if best and (fit(best)[0] if names else fit(best)[2] or fit(best)[3]) else None
