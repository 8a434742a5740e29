"""ChatGPT's conversations.json."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pydantic import AliasChoices, Field

from gateway.domain.errors import RequestError
from gateway.language.text import digest
from gateway.transfer.formats.foreign import (
    Foreign,
    Item,
    Keyword,
    Said,
    branch,
    chat_records,
    newest_leaf,
    note_records,
)
from gateway.transfer.formats.spelling import plain
from gateway.transfer.records import CustomInstructions, Id, Record, Time


class _Author(Foreign):
    role: Keyword


class _Content(Foreign):
    content_type: Keyword = "text"
    parts: tuple[Any, ...] = ()
    user_profile: str = ""
    user_instructions: str = ""

    @property
    def text(self) -> str:
        if self.content_type not in ("text", "multimodal_text"):
            return ""
        # A part that is an object is an image, or speech with its transcript.
        parts = (part.get("text") if isinstance(part, dict) else part for part in self.parts)
        return "\n".join(part for part in parts if part and isinstance(part, str))


class _Metadata(Foreign):
    is_visually_hidden_from_conversation: bool = False


class _Message(Foreign):
    author: _Author
    content: _Content = _Content()
    metadata: _Metadata = _Metadata()
    recipient: Keyword = "all"
    create_time: Time | None = None

    @property
    def is_spoken(self) -> bool:
        shown = self.recipient == "all" and not self.metadata.is_visually_hidden_from_conversation
        return shown and self.author.role in ("user", "assistant")


class _Node(Foreign):
    message: _Message | None = None
    parent: str | None = None


class Conversation(Item):
    id: Id = Field(validation_alias=AliasChoices("conversation_id", "id"))
    title: str = ""
    create_time: Time | None = None
    mapping: dict[str, _Node]
    current_node: str | None = None
    is_do_not_remember: bool = False

    @property
    def whose(self) -> str | None:
        return None if self.is_do_not_remember else ""

    def records(self) -> list[Record]:
        chat: list[Said] = []
        for id, message in self._branch():
            if message.is_spoken:
                parent, is_user = chat[-1].id if chat else None, message.author.role == "user"
                text = message.content.text
                chat.append(Said(id, parent, "user" if is_user else "assistant", text, message.create_time))
        return chat_records("ChatGPT", self.id, self.title, self.create_time, chat)

    def customization(self) -> list[Record] | None:
        """The user's custom instructions and profile, as they stood in this conversation."""
        for _, message in reversed(self._branch()):
            if message.content.content_type == "user_editable_context":
                return list(_customization(message.content, self.create_time))
        return None

    def _branch(self) -> list[tuple[str, _Message]]:
        """The one that was last on screen, oldest first."""
        parents = {id: node.parent for id, node in self.mapping.items()}
        messages = {id: node.message for id, node in self.mapping.items() if node.message}
        leaf = self.current_node or newest_leaf(parents, {id: one.create_time for id, one in messages.items()})
        if leaf and leaf not in parents:
            raise RequestError(f"current_node: {leaf[:60]!r} is not in the mapping")
        return [(id, messages[id]) for id in branch(parents, leaf, "mapping") if id in messages]


def _customization(content: _Content, at: datetime | None) -> Iterator[Record]:
    if text := _own_words(content.user_instructions):
        id = f"ins_{digest('chatgpt', plain(text))}"
        yield CustomInstructions(id=id, text=text, source="standing_instruction", author="user", created_at=at)
    yield from note_records(_own_words(content.user_profile), "manual", at)


def _own_words(text: str) -> str:
    """ChatGPT fences what the user wrote, after a preamble for the model."""
    return (text.partition("```")[2].rpartition("```")[0] if text.count("```") > 1 else text).strip()
