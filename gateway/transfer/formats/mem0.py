"""The rows of Mem0's `get_all`."""

from gateway.domain.memories import Category
from gateway.language.text import digest
from gateway.transfer.formats.foreign import Foreign, Keyword
from gateway.transfer.formats.spelling import plain
from gateway.transfer.records import MemoryRecord, Record, Time

# Most of Mem0's categories are topics. These say what kind of memory it is.
_CATEGORIES: dict[str, Category] = {
    "personal_details": "identity",
    "user_preferences": "preference",
    "preferences": "preference",
    "milestones": "event",
}


class Row(Foreign):
    id: str = ""
    memory: str
    user_id: str = ""
    categories: tuple[Keyword, ...] = ()
    created_at: Time | None = None
    updated_at: Time | None = None
    expiration_date: Time | None = None

    def records(self) -> list[Record]:
        memory = MemoryRecord(
            # With the text, since Mem0 rewrites a memory under the same id.
            id=f"mem_{digest('mem0', self.id, plain(self.memory))}",
            text=self.memory,
            category=next((_CATEGORIES[name] for name in self.categories if name in _CATEGORIES), "fact"),
            # As it was, which also lets a later message replace it.
            source="extracted_from_chat",
            created_at=self.created_at or self.updated_at,
            updated_at=self.updated_at,
            expires_at=self.expiration_date,
        )
        return [memory]
