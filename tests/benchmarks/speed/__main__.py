"""The gateway beside the LiteLLM proxy and Mem0, in one run: python -m tests.benchmarks.speed

Linux only. The first run installs the peers and builds the stores in --work. --against needs no peers.
"""

import argparse
import asyncio
import sys
import time
from contextlib import ExitStack
from itertools import islice, repeat
from pathlib import Path
from statistics import median, quantiles

import uvloop
from platformdirs import user_cache_path

from gateway import Settings
from gateway.index.default_embedder import DefaultEmbedder
from gateway.models.local import Models
from tests.benchmarks.speed import comparison, corpus, load, mining, servers, stores
from tests.benchmarks.speed.load import PAUSE, REQUESTS, ROUNDS, STREAMING, Talk
from tests.benchmarks.speed.report import compared, panels, table
from tests.support.watching import peak_mib

SEARCHES, HELD = 60, 1000


def measure(work, messages, small):
    queries, found = corpus.queries(messages), {"messages": messages}
    with ExitStack() as stack:
        provider = stack.enter_context(servers.provider(work))
        # Builds Mem0's store, so that a peer that cannot run is known before anything is measured.
        mem0_times(work, provider, [], messages)
        usual = stores.usual(work, provider, messages)
        larger = {} if small else stores.larger(work, provider, messages)
        found["mining"] = mining.measure(work, provider, {servers.OURS: usual}, messages)["gateway"]
        litellm = stack.enter_context(servers.litellm(work, provider))
        gateway = stack.enter_context(servers.gateway(work, provider, usual))
        with ExitStack() as briefly:
            others = {name: briefly.enter_context(servers.gateway(work, provider, one)) for name, one in larger.items()}
            talks = {"provider": Talk(provider), "litellm": Talk(litellm), "gateway": Talk(gateway)}
            talks |= {name: Talk(one) for name, one in others.items()} | {"off": Talk(gateway, {"X-Memory": "off"})}
            talks |= {mode: Talk(gateway, {"X-Memory-Mode": mode}) for mode in ("session_recovery", "agent")}
            uvloop.run(load.in_turn([Talk(talk.server) for talk in talks.values()], queries, 2 * load.TURNS, PAUSE))
            uvloop.run(load.in_turn(list(talks.values()), queries, REQUESTS, PAUSE))
            found["peak"] = {name: peak_mib(one.pid) for name, one in others.items()}
        found["hit rate"] = gateway.admin("GET", "/analytics")["cache"]["hit_rate"]
        hurried = {f"{name}, no pause": Talk(talks[name].server) for name in ("provider", "litellm", "gateway")}
        uvloop.run(load.in_turn(list(hurried.values()), queries, REQUESTS, 0))

        streams = {
            name: Talk(talks[name].server, talks[name].headers) for name in ("provider", "litellm", "off", "gateway")
        }
        rates = {name: [] for name in streams}
        for _ in range(ROUNDS):
            for name, talk in streams.items():
                # Without memory the words do not matter, and thousands of streams would use up the new ones.
                asked = queries if name == "gateway" else repeat(corpus.Query("Tell me a story."))
                rates[name].append(uvloop.run(load.streams_a_second(talk, asked, STREAMING, gateway.settle)))
        found["streams"] = {name: [*map(median, zip(*rounds, strict=True))] for name, rounds in rates.items()}
        found["peak"] |= {"gateway": peak_mib(gateway.pid), "litellm": peak_mib(litellm.pid)}
        found["held"] = uvloop.run(load.held_open(Talk(gateway), provider, queries, HELD))
        gateway.settle()
        found["peak"]["held"] = peak_mib(gateway.pid)
        found["start"] = {"gateway": gateway.seconds_to_start, "litellm": litellm.seconds_to_start}

        talks |= hurried | {"importing": beside_an_import(gateway, queries)}
        # The same queries for both, one straight after another, and nothing stored.
        asked, alone = list(islice(queries, SEARCHES)), Talk(gateway, {"X-Memory": "read-only"})
        found["mem0"] = median(mem0_times(work, provider, asked, messages))
        uvloop.run(load.in_turn([alone], iter(asked), SEARCHES, 0))
    found["median"] = {name: median(talk.times) for name, talk in talks.items()}
    found["p95"] = {name: quantiles(talk.times, n=20)[-1] for name, talk in talks.items()}
    found["recall"] = alone.median_of("identify", "recall")
    found["recall in talk"] = talks["gateway"].median_of("identify", "recall")
    found["stages"] = {name: talks["gateway"].median_of(name) for name in ("identify", "recall", "rewrite", "record")}
    found["embedding"] = median(embedding_times(asked))
    everyone = [*talks.values(), *streams.values(), alone]
    return found | {name: sum(getattr(talk, name) for talk in everyone) for name in ("remembered", "short", "planted")}


def beside_an_import(gateway, queries):
    gateway.load("importer", corpus.history(stores.MESSAGES, 2))
    talk = Talk(gateway)
    uvloop.run(load.in_turn([talk], queries, REQUESTS // 2, PAUSE))
    assert gateway.admin("GET", "/status")["pending_jobs"] > 100, "the import ended before the requests did"
    gateway.admin("DELETE", "/users?user=importer")
    gateway.settle()
    return talk


def embedding_times(queries):
    async def timed():
        for query in queries:
            await asyncio.sleep(PAUSE)
            start = time.perf_counter()
            await embedder.embed(query.text)
            times.append((time.perf_counter() - start) * 1000)

    embedder, times = DefaultEmbedder(Models(other_languages=False)), []
    uvloop.run(timed())
    return times


def mem0_times(work, provider, queries, messages):
    said = [{"role": one["role"], "content": one["content"]} for one in corpus.history(messages, 0, planted=True)]
    given = {"messages": said, "queries": [query.text for query in queries]}
    given |= Settings().embedding.model_dump() | {"provider": f"http://127.0.0.1:{provider.port}/v1"}
    folder = stores.named(work, "mem0", messages, servers.PEERS, given["model"], given["file"])
    return servers.peer_script(work, "mem0_search.py", given, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=user_cache_path("memory-gateway") / "benchmark", metavar="DIR")
    parser.add_argument("--small", action="store_true", help="leave out the two larger stores")
    parser.add_argument("--against", metavar="COMMAND", help="only compare with another installed memory-gateway")
    parser.add_argument("--messages", type=int, default=stores.MESSAGES, metavar="N", help="in the user's store")
    args = parser.parse_args()
    if args.messages < 1:
        parser.error("--messages must be 1 or more")
    work = args.work.absolute()
    work.mkdir(parents=True, exist_ok=True)
    servers.allow_many_connections()
    if args.against is not None:
        other = servers.Product.installed(args.against, work)
        print(compared(comparison.measure(work, other, args.messages), args.against))
        return 0
    servers.install_peers(work)
    found = measure(work, args.messages, args.small)
    text, all_met = table(found)
    print(text)
    servers.peer_script(work, "chart.py", {"panels": panels(found), "file": str(work / "speed.png")})
    print(f"The chart is {work / 'speed.png'}")
    return not all_met


if __name__ == "__main__":
    sys.exit(main())
