"""Reading a copy of the provider's reply, while the original passes through."""

import zlib

from gateway.dialects.bodies import MAX_BODY, reply_inflater
from gateway.dialects.dialect import Dialect
from gateway.dialects.fields import text_at
from gateway.dialects.json_reader import read_json
from gateway.dialects.sse import EventParser
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Utterance


class ReplyCopy:
    """Whatever it cannot read counts as no reply. It never raises."""

    def __init__(self, dialect: Dialect, is_stream: bool, encoding: str) -> None:
        self._dialect = dialect
        self._stream = dialect.stream_reader() if is_stream else None
        self._events = EventParser()
        self._inflater = reply_inflater(encoding)
        self._pieces: list[bytes] = []
        self._room, self._id = MAX_BODY, ""

    @property
    def id(self) -> str:
        """The provider's, which a response has before it has a reply. Known once `reply` has read a whole body."""
        return self._stream.id if self._stream else self._id

    @property
    def closed(self) -> bool:
        return bool(self._stream and self._stream.closed)

    @property
    def gave_up(self) -> bool:
        """It was too large, or not in the encoding that it claims."""
        return self._room <= 0

    def feed(self, chunk: bytes) -> None:
        if self._room <= 0:
            return
        try:
            data = self._inflater.decompress(chunk, self._room) if self._inflater else chunk
        except zlib.error:
            self._room = 0
            return
        self._room -= len(data)
        if self._stream:
            for event in self._events.feed(data):
                self._stream.read(event)
        else:
            self._pieces.append(data)

    def reply(self) -> Utterance | None:
        try:
            if self._stream:
                return self._stream.reply()
            body = read_json(b"".join(self._pieces), limited=False)
            self._id = text_at(body, "id")
            return self._dialect.read_reply(body)
        except (RequestError, ValueError, RecursionError):
            return None
