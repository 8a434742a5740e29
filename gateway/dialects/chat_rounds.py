"""A chat completion that takes several rounds, because the model calls tools that the gateway answers."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from gateway.dialects.chat import first_choice
from gateway.dialects.fields import objects_at, text_at, value_at
from gateway.domain.prompts import ToolCall

Json = dict[str, Any]


class ChatRounds:
    def __init__(self, body: Json, tools: Sequence[Json]) -> None:
        self._body, self._tools = body, tools
        self._names = {tool["name"] for tool in tools}
        self._messages: list[Json] = list(body["messages"])
        self._usage: Json = {}

    @staticmethod
    def can_run(body: Json, names: Collection[str]) -> bool:
        """Not where the client chose the tool, wants several replies, or has tools of these names."""
        theirs = {text_at(tool, "function", "name") for tool in objects_at(body, "tools")}
        plain = body.get("tool_choice") in (None, "auto") and body.get("n") in (None, 1) and not body.get("functions")
        return plain and not theirs & set(names)

    def request(self, last: bool) -> Json:
        """Never streamed: whether a reply is the final one shows only at its end."""
        body = {key: value for key, value in self._body.items() if key not in ("stream", "stream_options")}
        theirs, ours = objects_at(body, "tools"), [{"type": "function", "function": tool} for tool in self._tools]
        if last and not theirs:
            return {**body, "messages": self._messages, "tools": ours, "tool_choice": "none"}
        return {**body, "messages": self._messages, "tools": theirs if last else theirs + ours}

    def calls_for_us(self, reply: Json) -> list[ToolCall]:
        """None where the reply also calls the client's tools, since it must then go to the client."""
        self._usage = _summed(self._usage, reply.get("usage"))
        calls = objects_at(first_choice(reply), "message", "tool_calls")
        found = [ToolCall(text_at(call, "function", "name"), text_at(call, "function", "arguments")) for call in calls]
        return found if all(call.name in self._names for call in found) else []

    def answer(self, reply: Json, results: Sequence[str]) -> None:
        message = first_choice(reply)["message"]
        calls = zip(objects_at(message, "tool_calls"), results, strict=True)
        self._messages += [
            message,
            *({"role": "tool", "tool_call_id": c.get("id"), "content": text} for c, text in calls),
        ]

    def final(self, reply: Json) -> Json:
        choice = first_choice(reply)
        calls = objects_at(choice, "message", "tool_calls")
        if len(kept := [call for call in calls if text_at(call, "function", "name") not in self._names]) < len(calls):
            choice["message"]["tool_calls"] = kept
            if not kept:
                del choice["message"]["tool_calls"]
                choice["message"]["content"] = choice["message"].get("content") or ""
                choice["finish_reason"] = "stop"
        return {**reply, "usage": self._usage} if self._usage else reply

    def events(self, final: Json) -> Iterator[bytes]:
        head = {key: value for key, value in final.items() if key not in ("choices", "usage")}
        head["object"] = "chat.completion.chunk"
        choice = first_choice(final)
        delta = dict(choice.get("message") or {})
        if calls := objects_at(delta, "tool_calls"):
            delta["tool_calls"] = [{**call, "index": index} for index, call in enumerate(calls)]
        chunks: list[Json] = [
            {"choices": [{"index": 0, "delta": delta, "logprobs": choice.get("logprobs"), "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": choice.get("finish_reason") or "stop"}]},
        ]
        if value_at(self._body, "stream_options", "include_usage"):
            chunks.append({"choices": [], "usage": final.get("usage")})
        for chunk in chunks:
            yield f"data: {json.dumps(head | chunk)}\n\n".encode()
        yield b"data: [DONE]\n\n"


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
