"""The records of import and export: one JSON object a line."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from gateway.domain.caller import MAX_ID_LENGTH
from gateway.domain.edits import Action
from gateway.domain.errors import RequestError
from gateway.domain.memories import Author, Category, InstructionCategory, Source, Status
from gateway.domain.messages import MessageKind
from gateway.domain.names import Name
from gateway.domain.orders import OrderKind, OrderStatus
from gateway.domain.prompts import ToolCall
from gateway.domain.zones import zone_named
from gateway.language.text import all_storable
from gateway.transfer.formats.dates import read_time
from gateway.transfer.formats.spelling import keyword, with_known_keys

FORMAT = 2
_EDITED = {"text", "category", "sensitive", "core", "names", "quote", "hints", "status", "superseded_by"}


def _known_zone(name: str) -> str:
    return zone_named(name).key if name else name


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


Time = Annotated[datetime, BeforeValidator(read_time)]
Label = Annotated[str, Field(max_length=MAX_ID_LENGTH)]
Id = Annotated[Label, Field(min_length=1)]
# Of a memory or an instruction, which recall reads whole.
Statement = Annotated[str, Field(max_length=50_000), AfterValidator(_not_blank)]
Text = Annotated[Statement, Field(validation_alias=AliasChoices("text", "content"))]
Sensitive = Literal["", "health", "money", "love", "faith", "politics", "law"]
Names = Annotated[tuple[Name, ...], Field(max_length=100)]
Priority = Annotated[int, Field(ge=-(10**6), le=10**6)]
Count = Annotated[int, Field(ge=0, le=2**31 - 2)]


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    format: int = Field(default=FORMAT, ge=1)
    id: Id | None = None
    scope: Label = ""
    created_at: Time | None = None

    @model_validator(mode="before")
    @classmethod
    def _prepared(cls, values: dict[str, Any]) -> dict[str, Any]:
        if isinstance(values.get("format"), int) and values["format"] > FORMAT:
            raise ValueError(f"format {values['format']} is from a newer memory-gateway")
        values = with_known_keys(values, {"type", "text", "content", *cls.model_fields})
        absent = {key for key, value in values.items() if value is None or (value == "" and key.endswith("_at"))}
        return {key: all_storable(value) for key, value in values.items() if key not in absent and key != "type"}

    @field_validator(
        "role",
        "category",
        "source",
        "author",
        "status",
        "kind",
        "sensitive",
        "action",
        mode="before",
        check_fields=False,
    )
    @classmethod
    def _keyword(cls, value: object) -> object:
        return keyword(value)


class _InProject(Record):
    project: Label = ""


class ProjectRecord(Record):
    id: Id
    marks: Annotated[tuple[Label, ...], Field(max_length=100)] = ()


class ConversationRecord(_InProject):
    id: Id
    agent: Label = ""
    title: str = ""
    summary: str = ""
    status: Literal["active", "deleted"] = "active"
    metadata: dict[str, Any] = {}
    head: Id | None = None
    deleted_at: Time | None = None
    updated_at: Time | None = None


class MessageRecord(_InProject):
    conversation: Id
    role: Literal["user", "assistant", "tool"]
    content: str = Field(validation_alias=AliasChoices("content", "text"))
    name: Label = ""
    agent: Label = ""
    # With a turn, the record has its own place in the tree. Without, it follows the conversation's last message.
    turn: Count | None = None
    parent: Id | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    fingerprint: Label = ""
    trail: Label = ""
    call_shape: Label = ""
    timezone: Annotated[Label, AfterValidator(_known_zone)] = ""
    kind: MessageKind = ""
    reply_id: str = Field(default="", max_length=1000)
    hidden: bool = False
    mined: bool = False
    sensitive: Sensitive | None = None
    names: Names = ()
    tells: bool = False
    origin: Label = ""


class _Authored(_InProject):
    source: Source = "manual"
    author: Author = "operator"

    @model_validator(mode="after")
    def _by_source(self) -> Self:
        if "author" not in self.model_fields_set and self.source == "extracted_from_chat":
            self.author = "miner"
        return self


class MemoryRecord(_Authored):
    text: Text
    category: Category = "fact"
    confidence: float = Field(default=1.0, ge=0, le=1)
    status: Status = "active"
    superseded_by: Id | None = None
    uses: Count = 0
    updated_at: Time | None = None
    expires_at: Time | None = None
    deleted_at: Time | None = None
    speaker: Label = ""
    sensitive: Sensitive | None = None
    core: bool = False
    names: Names = ()
    quote: str = Field(default="", max_length=2000)
    hints: Annotated[tuple[Label, ...], Field(max_length=16)] = ()
    wordings: Annotated[tuple[Statement, ...], Field(max_length=20)] = ()
    messages: tuple[Id, ...] = ()
    used_in: tuple[Id, ...] = ()


class Retirement(Record):
    """The memory with this id was changed or deleted in the product that it came from. No file holds one."""

    id: Id
    status: Literal["superseded", "deleted"]
    superseded_by: Id | None = None


class InstructionRecord(_Authored):
    text: Text
    category: InstructionCategory = "communication"
    priority: Priority = 5
    conversation: Label = ""
    used_at: Time | None = None
    overrides: tuple[Id, ...] = ()
    context_hints: tuple[str, ...] = ()
    enabled: bool = True
    offered: bool = False
    status: Status = "active"
    updated_at: Time | None = None
    messages: tuple[Id, ...] = ()

    @model_validator(mode="after")
    def _off_while_offered(self) -> Self:
        self.enabled &= not self.offered
        return self


class CustomInstructions(InstructionRecord):
    """ChatGPT's, of which a user has one set at a time."""


class OrderRecord(_InProject):
    id: Annotated[Id, Field(pattern="^ord_")]
    text: Text
    kind: OrderKind
    status: OrderStatus = "waiting"
    conversation: Label = ""
    message: Label = ""
    refers_to: Id | None = None
    due_turn: Count = 0
    every: Count = 0
    last_turn: Count = 0
    due_at: Time | None = None
    cue: str = ""
    once: bool = False
    updated_at: Time | None = None
    used_in: tuple[Id, ...] = ()


class WorkingMemoryRecord(Record):
    conversation: Label = ""
    fields: dict[Id, str]
    updated_at: Time | None = None


class RemovalRecord(Record):
    id: Id
    message: Id
    status: Literal["removed", "undone"] = "removed"
    memories: dict[Id, Status] = {}
    instructions: tuple[Id, ...] = ()
    orders: tuple[Id, ...] = ()
    messages: tuple[Id, ...] = ()
    remainders: tuple[Id, ...] = ()


class EditRecord(Record):
    id: Id
    message: Id
    quote: Statement
    action: Action
    item: Id
    earlier: dict[str, Any] = {}
    model: Label = ""
    status: Literal["made", "undone"] = "made"

    @field_validator("earlier")
    @classmethod
    def _of_a_memory(cls, earlier: dict[str, Any]) -> dict[str, Any]:
        """An undo writes these values."""
        if unknown := earlier.keys() - _EDITED:
            raise ValueError(f"no edit changes {min(unknown)}")
        return MemoryRecord.model_validate({"text": "-"} | earlier).model_dump(mode="json", include=set(earlier))


TYPES: dict[str, type[Record]] = {
    "project": ProjectRecord,
    "conversation": ConversationRecord,
    "message": MessageRecord,
    "memory": MemoryRecord,
    "instruction": InstructionRecord,
    "order": OrderRecord,
    "removal": RemovalRecord,
    "edit": EditRecord,
    "working_memory": WorkingMemoryRecord,
}


def type_of(value: object) -> object:
    return keyword(with_known_keys(value, {"type"}).get("type")) if isinstance(value, dict) else None


def read_record(value: Any) -> Record:
    kind = type_of(value)
    if not isinstance(kind, str) or kind not in TYPES:
        raise RequestError(f"each record must be an object whose 'type' is one of {', '.join(TYPES)}")
    try:
        return TYPES[kind].model_validate(value)
    except ValidationError as error:
        raise RequestError(explained(error)) from None


def explained(error: ValidationError) -> str:
    reasons = []
    for fault in error.errors()[:5]:
        reason = "unknown field" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        reasons.append(": ".join(filter(None, (".".join(map(str, fault["loc"])), reason))))
    return "; ".join(reasons)
