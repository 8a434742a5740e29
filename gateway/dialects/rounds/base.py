"""What the rounds of the three APIs have in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gateway.dialects.fields import objects_at
from gateway.domain.prompts import ToolCall

Json = dict[str, Any]


class Sequel(NamedTuple):
    """How to continue the stored response that the client knows as `shown`."""

    shown: str
    id: str
    # Results for our calls in it, which the client never saw.
    owed: Sequence[Json]


class Rounds(ABC):
    # The request's field that holds the history, and the choice of tool that forbids all.
    history_key = "messages"
    no_tool: Any = "none"

    def __init__(self, body: Json, tools: Sequence[Json]) -> None:
        self._body, self._tools = body, [self._definition(tool) for tool in tools]
        self._names = {tool["name"] for tool in tools}
        # What the rounds so far added to the history, and what they used.
        self._added: list[Json] = []
        self._usage: Json = {}
        # The newest request left the model no way to call us.
        self.is_closed = False
        # The client has had an event. Until then a round's opening events are held, as it may never show.
        self.has_begun = False
        self._held: list[Json] = []
        self.sequel: Sequel | None = None

    def request(self, last: bool) -> Json:
        """Opens a round."""
        self._held, self.is_closed = [], last
        self._open_round()
        body, theirs = dict(self._body), objects_at(self._body, "tools")
        if self._added:
            body[self.history_key] = [*self._history(), *self._added]
        if last and not theirs:
            return {**body, "tools": self._tools, "tool_choice": self.no_tool}
        return {**body, "tools": theirs if last else theirs + self._tools}

    def calls_for_us(self, reply: Json) -> list[ToolCall]:
        """None where the reply also calls the client's tools, since it must then go to the client."""
        self._usage = _summed(self._usage, reply.get("usage"))
        calls = self._calls(reply)
        return calls if all(call.name in self._names for call in calls) else []

    def read(self, event: Json) -> bytes:
        """What the client gets at once for this event."""
        return self._framed(self._passed(event))

    def ending(self, reply: Json) -> bytes:
        """What closes the client's stream."""
        return self._framed(self._closing(reply))

    def failure(self, error: Json) -> bytes:
        return self._framed(iter([{**error, "type": "error"}]))

    @staticmethod
    @abstractmethod
    def can_run(body: Json) -> bool:
        """Not where the client chose the tool, or wants what rounds cannot give."""

    @abstractmethod
    def is_reply(self, body: Any) -> bool: ...

    @abstractmethod
    def streamed(self, done: bool) -> Json | None:
        """This round's reply, if its stream was whole. `done` says that it ended in [DONE]."""

    @abstractmethod
    def said(self, reply: Json) -> list[Json]:
        """The reply, as the next round's history holds it."""

    @abstractmethod
    def answer(self, reply: Json, results: Sequence[str]) -> None: ...

    @abstractmethod
    def final(self, reply: Json) -> Json:
        """The last round's reply, as the client gets it."""

    @abstractmethod
    def _definition(self, tool: Json) -> Json: ...

    @abstractmethod
    def _calls(self, reply: Json) -> list[ToolCall]:
        """All that the provider leaves to us or to the client."""

    @abstractmethod
    def _open_round(self) -> None: ...

    @abstractmethod
    def _passed(self, event: Json) -> Iterator[Json]: ...

    @abstractmethod
    def _closing(self, reply: Json) -> Iterator[Json]: ...

    def _history(self) -> list[Json]:
        return objects_at(self._body, self.history_key)

    def _with_usage(self, reply: Json) -> Json:
        return {**reply, "usage": self._usage} if self._usage else reply

    def _framed(self, events: Iterator[Json]) -> bytes:
        frames = []
        for event in events:
            due, self._held, self.has_begun = [*self._held, event], [], True
            frames += [self._frame(one) for one in due]
        return "".join(frames).encode()

    def _frame(self, event: Json) -> str:
        return f"event: {json.dumps(event.get('type'))[1:-1]}\ndata: {json.dumps(event)}\n\n"


def _summed(total: Mapping[str, Any], more: Any) -> Json:
    result = dict(total)
    for key, value in more.items() if isinstance(more, dict) else ():
        known = result.get(key)
        if isinstance(value, dict):
            result[key] = _summed(known if isinstance(known, dict) else {}, value)
        elif type(value) in (int, float) and isinstance(known, int | float):
            result[key] = known + value
        elif known is None:
            result[key] = value
    return result
