import pytest

from tests.support import instruction, memory, message

pytestmark = pytest.mark.each_database


def test_a_memory_that_is_added_or_edited_shows_in_the_very_next_request(user):
    added = user.admin("POST", "/memories", {"text": "My boat is called Wren.", "category": "fact"}).json
    assert "Wren" in user.say("What is my boat called?", "a", headers={"X-Memory": "read-only"}).added

    edited = user.admin(
        "PATCH", f"/memories/{added['id']}", {"text": "My boat is called Tern.", "confidence": 0.5}
    ).json

    shown = user.say("What is my boat called?", "b").section("USER CONTEXT")
    assert ("Tern. (fact, 50% confidence" in shown, "Wren" in shown, edited["source"]) == (True, False, "manual")


def test_a_memory_has_its_sources_and_its_history(user):
    for chat, text in enumerate(("I live in Tartu.", "I've moved to Porto.", "I've moved to Leeds.")):
        user.say(text, str(chat))
    [current] = user.memories()

    whole = user.admin("GET", f"/memories/{current['id']}").json

    assert [(source["conversation"], source["content"]) for source in whole["sources"]] == [
        ("2", "I've moved to Leeds.")
    ]
    assert [(one["text"], one["status"]) for one in whole["history"]] == [
        ("I live in Tartu.", "superseded"),
        ("I've moved to Porto.", "superseded"),
    ]


def test_memories_are_filtered_by_words_and_category(user):
    user.load([memory("Conceição é minha tia."), memory("I keep bees.", category="goal"), memory("I keep hens.")])
    assert [row["text"] for row in user.memories(q="CONCEICAO")] == ["Conceição é minha tia."]
    assert [row["text"] for row in user.memories(q="keep", category="goal")] == ["I keep bees."]


@pytest.mark.parametrize(
    ("method", "path", "body", "cause"),
    [
        ("POST", "/memories", {"text": " "}, "text"),
        ("POST", "/memories", {"text": "Fine.", "category": "gossip"}, "category"),
        ("PATCH", "/memories/m", {"confidence": 7}, "confidence"),
        ("PATCH", "/memories/m", {"colour": "red"}, "colour"),
        ("POST", "/instructions", {"text": "Fine.", "priority": "high"}, "priority"),
        ("POST", "/search", {"query": "x", "ranking": {"weights": {"luck": 1}}}, "luck"),
        ("POST", "/requests/r/feedback", {"rating": "meh"}, "rating"),
    ],
)
def test_a_bad_body_gets_a_400_that_names_the_field(user, method, path, body, cause):
    user.load([memory("Fine.", id="m")])
    response = user.admin(method, path, body)
    assert (response.status, cause in response.json["error"]["message"]) == (400, True)


def test_an_instruction_is_added_edited_deleted_restored_and_erased(user):
    path = "/instructions/" + user.admin("POST", "/instructions", {"text": "Cite sources."}).json["id"]

    def shown():
        return user.ask("Hello").section("STANDING INSTRUCTIONS")

    assert shown() == "1. Cite sources."
    assert user.admin("PATCH", path, {"text": "Cite two sources.", "priority": 9}).json["priority"] == 9
    assert shown() == "1. Cite two sources."
    user.admin("DELETE", path)
    assert (shown(), user.admin("GET", path).json["status"]) == ("", "deleted")
    user.admin("PATCH", path, {"status": "active"})
    assert shown() == "1. Cite two sources."
    user.admin("DELETE", path, erase="true")
    assert (shown(), user.admin("GET", path).status) == ("", 404)


def test_the_apps_instruction_is_for_every_user_until_it_is_deleted(start_gateway):
    gateway = start_gateway()
    id = gateway.admin("POST", "/instructions", {"text": "Sign off with Ahoy."}, all_users="true").json["id"]
    user, long = gateway.user(), "Be plain. " * 500
    assert "Ahoy" in user.say("Hello", prompt=long).added

    gateway.admin("DELETE", f"/instructions/{id}", all_users="true")

    assert "Ahoy" not in str(user.say("And now?", prompt=long).messages)


def test_an_order_is_listed_and_cancelled(user):
    user.say("In 2 turns, say 'Teapot'.")
    user.gateway.settle()
    [order] = user.admin("GET", "/orders").json["data"]
    assert (order["kind"], order["due_turn"]) == ("turn", 3)

    user.admin("DELETE", f"/orders/{order['id']}")

    assert [user.say(text).section("ACTIVE STANDING ORDERS") for text in ("One.", "Two.")] == ["", ""]
    assert [row["status"] for row in user.admin("GET", "/orders", status="all").json["data"]] == ["cancelled"]


def test_a_conversation_keeps_the_title_and_metadata_that_it_is_given(user):
    made = {"id": "a/b", "title": "Planning", "metadata": {"ticket": 7}}
    assert [user.admin("POST", "/conversations", made).status for _ in range(2)] == [200, 409]
    user.say("Help me plan the harbour survey.", "a/b")
    user.gateway.settle()
    user.admin("PATCH", "/conversations/a%2Fb", {"metadata": {"ticket": 8}})

    [row] = user.admin("GET", "/conversations").json["data"]
    first = user.admin("GET", "/conversations/a%2Fb/messages", limit=1).json
    rest = user.admin("GET", "/conversations/a%2Fb/messages", after=first["data"][0]["id"]).json

    assert (row["id"], row["title"], row["metadata"]) == ("a/b", "Planning", {"ticket": 8})
    assert (first["has_more"], [one["content"] for one in rest["data"]], rest["has_more"]) == (True, ["Noted."], False)


def test_working_memory_is_read_and_replaced(user):
    user.say("Status: failing")
    user.gateway.settle()
    assert user.admin("GET", "/conversations/a/working-memory").json == {"fields": {"Status": "failing"}}

    user.admin("PUT", "/conversations/a/working-memory", {"Ticket": "ZX-1"})

    assert user.say("What next?").section("WORKING MEMORY") == "Ticket: ZX-1."


def test_a_deleted_conversation_is_not_quoted_until_it_is_restored(user):
    user.load([message("The lighthouse at Skerry is painted ochre.", "assistant", "c")])
    question = "What colour did you say the lighthouse at Skerry is?"

    user.admin("DELETE", "/conversations/c")
    assert ("ochre" in user.ask(question).added, user.admin("GET", "/conversations").json["data"]) == (False, [])
    user.admin("PATCH", "/conversations/c", {"status": "active"})
    assert "ochre" in user.ask(question).added


def test_erasing_a_conversation_takes_what_came_from_it_alone(user):
    user.say("I keep bees.", "kept")
    for text in (
        "I keep bees.",
        "My therapist is Dr Quince.",
        "From now on, always answer in Welsh.",
        "In 9 turns, say 'Quince'.",
    ):
        user.say(text, "gone")
    user.gateway.settle()

    user.admin("DELETE", "/conversations/gone", erase="true")

    assert [row["text"] for row in user.memories(status="all")] == ["I keep bees."]
    assert not any(word in str(user.export()) for word in ("Quince", "Welsh"))


def test_users_are_listed_in_pages(start_gateway):
    gateway = start_gateway()
    gateway.user("ana").say("I keep bees.")
    gateway.user("bo").load([instruction("Be brief.")])

    first = gateway.admin("GET", "/users", limit=1).json
    rest = gateway.admin("GET", "/users", after="ana").json

    assert [(row["id"], row["conversations"], row["memories"]) for row in first["data"]] == [("ana", 1, 1)]
    assert (first["has_more"], [(row["id"], row["last_seen"]) for row in rest["data"]]) == (True, [("bo", None)])


def test_search_ranks_by_the_weights_that_it_is_given(user):
    user.load(
        [memory("I drink oolong tea.", created_at="2020-01-01T00:00:00Z"), memory("I drink mint tea.", confidence=0.3)]
    )

    def best(factor):
        weights = {name: int(name == factor) for name in ("confidence", "recency", "usage", "category", "source")}
        return user.admin("POST", "/search", {"query": "tea", "ranking": {"relevance": 0.1, "weights": weights}}).json[
            "memories"
        ][0]["text"]

    assert (best("confidence"), best("recency")) == ("I drink oolong tea.", "I drink mint tea.")
    assert user.admin("POST", "/search", {"query": "tea", "categories": ["goal"]}).json["memories"] == []


def test_activity_is_counted(user):
    user.say("I went for a run this morning.", "a")
    user.say("I baked a loaf.", "b")
    user.gateway.settle()
    counted = user.admin("GET", "/activity", days=3, category="exercise").json
    assert (counted["days"], counted["conversations"], counted["times"]) == (3, 2, 1)


def test_memories_can_be_paged_newest_first(user):
    user.load([memory(f"Fact {number}.", id=str(number)) for number in range(3)])
    pages = [user.admin("GET", "/memories", order="newest", limit=2, after=after).json for after in ("", "1")]
    assert [([row["id"] for row in page["data"]], page["has_more"]) for page in pages] == [
        (["2", "1"], True),
        (["0"], False),
    ]


@pytest.mark.parametrize("path", ["/memories", "/instructions"])
def test_a_text_too_long_to_be_shown_is_refused(user, path):
    made = user.admin("POST", path, {"text": "a " * 25_000}).json
    for method, where in (("POST", path), ("PATCH", f"{path}/{made['id']}")):
        assert "50000 characters" in user.admin(method, where, {"text": "a " * 25_001}).error
