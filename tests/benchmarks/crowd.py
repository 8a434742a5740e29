"""Many users, flat out: python -m tests.benchmarks.crowd [--users 50] [--seconds 60]

Each states a fact and at once asks for it in a new conversation, over and over, on default settings.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path
from statistics import quantiles

import aiohttp
import uvloop

from tests.benchmarks.soak.traffic import SUBJECTS
from tests.benchmarks.speed import servers
from tests.support import human

MOST_DEGRADED = 0.05


async def person(session, port, number, until, seen, times):
    async def say(text, conversation, **fields):
        headers, start = {"X-User-Id": f"user-{number}", "X-Conversation-Id": conversation}, time.perf_counter()
        body = {"model": "instant", "messages": [human(text)], **fields}
        async with session.post(f"http://127.0.0.1:{port}/v1/chat/completions", json=body, headers=headers) as reply:
            said = await reply.read()
        assert reply.status == 200, said
        times.append(time.perf_counter() - start)
        seen[reply.headers["X-Memory-Status"]] += 1
        return reply.headers["X-Memory-Status"], said

    for turn in count():
        if time.perf_counter() > until:
            return
        (statement, question), token = SUBJECTS[(number + turn) % len(SUBJECTS)], f"Zq{number:03}f{turn:04}"
        await say(statement.format(token), f"told-{turn}")
        # The provider answers "Missed" if the prompt lacks the words in `stop`.
        status, said = await say(question, f"asked-{turn}", stop=token)
        seen["facts"] += 1
        seen["missed in silence"] += b"Missed" in said and status != "degraded"


async def crowd(gateway, users, seconds):
    seen, times, backlog, until = Counter(), [], [], time.perf_counter() + seconds
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        people = asyncio.gather(*(person(session, gateway.port, n, until, seen, times) for n in range(users)))
        for _ in range(12):
            await asyncio.sleep(seconds / 12 * 0.98)
            backlog.append((await asyncio.to_thread(gateway.admin, "GET", "/status"))["pending_jobs"])
        await people
    return seen, times, backlog


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=50, choices=range(1, 501), metavar="1..500")
    parser.add_argument("--seconds", type=int, default=60, choices=range(5, 601), metavar="5..600")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.provider(work := Path(folder)) as provider,
        servers.serving(work, provider, work / "data") as gateway,
    ):
        seen, times, backlog = uvloop.run(crowd(gateway, args.users, args.seconds))
    cuts, degraded = quantiles(times, n=20), seen["degraded"] / len(times)
    rows = [
        ("requests", f"{len(times)}, {len(times) / args.seconds:.0f} a second", True),
        ("  seconds each, median and p95", f"{cuts[9]:.2f}, {cuts[-1]:.2f}", True),
        ("  degraded", f"{seen['degraded']} ({degraded:.1%})", degraded <= MOST_DEGRADED),
        ("facts asked for", seen["facts"], seen["facts"] > 0),
        ("  missing, and not degraded", seen["missed in silence"], not seen["missed in silence"]),
        ("pending jobs, over time", " ".join(map(str, backlog)), max(backlog[-4:]) <= 1.5 * max(backlog[:6]) + 20),
    ]
    for name, figure, is_met in rows:
        print(f"{name:34}{figure}{'' if is_met else '   MISS'}")
    return not all(is_met for _, _, is_met in rows)


if __name__ == "__main__":
    sys.exit(main())
