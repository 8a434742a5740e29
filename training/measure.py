"""How much of a labelled set the local miner keeps: python -m training.measure [dev|held-out]"""

import asyncio
import json
import sys
import time
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, quantiles

from gateway.index.local_embedder import LocalEmbedder
from gateway.mining.reading import read_human
from gateway.settings import Settings


async def measure(split: str) -> tuple[dict[str, float], list[float]]:
    """The share of each kind that was handled rightly, and the seconds that each message took."""
    settings, right, seconds = Settings(), defaultdict(list), []
    embedder = LocalEmbedder(settings.embedding)
    for line in (Path(__file__).with_name("data") / f"{split}.jsonl").read_text("utf-8").splitlines():
        row, start = json.loads(line), time.perf_counter()
        reading = await read_human(row["text"], datetime.now(UTC), embedder, settings)
        seconds.append(time.perf_counter() - start)
        kept = bool(reading.findings or reading.dictated)
        told = bool(reading.directives or reading.orders or any(one.otherwise for one in reading.withdrawals))
        held = {"instruction": told, "nothing": not (kept or told)}.get(row["kind"], kept)
        for name in (row["kind"], f"{row['kind']} {row['language']}"):
            right[name].append(held)
    embedder.close()
    return {name: mean(map(float, results)) for name, results in sorted(right.items())}, seconds


if __name__ == "__main__":
    shares, times = asyncio.run(measure(sys.argv[1] if sys.argv[1:] else "held-out"))
    for kind, share in shares.items():
        print(f"{kind:16}{share:7.1%}")
    print(f"p95 {quantiles(times, n=20)[-1] * 1000:.0f} ms a message")
