"""Faults and kills under load, and what is left after them: python -m tests.benchmarks.soak [--minutes 10]

The kills are in the first half. One process serves the second, to show its resident memory (read from Linux's /proc).
"""

import argparse
import random
import signal
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from gateway import Settings
from tests.benchmarks.soak.audit import audit_exports, audit_index
from tests.benchmarks.soak.provider import SoakProvider, Tally
from tests.benchmarks.soak.traffic import FATES, USERS, Traffic
from tests.support import PATIENCE, GatewayProcess
from tests.support.watching import resident_mib

# Seconds that a process serves before it is killed.
LIFE = (3, 15)
# Of the turns before each kill, this many are all searched for.
AT_RISK = 10
# The embedded index grows with what it holds, so the last quarter may be this much above the one before.
MOST_GROWTH = 0.05
MOST_DEGRADED = 0.01


def kill_repeatedly(gateway, traffic, tally, seconds):
    """Returns the turns that were acknowledged just before a kill."""
    chance, end, at_risk = random.Random(0), time.monotonic() + seconds, []
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, chance.uniform(*LIFE), seconds / 4))
        # Just after a reply, while its turn is being mined and indexed.
        traffic.just_acknowledged.clear()
        traffic.just_acknowledged.wait(PATIENCE)
        time.sleep(chance.choice([0, chance.uniform(0, 0.05)]))
        traffic.gateway_up.clear()
        tally.add("kills")
        tally.add("crashes", gateway.stop(signal.SIGKILL) != -signal.SIGKILL)
        at_risk += traffic.acknowledged[-AT_RISK:]
        gateway.start()
        traffic.gateway_up.set()
    return at_risk


def watch_memory(gateway, seconds):
    """MiB, each second."""
    samples = []
    for _ in range(round(seconds)):
        time.sleep(1)
        samples.append(resident_mib(gateway.pid))
    return samples


def soak(gateway, provider, tally, seconds):
    """Rows of a name, a figure, and whether that is as it must be."""
    with Traffic(gateway, provider, tally) as traffic:
        at_risk = kill_repeatedly(gateway, traffic, tally, seconds / 2)
        so_far = tally["requests"]
        resident = watch_memory(gateway, seconds / 2)
        rate = (tally["requests"] - so_far) / len(resident)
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
        ("  a second, in the second half", f"{rate:.1f}", True),
        ("  with a fault", ", ".join(f"{fate}: {tally[fate]}" for fate in FATES if fate != "whole"), True),
        ("  cut by a kill", tally["cut by a kill"], True),
        none("  failed with no cause", tally["unexplained"]),
        ("  degraded", tally["degraded"], tally["degraded"] <= MOST_DEGRADED * tally["requests"]),
        some("kills", tally["kills"]),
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
        ("resident MiB, second half, by minute", by_minute, True),
        (
            "  its last quarter, on the one before",
            f"{last:.1f} on {before:.1f} ({last / before - 1:+.1%})",
            last <= before * (1 + MOST_GROWTH),
        ),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    minutes = parser.parse_args().minutes
    if not 0.25 <= minutes <= 24 * 60:
        parser.error("--minutes must be from 0.25 to 1440")
    tally = Tally()
    provider = SoakProvider(tally)
    with tempfile.TemporaryDirectory() as folder:
        # The harness would wait longer than the default does, and so hide degraded requests.
        gateway = GatewayProcess(provider, Path(folder), recall={"timeout": Settings().recall.timeout})
        try:
            rows = soak(gateway.start(), provider, tally, 60 * minutes)
        finally:
            gateway.stop()
            provider.close()
    for name, figure, is_met in rows:
        print(f"{name:40}{figure}{'' if is_met else '   MISS'}")
    return not all(is_met for _, _, is_met in rows)


if __name__ == "__main__":
    sys.exit(main())
