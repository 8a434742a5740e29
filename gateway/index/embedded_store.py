"""The way to the embedded index, whichever process holds it."""

import asyncio
import logging
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

from gateway.index.vector_store import Hit, Ids, State, Terms, VectorStore, Write
from gateway.processes.channel import Address, Link, UnreachableError

log = logging.getLogger(__name__)
# Seconds. A request has a far shorter deadline of its own.
_PATIENCE = 30.0


class EmbeddedStore(VectorStore):
    async def _run(self, method: str, *args: Any) -> Any:
        raise NotImplementedError

    async def look(self) -> tuple[State, bool]:
        state, holds_erased = await self._run("look")
        return state, holds_erased

    async def reset(self, dimensions: int, state: State, after: str | None) -> None:
        await self._run("reset", dimensions, state, after)

    async def write(self, write: Write) -> None:
        await self._run("write", write)

    async def digests(self, ids: Ids) -> dict[int, str]:
        return dict(await self._run("digests", ids))

    async def nearest(self, group: str, spaces: Collection[str], vector: list[float], limit: int) -> list[Hit]:
        return list(await self._run("nearest", group, spaces, vector, limit))

    async def matching(self, group: str, spaces: Collection[str], terms: Terms, limit: int) -> list[Hit]:
        return list(await self._run("matching", group, spaces, terms, limit))

    async def tidy(self, lull: bool) -> bool:
        return bool(await self._run("tidy", lull))

    async def flush(self) -> None:
        await self._run("flush")


class InThisProcess(EmbeddedStore):
    def __init__(self, directory: Path) -> None:
        from gateway.index.keeper import Keeper

        self._keeper = Keeper(directory)

    async def _run(self, method: str, *args: Any) -> Any:
        # The engine holds the interpreter lock, so a thread would only add its own delay.
        return self._keeper.run(method, *args)

    async def close(self) -> None:
        self._keeper.close()


class InItsOwnProcess(EmbeddedStore):
    def __init__(self, address: Address) -> None:
        self._link = Link("index", address, {"log": log.log})

    async def _run(self, method: str, *args: Any) -> Any:
        try:
            async with asyncio.timeout(_PATIENCE):
                return await self._link.call("run", time.monotonic() + _PATIENCE, method, *args)
        except TimeoutError:
            raise UnreachableError("the index process does not answer") from None

    async def close(self) -> None:
        self._link.close()
