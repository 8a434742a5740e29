"""/analytics: usage, effectiveness and what mining cost, day by day."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from gateway.admin.call import Call, Json
from gateway.admin.openapi import Operation
from gateway.domain.errors import RequestError
from gateway.domain.zones import zone_named
from gateway.runtime import counting
from gateway.runtime.counting import latency, of_kind
from gateway.storage import counts, spending
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES

_MOST_ITEMS = 500


async def analytics(call: Call) -> Json:
    await call.parts.traces.flush()
    database, whose, cache, zone = call.database, call.whose, call.parts.cache, _timezone(call)
    length = call.number("days", 30, counts.MOST_DAYS)
    midnights = [datetime.combine(day, time(), zone) for day in _days(call.now.astimezone(zone).date(), length, 1)]
    daily = await counts.by_day(database, whose, midnights)
    total, lookups = sum(daily, Counter[str]()), cache.hits + cache.misses
    tokens, with_memory = total[counting.TOKENS], of_kind(total, counting.LATENCY).total()
    made = await counts.memories_made(database, whose, call.now)
    figures = {
        "timezone": zone.key,
        **_requests(total),
        "statuses": dict(of_kind(total, counting.STATUS)),
        "tokens_added": {"total": tokens, "mean": round(tokens / with_memory, 1) if with_memory else None},
        "latency_ms": {"p50": latency(total, 0.5), "p95": latency(total, 0.95)},
        "cache": {"hits": cache.hits, "misses": cache.misses, "hit_rate": cache.hits / lookups if lookups else None},
        "feedback": _votes(total, counting.REPLY_VOTES),
        "memory_feedback": _votes(total, counting.MEMORY_VOTES),
        "daily": _daily(midnights[:-1], daily, made, zone),
        "mining": await _mining(call, _days(call.now.date(), length)),
    }
    return figures | await _items(call, midnights[0]) if whose.user else figures


def _timezone(call: Call) -> ZoneInfo:
    try:
        return zone_named(name) if (name := call.text("timezone")) else call.settings.identity.timezone
    except ValueError as error:
        raise RequestError(f"'timezone': {error}.") from None


def _days(today: date, length: int, ahead: int = 0) -> list[date]:
    return [today + timedelta(on) for on in range(1 - length, 1 + ahead)]


def _requests(counted: Counter[str]) -> Json:
    return {"requests": of_kind(counted, counting.STATUS).total(), "failed": counted[counting.FAILED]}


def _votes(counted: Counter[str], kind: str) -> Json:
    return {rating: of_kind(counted, kind)[rating] for rating in ("up", "down")}


def _daily(
    midnights: Sequence[datetime], daily: Sequence[Counter[str]], made: Sequence[tuple[datetime, int]], zone: ZoneInfo
) -> list[Json]:
    new, held, rows = Counter[date](), 0, []
    for when, count in made:
        new[max(when, midnights[0]).astimezone(zone).date()] += count
    for midnight, counted in zip(midnights, daily, strict=True):
        held += new[midnight.date()]
        rows.append(
            {
                "date": str(midnight.date()),
                **_requests(counted),
                "tokens_added": counted[counting.TOKENS],
                "latency_p50": latency(counted, 0.5),
                "latency_p95": latency(counted, 0.95),
                "memories": held,
            }
        )
    return rows


async def _mining(call: Call, days: Sequence[date]) -> Json:
    """In days of UTC, as the caps are."""
    spent, calls, tokens = await spending.since(call.database, call.whose, days[0]), Counter[date](), Counter[date]()
    for one in spent:
        calls[one.day] += one.calls
        tokens[one.day] += one.tokens
    rows = sorted(spent, key=lambda one: (one.day, one.tokens), reverse=True)[:_MOST_ITEMS]
    return {
        "calls": calls.total(),
        "tokens": tokens.total(),
        "daily": [{"date": str(one.day), "user": one.user, "calls": one.calls, "tokens": one.tokens} for one in rows],
        "totals": [{"date": str(day), "calls": calls[day], "tokens": tokens[day]} for day in days],
        "model": call.settings.mining.model,
        "tokens_today": await spending.on(call.database, days[-1]),
        **call.settings.mining.model_dump(include={"daily_tokens", "daily_tokens_per_user"}),
    }


async def _items(call: Call, since: datetime) -> Json:
    database, owner = call.database, call.owner
    counted = await counts.of_items(database, owner, since)
    shown = of_kind(counted, counting.SHOWN)
    ids = [id for id, _ in shown.most_common(_MOST_ITEMS)]

    def figures(id: str, text: str, kinds: dict[str, str]) -> Json:
        return {"id": id, "text": text, "shown": shown[id]} | {by: counted[f"{kinds[by]}:{id}"] for by in kinds}

    memories, instructions = [], []
    for memory in await MEMORIES.by_id(database, owner, ids):
        row, used = figures(memory.id, memory.text, counting.MOVED), min(memory.uses, shown[memory.id])
        memories.append(row | {"used": used, "effectiveness": max(0, used - row["down"]) / row["shown"]})
    for given in await INSTRUCTIONS.by_id(database, owner, ids) + await INSTRUCTIONS.by_id(
        database, owner.everyone, ids
    ):
        # Whether a reply followed an instruction cannot be told from its words, so it has the replies' votes.
        row = figures(given.id, given.text, counting.SHOWN_FOR)
        votes = row["up"] + row["down"]
        instructions.append(row | {"used": None, "effectiveness": row["up"] / votes if votes else None})
    both = {"memories": memories, "instructions": instructions}
    return {name: sorted(rows, key=lambda row: -row["shown"]) for name, rows in both.items()}


OPERATIONS = [
    Operation("GET", "/analytics", analytics, "Usage and effectiveness", "user days timezone"),
]
