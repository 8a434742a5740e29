"""A question set, loaded into stores of its own."""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from tqdm import tqdm

from gateway.domain.caller import DEFAULT_APP, Owner
from gateway.domain.errors import GatewayError
from gateway.evaluation.sets import Probe, Sample
from gateway.settings import Settings
from gateway.settings.live import LiveSettings
from gateway.settings.schema import Index, Retention, Storage
from gateway.wiring.opening import open_parts
from gateway.wiring.serving import Parts

_LOOK_EVERY = 0.1
# Seconds. The worker retries a broken part for ever, but a command must end.
_STALLED = 120


@dataclass(frozen=True, slots=True)
class LoadedSet:
    parts: Parts
    # Each with the user who asks it.
    probes: Sequence[tuple[str, Probe]]


@asynccontextmanager
async def load_set(samples: Sequence[Sample], settings: Settings, progress: bool = True) -> AsyncIterator[LoadedSet]:
    """All mined and searchable, in a temporary folder. No configured store or mining model is touched."""
    users = {f"sample-{number}": sample for number, sample in enumerate(samples, 1)}
    with tempfile.TemporaryDirectory(prefix="memory-gateway-eval-") as folder:
        settings = _isolated(settings, Path(folder))
        async with open_parts(LiveSettings(settings)) as parts:
            for user, sample in users.items():
                await parts.importer.records(
                    Owner(DEFAULT_APP, user), iter(sample.records), settings, datetime.now(UTC)
                )
            async with parts.worker.running():
                await _settle(parts, progress)
            await parts.index.flush()
            yield LoadedSet(parts, [(user, probe) for user, sample in users.items() for probe in sample.probes])


def _isolated(settings: Settings, folder: Path) -> Settings:
    return settings.model_copy(
        update={
            "storage": Storage(data_dir=folder, url=None),
            "index": Index(url=None, api_key=None),
            "mining": settings.mining.model_copy(update={"model": None, "api_base": None}),
            # A set is often years old.
            "retention": Retention.model_validate(dict.fromkeys(Retention.model_fields)),
        }
    )


async def _settle(parts: Parts, progress: bool) -> None:
    clock = asyncio.get_running_loop().time
    left, moved_at = (await parts.outstanding())[0], clock()
    with tqdm(total=left, desc="Loading", unit="job", leave=False, disable=not progress) as bar:
        while left:
            await asyncio.sleep(_LOOK_EVERY)
            before, left = left, (await parts.outstanding())[0]
            # Mining adds rows to index, so the total grows.
            bar.total = bar.n + max(before, left)
            bar.update(max(0, before - left))
            if left != before:
                moved_at = clock()
            elif clock() - moved_at > _STALLED:
                raise GatewayError("loading the set has stalled; the log above says why")
    if failed := (await parts.outstanding())[1]:
        raise GatewayError(f"{failed} of the set's messages could not be mined; the log above says why")
