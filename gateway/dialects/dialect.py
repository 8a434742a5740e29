"""The shape that every wire format has."""

from typing import Any, Literal, Protocol

from gateway.dialects.document import Document
from gateway.domain.additions import Insertions
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Prompt, Utterance

Api = Literal["chat", "responses", "messages"]


class StreamReader(Protocol):
    """Puts a streamed reply together from its events."""

    # True once the event that closes the stream has been read.
    closed: bool
    # The provider's id for the reply, once it is known, where a later request can name it.
    id: str

    def read(self, data: bytes) -> None: ...

    def reply(self) -> Utterance | None:
        """The reply, if it is whole."""


class Dialect(Protocol):
    api: Api

    def read_prompt(self, body: dict[str, Any]) -> Prompt: ...

    def insert(self, document: Document, insertions: Insertions) -> None: ...

    def read_reply(self, body: Any) -> Utterance | None: ...

    def stream_reader(self) -> StreamReader: ...

    def error_body(self, error: RequestError) -> dict[str, Any]: ...
