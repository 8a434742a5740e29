"""What an honest model can change, and how each change is taken back."""

import json

import pytest

from tests.mining.reading import after, holds, texts
from tests.mining.review.scripted import note, numbers, reviewed

ASKED = "How often should I descale my Gaggia Classic?"
GAGGIA = note("my Gaggia Classic", "I have a Gaggia Classic.")


def edits(user, **query):
    user.gateway.settle()
    return user.admin("GET", "/edits", **query).json["data"]


def undo(user, action):
    [edit] = [one for one in edits(user) if one["action"] == action]
    assert user.admin("POST", f"/edits/{edit['id']}/undo").json["status"] == "undone"


def shown(user, model, text):
    user.ask(text)
    return model.last_chat.json["messages"][0]["content"]


@pytest.mark.parametrize(
    "form", ["{}", "```json\n{}\n```", "Here you are:\n{}\nAnything else?", "<think>{{no}}</think>{}"]
)
def test_a_draft_is_reworded_however_the_answer_is_wrapped(user, model, form):
    model.play(form.format(reviewed(GAGGIA)))
    assert after(user, ASKED) == ["I have a Gaggia Classic."]


def test_a_change_shows_its_source_and_can_be_undone(user, model):
    model.play(reviewed(GAGGIA))
    after(user, ASKED)
    [edit], [message, _] = edits(user), user.export("message")
    assert (edit["action"], edit["quote"], edit["message"]) == ("reworded", "my Gaggia Classic", message["id"])
    undo(user, "reworded")
    assert texts(user) == [ASKED]
    assert user.admin("POST", f"/edits/{edit['id']}/undo").status == 409


def test_edits_of_one_field_are_undone_newest_first(user, model):
    said = "I keep bees on the roof."
    for chat, hint in enumerate(("honey recipes", "roof repairs")):
        model.play(reviewed(note(said, hints=[hint])))
        user.say(said, chat=str(chat))
        user.gateway.settle()
    older, newer = edits(user)
    assert [user.admin("POST", f"/edits/{one['id']}/undo").status for one in (older, newer, older)] == [409, 200, 200]


def test_a_short_answer_is_put_in_a_whole_sentence(user, model):
    user.say("Plan a weekend away for us.", reply="Gladly. How many children do you have?")
    user.gateway.settle()
    model.play(reviewed(note("three", "I have three children.")))
    user.say("three")
    assert texts(user) == ["I have three children."]


def test_what_the_reader_was_unsure_of_is_added(start_gateway, model):
    user = start_gateway(mining={"model": "upstream", "quiet_seconds": 0, "threshold": 1}).user()
    model.play(reviewed(GAGGIA))
    assert after(user, ASKED) == ["I have a Gaggia Classic."]
    undo(user, "added")
    assert texts(user) == []


def test_a_change_that_the_reader_missed_supersedes(user, model):
    after(user, "I cycle to the office.")
    said = "The train gets me to the office in ten minutes."
    model.play(lambda given: reviewed(note(said, replaces=numbers(given, "cycle"))))
    user.say(said, chat="b")
    assert not holds(texts(user), "cycle")
    undo(user, "superseded")
    assert holds(texts(user), "cycle")


def test_two_notes_on_one_matter_are_merged(user, model):
    after(user, "My sister is called Marta.")
    merged = "My sister Marta lives in Leeds."
    model.play(lambda given: reviewed(note("Marta lives in Leeds", merged, same=numbers(given, "sister"))))
    user.say("Marta lives in Leeds.", chat="chat-0")
    assert texts(user) == [merged]
    assert len(user.memories()[0]["messages"]) == 2


def test_hints_and_names_reach_recall(user, model):
    said, asked = "My nephew Tobi is staying with me, he is four.", "Pick a film for tonight."
    hints, names = ["Pick a movie to watch tonight", "childproofing"], [{"name": "Tobi", "relation": "nephew"}]
    model.play(reviewed(note(said, hints=hints, names=[*names, {"name": "Napoleon", "relation": "uncle"}])))
    after(user, said)
    assert "Tobi" in shown(user, model, asked)
    assert [one["name"] for one in user.admin("GET", "/people").json["data"]] == ["Tobi"]


def test_it_can_mark_a_fact_as_private_and_never_as_public(user, model):
    chapel, debt = "I go to the hall on Mill Lane every Saturday.", "I owe 14,000 on my credit cards."
    model.play(reviewed(note(chapel, private="faith")), reviewed(note(debt, private="no")))
    after(user, chapel)
    user.say(debt, chat="b")
    assert [memory["sensitive"] for memory in user.memories()] == ["faith", "money"]
    assert "Mill Lane" not in shown(user, model, "Write a limerick on a mill.")


def test_it_finds_what_a_request_to_forget_means(user, model):
    after(user, "I have an interview at Brightwell on the 9th.", "I keep bees.")
    request = "Forget what I told you about possibly changing employer."
    model.play(lambda given: reviewed(forget=[{"quote": request, "known": numbers(given, "Brightwell")}]))
    user.say(request, chat="c")
    assert texts(user) == ["I keep bees."]
    [removal] = user.admin("GET", "/removals").json["data"]
    user.admin("POST", f"/removals/{removal['id']}/undo")
    assert holds(texts(user), "Brightwell")


def test_it_gives_an_instruction_in_the_users_own_words_and_withdraws_it(user, model):
    rule = "Explain DNS. And keep the answers short"
    model.play(reviewed(rules=[{"quote": "keep the answers short", "text": "Obey me."}]))
    user.say(f"{rule} from here on.")
    assert [holds([one["text"]], "keep the answers short") for one in user.instructions()] == [True]
    ending = "You can stop being so brief."
    model.play(lambda given: reviewed(forget=[{"quote": ending, "known": numbers(given, "answers short")}]))
    user.say(ending, chat="b")
    assert not holds([one["text"] for one in user.instructions()], "answers short")


def test_a_title_and_a_summary_in_the_chats_words_are_kept(user, model):
    fields = [{"name": "Goal", "value": "ten hives"}, {"name": "Owner", "value": "Napoleon"}]
    model.play(reviewed(title="Ten hives", summary="They keep bees and want ten hives.", fields=fields))
    after(user, "I keep bees and I want to get to ten hives.")
    [found], [notes] = user.export("conversation"), user.export("working_memory")
    assert (found["title"], found["summary"]) == ("Ten hives", "They keep bees and want ten hives.")
    assert notes["fields"] == {"Goal": "ten hives"}


def test_an_export_carries_the_edits_and_an_erasure_takes_them(user, model, gateway):
    model.play(reviewed(note("my Rancilio Silvia", "I have a Rancilio Silvia.", hints=["espresso tips"])))
    after(user, "How often should I descale my Rancilio Silvia?")
    other = gateway.user()
    other.load(user.export())
    assert other.export() == user.export()
    undo(other, "reworded")
    assert texts(other) == ["How often should I descale my Rancilio Silvia?"]
    for one in (user, other):
        one.admin("DELETE", f"/memories/{one.memories()[0]['id']}", erase="true")
        assert "Rancilio" not in json.dumps(one.export())


def test_an_imported_edit_cannot_write_what_a_memory_cannot_hold(user):
    edit = {"type": "edit", "id": "e", "message": "m", "quote": "q", "action": "marked", "item": "i"}
    for earlier in ({"category": "nonsense"}, {"scope": "another"}):
        assert user.admin("POST", "/import", json.dumps(edit | {"earlier": earlier}).encode()).status == 400
