"""Rounds on chat completions."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from gateway.dialects import content
from gateway.dialects.chat import REASONING, first_choice, has_failed
from gateway.dialects.fields import object_at, objects_at, text_at
from gateway.dialects.rounds.base import Json, Rounds
from gateway.dialects.streamed_calls import StreamedCall, StreamedCalls, tool_call
from gateway.domain.prompts import ToolCall

_SENT_BACK = ("content", "extra_content", *REASONING)


class ChatRounds(Rounds):
    _head: Json | None = None
    _has_role = _has_text = False

    @staticmethod
    def can_run(body: Json) -> bool:
        return body.get("tool_choice") in (None, "auto") and body.get("n") in (None, 1) and not body.get("functions")

    def is_reply(self, body: Any) -> bool:
        return isinstance(first_choice(body).get("message"), dict)

    def streamed(self, done: bool) -> Json | None:
        if self._failed or not (done or self._finished):
            return None
        message = {"role": "assistant", "content": None} | {key: _joined(all) for key, all in self._pieces.items()}
        message["tool_calls"] = [call.whole() for call in self._streamed.calls]
        return {"choices": [{"message": message}], "usage": self._spent}

    def said(self, reply: Json) -> list[Json]:
        return [first_choice(reply)["message"]]

    def answer(self, reply: Json, results: Sequence[str]) -> None:
        calls = zip(objects_at(first_choice(reply), "message", "tool_calls"), results, strict=True)
        self._added += self.said(reply)
        self._added += ({"role": "tool", "tool_call_id": call.get("id"), "content": text} for call, text in calls)

    def final(self, reply: Json) -> Json:
        choice = first_choice(reply)
        calls = objects_at(choice, "message", "tool_calls")
        if len(kept := [call for call in calls if tool_call(call).name not in self._names]) < len(calls):
            choice["message"]["tool_calls"] = kept
            if not kept:
                del choice["message"]["tool_calls"]
                choice["message"]["content"] = choice["message"].get("content") or ""
                choice["finish_reason"] = "stop"
        return self._with_usage(reply)

    def ending(self, reply: Json) -> bytes:
        return super().ending(reply) + b"data: [DONE]\n\n"

    def failure(self, error: Json) -> bytes:
        return self._frame(error).encode()

    def _definition(self, tool: Json) -> Json:
        return {"type": "function", "function": tool}

    def _calls(self, reply: Json) -> list[ToolCall]:
        return [tool_call(call) for call in objects_at(first_choice(reply), "message", "tool_calls")]

    def _open_round(self) -> None:
        self._streamed, self._spent = StreamedCalls(), None
        self._pieces: dict[str, list[Any]] = {}
        # The client's calls, by the index that it knows them by.
        self._shown: dict[StreamedCall, int] = {}
        # The events from the finish on, which only the last round's client gets.
        self._tail: list[Json] = []
        self._failed = self._finished = False
        self._gap = "\n\n" if self._has_text else ""

    def _passed(self, event: Json) -> Iterator[Json]:
        choice, self._spent = first_choice(event), event.get("usage") or self._spent
        delta = {key: value for key, value in object_at(choice, "delta").items() if key not in ("role", "tool_calls")}
        if has_failed(event, choice):
            self._failed = True
            yield {**event, "choices": [{**choice, "delta": delta}]} if choice else event
            return
        for key in filter(delta.get, _SENT_BACK):
            self._pieces.setdefault(key, []).append(delta[key])
        if calls := [call for piece in objects_at(choice, "delta", "tool_calls") for call in self._theirs(piece)]:
            delta["tool_calls"] = calls
        if text := text_at(delta, "content"):
            delta["content"], self._gap, self._has_text = self._gap + text, "", True
        self._finished |= bool(choice.get("finish_reason"))
        is_tail = self._finished or bool(event.get("usage"))
        if any(delta.values()):
            shown = {**event, "choices": [{**choice, "delta": delta, "finish_reason": None}]}
            yield {**shown, "usage": None} if event.get("usage") else shown
            choice = {"index": 0, "finish_reason": choice.get("finish_reason")}
        elif not is_tail and "delta" not in choice:
            # Such as Azure's verdict on the prompt.
            self._held.append(event)
        if is_tail:
            # Some servers count in every event.
            self._tail = [one for one in self._tail if first_choice(one).get("finish_reason") or not event.get("usage")]
            self._tail.append({**event, "choices": [{**choice, "delta": {}}]} if choice else event)

    def _theirs(self, piece: Json) -> Iterator[Json]:
        call = self._streamed.add(piece)
        if call in self._shown:
            yield {**piece, "index": self._shown[call]}
        # A name may come in pieces too.
        elif not any(name.startswith(call.name) for name in self._names):
            yield self._show(call)

    def _show(self, call: StreamedCall) -> Json:
        return {**call.whole(), "index": self._shown.setdefault(call, len(self._shown))}

    def _closing(self, reply: Json) -> Iterator[Json]:
        left = [call for call in self._streamed.calls if call not in self._shown and call.name not in self._names]
        if left:
            head = self._head or (self._tail[0] if self._tail else {})
            delta = {"tool_calls": [self._show(call) for call in left]}
            yield {**head, "usage": None, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        for event in self._tail:
            if (choice := first_choice(event)).get("finish_reason") == "tool_calls" and not self._shown:
                choice["finish_reason"] = "stop"
            yield self._with_usage(event) if event.get("usage") else event

    def _frame(self, event: Json) -> str:
        """Under one id, and with the role said once: SDKs join whatever repeats."""
        if isinstance((choice := first_choice(event)).get("delta"), dict) and not self._has_role:
            choice["delta"], self._has_role = {"role": "assistant", **(choice["delta"] or {"content": ""})}, True
            self._head = {key: event[key] for key in ("id", "object", "created", "model") if key in event}
        return f"data: {json.dumps(event | (self._head or {}) if 'choices' in event else event)}\n\n"


def _joined(pieces: list[Any]) -> Any:
    if all(isinstance(piece, str) for piece in pieces):
        return content.joined(pieces)
    if isinstance(pieces[-1], dict):
        return pieces[-1]
    lists = (piece if isinstance(piece, list) else [{"type": "text", "text": piece}] for piece in pieces)
    parts = (part for one in lists for part in one if isinstance(part, dict))
    return [
        _merged(list(run))
        for _, run in groupby(parts, lambda part: [part.get(key) for key in ("type", "index", "data")])
    ]


def _merged(run: list[Json]) -> Json:
    """One part of the reasoning or the content, from its pieces. A signature holds only for the whole."""
    whole = {key: value for part in run for key, value in part.items() if value is not None}
    for key in whole.keys() & {"text", "summary", "thinking"}:
        whole[key] = _joined([part[key] for part in run if part.get(key) is not None])
    return whole
