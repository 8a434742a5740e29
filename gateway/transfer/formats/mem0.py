"""The rows of Mem0's `get_all`, and the events that its `add` replies with."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeGuard

from pydantic import AliasChoices, AliasPath, Field, model_validator

from gateway.domain.memories import Category
from gateway.language.text import digest
from gateway.transfer.formats.foreign import Item, Keyword
from gateway.transfer.formats.spelling import plain
from gateway.transfer.records import MemoryRecord, Record, Retirement, Time

# Most of Mem0's categories are topics. These say what kind of memory it is.
_CATEGORIES: dict[str, Category] = {
    "personal_details": "identity",
    "user_preferences": "preference",
    "preferences": "preference",
    "milestones": "event",
}


class Row(Item):
    """The JavaScript client spells the names its own way, and `history` has others."""

    id: str = Field(default="", validation_alias=AliasChoices("memory_id", "id"))
    memory: str = Field(default="", validation_alias=AliasChoices("memory", "new_memory", AliasPath("data", "memory")))
    previous: str = Field(
        default="",
        validation_alias=AliasChoices(
            "previous_memory", "previousMemory", "old_memory", AliasPath("data", "old_memory")
        ),
    )
    event: Keyword = ""
    user_id: str = Field(default="", validation_alias=AliasChoices("user_id", "userId"))
    categories: tuple[Keyword, ...] = ()
    created_at: Time | None = Field(default=None, validation_alias=AliasChoices("created_at", "createdAt"))
    updated_at: Time | None = Field(default=None, validation_alias=AliasChoices("updated_at", "updatedAt"))
    expires_at: Time | None = Field(default=None, validation_alias=AliasChoices("expiration_date", "expirationDate"))

    @model_validator(mode="before")
    @classmethod
    def _event_from_metadata(cls, values: Any) -> Any:
        """Where the JavaScript client's `add` puts it. A stored row has dates, and its metadata is the app's own."""
        inner = values.get("metadata")
        is_reply = values.keys() == {"id", "memory", "metadata"} and isinstance(inner, dict)
        return inner | values if is_reply and inner.get("event") in ("ADD", "UPDATE", "DELETE") else values

    @property
    def whose(self) -> str:
        return self.user_id

    @property
    def is_event(self) -> bool:
        return self.event in ("add", "update", "delete")

    def id_for(self, text: str) -> str:
        """With the text, since Mem0 rewrites a memory under the same id."""
        return f"mem_{digest('mem0', self.id, plain(text))}"

    def records(self) -> list[Record]:
        if self.event == "delete" or (self.event in ("none", "noop") and not self.memory):
            return []
        memory = MemoryRecord(
            id=self.id_for(self.memory),
            text=self.memory,
            category=next((_CATEGORIES[name] for name in self.categories if name in _CATEGORIES), "fact"),
            # As it was, which also lets a later message replace it.
            source="extracted_from_chat",
            created_at=self.created_at or self.updated_at,
            updated_at=self.updated_at,
            expires_at=self.expires_at,
        )
        return [memory]


def outcome(events: Sequence[Row]) -> Iterator[Record]:
    """Of one memory's events, oldest first. An earlier import may have brought any of its texts."""
    last = events[-1]
    yield from (kept := last.records())
    successor = kept[0].id if kept else None
    for id in dict.fromkeys(last.id_for(text) for row in events for text in (row.previous, row.memory) if text):
        if id != successor:
            yield Retirement(id=id, status="superseded" if kept else "deleted", superseded_by=successor)


def rows_in(value: object, user: str = "") -> list[dict[str, Any]]:
    """Where a script saved several results together: in a list, or each under its user's id. Else empty."""
    if isinstance(value, list):
        return [row for one in value for row in ([_of(user, one)] if _is_row(one) else rows_in(one, user))]
    if not isinstance(value, dict):
        return []
    if "results" in value or "memories" in value:
        named = value.get("user_id") or value.get("userId") or user
        return rows_in(value.get("results") or value.get("memories"), named)
    return [row for name, one in value.items() for row in rows_in(one, name)]


def is_empty_result(value: object) -> bool:
    return value == [] or (isinstance(value, dict) and [] in (value.get("results"), value.get("memories")))


def _is_row(value: object) -> TypeGuard[dict[str, Any]]:
    return isinstance(value, dict) and ("memory" in value or "event" in value)


def _of(user: str, row: dict[str, Any]) -> dict[str, Any]:
    return row | {"user_id": row.get("user_id") or row.get("userId") or user}
