"""/analytics: figures over the traces that are kept."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta

from gateway.admin.call import Call, Json
from gateway.admin.openapi import Operation
from gateway.domain.memories import Instruction, Memory
from gateway.storage import spending, traces, users
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.traces import Served

_MOST_ITEMS = 500


async def analytics(call: Call) -> Json:
    await call.parts.traces.flush()
    database, whose, cache = call.database, call.whose, call.parts.cache
    days = [call.now.date() - timedelta(back) for back in reversed(range(call.number("days", 30, 366)))]
    since = datetime.combine(days[0], time(), UTC)
    served, votes = await traces.served(database, whose, since), await traces.vote_counts(database, whose, since)
    tokens, lookups = sum(one.tokens for one in served), cache.hits + cache.misses
    figures = {
        "requests": len(served),
        "tokens_added": {"total": tokens, "mean": round(tokens / len(served), 1) if served else None},
        "latency_ms": {"p50": _latency(served, 0.5), "p95": _latency(served, 0.95)},
        "cache": {"hits": cache.hits, "misses": cache.misses, "hit_rate": cache.hits / lookups if lookups else None},
        "feedback": {rating: votes.get(("", rating), 0) for rating in ("up", "down")},
        "daily": _daily(days, served, await users.memories_by_day(database, whose)),
        "mining": _mining(await spending.since(database, whose, days[0])),
    }
    if not whose.user:
        return figures
    shown = Counter(id for one in served for id in one.shown if not id.startswith("msg_"))
    ids = [id for id, _ in shown.most_common(_MOST_ITEMS)]
    given = [*await INSTRUCTIONS.by_id(database, whose, ids), *await INSTRUCTIONS.by_id(database, whose.everyone, ids)]
    rated = await traces.ratings(database, [one.id for one in served[-30_000:]])
    # An instruction has the votes of the replies that it was shown for.
    given_ids = {row.id for row in given}
    votes |= Counter((id, rated[one.id]) for one in served if one.id in rated for id in one.shown if id in given_ids)
    return figures | {
        "memories": _items(await MEMORIES.by_id(database, whose, ids), shown, votes),
        "instructions": _items(given, shown, votes),
    }


def _mining(spent: Sequence[spending.Spent]) -> Json:
    rows = sorted(spent, key=lambda one: (one.day, one.tokens), reverse=True)[:_MOST_ITEMS]
    listed = [{"date": str(day), "user": user, "calls": calls, "tokens": tokens} for day, user, calls, tokens in rows]
    return {"calls": sum(one.calls for one in spent), "tokens": sum(one.tokens for one in spent), "daily": listed}


def _items(rows: Sequence[Memory | Instruction], shown: Counter[str], votes: dict[tuple[str, str], int]) -> list[Json]:
    found = []
    for row in sorted(rows, key=lambda row: -shown[row.id]):
        up, down = votes.get((row.id, "up"), 0), votes.get((row.id, "down"), 0)
        # Whether a reply followed an instruction cannot be told from its words.
        used = min(row.uses, shown[row.id]) if isinstance(row, Memory) else None
        judged = up / (up + down) if up + down else None
        effectiveness = judged if used is None else max(0, used - down) / shown[row.id]
        counts = {"shown": shown[row.id], "used": used, "up": up, "down": down, "effectiveness": effectiveness}
        found.append({"id": row.id, "text": row.text, **counts})
    return found


def _daily(days: Sequence[date], served: Sequence[Served], made: Sequence[tuple[date, int]]) -> list[Json]:
    by_day = defaultdict(list)
    for one in served:
        by_day[one.at.date()].append(one)
    return [
        {
            "date": str(day),
            "requests": len(by_day[day]),
            "tokens_added": sum(one.tokens for one in by_day[day]),
            "latency_p50": _latency(by_day[day], 0.5),
            "latency_p95": _latency(by_day[day], 0.95),
            "memories": sum(count for when, count in made if when <= day),
        }
        for day in days
    ]


def _latency(served: Sequence[Served], share: float) -> float | None:
    return sorted(one.added_ms for one in served)[int(share * len(served))] if served else None


OPERATIONS = [
    Operation("GET", "/analytics", analytics, "Usage and effectiveness", "user days"),
]
