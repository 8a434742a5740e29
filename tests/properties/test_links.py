"""On every route, a user's link reaches nothing of anyone else's, and nothing at all once it has ended."""

from random import Random
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gateway.admin import me
from tests.properties.crowd import KEYS, LOOK_ALIKES, gather, marks
from tests.properties.examples import examples
from tests.support import eventually, human

ERASING = ("DELETE", "")
OWN = [(one.method, one.path) for one in me.OPERATIONS]
BODIES = {"memor": {"text": "Changed."}, "instr": {"text": "Changed.", "enabled": False}, "conve": {"status": "active"}}


@pytest.fixture
def crowd(fronted, model):
    gateway = fronted(auth={"keys": KEYS})

    def crowd(group):
        members = gather(gateway, model, group)
        for member in members:
            member.move_in(["", "work"])
            gateway.settle()
            for said in ("I live in {}.", "In 9 turns, say '{}'.", "Always end your replies with {}."):
                member.send("chat", [human(said.format(member.mark()))], "", {}, "url")
        for app in KEYS:
            gateway.admin(
                "POST", "/instructions", {"id": "all", "text": "Mind the house rules."}, all_users="true", app=app
            )
        gateway.settle()
        return members

    return crowd


def every_route(gateway):
    """The admin API's own document lists its routes."""
    admin = gateway.admin("GET", "/openapi.json").json["paths"]
    others = [(method.upper(), f"/memory/v1{path}") for path, methods in admin.items() for method in methods]
    return [*others, ("GET", "/metrics"), ("POST", "/v1/chat/completions"), ("POST", "/mcp"), ("GET", "/v1/models")]


def call(member, token, method, path, id="mem_0", body=None, **query):
    target = f"{path.replace('{id}', quote(id, safe=''))}?{urlencode(query)}"
    headers = {"Authorization": f"Bearer {token}", "X-User-Id": query.get("user", "").strip() or None}
    return member.gateway.request(method, target, body if method != "GET" else None, headers)


def state(members):
    gateway = members[0].gateway
    gateway.settle()
    everyones = [gateway.admin("GET", "/export", all_users="true", app=app).body for app in KEYS]
    links = [member.admin("POST", "/links").json["token"] for member in members]
    paused = [call(member, link, "GET", me.PREFIX).json["paused"] for member, link in zip(members, links, strict=True)]
    return [member.export() for member in members], everyones, paused


@pytest.mark.each_database
def test_a_link_reaches_one_user_until_they_are_erased(crowd, database):
    reached = set()

    @examples(1, shrink=False)
    @given(st.integers())
    def check(seed):
        # One id in two apps, and two look-alikes of it.
        random = Random(f"{seed} {database}")
        members = crowd([*LOOK_ALIKES[3][:2], *random.sample([*LOOK_ALIKES[1], *LOOK_ALIKES[2][1:]], 2)])
        holder, *others = members
        token, before = holder.admin("POST", "/links").json["token"], state(others)
        ids = {}
        for record in (record for member in members for record in member.export()):
            ids.setdefault(record["type"][:5], ["all"]).append(record["id"])

        for method, path in sorted(
            set(OWN) - {ERASING}, key=lambda route: (route[0] == "DELETE", route[1].count("conv"), route)
        ):
            for id in dict.fromkeys(ids.get(path[1:6], ["all"])) if "{id}" in path else [""] * 3:
                other = random.choice(others)
                query = {"user": other.id, "app": other.app, "status": "all"}
                query |= random.choice([{}, {"all_users": "true"}, {"erase": "true"}])
                body = BODIES.get(path[1:6], {"paused": True})
                got = call(holder, token, method, me.PREFIX + path, id, body, **query)
                assert got.status in (200, 400, 404) and b"house rules" not in got.body, got.body
                assert all(mark.startswith(f"zq{holder.number}s") for mark in marks(got.body.decode())), got.body
                reached.update([(method, path)] * (got.status == 200))
        for method, path in every_route(holder.gateway):
            assert call(holder, token, method, path, body={}, user=holder.id, app=holder.app).status == 401, path

        assert call(holder, token, "DELETE", me.PREFIX, user=others[0].id, app=others[0].app).status == 200
        assert not holder.export() and state(others) == before
        # Also once someone of that id is back.
        holder.move_in([""])
        assert {call(holder, token, method, me.PREFIX + path, body={}).status for method, path in OWN} == {401}

    check()
    assert reached == set(OWN) - {ERASING}


@pytest.mark.each_database
def test_an_expired_link_opens_no_route(crowd):
    [holder] = crowd(LOOK_ALIKES[0][:1])
    token, before = holder.admin("POST", "/links", {"seconds": 1}).json["token"], state([holder])
    eventually(lambda: call(holder, token, "GET", me.PREFIX).status == 401)
    for method, path in OWN:
        got = call(holder, token, method, me.PREFIX + path, body={"paused": True})
        assert got.status == 401 and "expired" in got.json["error"]["message"]
    assert state([holder]) == before
