"""What mining costs: time for a turn, and resident memory by the languages seen."""

import time
from contextlib import ExitStack
from statistics import median

import uvloop

from tests.benchmarks.speed import corpus, load, servers
from tests.benchmarks.speed.load import PAUSE, ROUNDS, Talk
from tests.support.watching import resident_mib

IMPORTED, SAID = 100, 24


def measure(work, provider, stores, messages):
    """In processes of their own, so that what other languages load weighs on no other row."""
    with ExitStack() as stack:
        gateways = {
            product.name: stack.enter_context(servers.gateway(work, provider, store, product, may_fetch=True))
            for product, store in stores.items()
        }
        _talk(gateways, corpus.queries(messages))
        rounds = [{name: _a_turn(one, 3 + at) for name, one in gateways.items()} for at in range(ROUNDS)]
        english = {name: resident_mib(one.pid) for name, one in gateways.items()}
        _talk(gateways, corpus.in_other_languages())
        return {
            name: {
                "turn": median(times[name] for times in rounds),
                "english": english[name],
                "others": resident_mib(one.pid),
            }
            for name, one in gateways.items()
        }


def _talk(gateways, queries):
    uvloop.run(load.in_turn([*map(Talk, gateways.values())], load.alike(queries, len(gateways)), SAID, PAUSE))
    for gateway in gateways.values():
        gateway.settle()


def _a_turn(gateway, seed):
    records = list(corpus.history(2 * IMPORTED, seed))
    start = time.perf_counter()
    gateway.load("importer", records)
    gateway.settle()
    return (time.perf_counter() - start) * 1000 / IMPORTED
