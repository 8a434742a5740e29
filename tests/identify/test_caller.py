from urllib.parse import quote

import pytest

from gateway import load_settings
from gateway.domain.errors import GatewayError
from tests.support import human, memory

HI = [human("Hi")]
USER_HEADERS = [
    "X-User-Id",
    "X-OpenWebUI-User-Id",
    "x-sm-user-id",
    "x-resource-id",
    "x-litellm-end-user-id",
    "x-litellm-customer-id",
    "Helicone-User-Id",
]
CONVERSATION_HEADERS = [
    "X-Conversation-Id",
    "X-OpenWebUI-Chat-Id",
    "x-sm-conversation-id",
    "x-thread-id",
    "x-litellm-session-id",
    "Helicone-Session-Id",
    "x-claude-code-session-id",
    "thread-id",
    "session-id",
]


@pytest.mark.parametrize("header", USER_HEADERS)
def test_a_header_names_the_user(gateway, user, header):
    gateway.chat(HI, headers={header: user.id})
    assert user.stored() == ["Hi", "Noted."]


@pytest.mark.parametrize("header", CONVERSATION_HEADERS)
def test_a_header_names_the_conversation(user, header):
    assert user.send(HI, headers={header: "c7"}).conversation == "c7"


def test_the_first_source_of_a_user_wins(gateway):
    users = [gateway.user() for _ in range(5)]
    for first in range(len(users)):
        header, url, safety, plain, nested = [None] * first + [user.id for user in users[first:]]
        path = f"/u/{url}/v1/chat/completions" if url else "/v1/chat/completions"
        fields = {"safety_identifier": safety, "user": plain, "metadata": {"user_id": nested}}
        gateway.chat([human(f"Message {first}")], headers={"X-User-Id": header}, path=path, **fields)
    assert [user.stored() for user in users] == [[f"Message {first}", "Noted."] for first in range(len(users))]


@pytest.mark.parametrize(("sent", "id"), [({"id": "an-object", "name": "Ana"}, "an-object"), (90417, "90417")])
def test_the_bodys_user_can_be_an_object_or_a_number(gateway, sent, id):
    gateway.chat(HI, user=sent)
    assert gateway.user(id).stored() == ["Hi", "Noted."]


@pytest.mark.parametrize("fields", [{"prompt_cache_key": "k"}, {"user": " "}, {"user": True}, {"user": ["a"]}])
def test_these_name_nobody(gateway, fields):
    assert gateway.chat(HI, **fields).memory_status == "no-user"


@pytest.mark.each_database
def test_an_id_is_the_same_text_wherever_it_is_given(gateway):
    user = gateway.user("Zoë/ ?%'李".ljust(256, "x"))
    user.send([human("One")])
    gateway.chat([human("Two")], path=f"/u/{quote(user.id, safe='')}/v1/chat/completions")
    gateway.chat([human("Three")], user=user.id)
    assert user.stored()[::2] == ["One", "Two", "Three"]


def test_the_sources_and_a_default_user_can_be_configured(start_gateway):
    identity = {"user_from": ["header:Who", "body:app.user-id"], "conversation_from": ["metadata.chat"]}
    gateway = start_gateway(identity=identity | {"default_user": "me", "timezone": "Asia/Tokyo"})

    got = gateway.chat([human("One")], headers={"Who": "ana"}, metadata={"chat": "c1"})
    gateway.chat([human("Two")], app={"user-id": "bo"})
    gateway.chat([human("Three")], headers={"X-User-Id": "ana"})

    assert [gateway.user(id).stored()[::2] for id in ("ana", "bo", "me")] == [["One"], ["Two"], ["Three"]]
    assert got.conversation == "c1"
    assert "Asia/Tokyo" in got.section("SESSION STATE")


def test_pooled_strangers_are_warned_of_once(start_gateway, caplog):
    user = start_gateway().user()

    def warnings_after(*people):
        for person in people:
            user.send(HI, user=person)
        return [record.message for record in caplog.records if "identity.user_from" in record.message]

    assert warnings_after("person-one", "person-one", "x" * 300) == []
    [warning] = warnings_after("person-two", "person-three")
    assert "X-User-Id" in warning
    assert "person-" not in warning


@pytest.mark.parametrize(
    ("value", "status", "reads", "writes"),
    [
        ("on", "injected", True, True),
        ("Read-Only", "injected", True, False),
        ("write-only", "skipped", False, True),
        ("off", "off", False, False),
    ],
)
def test_x_memory(user, value, status, reads, writes):
    user.load([memory("I live in Tartu.")])
    got = user.say("Where do I live?", headers={"X-Memory": value})
    assert (got.memory_status, "Tartu" in got.added, bool(user.stored())) == (status, reads, writes)
    assert bool(got.added) == reads


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("X-Memory", "maybe"),
        ("X-Memory-Budget", "-1"),
        ("X-Memory-Budget", "1.5"),
        ("X-Memory-Budget", "²"),
        ("X-Timezone", "Mars/Olympus"),
        ("X-Timezone", "Europe"),
        ("X-Timezone", "../UTC"),
        ("X-User-Id", b"\xff"),
        *((name, "x" * 257) for name in ("X-User-Id", "X-Conversation-Id", "X-Agent-Id", "X-Memory-Scope")),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_header_is_named(user, header, value):
    got = user.send(HI, headers={header: value})
    assert (got.status, got.upstream) == (400, None)
    assert header in got.error


@pytest.mark.parametrize("id", ["a\0b", "\ud800", "x" * 257], ids=["NUL", "surrogate", "long"])
def test_a_bad_id_in_the_body_is_named(gateway, id):
    got = gateway.chat(HI, user=id)
    assert got.status == 400
    assert "'user'" in got.error


@pytest.mark.each_database
def test_a_request_sees_its_scope_and_what_has_none(user):
    user.say("My dog is called Biscuit.", chat="a")
    user.say("My dog is called Rex.", chat="b", headers={"X-Memory-Scope": "novel"})

    def names(scope):
        added = user.ask("What is my dog called?", {"X-Memory-Scope": scope}).added
        return [name for name in ("Biscuit", "Rex") if name in added]

    assert [names(scope) for scope in (None, "work", "novel")] == [["Biscuit"], ["Biscuit"], ["Biscuit", "Rex"]]
    assert [record["scope"] for record in user.export("message")] == ["", "", "novel", "novel"]


def test_a_conversation_shared_by_two_scopes_does_not_leak(user):
    user.say("The villain is the butler.", headers={"X-Memory-Scope": "novel"})
    assert "butler" not in user.say("Who is the villain?", alone=True, headers={"X-Memory-Scope": "work"}).added


def test_a_unicode_space_is_part_of_an_id(gateway, user):
    user.say("I live in Tartu.")
    assert "Tartu" not in gateway.user(f"{user.id}\u00a0").ask("Where do I live?").added


def test_aliases_are_one_person(start_gateway):
    gateway = start_gateway(identity={"aliases": {"ana": ["3f2c-9a1e", 4711], "ben": "b-1"}})
    gateway.chat([human("I live in Tartu.")], headers={"X-OpenWebUI-User-Id": "3f2c-9a1e"})
    gateway.settle()
    asked = {id: "Tartu" in gateway.user(id).ask("Where do I live?").added for id in ("ana", "4711", "b-1")}
    assert asked == {"ana": True, "4711": True, "b-1": False}
    assert [one["id"] for one in gateway.admin("GET", "/users").json["data"]] == ["ana"]


@pytest.mark.parametrize("aliases", [{"ana": ["x"], "ben": ["x"]}, {"ana": ["x"], "x": ["y"]}])
def test_an_alias_of_two_people_is_refused(aliases):
    with pytest.raises(GatewayError, match=r"identity\.aliases: x stands for two users"):
        load_settings(overrides={"identity": {"aliases": aliases}})


def test_a_time_zone_is_known_in_any_letter_case(user):
    assert "Europe/Lisbon" in user.ask("Hello.", {"X-Timezone": "europe/lisbon"}).section("SESSION STATE")
