import pytest

from tests.support import days_ago, human, instruction, memory, system


@pytest.mark.parametrize("authorization", [None, "Bearer wrong", "Bearer ", "Bearer é", "Basic {key}"])
@pytest.mark.parametrize("path", ["/status", "/export", "/unknown"])
def test_the_admin_key_is_required(gateway, path, authorization):
    headers = {"Authorization": authorization and authorization.format(key=gateway.admin_key)}
    got = gateway.admin("GET", path, headers=headers, user="ana")
    assert got.status == 401
    assert "admin key" in got.error


def test_the_key_that_is_made_is_private(gateway):
    assert (gateway.data_dir / "admin.key").stat().st_mode & 0o077 == 0


def test_the_key_can_come_from_the_environment(start_gateway, monkeypatch):
    monkeypatch.setenv("MEMORY_GATEWAY_ADMIN_KEY", "chosen")
    gateway = start_gateway()
    assert gateway.admin("GET", "/status", headers={"Authorization": "Bearer chosen"}).status == 200
    assert gateway.files_holding("chosen") == []


def test_health_needs_no_key(start_gateway):
    got = start_gateway().request("GET", "/health")
    assert (got.status, got.json["status"]) == (200, "ok")


@pytest.mark.parametrize("path", ["/memories", "/instructions"])
def test_a_user_never_seen_has_empty_lists(user, path):
    assert user.admin("GET", path).json == {"data": [], "has_more": False}


@pytest.mark.each_database
@pytest.mark.parametrize(("path", "record"), [("/memories", memory), ("/instructions", instruction)])
def test_lists_are_paged(user, path, record):
    user.load([record(f"Item {id}.", id=id) for id in "dcba"])
    pages = [user.admin("GET", path, limit=2, **after).json for after in ({}, {"after": "c"})]
    assert [([row["id"] for row in page["data"]], page["has_more"]) for page in pages] == [
        (["d", "c"], True),
        (["b", "a"], False),
    ]


@pytest.mark.each_database
def test_lists_are_filtered_by_status(user):
    user.load([memory("Now."), memory("Lapsed.", expires_at=days_ago(1)), memory("Old.", status="superseded")])
    user.load([instruction("Kept."), instruction("Dropped.", status="deleted")])
    assert [row["text"] for row in user.memories()] == ["Now."]
    assert [row["text"] for row in user.memories(status="expired")] == ["Lapsed."]
    assert [row["text"] for row in user.memories(status="superseded")] == ["Old."]
    assert [row["status"] for row in user.memories(status="all")] == ["active", "expired", "superseded"]
    assert (len(user.instructions()), len(user.instructions(status="all"))) == (1, 2)


@pytest.mark.parametrize(
    ("method", "path", "query", "status", "cause"),
    [
        ("GET", "/memories", {"user": ""}, 400, "?user="),
        ("DELETE", "/users", {"user": ""}, 400, "?user="),
        ("GET", "/memories", {"user": "a\0"}, 400, "'user'"),
        ("GET", "/memories", {"limit": 0}, 400, "'limit'"),
        ("GET", "/memories", {"limit": 1001}, 400, "'limit'"),
        ("GET", "/memories", {"after": "nothing"}, 400, "'after'"),
        ("GET", "/memories", {"status": "gone"}, 400, "'status'"),
        ("GET", "/instructions", {"all_users": "true"}, 400, "not both"),
        ("DELETE", "/memories/nothing", {}, 404, "no such id"),
        ("GET", "/unknown", {}, 404, "route"),
        ("PUT", "/export", {}, 405, "GET"),
    ],
)
def test_a_bad_call_is_explained(gateway, method, path, query, status, cause):
    got = gateway.admin(method, path, **{"user": "ana", **query})
    assert got.status == status
    assert cause in got.error


@pytest.mark.parametrize("body", [{"status": "asleep"}, {"status": "active", "\ud800": 1}, b"[]"])
def test_a_bad_patch_changes_nothing(user, body):
    user.load([memory("I live in Tartu.", id="home")])
    assert user.admin("PATCH", "/memories/home", body).status == 400
    assert len(user.memories()) == 1


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_one_users_id_means_nothing_for_another(gateway, user, method):
    user.load([memory("I live in Tartu.", id="a/b")])
    assert gateway.user().admin(method, "/memories/a%2Fb").status == 404
    assert user.admin("GET", "/memories/a%2Fb").json["status"] == "active"


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_the_apps_instructions_reach_every_user(start_gateway):
    gateway = start_gateway()
    assert gateway.admin("POST", "/import", instruction("Be kind."), all_users="true").status == 200
    assert gateway.admin("POST", "/import", memory("We all row."), all_users="true").status == 400

    user = gateway.user()
    assert user.ask("Hi").section("STANDING INSTRUCTIONS") == "1. Be kind."
    assert user.instructions() == []
    assert [row["text"] for row in gateway.admin("GET", "/instructions", all_users="true").json["data"]] == ["Be kind."]


@pytest.mark.parametrize("named_by", ["query", "header"])
def test_a_preview_is_the_rewritten_request_and_changes_nothing(gateway, provider, user, named_by):
    user.load([memory("I live in Tartu.", id="home")])
    before, ticket = user.export(), provider.expect()
    body = {"model": "m", "messages": [system("Be brief."), human("Where do I live?")]}

    if named_by == "query":
        got = gateway.admin("POST", "/preview", body | {"user": "other"}, ticket.headers, user=user.id).json
    else:
        got = gateway.admin("POST", "/preview", body, ticket.headers | {"X-User-Id": user.id}).json

    assert got["messages"] == [system(f"Be brief.\n\n{got['trace']['added']}"), human("Where do I live?")]
    assert "- I live in Tartu. (" in got["trace"]["added"]
    assert [(entry["id"], entry["shown"]) for entry in got["trace"]["memories"]] == [("home", True)]
    assert (ticket.received, user.export()) == (None, before)


def test_a_preview_for_nobody_is_the_request_itself(gateway):
    got = gateway.admin("POST", "/preview", {"messages": [human("Hi \ud83d")]}).json
    assert (got["messages"], got["trace"]["status"]) == ([human("Hi \ud83d")], "no-user")
