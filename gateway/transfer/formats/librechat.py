"""A conversation that LibreChat exported as JSON, and its memories as its API lists them."""

from typing import Any

from pydantic import AliasChoices, Field, field_validator

from gateway.transfer.formats.foreign import Foreign, Item, Keyword, Said, chat_records, note
from gateway.transfer.records import Id, Record, Time


class _Part(Foreign):
    type: Keyword = "text"
    text: str = ""

    @field_validator("text", mode="before")
    @classmethod
    def _bare(cls, text: Any) -> Any:
        """From the Assistants API it comes with its annotations."""
        return text.get("value") or "" if isinstance(text, dict) else text


class _Message(Foreign):
    id: str = Field(alias="messageId")
    parent: str | None = Field(default=None, alias="parentMessageId")
    is_user: bool = Field(default=False, alias="isCreatedByUser")
    text: str = ""
    content: tuple[_Part | None, ...] = ()
    error: bool = False
    at: Time | None = Field(default=None, alias="createdAt")

    @property
    def spoken(self) -> str:
        if self.error and not self.is_user:
            return ""
        return (
            "\n\n".join(part.text for part in self.content if part and part.type == "text" and part.text) or self.text
        )


class Conversation(Item):
    id: Id = Field(alias="conversationId")
    title: str = ""
    messages: tuple[_Message, ...] = Field(default=(), validation_alias=AliasChoices("messagesTree", "messages"))

    @field_validator("messages", mode="before")
    @classmethod
    def _flat(cls, messages: Any) -> Any:
        """Each before its children. With a stack, since the tree is as deep as the conversation is long."""
        flat, waiting = [], messages[::-1] if isinstance(messages, list) else [messages]
        while waiting:
            flat.append(message := waiting.pop())
            if isinstance(message, dict) and isinstance(children := message.get("children"), list):
                waiting += reversed(children)
        return flat

    def records(self) -> list[Record]:
        chat = [Said(m.id, m.parent, "user" if m.is_user else "assistant", m.spoken, m.at) for m in self.messages]
        # The file's own time is that of the export, and has no date.
        started = min((one.at for one in chat if one.at), default=None)
        return chat_records("LibreChat", self.id, self.title, started, chat)


class Memory(Item):
    value: str = ""
    updated_at: Time | None = None

    def records(self) -> list[Record]:
        return [note(self.value, "manual", self.updated_at)] if self.value.strip() else []
