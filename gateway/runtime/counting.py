"""What a request or a vote adds to the counts. A count's name is a kind and a key: "status:injected"."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from gateway.domain.caller import Owner
from gateway.domain.traces import Trace
from gateway.storage import counts, traces
from gateway.storage.counts import OF_AN_ITEM, Amounts
from gateway.storage.database import EVERY_APP, Database
from gateway.storage.traces import Vote

STATUS, FAILED, TOKENS, LATENCY, PROVIDER = "status", "failed", "tokens", "ms", "provider"
REPLY_VOTES, MEMORY_VOTES = "reply votes", "memory votes"
# Keyed by an id. The last two are by rating: the votes that moved a memory, and those on a reply that it was shown for.
SHOWN = f"{OF_AN_ITEM}shown"
MOVED = {rating: f"{OF_AN_ITEM}{rating}" for rating in ("up", "down")}
SHOWN_FOR = {rating: f"{OF_AN_ITEM}reply {rating}" for rating in ("up", "down")}
# Each bucket of latency is this much wider than the last, so a percentile is right to within 5%.
_WIDER = 1.1


def of_request(status: str, provider_status: int) -> Counter[str]:
    return Counter({f"{STATUS}:{status}": 1, FAILED: int(provider_status >= 400)})


def of_exchange(tokens: int, added_ms: float, shown: Iterable[str]) -> Counter[str]:
    bucket = round(math.log(max(added_ms, 0.1), _WIDER))
    return Counter({TOKENS: tokens, f"{LATENCY}:{bucket}": 1} | {f"{SHOWN}:{id}": 1 for id in _items(shown)})


def of_votes(trace: Trace, votes: Sequence[Vote]) -> Counter[str]:
    """Of all the votes on one request."""
    found, on_reply = Counter[str](), next((vote.rating for vote in votes if not vote.item), "")
    for vote in votes:
        if not vote.item:
            found.update([f"{REPLY_VOTES}:{on_reply}", *(f"{SHOWN_FOR[on_reply]}:{id}" for id in _items(trace.shown))])
        elif vote.rating:
            found.update([f"{MEMORY_VOTES}:{vote.rating}", f"{MOVED[vote.rating]}:{vote.item}"])
        else:
            found[f"{MOVED[on_reply]}:{vote.item}"] += 1
    return found


def of_kind(counted: Mapping[str, int], kind: str) -> Counter[str]:
    """By key."""
    prefix = f"{kind}:"
    return Counter({name.removeprefix(prefix): n for name, n in counted.items() if name.startswith(prefix)})


def latency(counted: Mapping[str, int], share: float) -> float | None:
    """The milliseconds that this share of the requests stayed within."""
    buckets = of_kind(counted, LATENCY)
    left = int(share * buckets.total())
    for bucket in sorted(buckets, key=int):
        if (left := left - buckets[bucket]) < 0:
            return round(_WIDER ** int(bucket), 2)
    return None


def with_ids(amounts: Amounts, new_ids: Mapping[str, str]) -> Amounts:
    found: Amounts = Counter()
    for (period, name), amount in amounts.items():
        kind, _, id = name.partition(":")
        found[period, f"{kind}:{new_ids.get(id, id)}" if kind.startswith(OF_AN_ITEM) else name] += amount
    return found


async def count_earlier_traces(database: Database) -> None:
    """A trace is written with its counts, so traces with none are from a release that kept no counts."""
    if not (await traces.are_any(database) and await counts.is_empty(database)):
        return
    async with database.transaction(EVERY_APP) as tx:
        # Another gateway may have come first.
        if not await counts.is_empty(tx):
            return
        await traces.mark_votes_that_follow(tx)
        found, voted = defaultdict[Owner, Amounts](Counter), await traces.with_votes(tx)
        async for owner, trace in traces.every(tx):
            counted = of_request(trace.status, 0) + of_exchange(trace.tokens, trace.added_ms, trace.shown)
            if trace.id in voted:
                counted += of_votes(trace, await traces.votes_on(tx, owner, trace.id))
            found[owner].update(counts.at(trace.created_at, counted))
        await counts.add(tx, found)


def _items(shown: Iterable[str]) -> list[str]:
    return [id for id in shown if not id.startswith("msg_")]
