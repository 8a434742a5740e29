"""What the readers of other products' exports share."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from gateway.domain.memories import Source
from gateway.language.text import digest
from gateway.transfer.formats.spelling import keyword, plain
from gateway.transfer.records import ConversationRecord, MemoryRecord, MessageRecord, Record

Keyword = Annotated[str, BeforeValidator(keyword)]
_HEADING = re.compile(r"#+ .*|\*+[^*]+\*+:?|[\W_]*")


class Foreign(BaseModel):
    """No vendor publishes a schema, so unknown fields are ignored, and an empty one counts as absent."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _filled(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            raise ValueError("must be an object")
        return {key: value for key, value in values.items() if value is not None and value != ""}


@dataclass(frozen=True, slots=True)
class Said:
    id: str
    parent: str | None
    role: Literal["user", "assistant"]
    text: str
    at: datetime | None


def chat_records(id: str, title: str, started: datetime | None, chat: Iterable[Said]) -> list[Record]:
    """Each message comes after its parent. One with no text is left out, and its children follow its parent."""
    stored: dict[str | None, MessageRecord | None] = {}
    messages = []
    for said in chat:
        parent = stored[said.id] = stored.get(said.parent)
        if not said.text.strip():
            continue
        # ChatGPT stamps a reply a moment before its question.
        times = [at for at in (said.at, parent.created_at if parent else None) if at]
        stored[said.id] = message = MessageRecord(
            # A conversation that was branched from another shares its message ids.
            id=f"msg_{digest(id, said.id)}",
            conversation=id,
            parent=parent.id if parent else None,
            turn=((parent.turn or 0) if parent else 0) + (said.role == "user"),
            role=said.role,
            content=said.text,
            created_at=max(times, default=started),
        )
        messages.append(message)
    if not messages:
        return []
    first, last = messages[0], messages[-1]
    conversation = ConversationRecord(
        id=id, title=title, head=last.id, created_at=started or first.created_at, updated_at=last.created_at
    )
    return [conversation, *messages]


def note_records(notes: str, source: Source, at: datetime | None = None) -> Iterator[MemoryRecord]:
    """A memory for each paragraph or bullet of a Markdown text."""
    for line in notes.splitlines():
        if not _HEADING.fullmatch(text := re.sub(r"^[-*•] +", "", line.strip())):
            yield MemoryRecord(id=f"mem_{digest('note', plain(text))}", text=text, source=source, created_at=at)
