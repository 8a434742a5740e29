"""Figures that outlive traces: amounts by user, quarter of an hour and name. Any time zone's day is whole quarters."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import chain, groupby, pairwise

from gateway.domain.caller import Owner
from gateway.storage.database import Session, marks, unless_busy
from gateway.storage.table import OWNED, of_user_or_app, to_column, to_time

# By period and name.
Amounts = Counter[tuple[int, str]]
# A name that starts with this ends in the id of a memory or an instruction.
OF_AN_ITEM = "#"
MOST_DAYS = 366
_PERIOD = 15 * 60 * 1_000_000
_BATCH = 200


def period_of(at: datetime) -> int:
    return int(to_column(at)) // _PERIOD


def start_of(period: int) -> datetime:
    return to_time(period * _PERIOD)


def at(time: datetime, by_name: Mapping[str, int]) -> Amounts:
    period = period_of(time)
    return Counter({(period, name): amount for name, amount in by_name.items()})


async def add(tx: Session, by_owner: Mapping[Owner, Amounts]) -> None:
    # In one order for all: every gateway adds to an app's own rows.
    rows = sorted((*owner, *key, amount) for owner, its in by_owner.items() for key, amount in its.items() if amount)
    for first in range(0, len(rows), _BATCH):
        some = rows[first : first + _BATCH]
        sql = f"""
            INSERT INTO counts (app, user_id, scope, period, name, amount)
            VALUES {",".join(["(?, ?, '', ?, ?, ?)"] * len(some))}
            ON CONFLICT (app, user_id, period, name) DO UPDATE SET amount = counts.amount + excluded.amount"""
        await tx.run(sql, *chain(*some))


async def take(tx: Session, owner: Owner) -> Amounts:
    """Removes them."""
    rows = await tx.run(f"DELETE FROM counts WHERE {OWNED} RETURNING period, name, amount", *owner)
    return Counter({(period, name): amount for period, name, amount in rows})


async def is_empty(session: Session) -> bool:
    return not await session.run("SELECT 1 FROM counts LIMIT 1")


async def prune(tx: Session, now: datetime) -> None:
    old = unless_busy("counts", "app, user_id, period, name", "period < ?")
    await tx.run(f"DELETE FROM counts WHERE {old}", period_of(now - timedelta(MOST_DAYS + 1)))


async def by_day(session: Session, whose: Owner, midnights: Sequence[datetime]) -> list[Counter[str]]:
    """For each day between two midnights, all but the items' counts. With no user, all of the app's."""
    sql = f"""
        SELECT (period - ?) / ? AS day, name, SUM(amount) FROM counts
        WHERE {of_user_or_app(whose)} AND period >= ? AND period < ? AND name NOT LIKE '{OF_AN_ITEM}%'
        GROUP BY day, name"""
    days: list[Counter[str]] = []
    # One query for each run of days of one length: the clocks change twice a year.
    for length, same in groupby(pairwise(map(period_of, midnights)), lambda day: day[1] - day[0]):
        starts = [start for start, _ in same]
        run = [Counter[str]() for _ in starts]
        for day, name, amount in await session.run(sql, starts[0], length, *whose, starts[0], starts[-1] + length):
            run[day][name] = int(amount)
        days += run
    return days


async def of_items(session: Session, owner: Owner, since: datetime) -> Counter[str]:
    sql = f"""
        SELECT name, SUM(amount) FROM counts WHERE {OWNED} AND period >= ? AND name LIKE '{OF_AN_ITEM}%'
        GROUP BY name"""
    return Counter({name: int(amount) for name, amount in await session.run(sql, *owner, period_of(since))})


async def of_no_user(session: Session, apps: Collection[str], since: datetime) -> dict[str, Counter[str]]:
    """By app."""
    sql = f"""
        SELECT app, name, SUM(amount) FROM counts WHERE app IN ({marks(apps)}) AND user_id = '' AND period >= ?
        GROUP BY app, name"""
    found = {app: Counter[str]() for app in apps}
    for app, name, amount in await session.run(sql, *apps, period_of(since)):
        found[app][name] = int(amount)
    return found


async def memories_made(session: Session, whose: Owner, now: datetime) -> list[tuple[datetime, int]]:
    """How many of the memories that hold now were made in each period."""
    sql = f"""
        SELECT created_at / {_PERIOD} AS period, COUNT(*) FROM memories
        WHERE {of_user_or_app(whose)} AND status = 'active' AND (expires_at IS NULL OR expires_at > ?)
        GROUP BY period"""
    return [(start_of(period), count) for period, count in await session.run(sql, *whose, to_column(now))]
