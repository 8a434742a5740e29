"""Correcting, restoring and removing by hand: each does all that it says, and no more."""

import json

import pytest

from gateway.mining.reconciling import Reconciler
from gateway.storage.memories import MEMORIES
from tests.support import days_ago, instruction, memory, message

pytestmark = pytest.mark.each_database

PARROT = "My parrot is called Mango."
# From this length on, what the gateway adds is stored and sent again.
LONG = "Be helpful and exact. " * 200


def listed(user, path, **query):
    user.gateway.settle()
    return user.admin("GET", path, **query).json["data"]


def path_of(user, words):
    return f"/memories/{user.memories(q=words)[0]['id']}"


def hidden(user):
    return [one["content"] for one in user.export("message") if one["hidden"] and one["role"] == "user"]


def test_erasing_a_user_says_whether_there_was_one(gateway, user):
    user.say(PARROT)
    gateway.settle()
    for each, exists in ((gateway.user(f"{user.id} "), False), (user, True), (user, False)):
        assert each.admin("GET", "/users/about").json["exists"] is exists
        assert each.admin("DELETE", "/users").json["existed"] is exists


def test_users_are_searched_and_only_what_is_current_is_counted(gateway, user):
    named = gateway.user(f"Zoë 100% {user.id}")
    named.load([memory("Now."), memory("Lapsed.", expires_at=days_ago(1)), message("Hi"), message("Ho", "user", "b")])
    named.admin("DELETE", "/conversations/b")
    user.load([memory("Another.")])

    found = gateway.admin("GET", "/users", q=f"ZOE {user.id}").json["data"]
    first = gateway.admin("GET", "/users", q=user.id, limit=1).json
    rest = gateway.admin("GET", "/users", q=user.id, after=first["data"][0]["id"]).json

    assert [(one["id"], one["memories"], one["conversations"]) for one in found] == [(named.id, 1, 1)]
    assert (first["has_more"], {one["id"] for one in first["data"] + rest["data"]}) == (True, {user.id, named.id})


def test_no_earlier_wording_reaches_a_prompt_and_an_erasure_leaves_none_on_disk(start_gateway):
    user = start_gateway().user()
    user.say("Hi", "a")
    user.say("My parrot is called Zanzibar.", "a", "Zanzibar is a fine name.")
    user.say("Write a rhyme for Zanzibar, please.", "b", "Zanzibar flew far.")
    path = path_of(user, "parrot")
    assert "Zanzibar" in user.say("What is my parrot called?", "c", prompt=LONG).added

    for name in ("Quetzal", "Kiwi"):
        edited = user.admin("PATCH", path, {"text": f"My parrot is called {name}."}).json
    assert edited["wordings"] == ["My parrot is called Zanzibar.", "My parrot is called Quetzal."]

    for status in ("deleted", "active"):
        user.admin("PATCH", path, {"status": status})
        shown = user.say("And what is my parrot called?", "c", prompt=LONG).added
        shown += user.ask("What did I tell you about my parrot?", {"X-Conversation-Id": "a"}).added
        assert ["Kiwi" in shown, "Zanzibar" in shown, "Quetzal" in shown] == [status == "active", False, False]

    user.admin("DELETE", path, erase="true")
    user.gateway.settle()
    assert not any(name in json.dumps(user.export()) for name in ("Zanzibar", "Quetzal"))
    assert user.gateway.files_holding("Zanzibar") + user.gateway.files_holding("Quetzal") == []


def test_going_back_to_a_wording_shows_its_turns_and_hides_those_of_the_mistake(user):
    user.say(PARROT, "a")
    path = path_of(user, "parrot")
    user.admin("PATCH", path, {"text": "My parrot is called Quetzal."})
    user.say("Write a rhyme for Quetzal, please.", "b")
    assert hidden(user) == [PARROT]

    undone = user.admin("PATCH", path, {"text": PARROT}).json

    assert (undone["wordings"], hidden(user)) == (
        ["My parrot is called Quetzal."],
        ["Write a rhyme for Quetzal, please."],
    )


def test_a_correction_outlasts_an_export_and_a_delete_that_is_undone(gateway, user):
    user.say(PARROT)
    path, copy = path_of(user, "parrot"), gateway.user()
    user.admin("PATCH", path, {"text": "My parrot is called Kiwi."})
    copy.load(user.export())
    for status in ("deleted", "active"):
        copy.admin("PATCH", path, {"status": status})
    assert hidden(copy) == [PARROT]


def test_the_last_twenty_wordings_are_kept(user):
    user.load([memory("Now.", id="m", wordings=[f"Was {number}." for number in range(20)])])
    wordings = user.admin("PATCH", "/memories/m", {"text": "Next."}).json["wordings"]
    assert (len(wordings), wordings[0], wordings[-1]) == (20, "Was 1.", "Now.")


def test_erasing_one_of_its_sources_takes_a_memorys_earlier_wordings(user):
    said = [message(PARROT, id=chat, conversation=chat, mined=True) for chat in "ab"]
    user.load([*said, memory("I have a parrot.", wordings=[PARROT], messages=["a", "b"])])
    user.admin("DELETE", "/conversations/a", erase="true")
    assert [one["wordings"] for one in user.memories()] == [[]]


@pytest.mark.parametrize("erase", ["false", "true"])
@pytest.mark.parametrize("together", [True, False])
def test_an_order_outlives_a_memory_that_its_message_states_or_mentions(user, erase, together):
    user.say(PARROT, "b")
    user.say(f'{PARROT} In 1 turn, say "Kestrel".' if together else 'In 1 turn, say "Kestrel" to Mango.')
    path, titles = path_of(user, "parrot"), [one["title"] for one in listed(user, "/conversations")]

    user.admin("DELETE", path, erase=erase)

    assert (len(hidden(user)), "Mango" in str(user.stored())) == (2, erase == "false")
    if erase == "false":
        assert titles[-1 if together else 0] and [one["title"] for one in listed(user, "/conversations")] == titles
    assert "Kestrel" in user.say("Go on.").section("ACTIVE STANDING ORDERS")


def test_what_is_forgotten_from_chat_leaves_no_title(user):
    for text in ("Hi", "My locker is number 214."):
        user.say(text)
    assert "214" in listed(user, "/conversations")[0]["title"]
    user.say("Forget my locker number.", "b")
    assert "number 214" not in str(listed(user, "/conversations"))


def test_restoring_a_superseded_memory_makes_the_current_one_step_back(user):
    for chat, text in enumerate(("I live in Tartu.", "I've moved to Porto.", "I've moved to Leeds.")):
        user.say(text, str(chat))
    first, _, last = user.memories(status="all")

    restored = user.admin("PATCH", f"/memories/{first['id']}", {"status": "active"}).json

    assert (restored["superseded"], [one["id"] for one in user.memories()]) == ([last["id"]], [first["id"]])
    shown = user.ask("Where do I live?").added
    assert ("Tartu" in shown, "Leeds" in shown) == (True, False)
    user.admin("PATCH", f"/memories/{last['id']}", {"status": "active"})
    assert [one["id"] for one in user.memories()] == [last["id"]]


def test_a_cancelled_orders_words_are_not_shown_and_its_neighbour_stays(user):
    user.say("In 2 turns, say 'Teapot'. In 3 turns, say 'Kettle'.", reply="I will say Teapot.")
    order, _ = listed(user, "/orders")
    assert order["given_in"] == {"conversation": "a", "message": order["message"]}

    user.admin("DELETE", f"/orders/{order['id']}")

    shown = [user.say(text, alone=True).added for text in ("What did I ask you to say?", "Two.", "Three.")]
    assert ("Teapot" in str(shown), "Kettle" in shown[2]) == (False, True)


@pytest.mark.parametrize("change", [{"status": "deleted"}, {"text": "Answer in Breton."}])
def test_an_instructions_words_are_not_quoted_once_it_is_deleted_or_edited(user, change):
    user.say("From now on, always answer in Welsh.")
    [given] = user.instructions()
    path, here = f"/instructions/{given['id']}", {"X-Conversation-Id": "a"}
    assert given["given_in"]["conversation"] == "a"

    user.admin("PATCH", path, change)
    assert "Welsh" not in user.ask("What did I ask you earlier?", here).added
    user.admin("PATCH", path, {name: given[name] for name in change})
    assert hidden(user) == []


def test_an_offered_instruction_is_accepted_or_dismissed_and_its_message_stays(user):
    offers = [instruction(f"Be {id}.", id=id, offered=True, enabled=False, messages=["m"]) for id in ("brief", "rude")]
    user.load([message("Be brief, and be rude.", id="m", mined=True), *offers])

    accepted = user.admin("PATCH", "/instructions/brief", {"enabled": True}).json
    user.admin("DELETE", "/instructions/rude")

    assert (accepted["offered"], hidden(user)) == (False, [])
    assert user.ask("Hello").section("STANDING INSTRUCTIONS") == "1. Be brief."


def test_a_deleted_message_is_a_removal_that_can_be_undone(user):
    user.say("Name a lighthouse.", reply="The lighthouse at Skerry is painted ochre.")
    path, question = f"/messages/{user.export('message')[1]['id']}", "What colour is the lighthouse at Skerry?"
    assert user.gateway.user().admin("DELETE", path).status == 404

    [removal] = {user.admin("DELETE", path).json["removal"] for _ in range(2)}

    assert "ochre" not in user.ask(question).added
    assert [one["removal"] for one in listed(user, "/conversations/a/messages")] == [None, removal]
    user.admin("POST", f"/removals/{removal}/undo")
    assert "ochre" in user.ask(question).added


def test_an_order_ends_with_its_deleted_message_and_is_back_with_it(user):
    user.say("In 1 turn, say 'Teapot'.")
    removal = user.admin("DELETE", f"/messages/{listed(user, '/orders')[0]['message']}").json["removal"]
    assert listed(user, "/orders") == []
    user.admin("POST", f"/removals/{removal}/undo")
    assert "Teapot" in user.say("Go on.").section("ACTIVE STANDING ORDERS")


def test_an_erased_message_takes_its_turn_its_title_and_what_came_from_it_alone(user):
    for text in ("Hi", "My therapist is Dr Quince.", "I keep bees."):
        user.say(text, reply=f"You said: {text}")
    assert "Quince" in listed(user, "/conversations")[0]["title"]

    user.admin("DELETE", f"/messages/{user.export('message')[2]['id']}", erase="true")

    assert ("Quince" in json.dumps(user.export()), user.say("Go on.").turn) == (False, 4)
    assert [one["text"] for one in user.memories(status="all")] == ["I keep bees."]


@pytest.mark.parametrize("id", ["..", "a/messages", "two\nlines"])
def test_a_conversation_whose_id_no_path_can_carry_is_named_in_the_query(user, id):
    user.load([message("Mine.", conversation=id), message("Another's.", conversation="a")])
    assert user.admin("GET", "/conversations/-", conversation=id).json["id"] == id
    assert [one["content"] for one in listed(user, "/conversations/-/messages", conversation=id)] == ["Mine."]


def test_projects_are_listed_and_memories_filtered_by_project_and_by_privacy(user):
    user.load(
        [
            memory("We use pnpm.", project="/src/shop", sensitive=""),
            memory("We used npm.", project="/src/shop", status="superseded"),
            memory("I have asthma.", sensitive="health"),
        ]
    )
    assert [(one["id"], one["name"], one["memories"]) for one in listed(user, "/projects")] == [
        ("/src/shop", "shop", 1)
    ]
    assert [one["text"] for one in user.memories(project="/src/shop")] == ["We use pnpm."]
    assert [one["text"] for one in user.memories(sensitive="true")] == ["I have asthma."]


def test_a_memory_with_its_mined_wording_back_is_chats_to_replace_again(user):
    user.say("I live in Tartu.")
    path = f"/memories/{user.memories()[0]['id']}"
    edits = ("I live in Narva.", "I live in Riga.", "I live in Narva.", "I live in Tartu.")
    authors = [user.admin("PATCH", path, {"text": text}).json["author"] for text in edits]
    assert authors == ["operator", "operator", "operator", "miner"]
    user.say("I moved to Graz.", "b")
    assert [one["text"] for one in user.memories()] == ["I moved to Graz."]


@pytest.mark.parametrize(("meanwhile", "left"), [({"uses": 3, "sensitive": None}, 1), ({"author": "operator"}, 2)])
def test_only_an_edit_while_a_message_is_mined_saves_a_memory_from_it(user, monkeypatch, meanwhile, left):
    user.say("I live in Tartu.")
    [old], verdict = user.memories(), Reconciler.verdict

    async def overtaken(self, owner, *args):
        reached = await verdict(self, owner, *args)
        async with self.search.database.transaction(owner) as tx:
            await MEMORIES.update(tx, owner, old["id"], **meanwhile)
        return reached

    monkeypatch.setattr(Reconciler, "verdict", overtaken)
    user.say("I moved to Graz.", "b")
    assert len(user.memories()) == left
