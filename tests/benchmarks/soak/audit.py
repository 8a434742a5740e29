"""What the gateway holds after a soak, against what its clients saw."""

import json
import random
from collections import Counter, defaultdict

from tests.benchmarks.soak.provider import owners_named
from tests.benchmarks.soak.traffic import USERS, user_id

_SEARCHED = 200


def audit_exports(gateway, acknowledged):
    found, by_user = Counter(), defaultdict(list)
    for turn in acknowledged:
        by_user[turn.user].append(turn)
    for number in range(USERS):
        records = gateway.user(user_id(number)).export()
        messages = [record for record in records if record["type"] == "message"]
        memories = [record["text"] for record in records if record["type"] == "memory"]
        texts = {message["id"]: message["content"] for message in messages}
        copies = Counter(texts.values())
        answered = {(texts.get(message["parent"]), message["content"]) for message in messages}
        found["messages"] += len(messages)
        found["unmined"] += sum(not message["mined"] for message in messages)
        found["crossed exports"] += any(owner != number for owner in owners_named(json.dumps(records)))
        for turn in by_user[number]:
            found["lost messages"] += not copies[turn.text]
            found["lost replies"] += (turn.text, turn.reply) not in answered
            found["stored twice"] += copies[turn.text] > 1 or copies[turn.reply] > 1
            if turn.is_fact:
                mined = sum(turn.token in text for text in memories)
                found.update({"facts": 1, "facts mined": int(mined > 0), "facts mined twice": int(mined > 1)})
    return found


def audit_index(gateway, acknowledged, at_risk):
    """How many turns were searched for, and how many were not found. All those `at_risk` are among them."""
    sample = {*at_risk, *random.Random(0).sample(acknowledged, min(_SEARCHED, len(acknowledged)))}
    return len(sample), sum(not _is_found(gateway, turn) for turn in sample)


def _is_found(gateway, turn):
    """Its reply, its human message and its memory. Search leaves out a fact that a later one has replaced."""
    user = gateway.user(user_id(turn.user))
    statuses = [memory["status"] for memory in user.memories(status="all", q=turn.token)]
    wanted = [("quotes", turn.reply_token)]
    if "superseded" not in statuses:
        wanted += [("quotes", turn.token), *[("memories", turn.token)] * bool(statuses)]
    return all(_matches(user, kind, token) for kind, token in wanted)


def _matches(user, kind, token):
    found = user.admin("POST", "/search", {"query": token}).json[kind]
    # The neighbours of a match come from SQL, and have no score from the index.
    return any(
        token in (entry["text"] or "") and any(map(entry["parts"].get, ("similarity", "keywords", "keyword")))
        for entry in found
    )
