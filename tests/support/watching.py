"""What a gateway's process costs: its peak memory, and how long it keeps another user waiting. Linux only."""

import re
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

CAN_WATCH = Path("/proc/self/clear_refs").exists()


@dataclass
class Cost:
    seconds: float = 0
    # Above what the process held at the start.
    megabytes: float = 0
    longest_wait: float = 0


def resident_mib(pid, field="VmRSS"):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def peak_mib(pid):
    return resident_mib(pid, "VmHWM")


@contextmanager
def watched(gateway):
    proc, cost, done = Path(f"/proc/{gateway.pid}"), Cost(), threading.Event()

    def bystander():
        while not done.wait(0.05):
            asked = time.perf_counter()
            gateway.user("bystander").say("Where do I live?", headers={"X-Memory": "read-only"})
            cost.longest_wait = max(cost.longest_wait, time.perf_counter() - asked)

    # Resets the peak.
    (proc / "clear_refs").write_text("5")
    before, start, other = resident_mib(gateway.pid), time.perf_counter(), threading.Thread(target=bystander)
    other.start()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        done.set()
        other.join()
        cost.megabytes = peak_mib(gateway.pid) - before
