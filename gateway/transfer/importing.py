"""Running an import."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice

from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.memory.erasure_log import ErasureLog
from gateway.runtime.backlog import Backlog
from gateway.settings import Settings
from gateway.storage.changes import erased_since
from gateway.storage.database import Database
from gateway.transfer.formats.upload import Upload
from gateway.transfer.record_writer import RecordWriter
from gateway.transfer.records import (
    Record,
)

# Small transactions, so that live requests get their turn to write.
_BATCH = 50


class Importer:
    def __init__(self, database: Database, erasures: ErasureLog, backlog: Backlog) -> None:
        self._database, self._erasures, self._backlog = database, erasures, backlog

    async def upload(
        self,
        upload: Upload,
        settings: Settings,
        now: datetime,
        progress: Callable[[int], object] = lambda _: None,
    ) -> dict[str, int]:
        """`upload` has passed its check."""
        counts = await self.records(upload.owner, upload.records(), settings, now, progress)
        return counts | ({"left_out": upload.left_out} if upload.left_out else {})

    async def records(
        self,
        owner: Owner,
        records: Iterator[Record],
        settings: Settings,
        now: datetime,
        progress: Callable[[int], object] = lambda _: None,
    ) -> dict[str, int]:
        writer = RecordWriter(owner, settings, now)
        tally: Counter[bool] = Counter()
        noted = await self._erasures.up_to_date()
        # On a thread, since one batch can mean parsing a long conversation.
        while batch := await asyncio.to_thread(lambda: list(islice(records, _BATCH))):
            async with self._database.transaction() as tx:
                if "erasure" in await erased_since(tx, owner, noted):
                    raise RequestError("The user was erased during this import, so it was stopped.", 409, "conflict")
                for record in batch:
                    tally[await writer.add(tx, record)] += 1
            self._backlog.wake()
            self._backlog.unmarked_added.set()
            progress(len(batch))
        return {"imported": tally[True], "already_there": tally[False]}
