"""The embedded index in a process of its own: a caller can stop waiting for it, and its crash ends nothing else."""

import asyncio
import logging
import signal
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gateway.index.vector_store import INDEX_FOLDER
from gateway.processes.channel import Channel
from gateway.processes.children import Child, Inheritance, from_parent, stop_signal

if TYPE_CHECKING:
    from gateway.settings import Settings

# How a process ends that reads a damaged file through a memory map.
_CRASHES = (-signal.SIGBUS, -signal.SIGSEGV, -signal.SIGABRT)


def index_child(settings: "Settings") -> Child:
    def given() -> tuple[Path, bool]:
        last = getattr(child, "process", None)
        return settings.storage.directory, bool(last and last.returncode in _CRASHES)

    child = Child("index", "gateway.index.process", given)
    return child


class _HandingBack(logging.Handler):
    """One of the callers logs it, in the form that the settings ask for."""

    def __init__(self, peers: set[Channel]) -> None:
        super().__init__()
        self._peers = peers

    def emit(self, record: logging.LogRecord) -> None:
        if peer := next(iter(self._peers), None):
            peer.tell("log", record.levelno, record.getMessage())


async def _serve(inherited: Inheritance) -> None:
    from filelock import FileLock

    from gateway.index.keeper import Keeper

    directory, has_crashed = inherited.given
    keeper, peers = Keeper(directory / INDEX_FOLDER), set[Channel]()
    logging.getLogger().addHandler(_HandingBack(peers))

    def run(deadline: float, method: str, *args: Any) -> Any:
        # Its caller has given up, and a late write could undo a newer one.
        if time.monotonic() > deadline:
            raise TimeoutError
        return keeper.run(method, *args)

    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The one before it outlives a killed parent by a moment.
    with FileLock(directory / "index.lock"):
        stop = stop_signal()
        if has_crashed:
            keeper.discard()
        async with inherited.answering({"run": run}, peers):
            await stop.wait()
            # Closed for good: no call that is still unread may open it again.
            for peer in list(peers):
                peer.transport.abort()
        keeper.close()


if __name__ == "__main__":
    asyncio.run(_serve(from_parent()))
