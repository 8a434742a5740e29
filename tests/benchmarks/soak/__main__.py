"""Faults and kills under load, and what is left after them: python -m tests.benchmarks.soak [--kills 200] [--minutes 3]

The kills come first. Then one gateway serves for some minutes, to show its resident memory (read from Linux's /proc).
"""

import argparse
import os
import random
import signal
import sys
import tempfile
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from gateway import Settings
from tests.benchmarks.soak.audit import audit_exports, audit_index
from tests.benchmarks.soak.provider import SoakProvider, Tally
from tests.benchmarks.soak.traffic import FATES, USERS, Traffic
from tests.support import PATIENCE, GatewayProcess, eventually
from tests.support.watching import children, is_alive, resident_mib

# Seconds that a process serves before it is killed.
LIFE = (0.2, 1.5)
VICTIMS = ("server", "worker", "server", "worker", "index")
MODULES = {"worker": "gateway.cli.processes.worker", "index": "gateway.index.process"}
# Of the turns before each kill, this many are all searched for.
AT_RISK = 10
# The embedded index grows with what it holds, so the last quarter may be this much above the one before.
MOST_GROWTH = 0.05
MOST_DEGRADED = 0.01


def kill_repeatedly(gateway, traffic, tally, kills):
    """Returns the turns that were acknowledged just before a kill."""
    chance, at_risk = random.Random(0), []
    for victim in islice(cycle(VICTIMS), kills):
        time.sleep(chance.uniform(*LIFE))
        # Just after a reply, while its turn is being mined and indexed.
        traffic.just_acknowledged.clear()
        traffic.just_acknowledged.wait(PATIENCE)
        time.sleep(chance.choice([0, chance.uniform(0, 0.05)]))
        family = children(gateway.pid)
        tally.add(f"kills of the {victim}")
        if victim == "server":
            traffic.gateway_up.clear()
            tally.add("kills")
            tally.add("crashes", gateway.stop(signal.SIGKILL) != -signal.SIGKILL)
            at_risk += traffic.acknowledged[-AT_RISK:]
            gateway.start()
            tally.add("orphans", sum(is_alive(pid) for pids in family.values() for pid in pids))
            traffic.gateway_up.set()
        else:
            [pid] = family[MODULES[victim]]
            os.kill(pid, signal.SIGKILL)
            at_risk += traffic.acknowledged[-AT_RISK:]
            # Traffic goes on meanwhile.
            eventually(partial(is_back, gateway, victim, pid))
    return at_risk


def is_back(gateway, victim, pid):
    return children(gateway.pid).get(MODULES[victim], [pid]) != [pid] and "worker" not in gateway.health()["faults"]


def watch_memory(gateway, seconds):
    """MiB, each second."""
    samples = []
    for _ in range(round(seconds)):
        time.sleep(1)
        samples.append(resident_mib(gateway.pid))
    return samples


def soak(gateway, provider, tally, kills, seconds):
    """Rows of a name, a figure, and whether that is as it must be."""
    with Traffic(gateway, provider, tally) as traffic:
        at_risk = kill_repeatedly(gateway, traffic, tally, kills)
        so_far, degraded = tally["requests"], tally["degraded"]
        resident = watch_memory(gateway, seconds)
        calm, degraded_later = tally["requests"] - so_far, tally["degraded"] - degraded
    gateway.settle()
    turns, failed = traffic.acknowledged, gateway.admin("GET", "/status").json["failed_jobs"]
    found, (searched, missed) = audit_exports(gateway, turns), audit_index(gateway, turns, at_risk)
    quarter = len(resident) // 4
    before, last = median(resident[-2 * quarter : -quarter]), median(resident[-quarter:])
    by_minute = " ".join(f"{median(resident[at : at + 60]):.0f}" for at in range(0, len(resident), 60))

    def none(name, count):
        return name, count, count == 0

    def some(name, count):
        return name, count, count > 0

    return [
        some(f"requests, by {USERS} users", tally["requests"]),
        ("  a second, after the kills", f"{calm / len(resident):.1f}", True),
        ("  with a fault", ", ".join(f"{fate}: {tally[fate]}" for fate in FATES if fate != "whole"), True),
        ("  cut by a kill", tally["cut by a kill"], True),
        none("  failed with no cause", tally["unexplained"]),
        ("  degraded, among the kills", degraded, True),
        ("  degraded, after them", degraded_later, degraded_later <= MOST_DEGRADED * calm),
        *(some(f"kills of the {victim}", tally[f"kills of the {victim}"]) for victim in dict.fromkeys(VICTIMS)),
        none("  processes that outlived their server", tally["orphans"]),
        none("  of a process that had died", tally["crashes"]),
        some("turns acknowledged", len(turns)),
        none("  human message lost", found["lost messages"]),
        none("  reply lost", found["lost replies"]),
        none("  stored twice", found["stored twice"]),
        some("messages stored", found["messages"]),
        none("  not mined", found["unmined"]),
        none("  failed jobs", failed),
        some("facts acknowledged", found["facts"]),
        some("  that became a memory", found["facts mined"]),
        none("  that became two", found["facts mined twice"]),
        some("prompts at the provider", tally["prompts"]),
        some("  with the user's own token recalled", tally["prompts with recall"]),
        none("  with another user's token", tally["crossed prompts"]),
        none("exports with another user's token", found["crossed exports"]),
        some("turns searched for", searched),
        none("  not found", missed),
        ("resident MiB, after the kills, by minute", by_minute, True),
        (
            "  its last quarter, on the one before",
            f"{last:.1f} on {before:.1f} ({last / before - 1:+.1%})",
            last <= before * (1 + MOST_GROWTH),
        ),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--kills", type=int, default=200)
    args = parser.parse_args()
    if not (0.25 <= args.minutes <= 24 * 60 and len(VICTIMS) <= args.kills <= 10_000):
        parser.error(f"--minutes must be from 0.25 to 1440, and --kills from {len(VICTIMS)} to 10000")
    tally = Tally()
    provider = SoakProvider(tally)
    with tempfile.TemporaryDirectory() as folder:
        # The harness would wait longer than the default does, and so hide degraded requests.
        gateway = GatewayProcess(provider, Path(folder), recall={"timeout": Settings().recall.timeout})
        try:
            rows = soak(gateway.start(), provider, tally, args.kills, 60 * args.minutes)
        finally:
            gateway.stop()
            provider.close()
    for name, figure, is_met in rows:
        print(f"{name:42}{figure}{'' if is_met else '   MISS'}")
    return not all(is_met for _, _, is_met in rows)


if __name__ == "__main__":
    sys.exit(main())
