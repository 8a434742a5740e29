"""What the readers of other products' exports share."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from gateway.domain.errors import RequestError
from gateway.domain.memories import Source
from gateway.language.text import digest
from gateway.transfer.formats.spelling import keyword, plain
from gateway.transfer.records import ConversationRecord, MemoryRecord, MessageRecord, Record

Keyword = Annotated[str, BeforeValidator(keyword)]
# Claude tags each line with how it knows it.
_BULLET = re.compile(r"^(?:[-*•] +)?(?:\[(?:stated|inferred|observed)\] *)?")
_HEADING = re.compile(r"#+ .*|\*+[^*]+\*+:?|[\W_]*")
_BOLD = re.compile(r"\*+([^*]*[^*:])\*+")


class Foreign(BaseModel):
    """No vendor publishes a schema, so unknown fields are ignored, and an empty one counts as absent."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _filled(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            raise ValueError("must be an object")
        return {key: value for key, value in values.items() if value is not None and value != ""}


class Item(Foreign):
    """One of the things that an export lists."""

    @property
    def whose(self) -> str | None:
        """The user that it names, if any. None for what is not to be remembered."""
        return ""

    def records(self) -> list[Record]:
        raise NotImplementedError


@dataclass(frozen=True, slots=True)
class Said:
    id: str
    parent: str | None
    role: Literal["user", "assistant"]
    text: str
    at: datetime | None


def branch(parents: Mapping[str, str | None], leaf: str | None, field: str) -> list[str]:
    """The ids from the root down to `leaf`."""
    ids: dict[str, None] = {}
    while leaf is not None and leaf in parents:
        if leaf in ids:
            raise RequestError(f"{field}: {leaf[:60]!r} is its own ancestor")
        ids[leaf], leaf = None, parents[leaf]
    return [*reversed(ids)]


def newest_leaf(parents: Mapping[str, str | None], times: Mapping[str, datetime | None]) -> str | None:
    inner = set(parents.values())
    leaves = {id: at.timestamp() if (at := times.get(id)) else 0 for id in reversed([*parents]) if id not in inner}
    return max(leaves, key=leaves.__getitem__, default=None)


def chat_records(origin: str, id: str, title: str, started: datetime | None, chat: Iterable[Said]) -> list[Record]:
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
            origin=origin,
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


def note_records(notes: str, source: Source, at: datetime | None = None, subject: str = "") -> Iterator[Record]:
    """A memory for each paragraph or bullet of a Markdown text. Each stands alone, so it must name its `subject`."""
    for line in notes.splitlines():
        text = _BULLET.sub("", line := line.strip())
        # A bullet may be all in bold, and is a heading only if it ends as one.
        if text != line and (bold := _BOLD.fullmatch(text)):
            text = bold[1]
        if not _HEADING.fullmatch(text):
            is_named = f" {_words(subject)} " in f" {_words(text)} "
            yield note(f"{subject}: {text}" if subject and not is_named else text, source, at)


def note(text: str, source: Source, at: datetime | None) -> MemoryRecord:
    id, is_summary = f"mem_{digest('note', plain(text))}", source == "auto_summary"
    return MemoryRecord(id=id, text=text, source=source, author="agent" if is_summary else "user", created_at=at)


def _words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.casefold()))
