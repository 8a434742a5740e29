"""The clients: people in conversations, streams side by side, and streams held open."""

import asyncio
import json
import re
import time
from dataclasses import dataclass, field
from itertools import islice
from statistics import median

import aiohttp

from tests.benchmarks.speed.provider import CHUNKS
from tests.benchmarks.speed.stores import USER
from tests.support import assistant, human, system

REQUESTS, TURNS, AT_ONCE = 240, 6, 32
# Streams are timed in turns of so many seconds, since the machine's speed drifts.
ROUNDS, STREAMING = 3, 5
# Seconds between a reply and the next request of its conversation: enough for either to end its background work.
PAUSE = 0.06
_PROMPT = system("You are a helpful assistant.")


@dataclass
class Talk:
    """Conversations of six turns, each request with the transcript so far."""

    server: object
    headers: dict = field(default_factory=dict)
    times: list = field(default_factory=list)
    stages: list = field(default_factory=list)
    # Requests on which memory was on; and of those, the ones that were degraded or lacked their planted answer.
    remembered: int = 0
    short: int = 0
    planted: int = 0
    _transcript: list = field(default_factory=list)

    def median_of(self, *stages):
        return median(sum(one[name] for name in stages) for one in self.stages)

    def post(self, session, messages, **fields):
        url, headers = f"http://127.0.0.1:{self.server.port}/v1/chat/completions", {"X-User-Id": USER} | self.headers
        return session.post(url, json={"model": "instant", "messages": [_PROMPT, *messages], **fields}, headers=headers)

    async def say(self, session, query):
        if len(self._transcript) == 2 * TURNS:
            self._transcript.clear()
        self._transcript.append(human(query.text))
        start = time.perf_counter()
        async with self.post(session, self._transcript, **_expecting(query)) as response:
            body = await response.read()
        self.times.append((time.perf_counter() - start) * 1000)
        self._count(response, body, query)
        self._transcript.append(assistant(json.loads(body)["choices"][0]["message"]["content"]))

    async def stream(self, session, query):
        async with self.post(session, [human(query.text)], stream=True, **_expecting(query)) as response:
            body = await response.read()
        self._count(response, body, query)
        assert _is_whole(body), body[-300:]

    def _count(self, response, body, query):
        assert response.status == 200, body
        if (status := response.headers.get("X-Memory-Status", "off")) != "off":
            self.remembered += 1
            self.planted += bool(query.expects)
            self.short += status != "injected" or b"Missed" in body
            stages = dict(re.findall(r"(\w+);dur=([\d.]+)", response.headers["Server-Timing"]))
            self.stages.append({name: float(milliseconds) for name, milliseconds in stages.items()})


async def in_turn(talks, queries, requests, pause):
    """Each takes a conversation and then the next does, so that the machine's drift is the same for all."""
    async with _session() as session:
        for _ in range(requests // TURNS):
            for talk in talks:
                for _ in range(TURNS):
                    await talk.say(session, next(queries))
                    await asyncio.sleep(pause)
                await asyncio.sleep(0.05)


def alike(queries, talks):
    """For `in_turn`, so that each of so many talks has the same conversations."""
    while conversation := list(islice(queries, TURNS)):
        yield from conversation * talks


async def streams_a_second(talk, queries, seconds, finish):
    """As the clients see it; and with the time for `finish` too, so that work put off counts."""
    start = time.perf_counter()

    async def client(session):
        done = 0
        while time.perf_counter() - start < seconds:
            await talk.stream(session, next(queries))
            done += 1
        return done

    async with _session() as session:
        done = sum(await asyncio.gather(*(client(session) for _ in range(AT_ONCE))))
    seen = done / (time.perf_counter() - start)
    finish()
    return seen, done / (time.perf_counter() - start)


async def held_open(talk, provider, queries, streams):
    """How many were open at one time, and then ended whole."""
    opening = asyncio.Semaphore(AT_ONCE)

    async def begin(session):
        async with opening:
            response = await talk.post(session, [human(next(queries).text)], stream=True, stop="hold")
            return await response.content.readany(), response

    async def end(begun):
        return not isinstance(begun, Exception) and _is_whole(begun[0] + await begun[1].read())

    async with _session() as session:
        begun = await asyncio.gather(*(begin(session) for _ in range(streams)), return_exceptions=True)
        await asyncio.sleep(2)
        await session.get(f"http://127.0.0.1:{provider.port}/")
        return (await asyncio.gather(*map(end, begun), return_exceptions=True)).count(True)


def _session():
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout(300))


def _expecting(query):
    return {"stop": query.expects} if query.expects else {}


def _is_whole(body):
    return body.count(b"data: ") > CHUNKS and body.rstrip().endswith(b"[DONE]")
