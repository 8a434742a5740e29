"""This checkout beside another installed gateway, each on a store that it built itself."""

from contextlib import ExitStack
from itertools import tee
from statistics import median, quantiles

import uvloop

from tests.benchmarks.speed import corpus, load, mining, servers, stores
from tests.benchmarks.speed.load import PAUSE, REQUESTS, ROUNDS, STREAMING, Talk
from tests.support.watching import peak_mib


def measure(work, other, messages):
    with servers.provider(work) as provider:
        built = {product: stores.usual(work, provider, messages, product) for product in (servers.OURS, other)}
        starts = {product.name: [] for product in built}
        for _ in range(ROUNDS):
            for product, store in built.items():
                with servers.gateway(work, provider, store, product) as gateway:
                    starts[product.name].append(gateway.seconds_to_start)
        with ExitStack() as stack:
            gateways = {
                product.name: stack.enter_context(servers.gateway(work, provider, store, product))
                for product, store in built.items()
            }
            found = _under_load(provider, gateways, corpus.queries(messages))
        found["start"] = {name: median(seconds) for name, seconds in starts.items()}
        return found | {"mining": mining.measure(work, provider, built, messages)}


def _under_load(provider, gateways, queries):
    def timed(requests, pause, label=""):
        talks = {name + label: Talk(server) for name, server in ({"provider": provider} | gateways).items()}
        uvloop.run(load.in_turn(list(talks.values()), load.alike(queries, len(talks)), requests, pause))
        return talks

    # Warms them up.
    timed(2 * load.TURNS, PAUSE)
    talks = timed(REQUESTS, PAUSE) | timed(REQUESTS, 0, ", no pause")
    streams, rates = {name: Talk(one) for name, one in gateways.items()}, {name: [] for name in gateways}
    asked = dict(zip(gateways, tee(queries, len(gateways)), strict=True))
    for _ in range(ROUNDS):
        for name, talk in streams.items():
            rates[name].append(uvloop.run(load.streams_a_second(talk, asked[name], STREAMING, talk.server.settle)))
    served = {name: (talks[name], talks[f"{name}, no pause"], streams[name]) for name in gateways}
    return {
        "median": {name: median(talk.times) for name, talk in talks.items()},
        "p95": {name: quantiles(talk.times, n=20)[-1] for name, talk in talks.items()},
        "streams": {name: [*map(median, zip(*rounds, strict=True))] for name, rounds in rates.items()},
        "peak": {name: peak_mib(one.pid) for name, one in gateways.items()},
        "short": {
            name: (sum(talk.short for talk in theirs), sum(talk.remembered for talk in theirs))
            for name, theirs in served.items()
        },
    }
