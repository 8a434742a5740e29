"""Holding the embedded index open, and opening it again after damage."""

import shutil
from pathlib import Path
from typing import Any

from gateway.index.qdrant_embedded import EmbeddedQdrant
from gateway.index.vector_store import DamagedIndexError

# An index that opens, and then fails, this many times is thrown away.
_MOST_BREAKDOWNS = 3


class Keeper:
    def __init__(self, directory: Path) -> None:
        self._directory, self._breakdowns = directory, 0
        self._opened: EmbeddedQdrant | None = None

    def run(self, method: str, *args: Any) -> Any:
        try:
            self._opened = self._opened or EmbeddedQdrant(self._directory)
            return getattr(self._opened, method)(*args)
        except DamagedIndexError:
            self.close()
            self._breakdowns += 1
            if self._breakdowns >= _MOST_BREAKDOWNS:
                self.discard()
            raise

    def discard(self) -> None:
        self._breakdowns = 0
        shutil.rmtree(self._directory, ignore_errors=True)

    def close(self) -> None:
        opened, self._opened = self._opened, None
        if opened:
            opened.close()
