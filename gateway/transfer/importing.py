"""Running an import."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any

from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.memory.erasure_log import ErasureLog
from gateway.runtime.backlog import Backlog
from gateway.settings import Settings
from gateway.storage.changes import erased_since
from gateway.storage.database import Database
from gateway.transfer.formats.upload import Owned, Upload
from gateway.transfer.record_writer import RecordWriter
from gateway.transfer.records import TYPES, CustomInstructions, Record, Retirement

# Small transactions, so that live requests get their turn to write.
_BATCH = 50
_KINDS = {kind: name for name, kind in TYPES.items()} | {CustomInstructions: "instruction"}


@dataclass(slots=True)
class _Tally:
    new: Counter[str] = field(default_factory=Counter)
    already_there: int = 0
    retired: int = 0

    def count(self, record: Record, is_new: bool) -> None:
        if isinstance(record, Retirement):
            self.retired += is_new
        elif is_new:
            self.new[_KINDS[type(record)]] += 1
        else:
            self.already_there += 1

    def as_json(self) -> dict[str, Any]:
        counts = {"imported": self.new.total(), "already_there": self.already_there, "by_kind": dict(self.new)}
        return counts | ({"retired": self.retired} if self.retired else {})


class Importer:
    def __init__(self, database: Database, erasures: ErasureLog, backlog: Backlog) -> None:
        self._database, self._erasures, self._backlog = database, erasures, backlog

    async def upload(
        self, upload: Upload, settings: Settings, now: datetime, progress: Callable[[int], object] = lambda _: None
    ) -> dict[str, Any]:
        """`upload` has passed its check."""
        total, by_owner = await self._store(upload.records(), settings, now, progress)
        counts = total.as_json() | ({"left_out": upload.left_out} if upload.left_out else {})
        users = {owner.user: tally.as_json() for owner, tally in by_owner.items()}
        return counts | ({"users": users} if upload.each_user else {})

    async def records(self, owner: Owner, records: Iterator[Record], settings: Settings, now: datetime) -> None:
        await self._store(((owner, record) for record in records), settings, now, lambda _: None)

    async def _store(
        self, records: Iterator[Owned], settings: Settings, now: datetime, progress: Callable[[int], object]
    ) -> tuple[_Tally, dict[Owner, _Tally]]:
        writer_for = cache(lambda owner: RecordWriter(owner, settings, now))
        total, by_owner = _Tally(), defaultdict[Owner, _Tally](_Tally)
        noted = await self._erasures.up_to_date()
        # On a thread, since one batch can mean parsing a long conversation.
        while batch := await asyncio.to_thread(lambda: list(islice(records, _BATCH))):
            async with self._database.transaction(*{owner for owner, _ in batch}) as tx:
                for owner in {owner for owner, _ in batch}:
                    if "erasure" in await erased_since(tx, owner, noted):
                        raise RequestError(
                            "The user was erased during this import, so it was stopped.", 409, "conflict"
                        )
                for owner, record in batch:
                    is_new = await writer_for(owner).add(tx, record)
                    total.count(record, is_new)
                    by_owner[owner].count(record, is_new)
            self._backlog.wake()
            progress(len(batch))
        return total, by_owner
