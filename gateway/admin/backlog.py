"""How far behind the background work is."""

from datetime import UTC, datetime

from gateway.storage import jobs
from gateway.wiring.serving import Parts

# Seconds. People send their next message within about this long.
_TOO_LONG = 10


async def backlog_seconds(parts: Parts) -> dict[str, int]:
    """How long the oldest has waited: of live turns to be mined, and of all that is to be indexed."""
    oldest = await jobs.oldest_live(parts.database)
    turns = (datetime.now(UTC) - oldest).total_seconds() if oldest else 0
    return {"turns": max(0, int(turns)), "index": int((await parts.indexer.progress()).seconds)}


def too_long(waited: dict[str, int]) -> str:
    """Not of the index, where a large import rightly waits for long."""
    return f"a turn has waited {waited['turns']} s to be mined" if waited["turns"] >= _TOO_LONG else ""
