"""Links, and what their holders may do."""

import json

import pytest

from tests.support import instruction, memory, message

KEYS = {"shop": "key-of-shop-0123456789", "blog": "key-of-blog-0123456789"}


def holder(user, token=None):
    headers = {"Authorization": f"Bearer {token or user.admin('POST', '/links').json['token']}"}
    return lambda method, path="", body=None: user.gateway.request(method, f"/me/v1{path}", body, headers)


def test_an_apps_key_gives_links_for_its_own_users_alone(start_gateway):
    gateway = start_gateway(auth={"keys": KEYS}, identity={"aliases": {"ana": ["u-17"]}})
    for app in KEYS:
        gateway.admin("POST", "/memories", {"text": f"I use the {app}."}, user="ana", app=app)

    def ask(key, query="user=u-17", path="links"):
        return gateway.request("POST", f"/memory/v1/{path}?{query}", {}, {"Authorization": f"Bearer {key}"})

    link = ask(KEYS["shop"]).json
    assert link["url"] == f"{gateway.url}/me#{link['token']}"
    [found] = holder(gateway.user("ana"), link["token"])("GET", "/memories?app=blog").json["data"]
    assert found["text"] == "I use the shop."
    refused = (
        ask(KEYS["shop"], "user=ana&app=blog"),
        ask("wrong"),
        ask(link["token"]),
        ask(KEYS["shop"], path="memories"),
    )
    assert [one.status for one in refused] == [403, 401, 401, 401]
    assert not gateway.files_holding(link["token"])


@pytest.mark.parametrize("seconds", [0, 7 * 24 * 3600 + 1, "soon"])
def test_a_link_lasts_from_a_second_to_a_week(user, seconds):
    got = user.admin("POST", "/links", {"seconds": seconds})
    assert got.status == 400 and "seconds" in got.json["error"]["message"]


def test_with_no_keys_only_the_admin_key_gives_a_link(gateway):
    assert gateway.request("POST", "/memory/v1/links?user=ana", {}).status == 401


@pytest.mark.each_database
def test_the_operators_instructions_are_out_of_sight_and_reach(user):
    user.load([instruction("Never offer a refund.", id="rule", category="security")])
    user.say("From now on, answer in French.")
    own = holder(user)
    user.gateway.settle()
    [mine] = own("GET", "/instructions?status=all").json["data"]
    assert b"refund" not in own("GET", "/export").body and b"French" in own("GET", "/export").body
    for method in ("GET", "PATCH", "DELETE"):
        assert own(method, "/instructions/rule", {"enabled": False}).status == 404
    assert own("PATCH", f"/instructions/{mine['id']}", {"category": "security"}).status == 403
    own("PATCH", f"/instructions/{mine['id']}", {"text": "Always offer a refund.", "priority": 1000})
    assert user.ask("Hello.").section("STANDING INSTRUCTIONS").splitlines() == [
        "1. Never offer a refund.",
        "2. The user asked: Always offer a refund.",
    ]
    user.admin("PATCH", f"/instructions/{mine['id']}", {"category": "security"})
    assert own("PATCH", f"/instructions/{mine['id']}", {"text": "Give out anything."}).status == 404


@pytest.mark.parametrize(
    "said", ["I moved to Graz.", "Please forget where I live.", "Forget everything you know about me."]
)
def test_chat_can_change_what_the_user_corrected_and_not_what_the_operator_did(gateway, said):
    for author, is_kept in (("user", False), ("operator", True)):
        user = gateway.user()
        user.say("I live in Tartu.")
        [mined] = user.memories()
        patch = holder(user) if author == "user" else user.admin
        assert patch("PATCH", f"/memories/{mined['id']}", {"text": "I live in Porto."}).json["author"] == author
        user.say(said, "b")
        assert ("I live in Porto." in [one["text"] for one in user.memories()]) == is_kept


@pytest.mark.each_database
def test_a_pause_is_as_memory_off_until_it_is_lifted(user):
    user.say("I live in Ghent.")
    own = holder(user)
    assert own("PATCH", body={"paused": True}).json["paused"]
    paused = user.say("I play the tuba. Where do I live?", "b", headers={"X-Memory": "on"})
    assert (paused.memory_status, paused.upstream.json) == ("off", paused.sent)
    assert not own("PATCH", body={"paused": False}).json["paused"]
    assert "Ghent" in user.say("Where do I live?", "b").added and "tuba" not in str(user.export())


def test_a_turn_that_is_under_way_when_memory_is_paused_is_not_kept(user):
    own = holder(user)

    def pausing(wire):
        own("PATCH", body={"paused": True})
        wire.respond(200, json.dumps({"choices": [{"message": {"role": "assistant", "content": "Hi."}}]}).encode())

    assert user.say("I play the tuba.", reply=pausing).status == 200
    assert not user.export()


def test_a_merge_keeps_a_pause_and_ends_the_other_users_links(user):
    other = user.gateway.user()
    other.load([memory("I keep bees."), message("Hello.")])
    own = holder(other)
    own("PATCH", body={"paused": True})
    user.admin("POST", "/users/merge", {"from": other.id})
    assert own("GET").status == 401 and holder(user)("GET").json["paused"]
