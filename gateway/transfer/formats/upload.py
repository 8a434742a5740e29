"""A file to import, as the records of one user. The format is told from each item's fields."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import IO
from unicodedata import normalize

from pydantic import ValidationError

from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.transfer.formats import chatgpt, claude, mem0
from gateway.transfer.formats.archives import read_upload
from gateway.transfer.records import InstructionRecord, Record, explained, read_record

_Item = chatgpt.Conversation | claude.Conversation | claude.Memories | mem0.Row
_TELLING_FIELDS: dict[str, type[_Item]] = {
    "mapping": chatgpt.Conversation,
    "chat_messages": claude.Conversation,
    "conversations_memory": claude.Memories,
    "project_memories": claude.Memories,
    "memory": mem0.Row,
}
_NAMES_SHOWN = 5


class Upload:
    """Read twice: `check` comes before `records`, so that a broken file changes nothing."""

    def __init__(self, file: IO[bytes], owner: Owner) -> None:
        self._file, self.owner = file, owner
        self._user = normalize("NFC", owner.user)
        self._is_shared = False
        # Records that are not this user's, or that they asked ChatGPT not to remember.
        self.left_out = 0

    def check(self, progress: Callable[[int], object] = lambda _: None) -> int:
        """How many records there are to import."""
        # None stands for records that are not to be remembered, and "" for those that name no user.
        counts: Counter[str | None] = Counter()
        try:
            for user, records in self._read():
                if self.owner == self.owner.everyone and not all(isinstance(r, InstructionRecord) for r in records):
                    raise RequestError("Only instructions can be for all users")
                # Past a few names, strangers are counted with what is not to be remembered.
                is_counted = not user or user == self._user or user in counts or len(counts) < 2 * _NAMES_SHOWN
                counts[user if is_counted else None] += len(records)
                progress(len(records))
            users = [user for user in counts if user]
            self._is_shared = len(users) > 1
            if self._is_shared and self._user not in users:
                names = ", ".join(repr(user[:60]) for user in users[:_NAMES_SHOWN])
                raise RequestError(
                    f"The file is of several users, such as {names}, and none is {self.owner.user!r}. "
                    "Import it once for each, under the name that it has in the file"
                )
        except RequestError as error:
            raise RequestError(f"{error}. Nothing was imported.") from None
        self.left_out = sum(count for user, count in counts.items() if not self._takes(user))
        return counts.total() - self.left_out

    def records(self) -> Iterator[Record]:
        for user, records in self._read():
            if self._takes(user):
                yield from records

    def _takes(self, user: str | None) -> bool:
        return user == self._user if self._is_shared else user is not None

    def _read(self) -> Iterator[tuple[str | None, list[Record]]]:
        """The records of each item, after the user that it names."""
        # Each ChatGPT conversation repeats the custom instructions of its day, and only the newest still hold.
        customization: list[Record] = []
        customized_at = 0.0
        for place, value in read_upload(self._file):
            try:
                item = _item(value)
                if isinstance(item, Record):
                    yield "", [item]
                elif not isinstance(item, chatgpt.Conversation):
                    yield normalize("NFC", item.user_id), item.records()
                elif item.is_do_not_remember:
                    yield None, item.records()
                else:
                    yield "", item.records()
                    at = item.create_time.timestamp() if item.create_time else 0
                    if at >= customized_at and (found := item.customization()):
                        customization, customized_at = found, at
            except ValidationError as error:
                raise RequestError(f"{place}: {explained(error)}") from None
            except RequestError as error:
                raise RequestError(f"{place}: {error}") from None
        yield "", customization


def _item(value: object) -> Record | _Item:
    if isinstance(value, dict) and "type" not in value:
        for field, kind in _TELLING_FIELDS.items():
            if field in value:
                return kind.model_validate(value)
        raise RequestError("neither a record with a 'type' nor a part of a ChatGPT, Claude or Mem0 export")
    return read_record(value)
