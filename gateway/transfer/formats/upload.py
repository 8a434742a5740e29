"""A file to import, and whose each of its records is."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO
from unicodedata import normalize

from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.ids import checked_id
from gateway.transfer.formats.archives import read_upload
from gateway.transfer.formats.items import LOOKED_FOR, Found, read_records
from gateway.transfer.records import InstructionRecord, Record, Retirement

Owned = tuple[Owner, Record]
_NAMES_SHOWN = 5
# Bytes. An empty list fits, with what an API wraps it in.
_EMPTY = 64


class Upload:
    """Read twice: `check` comes before `records`, so that a broken file changes nothing."""

    def __init__(self, file: IO[bytes], owner: Owner, each_user: bool = False) -> None:
        """With `each_user`, the records go to the users of `owner`'s app that the file names."""
        self._file, self.owner, self.each_user = file, owner, each_user
        self._user = normalize("NFC", owner.user)
        self._is_shared = False
        # Records that are not this user's, or that they asked ChatGPT not to remember.
        self.left_out = 0

    def check(self, progress: Callable[[int], object] = lambda _: None) -> int:
        """How many records there are to import."""
        counts, total = Counter[str | None](), Counter[str | None]()
        is_for_all = not self.each_user and self.owner == self.owner.everyone
        try:
            for user, records in self._read():
                if is_for_all and not all(isinstance(record, InstructionRecord) for record in records):
                    raise RequestError("Only instructions can be for all users")
                counts[user] += sum(not isinstance(record, Retirement) for record in records)
                total[user] += len(records)
                progress(len(records))
            if not total.total() and (counts or self._file.seek(0, os.SEEK_END) > _EMPTY):
                raise RequestError(f"The file holds no message, memory or instruction. Looked for {LOOKED_FOR}")
            self._check_users([user for user in counts if user], bool(total.total()))
        except RequestError as error:
            raise RequestError(f"{error}. Nothing was imported.") from None
        self.left_out = sum(count for user, count in counts.items() if not self._takes(user))
        return sum(count for user, count in total.items() if self._takes(user))

    def records(self) -> Iterator[Owned]:
        for user, records in self._read():
            if self._takes(user):
                owner = Owner(self.owner.app, user) if self.each_user and user else self.owner
                yield from ((owner, record) for record in records)

    def _check_users(self, users: list[str], has_records: bool) -> None:
        self._is_shared = len(users) > 1
        if self.each_user:
            if has_records and not users:
                raise RequestError("The file names no user, so say whose it is")
            for user in users:
                checked_id(user, f"The user id {user[:60]!r}")
        elif self._is_shared and self._user not in users:
            names = ", ".join(repr(user[:60]) for user in users[:_NAMES_SHOWN])
            raise RequestError(
                f"The file is of several users, such as {names}, and none is {self.owner.user!r}. Name one of them, "
                "or import each under their own id: --each-user, POST /import/users, or the console's general Import"
            )

    def _takes(self, user: str | None) -> bool:
        if self.each_user:
            return bool(user)
        return user == self._user if self._is_shared else user is not None

    def _read(self) -> Iterator[Found]:
        for user, records in read_records(read_upload(self._file)):
            # An id is stored as it is spelled, since requests will spell it so.
            yield normalize("NFC", user) if user and not self.each_user else user, records
