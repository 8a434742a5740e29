"""A model that speaks all three APIs and needs no header to find its script, and a client for each API."""

import json
import uuid
from collections import deque
from dataclasses import dataclass

from tests.support.provider import DONE, Provider, Ticket, event, raw

PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}
APIS = list(PATHS)
# Every reply reports this many tokens in and out.
USAGE = (11, 7)


@dataclass
class Call:
    name: str
    arguments: dict


class Model(Provider):
    """Gives its `replies` in turn, and then "Noted.". Each is a text, a `Call`, a list of those, or a script.

    In a list, a dict is a Responses item or a Messages block, and comes first.
    """

    def __init__(self):
        super().__init__()
        self.replies, self.requests = deque(), []
        self._server.tickets[None] = Ticket(self._answer)

    @property
    def last(self):
        return self.requests[-1]

    def will(self, *replies):
        self.replies = deque(replies)
        self.requests.clear()

    def _answer(self, wire):
        self.requests.append(wire.received)
        reply = self.replies.popleft() if self.replies else "Noted."
        api = next((api for api, path in PATHS.items() if wire.path.partition("?")[0].endswith(path[3:])), None)
        if callable(reply):
            reply(wire)
        elif api is None:
            wire.respond(200, b"{}")
        elif b'"stream"' in wire.received.body and wire.received.json["stream"]:
            raw(*events(api, reply))(wire)
        else:
            wire.respond(200, json.dumps(whole(api, reply)).encode())


def whole(api, reply):
    pieces = reply if isinstance(reply, list) else [reply]
    text = "".join(piece for piece in pieces if isinstance(piece, str))
    calls = [(f"call_{uuid.uuid4().hex[:8]}", piece) for piece in pieces if isinstance(piece, Call)]
    given = [piece for piece in pieces if isinstance(piece, dict)]
    head, (read, written) = {"id": f"resp_{uuid.uuid4().hex}", "model": "scripted"}, USAGE
    if api == "chat":
        said = {"role": "assistant", "content": text or None}
        if calls:
            said["tool_calls"] = [{"id": id, "type": "function", "function": _function(call)} for id, call in calls]
        choice = {"index": 0, "message": said, "finish_reason": "tool_calls" if calls else "stop"}
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        return {**head, "object": "chat.completion", "created": 1, "choices": [choice], "usage": usage}
    usage = {"input_tokens": read, "output_tokens": written}
    if api == "messages":
        blocks = given + ([{"type": "text", "text": text}] if text else [])
        blocks += [{"type": "tool_use", "id": id, "name": call.name, "input": call.arguments} for id, call in calls]
        ending = {"stop_reason": "tool_use" if calls else "end_turn", "stop_sequence": None}
        return {**head, "type": "message", "role": "assistant", "content": blocks, "usage": usage, **ending}
    part = {"type": "output_text", "text": text, "annotations": []}
    items = [{"type": "message", "id": f"msg_{head['id']}", "role": "assistant", "content": [part]}] if text else []
    items += [{"type": "function_call", "id": f"fc_{id}", "call_id": id, **_function(call)} for id, call in calls]
    usage |= {
        "total_tokens": read + written,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    output = given + [{**item, "status": "completed"} for item in items]
    rest = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    return {
        **head,
        **rest,
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "output": output,
        "usage": usage,
    }


def events(api, reply):
    """The reply as a stream. The last two events of each API are the ones that end it."""
    body = whole(api, reply)
    if api == "chat":
        choice = body["choices"][0]
        calls = [{**call, "index": at} for at, call in enumerate(choice["message"].get("tool_calls", ()))]
        delta = choice["message"] | ({"tool_calls": calls} if calls else {})
        ending = json.loads(event(finish=choice["finish_reason"])[5:]) | {"usage": body["usage"]}
        return [event(delta), b"data: %s\n\n" % json.dumps(ending).encode(), DONE]
    named = _message_events(body) if api == "messages" else _response_events(body)
    return [named_event(kind, **fields) for kind, fields in named]


def sends(body):
    return lambda wire: wire.respond(200, json.dumps(body).encode())


def response_stream(body):
    return [named_event(kind, **fields) for kind, fields in _response_events(body)]


def named_event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields}, ensure_ascii=False)}\n\n".encode()


def data_of(stream):
    return [json.loads(line[5:]) for line in stream.splitlines() if line.startswith(b"data: {")]


def _function(call):
    return {"name": call.name, "arguments": json.dumps(call.arguments)}


def _message_events(body):
    opening = {"content": [], "stop_reason": None, "usage": {**body["usage"], "output_tokens": 0}}
    yield "message_start", {"message": body | opening}
    for index, block in enumerate(body["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        elif block["type"] == "thinking":
            empty, delta = {"signature": ""}, {"type": "signature_delta", "signature": block["signature"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield "content_block_start", {"index": index, "content_block": block | empty}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    yield "message_delta", {"delta": {"stop_reason": body["stop_reason"]}, "usage": body["usage"]}
    yield "message_stop", {}


def _response_events(body):
    yield "response.created", {"response": {**body, "status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(body["output"]):
        at = {"output_index": index}
        yield "response.output_item.added", {**at, "item": item | ({"content": []} if "content" in item else {})}
        for part in item.get("content", ()):
            inner = {**at, "item_id": item["id"], "content_index": 0}
            yield "response.content_part.added", {**inner, "part": {**part, "text": ""}}
            yield "response.output_text.delta", {**inner, "delta": part["text"], "logprobs": []}
        yield "response.output_item.done", {**at, "item": item}
    yield "response.completed", {"response": body}


class Talk:
    """One conversation of a `User`, whose gateway is in front of a `Model`. The client keeps the transcript."""

    def __init__(self, user, api, prompt=None, **fields):
        self.user, self.api, self.transcript = user, api, []
        self.fields = {"model": "scripted", **({"max_tokens": 64} if api == "messages" else {}), **fields}
        if prompt and api == "chat":
            self.transcript.append({"role": "system", "content": prompt})
        elif prompt:
            self.fields["system" if api == "messages" else "instructions"] = prompt

    def body(self, text=None, **fields):
        said = [*self.transcript, *([{"role": "user", "content": text}] if text else [])]
        return {**self.fields, "input" if self.api == "responses" else "messages": said, **fields}

    def post(self, body, headers=None, suffix=""):
        headers = {"X-User-Id": self.user.id, **(headers or {})}
        return self.user.gateway.request("POST", PATHS[self.api] + suffix, body, headers)

    def say(self, text, **fields):
        """Not streamed. The message and its reply join the transcript."""
        self.transcript.append({"role": "user", "content": text})
        return self._go_on(fields)

    def give_result(self, text, **fields):
        last = self.transcript[-1]
        if self.api == "chat":
            result = {"role": "tool", "tool_call_id": last["tool_calls"][0]["id"], "content": text}
        elif self.api == "responses":
            result = {"type": "function_call_output", "call_id": last["call_id"], "output": text}
        else:
            block = {"type": "tool_result", "tool_use_id": last["content"][-1]["id"], "content": text}
            result = {"role": "user", "content": [block]}
        self.transcript.append(result)
        return self._go_on(fields)

    def tool(self, name):
        """A tool's definition, in this API's shape."""
        schema = {"type": "object", "properties": {"place": {"type": "string"}}}
        if self.api == "messages":
            return {"name": name, "input_schema": schema}
        function = {"name": name, "parameters": schema}
        return {"type": "function", **({"function": function} if self.api == "chat" else function)}

    def _go_on(self, fields):
        got = self.post(self.body(**fields))
        assert got.status == 200, got.body
        assert got.headers["X-Memory-Status"] == "injected"
        if self.api == "chat":
            self.transcript.append(got.json["choices"][0]["message"])
        elif self.api == "responses":
            self.transcript += got.json["output"]
        else:
            self.transcript.append({"role": "assistant", "content": got.json["content"]})
        return got
