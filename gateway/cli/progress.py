"""Progress bars, and waiting for the background worker."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from typing import Any

from tqdm import tqdm

from gateway.domain.errors import GatewayError
from gateway.storage import jobs
from gateway.wiring.serving import Parts

_POLL = 0.2
# Seconds for which a part may keep failing before we stop waiting for it.
_LONGEST_FAULT = 10


def bar(label: str, total: int | None = None, unit: str = " records") -> "tqdm[Any]":
    # Seldom where standard error is a log.
    interval = 0.1 if sys.stderr.isatty() else 10
    return tqdm(desc=label, total=total, unit=unit, unit_scale=unit == "B", mininterval=interval, file=sys.stderr)


async def wait_until_mined(parts: Parts) -> None:
    async def unmined() -> int:
        return (await jobs.counts(parts.database))[0]

    await _wait("Mining", unmined, parts)


async def wait_until_indexed(parts: Parts) -> None:
    async def unindexed() -> int:
        return (await parts.indexer.progress()).waiting

    await _wait("Indexing", unindexed, parts)


async def _wait(label: str, count: Callable[[], Awaitable[int]], parts: Parts) -> None:
    left, failing = await count(), 0.0
    with bar(label, left) as done:
        while left:
            await asyncio.sleep(_POLL)
            before, left = left, await count()
            done.update(max(0, before - left))
            # Work can call for more work.
            done.total = done.n + left
            failing = failing + _POLL if parts.faults.current and left >= before else 0
            if failing > _LONGEST_FAULT:
                faults = "; ".join(f"{part}: {cause}" for part, cause in parts.faults.current.items())
                raise GatewayError(f"all is stored, but {label.lower()} must wait for the next start ({faults})")
