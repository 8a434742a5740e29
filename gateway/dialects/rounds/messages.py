"""Rounds on Anthropic's messages."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from gateway.dialects import content
from gateway.dialects.fields import object_at, objects_at, text_at, value_at
from gateway.dialects.rounds.base import Json, Rounds
from gateway.domain.prompts import ToolCall

_THINKING = ("thinking", "redacted_thinking")


class MessagesRounds(Rounds):
    """Thinking is signed with all before it. The client's history lacks our rounds, so it gets only the first one's."""

    no_tool = {"type": "none"}  # noqa: RUF012
    _blocks_shown = 0
    _was_told = False

    @staticmethod
    def can_run(body: Json) -> bool:
        """A thread keeps its first request's tools, and each of its replies can be continued only once."""
        is_free = body.get("tool_choice") is None or text_at(body, "tool_choice", "type") == "auto"
        return is_free and not body.get("thread")

    def request(self, last: bool) -> Json:
        if not (last and self._body.get("tools") and _thinking([*self._history(), *self._added])):
            return super().request(last)
        # The tools are signed too, so ours must stay. The client's are forbidden only if the model calls ours again.
        body = super().request(last=False)
        self.is_closed, self._was_told = self._was_told, True
        return {**body, "tool_choice": self.no_tool} if self.is_closed else body

    def is_reply(self, body: Any) -> bool:
        return isinstance(value_at(body, "content"), list)

    def streamed(self, done: bool) -> Json | None:
        if self._failed or self._end is None:
            return None
        blocks = [_whole(block, deltas) for block, deltas in self._blocks.values()]
        return {**object_at(self._end, "delta"), "content": blocks, "usage": self._spent}

    def said(self, reply: Json) -> list[Json]:
        # The API refuses the blank text that it can itself give.
        blocks = [
            one for one in objects_at(reply, "content") if one.get("type") != "text" or text_at(one, "text").strip()
        ]
        return [{"role": "assistant", "content": blocks}]

    def answer(self, reply: Json, results: Sequence[str]) -> None:
        uses = zip(_uses(reply), results, strict=True)
        blocks = [{"type": "tool_result", "tool_use_id": use.get("id"), "content": text} for use, text in uses]
        self._added += [*self.said(reply), {"role": "user", "content": blocks}]

    def final(self, reply: Json) -> Json:
        blocks = [*_thinking(self._added[:1]), *filter(self._is_shown, objects_at(reply, "content"))]
        if reply.get("stop_reason") == "tool_use" and not _uses({"content": blocks}):
            reply = {**reply, "stop_reason": "end_turn"}
        return self._with_usage({**reply, "content": blocks})

    def _definition(self, tool: Json) -> Json:
        return {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}

    def _calls(self, reply: Json) -> list[ToolCall]:
        return [ToolCall(text_at(use, "name"), json.dumps(use.get("input"))) for use in _uses(reply)]

    def _is_shown(self, block: Json) -> bool:
        if block.get("type") in _THINKING:
            return not self._added
        return block.get("type") != "tool_use" or text_at(block, "name") not in self._names

    def _open_round(self) -> None:
        # By the provider's index: each block with its deltas, and the index that the client knows it by.
        self._blocks: dict[str, tuple[Json, list[Json]]] = {}
        self._shown: dict[str, int] = {}
        self._spent: Json = {}
        self._end: Json | None = None
        self._failed = False

    def _passed(self, event: Json) -> Iterator[Json]:
        kind, index = text_at(event, "type"), str(event.get("index"))
        if kind == "message_start":
            self._spent = object_at(event, "message", "usage")
            self._held = [] if self.has_begun else [event]
        elif kind == "message_delta":
            self._spent = self._spent | {k: v for k, v in object_at(event, "usage").items() if v is not None}
            self._end = event
        elif kind.startswith("content_block_"):
            if kind == "content_block_start":
                self._blocks[index] = object_at(event, "content_block"), []
                if self._is_shown(self._blocks[index][0]):
                    self._shown[index], self._blocks_shown = self._blocks_shown, self._blocks_shown + 1
            elif index in self._blocks:
                self._blocks[index][1].append(object_at(event, "delta"))
            if index in self._shown:
                yield {**event, "index": self._shown[index]}
        elif kind == "error" or (self.has_begun and kind != "message_stop"):
            self._failed |= kind == "error"
            yield event

    def _closing(self, reply: Json) -> Iterator[Json]:
        delta = {**object_at(self._end, "delta"), "stop_reason": self.final(reply).get("stop_reason")}
        yield self._with_usage({**(self._end or {}), "delta": delta})
        yield {"type": "message_stop"}


def _uses(reply: Json) -> list[Json]:
    return [block for block in objects_at(reply, "content") if block.get("type") == "tool_use"]


def _thinking(messages: Sequence[Json]) -> list[Json]:
    return [block for one in messages for block in objects_at(one, "content") if block.get("type") in _THINKING]


def _whole(block: Json, deltas: Sequence[Json]) -> Json:
    whole = dict(block)
    for key in {key for delta in deltas for key, value in delta.items() if isinstance(value, str)} - {"type"}:
        whole[key] = content.joined([text_at(one, key) for one in (block, *deltas)])
    if arguments := whole.pop("partial_json", ""):
        whole["input"] = content.decoded(arguments.encode()) or {}
    if citations := [delta["citation"] for delta in deltas if "citation" in delta]:
        whole["citations"] = citations
    return whole
