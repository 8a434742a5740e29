"""What erasing one user costs, among few and among many: python -m tests.benchmarks.erasure [USERS ...]

The gateway is real but for its embedding model: random vectors fill the index sooner, and are as large. Linux only.
"""

import json
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

import numpy as np

from gateway.domain.caller import Owner
from gateway.models.encoder import unit
from gateway.storage import memories
from gateway.storage.memories import MEMORIES
from tests.support import Gateway, Provider, memory

MEMORIES_EACH, ERASED = 7, 7


def written():
    """Bytes that this process has sent on their way to the disk."""
    return int(Path("/proc/self/io").read_text().split("write_bytes:")[1].split()[0])


def fill(gateway, users):
    chance, parts = np.random.default_rng(0), gateway.parts

    async def embed(*_):
        return unit(chance.normal(size=parts.embedder.dimensions))

    async def copy_to(user):
        async with parts.database.transaction(owner := Owner("default", user)) as tx:
            for row in await MEMORIES.select(tx, Owner("default", "first"), ""):
                await memories.add(tx, owner, row)

    parts.embedder.embed = embed
    gateway.user("first").load([memory(f"Locker {n} at the pool in Tartu is mine.") for n in range(MEMORIES_EACH)])
    for number in range(users - 1):
        gateway.run(copy_to(f"user-{number}"))
    while gateway.admin("GET", "/status").json["pending_jobs"]:
        time.sleep(0.5)
    while gateway.run(parts.index.tidy(True)):
        pass


def erase(gateway, user):
    """Until no byte is left: seconds, seconds of the processor, and megabytes written."""
    # The rest after the last copy, and what that left to write, are not this erasure's.
    time.sleep(0.6)
    gateway.run(gateway.parts.index.flush())
    before = time.perf_counter(), time.process_time(), written()
    assert gateway.user(user).admin("DELETE", "/users").status == 200
    while gateway.run(gateway.parts.indexer.progress()).waiting or gateway.run(gateway.parts.erasures.is_pending()):
        time.sleep(0.02)
    return time.perf_counter() - before[0], time.process_time() - before[1], (written() - before[2]) / 1e6


def main(sizes):
    with ExitStack() as stack:
        provider, gateways = stack.enter_context(closing(Provider())), {}
        for users in sizes:
            gateways[users] = Gateway(provider, Path(stack.enter_context(tempfile.TemporaryDirectory()))).start()
            stack.callback(gateways[users].stop)
            fill(gateways[users], users)
        for who, name in (("a user", "user"), ("a user never seen", "stranger")):
            # In turns, so that a busy moment of the machine's falls on all.
            rounds = [{users: erase(one, f"{name}-{n}") for users, one in gateways.items()} for n in range(ERASED)]
            for users in sizes:
                medians = (round(median(each), 3) for each in zip(*(costs[users] for costs in rounds), strict=True))
                figures = dict(zip(("seconds", "processor seconds", "MB written"), medians, strict=True))
                print(json.dumps({"users": users, "erased": who, **figures}), flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [500, 5000])
