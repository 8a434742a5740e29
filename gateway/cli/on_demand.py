"""The gateway that `run` and `mcp` start. It serves for as long as any of them uses it, and then stops by itself."""

import asyncio
import signal
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from starlette.applications import Starlette

from gateway.cli.finding import address_of, answers, is_running
from gateway.cli.settings_flags import add_settings_flags, settings_from
from gateway.domain.errors import GatewayError
from gateway.ids import new_id
from gateway.language.text import digest
from gateway.runtime.data_dir import is_locked
from gateway.settings import Settings

# Seconds: between two looks, and at most for what was last said to be mined.
_PAUSE, _TO_MINE = 0.1, 10


class _Folder:
    def __init__(self, settings: Settings) -> None:
        self.path = settings.storage.directory / "run"
        self.log, self.provider = self.path / "log", self.path / "provider"
        # Held to join, to start and to stop, so that no one joins a gateway that is stopping.
        self.door = FileLock(self.path / "door", thread_local=False)

    def is_in_use(self) -> bool:
        """Each `run` locks a file, and the system lets go of that however the process ends."""
        for file in self.path.glob("user_*"):
            if is_locked(file):
                return True
            file.unlink(missing_ok=True)
        return False


@contextmanager
def gateway_for_a_while(settings: Settings, flags: Sequence[str], relays: bool = True) -> Iterator[bool]:
    """Yields whether it was started just now, and so has these settings."""
    folder, started, provider = _Folder(settings), None, digest(settings.upstream.url or "")
    try:
        settings.storage.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.path.mkdir(exist_ok=True)
    except OSError as error:
        raise GatewayError(f"storage.data_dir: cannot use {folder.path.parent}: {error.strerror}") from error
    ours = FileLock(folder.path / new_id("user"))
    with folder.door:
        ours.acquire()
        if not is_running(settings):
            folder.provider.unlink(missing_ok=True)
        if not answers(settings):
            started = _start(settings, flags, folder.log)
            folder.provider.write_text(provider)
        if relays and folder.provider.exists() and folder.provider.read_text() != provider:
            raise GatewayError(
                "the running gateway relays to another provider: give this one its own --port and --data-dir"
            )
    try:
        yield started is not None
    finally:
        with folder.door:
            ours.release()
            is_last = not folder.is_in_use()
        if started and is_last:
            with suppress(subprocess.TimeoutExpired):
                started.wait(2 * _TO_MINE)


def _start(settings: Settings, flags: Sequence[str], log: Path) -> subprocess.Popen[bytes]:
    if is_running(settings):
        raise GatewayError(
            f"{settings.storage.directory} is in use, but no gateway answers at {address_of(settings)}. "
            "Give its --port."
        )
    print(f"memory-gateway: starting at {address_of(settings)}; its log is {log}", file=sys.stderr)
    with log.open("wb") as output:
        # -P, or a folder named "gateway" in the user's repository would be imported. A session of its own keeps
        # Ctrl-C in the program from stopping it.
        command = [sys.executable, "-P", "-m", __name__, *flags]
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    while not answers(settings):
        if process.poll() is not None:
            last = log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise GatewayError(f"the gateway did not start: {last}")
        time.sleep(_PAUSE)
    return process


async def _stop_when_unused(app: Starlette, folder: _Folder) -> None:
    while True:
        await asyncio.sleep(2 * _PAUSE)
        with suppress(Timeout):
            folder.door.acquire(timeout=0)
            if not folder.is_in_use():
                break
            folder.door.release()
    folder.provider.unlink(missing_ok=True)
    # What is left is done at the next start.
    with suppress(Exception):
        for _ in range(int(_TO_MINE / _PAUSE)):
            if not (await app.state.parts.outstanding())[0]:
                break
            await asyncio.sleep(_PAUSE)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    from gateway.cli.commands.serve import serve

    parser = ArgumentParser()
    add_settings_flags(parser)
    try:
        # The folder outlives the server, and so the door stays shut until the data dir is free.
        place = _Folder(given := settings_from(parser.parse_args()))
        serve(given, lambda app: _stop_when_unused(app, place))
    except GatewayError as error:
        sys.exit(str(error))
