"""Files in the data dir for the turns that wait for the database: a folder for each user, and a file for each turn."""

import asyncio
import logging
import os
import time
from contextlib import suppress
from pathlib import Path

from gateway.domain.errors import StoreError
from gateway.record.spooled import Spooled, read_spooled

log = logging.getLogger(__name__)
FOLDER = "spool"
_MOST_FILES, _MOST_BYTES = 10_000, 256 * 2**20
# Seconds. Until then, a file that cannot be read may be one that another process is writing.
_WRITTEN_WITHIN = 2.0


class Spool:
    """Users are known by `owner_key`. Several processes may share it."""

    def __init__(self, data_dir: Path) -> None:
        self._folder, self._last_named = data_dir / FOLDER, 0
        # As of the last `survey`, and what this process has added since.
        self._files = self._bytes = 0

    def next_name(self) -> str:
        """Names sort by time."""
        self._last_named = max(time.time_ns(), self._last_named + 1)
        return f"{self._last_named:020}-{os.getpid()}.json"

    def users(self) -> list[str]:
        return _listed(self._folder)

    def names(self, user: str) -> list[str]:
        return _listed(f"{self._folder}/{user}")

    def add(self, user: str, name: str, spooled: Spooled) -> None:
        """Like SQLite's own log, the file outlasts the process, and is not synced against a power cut."""
        data, file = spooled.model_dump_json().encode(), self._folder / user / name
        if self._files >= _MOST_FILES or self._bytes + len(data) > _MOST_BYTES:
            raise StoreError("the spool is full")
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            # Another process removes the user's folder whenever it finds it empty.
            while True:
                file.parent.mkdir(exist_ok=True)
                with suppress(FileNotFoundError):
                    file.write_bytes(data)
                    break
        except OSError:
            self.remove(user, name)
            raise
        self._files, self._bytes = self._files + 1, self._bytes + len(data)

    def read(self, user: str, name: str) -> Spooled | None:
        """None if it cannot be read, which must not hold up the others. One that a crash tore is removed."""
        file = self._folder / user / name
        with suppress(OSError):
            try:
                return read_spooled(file.read_bytes())
            except ValueError:
                if abs(time.time() - file.stat().st_mtime) > _WRITTEN_WITHIN:
                    log.error("A turn is lost: %s cannot be read.", file)
                    self.remove(user, name)
        return None

    def remove(self, user: str, name: str) -> None:
        with suppress(OSError):
            (self._folder / user / name).unlink()
        with suppress(OSError):
            (self._folder / user).rmdir()

    async def survey(self) -> list[str]:
        """The users who have files."""
        users, files, size = self.users(), self._files, self._bytes
        sizes = await asyncio.to_thread(self._sizes, users) if users else []
        # What was added meanwhile may be counted twice, until the next time.
        self._files += len(sizes) - files
        self._bytes += sum(sizes) - size
        return users

    def _sizes(self, users: list[str]) -> list[int]:
        sizes = []
        for user in users:
            for name in self.names(user):
                with suppress(OSError):
                    sizes.append((self._folder / user / name).stat().st_size)
            # A crash may have left it empty.
            with suppress(OSError):
                (self._folder / user).rmdir()
        return sizes


def _listed(folder: Path | str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
