"""Rounds on OpenAI's responses."""

from collections.abc import Iterator, Sequence
from typing import Any

from gateway.dialects.fields import object_at, objects_at, text_at, value_at
from gateway.dialects.response_tools import ToolSteps
from gateway.dialects.responses import ENDS_WITH_A_REPLY, input_items
from gateway.dialects.rounds.base import Json, Rounds, Sequel
from gateway.dialects.stored_ids import is_bare_reasoning
from gateway.domain.prompts import ToolCall

_NOT_RUN = '{"error": "Not run. Call this tool by itself."}'


class ResponsesRounds(Rounds):
    history_key = "input"

    def __init__(self, body: Json, tools: Sequence[Json]) -> None:
        super().__init__(body, tools)
        # What the client's stream has had: its response's id, the items of earlier rounds, and the counts.
        self._id = ""
        self._earlier: list[Json] = []
        self._items_shown = self._events_shown = 0

    @staticmethod
    def can_run(body: Json) -> bool:
        """A provider's conversation would list our calls to the client, and our tools could replace a prompt's."""
        return body.get("tool_choice") in (None, "auto") and not any(
            map(body.get, ("background", "conversation", "prompt"))
        )

    def request(self, last: bool) -> Json:
        body = super().request(last)
        if last and not self._body.get("tools") and any(item.get("tools") for item in self._history()):
            # The client's tools are all in its input, and must stay callable.
            return {key: value for key, value in body.items() if key not in ("tools", "tool_choice")}
        return body

    def is_reply(self, body: Any) -> bool:
        return isinstance(value_at(body, "output"), list)

    def streamed(self, done: bool) -> Json | None:
        # Some providers leave the output out of the closing event.
        response = object_at(self._end, "response")
        return {**response, "output": response.get("output") or self._done} if response else None

    def said(self, reply: Json) -> list[Json]:
        items = objects_at(reply, "output")
        if self._body.get("store") is not False or not any(map(is_bare_reasoning, items)):
            return items
        # The provider has not kept that reasoning, and would ask for it by the ids of what came with it.
        unlinked = ("message", "function_call")
        return [
            {key: value for key, value in item.items() if key != "id" or item.get("type") not in unlinked}
            for item in items
            if not is_bare_reasoning(item)
        ]

    def answer(self, reply: Json, results: Sequence[str]) -> None:
        self._added += [*self.said(reply), *map(_result, self._ours(reply), results)]
        self._earlier += self._kept(reply) if self.has_begun else ()

    def final(self, reply: Json) -> Json:
        id, owed = text_at(reply, "id"), [_result(call, _NOT_RUN) for call in self._ours(reply)]
        if id and (owed or self._id not in ("", id)) and self._body.get("store") is not False:
            self.sequel = Sequel(self._id or id, id, owed)
        return self._with_usage(self._as_asked({**reply, "output": [*self._earlier, *self._kept(reply)]}))

    def failure(self, error: Json) -> bytes:
        return super().failure({**object_at(error, "error"), **error})

    def _definition(self, tool: Json) -> Json:
        return {"type": "function", **tool, "strict": False}

    def _history(self) -> list[Json]:
        return input_items(self._body)

    def _calls(self, reply: Json) -> list[ToolCall]:
        if reply.get("status") not in ("completed", None):
            return []
        found = ((item, ToolSteps().call(item)) for item in objects_at(reply, "output"))
        # A tool in a namespace or on an MCP server may have the name of one of ours.
        return [call if self._is_ours(item) else ToolCall("", "") for item, call in found if call]

    def _is_ours(self, item: Json) -> bool:
        is_plain = item.get("type") == "function_call" and not item.get("namespace")
        return is_plain and text_at(item, "name") in self._names

    def _ours(self, reply: Json) -> list[Json]:
        return list(filter(self._is_ours, objects_at(reply, "output")))

    def _kept(self, reply: Json) -> list[Json]:
        kept = [item for item in objects_at(reply, "output") if not self._is_ours(item)]
        while self._ours(reply) and kept and _leads_in(kept[-1]):
            kept.pop()
        return kept

    def _as_asked(self, response: Json) -> Json:
        """A response repeats its request's tools."""
        tools = [tool for tool in objects_at(response, "tools") if text_at(tool, "name") not in self._names]
        echoed = {"tools": tools, "tool_choice": "auto", "id": self._id or response.get("id")}
        return {key: echoed.get(key, value) for key, value in response.items()}

    def _open_round(self) -> None:
        # By the provider's index: the one that the client knows an item by, or None for a call of ours.
        self._shown: dict[str, int | None] = {}
        self._undecided: set[str] = set()
        self._waiting: list[Json] = []
        self._done: list[Json] = []
        self._end: Json | None = None

    def _passed(self, event: Json) -> Iterator[Json]:
        kind, item = text_at(event, "type"), object_at(event, "item")
        if kind == "response.output_item.done":
            self._done.append(item)
        if "output_index" in event:
            yield from self._of_an_item(event, str(event["output_index"]), item)
        elif kind in ENDS_WITH_A_REPLY:
            self._end = event
        elif kind == "response.failed":
            yield {**event, "response": self.final(object_at(event, "response"))}
        elif "response" in event:
            self._held += (
                [] if self.has_begun else [{**event, "response": self._as_asked(object_at(event, "response"))}]
            )
        elif self.has_begun or kind == "error" or "error" in event:
            yield event

    def _of_an_item(self, event: Json, index: str, item: Json) -> Iterator[Json]:
        if self._is_ours(item):
            self._shown[index] = None
        elif index not in self._shown:
            self._waiting.append(event)
            if _leads_in(item):
                self._undecided.add(index)
            if index not in self._undecided:
                yield from self._released()
        elif self._shown[index] is not None:
            yield {**event, "output_index": self._shown[index]}

    def _released(self) -> Iterator[Json]:
        waiting, self._waiting = self._waiting, []
        for event in waiting:
            if (index := str(event["output_index"])) not in self._shown:
                self._shown[index], self._items_shown = self._items_shown, self._items_shown + 1
            yield {**event, "output_index": self._shown[index]}

    def _closing(self, reply: Json) -> Iterator[Json]:
        if not self._ours(reply):
            yield from self._released()
        yield {**(self._end or {}), "response": self.final(reply)}

    def _frame(self, event: Json) -> str:
        self._id, self._events_shown = self._id or text_at(event, "response", "id"), self._events_shown + 1
        return super()._frame({**event, "sequence_number": self._events_shown - 1})


def continued(body: Json, sequel: Sequel) -> Json:
    owed = {"input": [*sequel.owed, *input_items(body)]} if sequel.owed else {}
    return {**body, "previous_response_id": sequel.id, **owed}


def _leads_in(item: Json) -> bool:
    """It is shown only with what follows it: the API refuses reasoning that is sent back alone."""
    return item.get("type") == "reasoning" or item.get("phase") == "commentary"


def _result(call: Json, text: str) -> Json:
    return {"type": "function_call_output", "call_id": call.get("call_id"), "output": text}
