"""A client app that keeps its own transcript, and the checks that all of them must pass."""

import json
import re
import uuid

from tests.support.apis import PATHS

# In every text that an app or a model wrote, and in none that a person typed.
MARK = "Zorblat"
FILLER = f"I always use {MARK}."


def tagged(tag, text=FILLER):
    return f"<{tag}>\n{text}\n</{tag}>"


def blocks(*parts, kind="text"):
    return [{"type": kind, "text": part} if isinstance(part, str) else part for part in parts]


def additions(body):
    return set(re.findall("<memory>.*?</memory>", json.dumps(body)))


class App:
    api, suffix = "chat", ""

    def __init__(self, user, system=None, headers=None):
        self.user, self.system, self.headers, self.id = user, system, headers or {}, uuid.uuid4().hex
        # `log` has each request as it was sent, and as the model got it.
        self.history, self.log = [], []

    def body(self, messages, system):
        lead = [{"role": "system", "content": system}] if system else []
        return {"input" if self.api == "responses" else "messages": [*lead, *messages]}

    def post(self, body, reply="Noted.", headers=None, suffix=""):
        body, model = json.loads(json.dumps({"model": "scripted", **body})), self.user.gateway.provider
        model.will(reply)
        headers = {"X-User-Id": self.user.id, **self.headers, **(headers or {})}
        got = self.user.gateway.request("POST", PATHS[self.api] + suffix + self.suffix, body, headers)
        assert got.status == 200, got.body
        assert got.headers["X-Memory-Status"] != "degraded"
        self.log.append((body, model.last.json))
        return got

    def step(self, *messages, reply=None, headers=None):
        """The messages and the model's reply join the transcript."""
        self.history += messages
        got = self.post(self.body(self.history, self.system), reply or f"Done {uuid.uuid4().hex[:6]}.", headers).json
        if self.api == "chat":
            self.history.append(got["choices"][0]["message"])
        else:
            self.history += got.get("output") or [{"role": "assistant", "content": got["content"]}]

    def housekeeping(self, *messages, system=None, headers=None):
        """It may be given again what the chat was given, and no more. A new instruction would be in anything new."""
        rule = f"Sign off with {uuid.uuid4().hex[:6]}."
        assert self.user.admin("POST", "/instructions", {"text": rule}).status < 300
        given = {addition for _, seen in self.log for addition in additions(seen)}
        self.post(self.body(messages, system), FILLER, headers)
        sent, seen = self.log[-1]
        assert additions(seen) <= given
        assert seen == sent or any(message.get("role") == "assistant" for message in messages)

    def project(self):
        """Says something, and gives the project under which it was stored."""
        self.say(words := f"Look at ticket {len(typed(self.user))}.")
        return next(one["project"] for one in self.user.export("message") if one["content"] == words)


def typed(user):
    return [one["content"] for one in user.export("message") if one["role"] == "user"]


def assert_kept(user, *words):
    assert typed(user) == list(words)
    assert [one for one in user.export() if MARK in json.dumps(one)] == []
