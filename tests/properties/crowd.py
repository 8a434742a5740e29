"""Users whose ids look alike. Each text of theirs holds a mark of its user and scope, which each call checks."""

import json
import re
import uuid
from collections import Counter, defaultdict
from urllib.parse import quote

from tests.support import human, instruction, memory, message
from tests.support.apis import PATHS

KEYS = {"shop": "key-of-shop-0123456789", "shop_2": "key-of-shop-2-0123456789"}
SCOPES = ["", "work", "Work", "w%", "wor_", "work/a'"]
CONVERSATIONS = ["c", "C", "c/1%"]
# In groups that a fault would confuse: by folding, by LIKE, by quoting, and by joining app, user and scope.
LOOK_ALIKES = [
    [("shop", "é{}"), ("shop", "É{}"), ("shop", "e\u0301{}"), ("shop", "é{} ")],
    [("shop", "{}%"), ("shop", "{}_"), ("shop", "{}a"), ("shop", "{}%61")],
    [("shop", "{}"), ("shop", "{}work"), ("shop", "{}/work"), ("shop", "{}' OR \"1\"='1")],
    [("shop", "{}"), ("shop_2", "{}"), ("shop", "_2{}")],
]
_MARK = re.compile(r"zq(\d+)s(\d)x\d+", re.IGNORECASE)


def marks(text):
    return Counter(found.group().lower() for found in _MARK.finditer(text))


def gather(gateway, model, group):
    base = uuid.uuid4().hex[:8]
    return [Member(gateway, model, number, app, id.format(base)) for number, (app, id) in enumerate(group)]


class Member:
    def __init__(self, gateway, model, number, app, id):
        self.gateway, self.model, self.number, self.app, self.id = gateway, model, number, app, id
        self.transcripts = defaultdict(list)
        self.response_ids, self.request_ids = ["resp_none"], []
        self._marked = 0

    def __repr__(self):
        return f"<{self.number}: {self.id!r} of {self.app}>"

    def mark(self, scope=""):
        self._marked += 1
        return f"Zq{self.number}s{SCOPES.index(scope)}x{self._marked}"

    def as_own(self, records):
        """Another's records, with their ids and links, and this user's marks."""
        return json.loads(_MARK.sub(lambda found: self.mark(SCOPES[int(found[2])]), json.dumps(records)))

    def move_in(self, scopes):
        """With the same ids as everyone else."""
        records = []
        for n, scope in enumerate(scopes):
            records += [
                message(f"My dog is called {self.mark(scope)}.", conversation=f"old-{n}", scope=scope, id=f"msg_{n}"),
                memory(f"I'm allergic to {self.mark(scope)}.", category="constraint", scope=scope, id=f"mem_{n}"),
                instruction(f"Sign as {self.mark(scope)}.", scope=scope, id=f"ins_{n}"),
            ]
        self.load(records)

    def load(self, records):
        assert self.admin("POST", "/import", "\n".join(map(json.dumps, records)).encode()).status == 200

    def export(self):
        return [json.loads(line) for line in self.admin("GET", "/export").body.splitlines()]

    def admin(self, method, path, body=None, scope=None, **query):
        response = self.gateway.admin(
            method, path, body, {"X-Memory-Scope": scope}, user=self.id, app=self.app, **query
        )
        assert response.status < 500, response.body
        self._check(response.body.decode(), scope)
        return response

    def send(self, api, said, scope, headers, named_by, reply="Noted.", **fields):
        body = {"model": "scripted", "input" if api == "responses" else "messages": said, **fields}
        path, headers = PATHS[api], {"X-Gateway-Key": KEYS[self.app], "X-Memory-Scope": scope, **headers}
        # HTTP takes the spaces off the ends of a header.
        if named_by == "header" and self.id == self.id.strip():
            headers["X-User-Id"] = self.id
        elif named_by == "body":
            body["user"] = self.id
        else:
            path = f"/u/{quote(self.id, safe='')}{path}"
        self.model.will(reply)
        response = self.gateway.request("POST", path, body, headers)
        assert (response.status, response.headers["X-Memory-Status"]) == (200, "injected"), response.body
        self.request_ids.append(response.headers["X-Memory-Request-Id"])
        if api == "responses":
            self.response_ids.append(response.json["id"])
        added = marks(self.model.last.body.decode()) - marks(json.dumps(body))
        self._check(" ".join(added), scope)
        return added

    def found(self, scope):
        return set(marks(self.admin("POST", "/search", {"query": "What is my dog called?"}, scope).body.decode()))

    def recalled(self, scope):
        """The marks that a new conversation is shown."""
        question = [human("What can't I eat?")]
        return set(self.send("chat", question, scope, {"X-Memory": "read-only"}, "url"))

    def _check(self, text, scope):
        """With no scope, as on most admin routes, all of the user's own may be seen."""
        seen = {(int(user), SCOPES[int(at)]) for user, at in _MARK.findall(text)}
        allowed = {(self.number, one) for one in (SCOPES if scope is None else ("", scope))}
        assert seen <= allowed, f"{self}, in scope {scope!r}, saw {seen - allowed} in {text[:2000]}"
