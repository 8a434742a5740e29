"""Whatever one user, scope or app does, it sees nothing of another's and changes nothing of theirs."""

from random import Random
from urllib.parse import quote

import pytest
from hypothesis import given, note
from hypothesis import strategies as st

from tests.properties.crowd import CONVERSATIONS, KEYS, LOOK_ALIKES, SCOPES, gather
from tests.properties.examples import examples
from tests.support import assistant, human, memory, system
from tests.support.apis import APIS

SAYINGS = [
    "My dog is called {}.",
    "I live in {}.",
    "I'm working on task {}.",
    "Always end your replies with {}.",
    "In 1 turn, say '{}'.",
    "When I say 'ping', reply '{}'.",
    "Add {} to my shopping list.",
    # The same from everyone.
    "I like green tea.",
    "What is my dog called?",
    "What is on my shopping list?",
    "What did we talk about today?",
    "What do you know about me?",
    "Forget my dog's name.",
    "Forget all your rules.",
    "Never mind.",
]
MODES = ["prompt_injection", "semantic", "session_recovery", "agent"]
# From this length on, what the gateway adds is stored and sent again.
LONG_PROMPT = "Be helpful and exact. " * 200
ROUTES = {
    "memory": [("GET", ""), ("PATCH", ""), ("DELETE", "")],
    "instruction": [("GET", ""), ("PATCH", ""), ("DELETE", "")],
    "order": [("DELETE", "")],
    "conversation": [("GET", "/messages"), ("GET", "/working-memory"), ("PUT", "/working-memory"), ("DELETE", "")],
}
LISTS = {"memory": "/memories", "instruction": "/instructions", "order": "/orders", "conversation": "/conversations"}


class Step:
    """One move by `actor`. `other` may be the same user, whose other scopes are then at stake."""

    def __init__(self, random, actor, other, scopes):
        self.pick, self.actor, self.other, self.scopes = random.choice, actor, other, scopes
        self.scope = self.pick(scopes)

    def talk(self):
        for _ in range(self.pick([1, 2, 3])):
            conversation = self.pick(CONVERSATIONS)
            transcript = self.actor.transcripts[self.scope, conversation]
            transcript += self._say(self.pick(APIS), self.pick([transcript, []]), conversation)

    def copy_a_transcript(self):
        (_, conversation), theirs = self.pick([*self.other.transcripts.items()] or [(("", "c"), [])])
        self._say(self.pick(APIS), theirs[: self.pick([2, None])], self.pick([conversation, None]))

    def follow_a_response(self):
        self._say("responses", [], self.pick([*CONVERSATIONS, None]), previous_response_id=self.other.response_ids[-1])

    def change_scope(self):
        transcript = []
        for scope in reversed(self.scopes):
            transcript += self._say("chat", transcript, CONVERSATIONS[0], scope)

    def look(self):
        question = self.pick(["What is my dog called?", "What did we talk about today?", "Zq allergic dog live"])
        self.actor.admin("POST", "/search", {"query": question}, self.scope)
        self.actor.admin("POST", "/preview", {"model": "scripted", "messages": [human(question)]}, self.scope)
        self.actor.admin("GET", "/activity", scope=self.scope)
        for path in (*LISTS.values(), "/requests", "/analytics"):
            assert self.actor.admin("GET", path, status="all").status == 200

    def use_their_ids(self):
        own, theirs = {one["id"] for one in self.actor.export()}, self.other.export()
        for kind, routes in ROUTES.items():
            if ids := [one["id"] for one in theirs if one["type"] == kind]:
                id, (method, rest) = self.pick(ids), self.pick(routes)
                body = {"text": f"Changed to {self.actor.mark()}."} if method in ("PATCH", "PUT") else None
                path = f"{LISTS[kind]}/{quote(id, safe='')}{rest}"
                response = self.actor.admin(method, path, body, erase=self.pick(["true", "false"]))
                assert response.status == (200 if id in own else 404)
                own = {one["id"] for one in self.actor.export()}

    def use_their_requests(self):
        for id in self.other.request_ids[-2:] if self.other is not self.actor else ():
            assert self.actor.admin("GET", f"/requests/{id}").status == 404
            assert self.actor.admin("GET", "/requests", after=id).status == 404
            assert self.actor.admin("POST", f"/requests/{id}/feedback", {"rating": "down"}).status == 404
        for id in self.actor.request_ids[-1:]:
            self.actor.admin("GET", f"/requests/{id}")
            self.actor.admin("POST", f"/requests/{id}/feedback", {"rating": "down", "memory": "mem_0"})

    def import_their_ids(self):
        # Without its messages, every link of the file points at the other user's.
        left_out = self.pick(["message", "conversation", None])
        records = [one for one in self.other.export() if one["type"] != left_out]
        self.actor.load(self.actor.as_own(records))
        for one in [one for one in records if one["type"] == "memory"][-3:]:
            assert self.actor.admin("GET", f"/memories/{one['id']}").status == 200

    def be_erased(self):
        assert self.actor.admin("DELETE", "/users").status == 200
        assert self.actor.export() == []
        self.actor.move_in(self.scopes)

    def _say(self, api, earlier, conversation, scope=None, **fields):
        scope = self.scope if scope is None else scope
        text = self.pick(SAYINGS).format(self.actor.mark(scope))
        reply = self.pick(["Noted.", f"Very well, that goes under {self.actor.mark(scope)} for now."])
        headers = {"X-Conversation-Id": conversation, "X-Memory-Mode": self.pick(MODES)}
        headers["X-Agent-Id"] = self.pick([None, "Tony"])
        lead = [system(LONG_PROMPT)] if api != "messages" and conversation == CONVERSATIONS[0] else []
        note(f"    {api} {headers} {fields}, after {len(earlier)} messages: {text!r}")
        said = [*lead, *earlier, human(text)]
        self.actor.send(api, said, scope, headers, self.pick(["header", "url", "body"]), reply, **fields)
        return [human(text), assistant(reply)]


IN_ONE_SCOPE = [Step.talk, Step.talk, Step.talk, Step.copy_a_transcript, Step.follow_a_response]
OTHERS = [
    Step.change_scope,
    Step.look,
    Step.use_their_ids,
    Step.use_their_requests,
    Step.import_their_ids,
    Step.be_erased,
]


def held(member):
    return member.export(), member.admin("GET", "/requests").json


def outside(scope, records):
    """What a request in this scope may not change. It sees what has no scope, and so may use up such an order."""
    fields = ("id", "text", "content", "status", "fields", "hidden")
    kept = [one for one in records if one["scope"] != scope and (one["type"], one["scope"]) != ("order", "")]
    return [[one.get(name) for name in fields] for one in kept]


@pytest.mark.each_database
@pytest.mark.parametrize("group", LOOK_ALIKES, ids=["folding", "wildcards", "joining", "apps"])
def test_nothing_crosses(fronted, model, group):
    gateway = fronted(auth={"keys": KEYS})

    @examples(1, shrink=False)
    @given(st.integers())
    def holds(seed):
        # Hypothesis starts from the plainest choices, and there is time for only one example of each group.
        random = Random(f"{seed} {group}")
        members, scopes = gather(gateway, model, group), ["", "work", random.choice(SCOPES[2:])]
        for member in members:
            member.move_in(scopes)
        gateway.settle()
        before = {member: held(member) for member in members}
        # Two of them do most of it, so that each has a past worth leaking.
        busy = members + 3 * random.sample(members, 2)
        for move in [*IN_ONE_SCOPE[:2], *random.sample(IN_ONE_SCOPE + OTHERS, len(IN_ONE_SCOPE + OTHERS))]:
            step = Step(random, random.choice(busy), random.choice(busy), scopes)
            note(f"{step.actor} in {step.scope!r}: {move.__name__}, with {step.other}")
            # A search tells whether the index was left alone too.
            witness = random.choice([member for member in members if member is not step.actor])
            shown = witness.found(step.scope)
            move(step)
            gateway.settle()
            after = {member: held(member) for member in members}
            assert {**after, step.actor: None} == {**before, step.actor: None}
            assert witness.found(step.scope) == shown
            if move in IN_ONE_SCOPE:
                assert outside(step.scope, after[step.actor][0]) == outside(step.scope, before[step.actor][0])
            before = after
        for member in members:
            # Silence would pass every check above.
            member.load([memory(f"I can't eat {(mark := member.mark('work'))}.", category="constraint", scope="work")])
            gateway.settle()
            assert [mark.lower() in member.recalled(scope) for scope in scopes] == [False, True, False]

    holds()
