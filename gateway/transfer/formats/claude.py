"""Claude's conversations.json and memories.json."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from gateway.transfer.formats.foreign import Foreign, Keyword, Said, chat_records, note_records
from gateway.transfer.formats.spelling import keyword
from gateway.transfer.records import Id, Record, Time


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


class Conversation(Foreign):
    uuid: Id
    name: str = ""
    account: _Account = _Account()
    created_at: Time | None = None
    chat_messages: tuple[_Message, ...] = ()

    @property
    def user_id(self) -> str:
        return self.account.uuid

    def records(self) -> list[Record]:
        chat: list[Said] = []
        for number, message in enumerate(self.chat_messages):
            # Only newer exports name the parent.
            parent = message.parent_message_uuid or (chat[-1].id if chat else None)
            id, is_user = message.uuid or str(number), message.sender == "human"
            chat.append(Said(id, parent, "user" if is_user else "assistant", message.spoken, message.created_at))
        return chat_records(self.uuid, self.name, self.created_at, chat)


class Memories(Foreign):
    account_uuid: str = ""
    conversations_memory: str = ""
    project_memories: dict[str, str] = Field(default_factory=dict)

    @property
    def user_id(self) -> str:
        return self.account_uuid

    def records(self) -> list[Record]:
        return list(
            note_records("\n".join([self.conversations_memory, *self.project_memories.values()]), "auto_summary")
        )
