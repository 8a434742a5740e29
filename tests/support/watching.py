"""What a gateway's process costs: its peak memory, and how long it keeps another user waiting. Linux only."""

import re
import threading
import time
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

CAN_WATCH = Path("/proc/self/clear_refs").exists()
_MAPPING = re.compile(r"(?m)^[0-9a-f]+-\S+ \S+ \S+ \S+ \d+ +(/.*)\n(?:.*\n)*?Rss: +(\d+)(?:.*\n)*?Anonymous: +(\d+)")


@dataclass
class Cost:
    seconds: float = 0
    # Above what the process held at the start.
    megabytes: float = 0
    longest_wait: float = 0


def children(pid):
    """By the name of the module that each runs."""
    found = {}
    for file in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in file.read_text().split():
            with suppress(OSError):
                module = Path(f"/proc/{child}/cmdline").read_text().rstrip("\0").rpartition("\0")[2]
                found.setdefault(module, []).append(int(child))
    return found


def is_alive(pid):
    """An orphan stays listed until something reaps it."""
    with suppress(OSError):
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False


def resident_mib(pid, field="VmRSS"):
    """With its children. A file that several of them map counts once."""
    total, by_file = 0, defaultdict(list)
    for one in (pid, *chain(*children(pid).values())):
        total += int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{one}/status").read_text())[1])
        mapped = Counter()
        for file, resident, own in _MAPPING.findall(Path(f"/proc/{one}/smaps").read_text()):
            mapped[file] += int(resident) - int(own)
        for file, size in mapped.items():
            by_file[file].append(size)
    return (total - sum(sum(sizes) - max(sizes) for sizes in by_file.values())) / 1024


def peak_mib(pid):
    return resident_mib(pid, "VmHWM")


@contextmanager
def watched(gateway):
    cost, done = Cost(), threading.Event()

    def bystander():
        while not done.wait(0.05):
            asked = time.perf_counter()
            gateway.user("bystander").say("Where do I live?", headers={"X-Memory": "read-only"})
            cost.longest_wait = max(cost.longest_wait, time.perf_counter() - asked)

    # Resets the peak.
    for pid in (gateway.pid, *chain(*children(gateway.pid).values())):
        Path(f"/proc/{pid}/clear_refs").write_text("5")
    before, start, other = resident_mib(gateway.pid), time.perf_counter(), threading.Thread(target=bystander)
    other.start()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        done.set()
        other.join()
        cost.megabytes = peak_mib(gateway.pid) - before
