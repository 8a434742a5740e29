"""What follows an erasure, on every gateway: caches emptied, files scrubbed, and work under way overruled."""

from collections.abc import Callable

from gateway.storage import changes
from gateway.storage.database import Database


class ErasureLog:
    def __init__(self, database: Database, *empty_caches: Callable[[], None]) -> None:
        self._database, self.caches = database, list(empty_caches)
        # The number in the log of the last erasure that this gateway knows of. Work notes it before its first read.
        self.latest = 0
        self._scrubbed = 0

    @property
    def is_pending(self) -> bool:
        return self._scrubbed < self.latest

    async def up_to_date(self) -> int:
        """`latest`, with other gateways' erasures too."""
        await self.notice()
        return self.latest

    async def notice(self) -> None:
        if (latest := await changes.last_erasure(self._database)) > self.latest:
            self.latest = latest
            for empty in self.caches:
                empty()

    async def clean_up(self) -> None:
        """To be called again while it `is_pending`. Each start scrubs once more, in case a crash came first."""
        await self.notice()
        latest = self.latest
        if self.is_pending and await self._database.scrub():
            self._scrubbed = max(self._scrubbed, latest)
