"""Claude's conversations, its memories, and the manifest that lists an export's zips."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from gateway.transfer.formats.foreign import Foreign, Item, Keyword, Said, chat_records, note_records
from gateway.transfer.formats.spelling import keyword
from gateway.transfer.records import Id, Record, Time

# The other zips hold the account, projects, artifacts and feedback.
WANTED_ZIP = re.compile(r"(conversations|memories)\b.*\.zip", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\A\s*---\r?\n.*?\n---", re.DOTALL)
_LINK = re.compile(r"\[\[([^][]+)]]")


class _Block(Foreign):
    type: Keyword = "text"
    text: str = ""


class _Message(Foreign):
    uuid: str = ""
    parent_message_uuid: str | None = None
    sender: Annotated[Literal["human", "assistant"], BeforeValidator(keyword)]
    text: str = ""
    content: tuple[_Block, ...] = ()
    created_at: Time | None = None

    @property
    def spoken(self) -> str:
        # `text` also holds the thinking, and a placeholder for each tool call.
        if not self.content:
            return self.text
        return "\n\n".join(block.text for block in self.content if block.type == "text" and block.text)


class _Account(Foreign):
    uuid: str = ""


class Conversation(Item):
    uuid: Id
    name: str = ""
    account: _Account = _Account()
    created_at: Time | None = None
    chat_messages: tuple[_Message, ...] = ()

    @property
    def whose(self) -> str:
        return self.account.uuid

    def records(self) -> list[Record]:
        chat: list[Said] = []
        for number, message in enumerate(self.chat_messages):
            # Only newer exports name the parent.
            parent = message.parent_message_uuid or (chat[-1].id if chat else None)
            id, is_user = message.uuid or str(number), message.sender == "human"
            chat.append(Said(id, parent, "user" if is_user else "assistant", message.spoken, message.created_at))
        return chat_records("Claude", self.uuid, self.name, self.created_at, chat)


class _MemoryFile(Foreign):
    path: str = ""
    content: str = ""
    updated_at: Time | None = None

    def records(self) -> Iterator[Record]:
        # /profile.md is about the user. In /people/sam.md, "has a dog" is about Sam.
        path = PurePosixPath(self.path.strip("/"))
        subject = re.sub(r"[-_]", " ", path.stem).title() if path.parent.name else ""
        notes = _LINK.sub(r"\1", _FRONT_MATTER.sub("", self.content))
        return note_records(notes, "auto_summary", self.updated_at, subject)


class Memories(Item):
    account_uuid: str = ""
    conversations_memory: str = ""
    project_memories: dict[str, str] = Field(default_factory=dict)
    memory_files: tuple[_MemoryFile, ...] = ()

    @property
    def whose(self) -> str:
        return self.account_uuid

    def records(self) -> list[Record]:
        summaries = "\n".join([self.conversations_memory, *self.project_memories.values()])
        # The files first, since they have dates.
        return [
            *(one for file in self.memory_files for one in file.records()),
            *note_records(summaries, "auto_summary"),
        ]


class _Listed(Foreign):
    filename: str = ""


class Manifest(Foreign):
    data_files: tuple[_Listed, ...] = ()

    @property
    def wanted(self) -> list[str]:
        return [file.filename for file in self.data_files if WANTED_ZIP.fullmatch(file.filename)]
