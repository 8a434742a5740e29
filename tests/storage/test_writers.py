"""Writers side by side on PostgreSQL. Each test has two gateways' connections to one database."""

import asyncio
import random
from contextlib import AsyncExitStack, aclosing
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

import pytest

from gateway.domain.caller import Owner
from gateway.domain.errors import StoreError
from gateway.domain.messages import Place
from gateway.ids import owner_key
from gateway.memory import merging
from gateway.runtime.trace_writer import TraceWriter
from gateway.settings.schema import Storage
from gateway.storage import changes, counts, passes, revisions, traces, users
from gateway.storage.connect import open_database
from gateway.storage.database import EVERY_APP
from tests.support import PATIENCE
from tests.support.postgres import PGBOUNCER_URL, POSTGRES_URL, fresh_database

pytestmark = pytest.mark.skipif(not POSTGRES_URL, reason="needs TEST_POSTGRES_URL")
ANA, BEN, CAI = (Owner("app", name) for name in ("ana", "ben", "cai"))
NOW = datetime.now(UTC)
LOG = "INSERT INTO changes (app, user_id, scope, kind, subject) VALUES (?, ?, '', 'memory', 0) RETURNING seq"
TRACE = "INSERT INTO traces VALUES (DEFAULT, ?, ?, '', ?, '', '', '', '', 0, 0, 0, '[]', 'copy', '{}')"


@pytest.fixture(params=["direct", *(["pooled"] if PGBOUNCER_URL else [])])
def on_two(request, tmp_path):
    async def run(url, scene):
        settings = Storage(url=url, data_dir=tmp_path)
        async with AsyncExitStack() as stack, asyncio.timeout(PATIENCE):
            pair = await asyncio.gather(open_database(settings), open_database(settings))
            await scene(*[await stack.enter_async_context(aclosing(one)) for one in pair])

    with fresh_database() as url:
        if request.param == "pooled":
            url = urlsplit(PGBOUNCER_URL)._replace(path=urlsplit(url).path, query="").geturl()
        yield lambda scene: asyncio.run(run(url, scene))


async def write(database, *owners):
    async with database.transaction(*owners) as tx:
        return (await tx.run(LOG, *owners[0]))[0][0]


async def erase(database, owner):
    async with database.transaction(owner) as tx:
        await users.remove(tx, owner)
        await changes.log_erasure(tx, owner_key(owner), "erasure")


async def waiting(database, work):
    """Starts it, and returns once the server has it waiting for a lock."""
    task = asyncio.create_task(work)
    sql = "SELECT 1 FROM pg_locks JOIN pg_database d ON d.oid = database WHERE datname = current_database()"
    while not await database.run(f"{sql} AND NOT granted"):
        assert not task.done(), f"it did not wait: {task.result()}"
    return task


async def amounts(database):
    return dict(await database.run("SELECT user_id, SUM(amount) FROM counts GROUP BY user_id"))


def test_a_held_user_holds_up_only_their_own_writers_however_many(on_two):
    async def scene(here, there):
        async with here.transaction(ANA) as tx:
            await tx.run(LOG, *ANA)
            queued = [asyncio.create_task(write(one, ANA)) for one in (here, there) * 40]
            queued.append(await waiting(here, write(there, BEN, ANA)))
            for one in (here, there):
                await write(one, BEN)
                await erase(one, CAI)
            assert not any(task.done() for task in queued)
        assert len(set(await asyncio.gather(*queued))) == 81

    on_two(scene)


def test_more_held_users_than_connections_leave_room_for_another(on_two):
    async def scene(here, there):
        held = [Owner("app", str(number)) for number in range(20)]
        async with here.transaction(*held):
            queued = [asyncio.create_task(write(there, owner)) for owner in held]
            await write(there, BEN)
            assert not any(task.done() for task in queued)
        await asyncio.gather(*queued)

    on_two(scene)


def test_writers_of_one_user_take_turns_in_whatever_order_they_name_several(on_two):
    async def add_one(database, owners):
        async with database.transaction(*owners) as tx:
            [(floor,)] = await tx.run("SELECT log_floor FROM store")
            await tx.run("UPDATE store SET log_floor = ?", floor + 1)

    async def scene(*pair):
        orders = [(ANA,), (ANA, BEN), (BEN, ANA), (CAI, ANA, BEN), (ANA.everyone,), (EVERY_APP,)] * 5
        await asyncio.gather(*(add_one(one, owners) for owners in orders for one in pair))
        assert (await pair[0].run("SELECT log_floor FROM store"))[0][0] == 60

    on_two(scene)


def test_what_is_the_whole_apps_waits_for_its_users_and_does_not_stop_them_meanwhile(on_two):
    async def scene(here, there):
        async with here.transaction(ANA):
            await write(there, Owner("other app", ""))
            for_all = await waiting(here, write(there, ANA.everyone))
            await write(here, BEN)
            assert not for_all.done()
        await for_all

    on_two(scene)


def test_a_gateway_of_an_earlier_release_takes_turns_with_us(on_two):
    async def scene(here, there):
        async with here.snapshot() as earlier:
            await earlier.run("SELECT pg_advisory_xact_lock(1835363695)")
            ours = await waiting(here, write(there, ANA))
        await ours

    on_two(scene)


def test_the_log_is_settled_up_to_the_first_open_write(on_two):
    async def scene(here, there):
        async with here.transaction(CAI) as elsewhere, AsyncExitStack() as stack:
            await revisions.renew(elsewhere, CAI)
            # The transaction that began first draws the later number.
            async with here.transaction(BEN) as older:
                await revisions.renew(older, BEN)
                first = await write(there, ANA)
                await (await stack.enter_async_context(there.transaction(ANA))).run(LOG, *ANA)
                [(last,)] = await older.run(LOG, *BEN)
            assert [await one.settled("changes") for one in (here, there) * 2] == [first] * 4
            await stack.aclose()
            assert await here.settled("changes") == last

    on_two(scene)


def test_a_follower_of_the_log_misses_nothing(on_two):
    chance, committed, followed, steps = random.Random(1), [], [], set()

    async def writer(database, owner):
        # They stop only once the follower has got on among them.
        while len(steps) < 20:
            try:
                async with database.transaction(owner) as tx:
                    [(seq,)] = await tx.run(LOG, *owner)
                    await asyncio.sleep(chance.random() / 100)
                    if chance.random() < 0.2:
                        raise LookupError
                committed.append(seq)
            except LookupError:
                pass

    async def scene(*pair):
        writing = asyncio.gather(*(writer(pair[at % 2], Owner("app", str(at))) for at in range(10)))
        cursor, is_over = 0, False
        while not is_over:
            is_over = writing.done()
            end = max(await asyncio.gather(pair[0].settled("changes"), pair[0].settled("changes")))
            rows = await pair[0].run("SELECT seq FROM changes WHERE seq > ? AND seq <= ? ORDER BY seq", cursor, end)
            followed.extend(seq for (seq,) in rows)
            steps.add(cursor := end)
        await writing
        assert followed == sorted(committed)

    on_two(scene)


def test_erasures_commit_in_the_order_of_their_numbers(on_two):
    async def scene(here, there):
        async with here.transaction(ANA) as tx:
            await changes.log_erasure(tx, owner_key(ANA), "erasure")
            later = await waiting(here, erase(there, BEN))
            noted = await changes.last_erasure(there)
        await later
        assert await changes.erased_since(there, ANA, noted) == {"erasure"}

    on_two(scene)


def test_counts_pass_a_user_who_is_being_erased_and_leave_nothing_of_them(on_two):
    async def scene(here, there):
        writer = TraceWriter(there)
        for owner in (ANA, BEN, ANA.everyone):
            writer.count(owner, NOW, {"tokens": 1})
        async with here.transaction(ANA) as tx:
            await users.remove(tx, ANA)
            await writer.flush()
            assert await amounts(there) == {"ben": 1, "": 1}
            await changes.log_erasure(tx, owner_key(ANA), "erasure")
        await writer.flush()
        assert await amounts(there) == {"ben": 1, "": 1}

    on_two(scene)


def test_gateways_add_to_the_same_counts_in_any_order(on_two):
    async def count(database, names):
        writer = TraceWriter(database)
        for _ in range(5):
            for owner in (ANA, ANA.everyone):
                writer.count(owner, NOW, dict.fromkeys(names, 1))
            await writer.flush()
        return writer

    async def scene(here, there):
        names = [str(number) for number in range(600)]
        for writer in await asyncio.gather(count(here, names), count(there, names[::-1])):
            await writer.flush()
        assert await amounts(here) == {"ana": 6000, "": 6000}

    on_two(scene)


def test_tidying_passes_the_rows_that_a_user_holds(on_two):
    async def scene(here, there):
        for owner in (ANA, BEN):
            async with here.transaction(owner) as tx:
                await tx.run(TRACE, *owner, owner.user)
                await counts.add(tx, {owner: counts.at(NOW - timedelta(400), {"tokens": 1})})
                await passes.issue(tx, owner, NOW - timedelta(2), NOW - timedelta(1))
        async with here.transaction(ANA) as held:
            await users.remove(held, ANA)
            async with there.transaction() as tx:
                await traces.trim(tx, NOW, 0)
                await counts.prune(tx, NOW)
                await passes.issue(tx, CAI, NOW, NOW + timedelta(1))
            assert not await users.exists(there, BEN)

    on_two(scene)


def test_a_turn_that_follows_a_merge_is_not_stored_for_a_user_who_is_being_erased(on_two):
    async def follow(database):
        async with database.transaction(BEN) as tx:
            await merging.follow(tx, BEN, Place("c", 1, None, None, None, 0), 0)

    async def scene(here, there):
        async with here.transaction(ANA, BEN) as tx:
            await changes.log_merge(tx, ANA, BEN)
        async with here.transaction(ANA) as tx:
            await users.remove(tx, ANA)
            turn = await waiting(here, follow(there))
        with pytest.raises(StoreError, match="erased or merged again"):
            await turn

    on_two(scene)
