"""Open WebUI's exported chats, and its memories as its API lists them."""

import re
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from gateway.language.text import digest
from gateway.transfer.formats.foreign import Foreign, Item, Keyword, Said, branch, chat_records, newest_leaf, note
from gateway.transfer.records import Label, Record, Time

# Its converters write 0 for a time that they do not know.
_Time = Annotated[Time | None, BeforeValidator(lambda value: value or None)]
# A reply's text holds its reasoning and tool calls too. One that was stopped leaves the tag open.
_UNSPOKEN = re.compile(r'<details\s+type="\w+".*?(?:</details>|\Z)|\A\s*<think>.*?(?:</think>|\Z)', re.DOTALL)


class _Part(Foreign):
    type: Keyword = "text"
    text: str = ""


class _Output(Foreign):
    type: Keyword = ""
    content: tuple[_Part, ...] | str = ""


class _Message(Foreign):
    id: str = ""
    parent: str | None = Field(default=None, alias="parentId")
    role: Keyword = ""
    content: tuple[_Part, ...] | str = ""
    output: tuple[_Output, ...] = ()
    timestamp: _Time = None

    @property
    def spoken(self) -> str:
        if self.role != "assistant":
            return _text(self.content) if self.role == "user" else ""
        replies = "\n\n".join(_text(one.content) for one in self.output if one.type == "message")
        return _UNSPOKEN.sub("", _text(self.content)).strip() or replies


class _History(Foreign):
    messages: dict[str, _Message] = Field(default_factory=dict)
    current: str | None = Field(default=None, alias="currentId")


class Chat(Item):
    id: Label = ""
    user_id: str = ""
    title: str = ""
    created_at: _Time = Field(default=None, validation_alias=AliasChoices("created_at", "timestamp"))
    history: _History = _History()
    # The branch on screen, where there is no history.
    messages: tuple[_Message, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _unwrapped(cls, values: Any) -> Any:
        """Older files hold the chat without the row around it."""
        if not isinstance(chat := values.get("chat", {}), dict):
            raise ValueError("chat: must be an object")
        return chat | {key: value for key, value in values.items() if value}

    @property
    def whose(self) -> str | None:
        # Sharing a chat copies it to a user of this name.
        return None if self.user_id.startswith("shared-") else self.user_id

    def records(self) -> list[Record]:
        chat: list[Said] = []
        for id, one in self._branch():
            role, parent = one.role, chat[-1].id if chat else None
            chat.append(Said(id, parent, "user" if role == "user" else "assistant", one.spoken, one.timestamp))
        id = self.id or digest("open webui", str(self.created_at), *(f"{one.id} {one.text}" for one in chat[:1]))
        return chat_records("Open WebUI", id, self.title, self.created_at, chat)

    def _branch(self) -> list[tuple[str, _Message]]:
        if not (messages := self.history.messages):
            return [(one.id or str(number), one) for number, one in enumerate(self.messages)]
        parents, leaf = {id: one.parent for id, one in messages.items()}, self.history.current
        if leaf not in messages:
            leaf = newest_leaf(parents, {id: one.timestamp for id, one in messages.items()})
        return [(id, messages[id]) for id in branch(parents, leaf, "history.messages")]


class Memory(Item):
    user_id: str = ""
    content: str = ""
    created_at: _Time = None

    @property
    def whose(self) -> str:
        return self.user_id

    def records(self) -> list[Record]:
        return [note(self.content, "manual", self.created_at)] if self.content.strip() else []


def _text(content: tuple[_Part, ...] | str) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part.text for part in content if part.type.endswith("text") and part.text)
