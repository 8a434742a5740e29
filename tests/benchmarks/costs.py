"""What one request, and one turn's background work, cost the parts that all gateways share.

TEST_POSTGRES_URL=postgresql://... python -m tests.benchmarks.costs

Nothing else may write to that server meanwhile, since it has one log. The index is qdrant-client's local mode
behind the code for a server, and its bytes are those of each call's arguments and answer as JSON.
"""

import asyncio
import random
import re
import socket
import sys
import tempfile
import threading
import time
import warnings
from collections import Counter
from contextlib import ExitStack, asynccontextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from unittest.mock import patch

import asyncpg
from pydantic_core import to_json
from qdrant_client import AsyncQdrantClient

from gateway.index.qdrant_server import QdrantServer
from gateway.storage.postgres import Postgres
from gateway.worker.loops import Worker
from tests.support import Gateway, Provider
from tests.support.postgres import POSTGRES_URL, Valve, fresh_database

USERS, EARLIER_TURNS, TURNS, TURNS_A_CHAT, IDLE_SECONDS = 10, 7, 3, 5, 5
FACTS = ["My {} loves {}.", "I bought {1} for my {0} last week.", "My {} has been teaching me about {}."]
QUESTIONS = ["What should I tell my {} about {}?", "How would you explain {1} to a {0} who is new to it?"]
PEOPLE = ["sister", "neighbour", "manager", "uncle", "daughter", "doctor", "landlord", "cousin"]
THINGS = ["orchids", "chess sets", "sourdough", "kayaks", "old maps", "jazz records", "telescopes", "bees", "tiles"]
SENTENCES = [f"With {thing}, a {person} does best to begin slowly." for thing in THINGS for person in PEOPLE]

counted, in_worker, may_work = Counter(), ContextVar("in_worker", default=False), threading.Event()


class Meter(Valve):
    def _pass(self, source, target):
        with suppress(OSError), source:
            way = "from" if source.getpeername()[1] == self._server.port else "to"
            while data := source.recv(2**16):
                counted[f"bytes {way} PostgreSQL"] += len(data)
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)


class CountedIndex:
    def __init__(self):
        self.client = AsyncQdrantClient(":memory:")

    def __getattr__(self, name):
        async def call(*args, **named):
            answer = await getattr(self.client, name)(*args, **named)
            counted["index searches" if name == "query_points" else "other index calls"] += 1
            counted["index points written"] += sum(bool(point.id) for point in args[1]) if name == "upsert" else 0
            counted["bytes to the index"] += len(to_json([args, named], exclude_none=True))
            counted["bytes from the index"] += len(to_json(answer, exclude_none=True))
            return answer

        return call


def counting(send):
    async def counted_send(connection, sql, *args, **named):
        counted["statements"] += 1
        counted["transactions"] += sql.startswith("BEGIN")
        for mode, keys in re.findall(r"xact_lock(_shared)?\(key\) FROM unnest\(ARRAY\[(.*?)\]", sql):
            counted["shared locks" if mode else "exclusive locks"] += keys.count(",") + 1
        if "pg_try_advisory_xact_lock_shared" in sql:
            counted.update(dict.fromkeys(("shared locks", "exclusive locks"), len(args[0])))
        counted["exclusive locks"] += "xact_lock($1)" in sql
        return await send(connection, sql, *args, **named)

    return counted_send


def instrument(stack, index):
    """Counts, and a way to stop the worker at its next use of the database."""
    loop, acquired = Worker._loop, Postgres._acquired

    async def marked(*args):
        in_worker.set(True)
        await loop(*args)

    @asynccontextmanager
    async def gated(database):
        while in_worker.get() and not may_work.is_set():
            await asyncio.sleep(0.02)
        async with acquired(database) as connection:
            yield connection

    stack.enter_context(patch.object(Worker, "_loop", marked))
    stack.enter_context(patch.object(Postgres, "_acquired", gated))
    stack.enter_context(patch.object(QdrantServer, "at", lambda url, key, name: QdrantServer(index, name)))
    for name in ("execute", "fetch", "fetchval"):
        stack.enter_context(patch.object(asyncpg.Connection, name, counting(getattr(asyncpg.Connection, name))))


def ask(url, sql):
    """Not counted."""

    async def once():
        connection = await asyncpg.connect(url)
        try:
            return await connection.fetchrow(sql)
        finally:
            await connection.close()

    return asyncio.run(once())


def cost_of(url, work):
    def now():
        return counted + Counter({"bytes logged": int(ask(url, "SELECT pg_current_wal_insert_lsn() - '0/0'")[0])})

    before = now()
    work()
    return now() - before


def stored(url):
    ask(url, "VACUUM FULL")
    return ask(url, "SELECT pg_database_size(current_database()), pg_total_relation_size('traces')")


def measure(gateway, url):
    chance, users = random.Random(1), [gateway.user() for _ in range(USERS)]

    def talk(turn):
        for user in users:
            forms = [chance.choice(FACTS)] * (chance.random() < 0.4) + [chance.choice(QUESTIONS)]
            text = " ".join(form.format(chance.choice(PEOPLE), chance.choice(THINGS)) for form in forms)
            reply = " ".join(chance.sample(SENTENCES, 10))
            assert user.say(text, str(turn // TURNS_A_CHAT), reply=reply).memory_status == "injected"
        gateway.run(gateway.parts.traces.flush())

    def work():
        may_work.set()
        # Asking the gateway would be counted.
        while ask(url, "SELECT COUNT(*) FROM jobs")[0] or index_lags():
            time.sleep(0.1)

    def index_lags():
        return gateway.parts.index.position.followed < ask(url, "SELECT MAX(seq) FROM changes")[0]

    empty = stored(url)
    for turn in range(EARLIER_TURNS):
        talk(turn)
        work()
    request, background = Counter(), Counter()
    for turn in range(EARLIER_TURNS, EARLIER_TURNS + TURNS):
        may_work.clear()
        request += cost_of(url, lambda turn=turn: talk(turn))
        background += cost_of(url, work)
    idle = cost_of(url, lambda: time.sleep(IDLE_SECONDS))

    print("| | A request | Its background work | A second with no traffic |\n|---|--:|--:|--:|")
    for name in sorted(request | background):
        each = request[name] / USERS / TURNS, background[name] / USERS / TURNS, idle[name] / IDLE_SECONDS
        print(f"| {name} | {' | '.join(f'{one:,.{int(one < 100)}f}' for one in each)} |")
    whole, traces = (
        (end - start) / USERS / (EARLIER_TURNS + TURNS) for start, end in zip(empty, stored(url), strict=True)
    )
    print(f"\nStored in PostgreSQL for a turn, with indexes: {whole - traces:,.0f} bytes, and {traces:,.0f} of trace.")


def main():
    if not POSTGRES_URL:
        sys.exit("Set TEST_POSTGRES_URL to a server on which a database may be made.")
    warnings.filterwarnings("ignore", ".*[Ll]ocal (Qdrant|mode)")
    may_work.set()
    with ExitStack() as stack:
        url, folder = stack.enter_context(fresh_database()), Path(stack.enter_context(tempfile.TemporaryDirectory()))
        instrument(stack, CountedIndex())
        stack.callback((provider := Provider()).close)
        sections = {"storage": {"url": stack.enter_context(Meter(url)).url}, "index": {"url": "http://127.0.0.1:1"}}
        stack.callback((gateway := Gateway(provider, folder, **sections)).stop)
        stack.callback(may_work.set)
        measure(gateway.start(), url)


if __name__ == "__main__":
    main()
