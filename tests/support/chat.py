"""A user with a chat client, and what the model saw of each request."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass

from tests.support.http import Response
from tests.support.provider import Received

_HEADING = re.compile(r"\[([A-Z ]+)\]")


def system(content):
    return {"role": "system", "content": content}


def human(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def tool_call(name, **arguments):
    call = {"id": "call_1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def tool_result(content):
    return {"role": "tool", "tool_call_id": "call_1", "content": content}


@dataclass
class Exchange(Response):
    """The response, with both sides of the request."""

    sent: dict | bytes
    # None if the provider was not called.
    upstream: Received | None

    @property
    def memory_status(self):
        return self.headers["X-Memory-Status"]

    @property
    def conversation(self):
        return self.headers["X-Conversation-Id"]

    @property
    def messages(self):
        """As the model saw them."""
        return self.upstream.json["messages"]

    @property
    def added(self):
        """All the text that the gateway added. Fails if the client's own text did not arrive intact."""
        sent = json.loads(self.sent) if isinstance(self.sent, bytes) else self.sent
        before, after = ([_text(said) for said in messages] for messages in (sent["messages"], self.messages))
        if len(after) > len(before):
            before.insert(0, "")
        additions = []
        for own, seen in zip(before, after, strict=True):
            assert seen.startswith(own), "the client's text was changed"
            additions.append(seen.removeprefix(own).strip())
        return "\n".join(filter(None, additions))

    @property
    def headings(self):
        return [found[1] for line in self.added.splitlines() if (found := _HEADING.match(line))]

    def section(self, name):
        """The lines under a heading, as one text; empty if the section is not there."""
        lines, inside = [], False
        for line in self.added.splitlines():
            if (found := _HEADING.match(line)) or line == "</memory>":
                inside = bool(found) and found[1] == name
            elif inside:
                lines.append(line)
        return "\n".join(lines)

    @property
    def turn(self):
        return int(re.findall(r"Current turn: (\d+)", self.section("SESSION STATE"))[-1])


class User:
    def __init__(self, gateway, id):
        self.gateway, self.id = gateway, id
        # The client's own transcripts, by chat.
        self.chats = defaultdict(list)

    def say(
        self, text, chat="a", reply="Noted.", *, alone=False, again=False, named=True, tool=None, prompt=None,
        headers=None, **fields,
    ):  # fmt: skip
        """One turn, as a chat client takes it.

        reply: a text, or a script from `provider`. Only a text is added to the transcript.
        alone: send this message without the transcript.
        again: replace the last turn: a regeneration with the same text, an edit with another.
        named: send `chat` as X-Conversation-Id.
        tool: (a `tool_call`, its result), which come before the reply.
        prompt: the client's system text.
        fields: more of the body, such as stream=True.
        """
        transcript = self.chats[chat]
        if again:
            del transcript[max(at for at, said in enumerate(transcript) if said["role"] == "user") :]
        first = len(transcript) if alone else 0
        lead = [system(prompt)] if prompt else []
        headers = {"X-Conversation-Id": chat if named else None, **(headers or {})}
        transcript.append(human(text))
        if tool:
            call, result = tool
            fields = {
                "tools": [{"type": "function", "function": {"name": call["tool_calls"][0]["function"]["name"]}}]
            } | fields
            self.send(lead + transcript[first:], call, headers, **fields)
            transcript += [call, tool_result(result)]
        exchange = self.send(lead + transcript[first:], reply, headers, **fields)
        if isinstance(reply, str):
            transcript.append(assistant(reply))
        return exchange

    def ask(self, text, headers=None, **fields):
        """What the model would see in a new conversation, once all background work is done. Stores nothing."""
        self.gateway.settle()
        return self.send([human(text)], headers={"X-Memory": "read-only", **(headers or {})}, **fields)

    def send(self, messages, reply="Noted.", headers=None, **fields):
        """Exactly these messages."""
        return self.gateway.chat(messages, reply, {"X-User-Id": self.id, **(headers or {})}, **fields)

    def admin(self, method, path, body=None, **query):
        return self.gateway.admin(method, path, body, user=self.id, **query)

    def load(self, records):
        """Import them, and wait until they are searchable."""
        response = self.admin("POST", "/import", "".join(json.dumps(record) + "\n" for record in records).encode())
        assert response.status == 200, response.body
        self.gateway.settle()
        return response.json

    def memories(self, **query):
        return self._listed("/memories", query)

    def instructions(self, **query):
        return self._listed("/instructions", query)

    def export(self, type=None):
        self.gateway.settle()
        response = self.admin("GET", "/export")
        assert (response.status, response.cut) == (200, False)
        return [record for record in map(json.loads, response.body.splitlines()) if type in (None, record["type"])]

    def stored(self):
        """The text of each stored message, oldest first."""
        return [record["content"] for record in self.export("message")]

    def branches(self):
        """The tree of stored messages, as each path from a root to a leaf."""
        records = self.export("message")
        paths = {None: []}
        for record in records:
            calls = " ".join(f"{call['name']}()" for call in record["tool_calls"])
            paths[record["id"]] = [*paths[record["parent"]], record["content"] or calls]
        parents = {record["parent"] for record in records}
        return [paths[record["id"]] for record in records if record["id"] not in parents]

    def _listed(self, path, query):
        self.gateway.settle()
        response = self.admin("GET", path, **{"limit": 1000, **query})
        assert response.status == 200, response.body
        return response.json["data"]


def _text(said):
    content = said.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
