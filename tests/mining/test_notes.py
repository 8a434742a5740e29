"""Working memory, titles, summaries and metadata, with no model."""

import pytest

from tests.mining.reading import texts


def shown(user, chat="a"):
    return user.say("What next?", chat=chat, alone=True).section("WORKING MEMORY")


def conversation(user):
    return user.export("conversation")[0]


@pytest.mark.parametrize(
    ("said", "field"),
    [
        ("Status: blocked", "Status: blocked"),
        ("- **Owner:** Priya", "Owner: Priya"),
        ("task id: X-9, status: open", "Task ID: X-9"),
        ("The deadline is now Friday.", "Deadline: Friday"),
        ("Next step = call the bank", "Next step: call the bank"),
    ],
)
def test_a_field_is_read(user, said, field):
    user.say(said, alone=True)
    assert field in shown(user)


@pytest.mark.parametrize(
    "said",
    [
        "The status is what?",
        "```yaml\nstatus: 404\n```",
        "Status: none",
        "Summarise this.\n\n> The owner is a rude man.",
        "If the build breaks, the status is red.",
    ],
)
def test_other_text_sets_no_field(user, said):
    user.say(said, alone=True)
    assert shown(user) == ""


@pytest.mark.each_database
def test_a_field_is_replaced_or_cleared_and_the_rest_stay(user):
    user.say("Owner: Priya\nStatus: open\nBlocker: legal", alone=True)
    user.say("Status: done\nBlocker: none", alone=True)
    notes = shown(user)
    assert [word in notes for word in ("Priya", "done", "open", "legal")] == [True, True, False, False]
    assert shown(user, "b") == ""


def test_the_operator_sets_the_template_its_reach_and_titles(start_gateway):
    gateway = start_gateway(working_memory={"template": ["Orçamento"], "per": "user"}, conversations={"titles": False})
    user = gateway.user()
    user.say("orcamento: 900 reais\nStatus: open", alone=True)
    assert ("Orçamento: 900 reais" in shown(user, "b"), "open" in shown(user, "c")) == (True, False)
    assert not conversation(user).get("title")


def test_the_title_is_the_first_real_message_and_the_summary_rolls(user):
    user.say("hi", metadata={"ticket": "T-1"})
    user.say("Help me plan a cycling trip round Brittany.")
    for day in range(14):
        user.say(f"Which villages lie along the coastal route on day {day} of the ride?")
    found = conversation(user)
    assert (found["title"], found["metadata"]) == ("Help me plan a cycling trip round Brittany", {"ticket": "T-1"})
    assert [words in found["summary"] for words in ("Brittany", "day 13", "day 0")] == [True, True, False]


def test_what_is_forgotten_leaves_the_notes(user):
    user.say("I have diabetes and need a meal plan.")
    user.say("Forget that I have diabetes.")
    user.say("Which villages lie on the coast?")
    assert "diabetes" not in str(conversation(user))


def test_agents_share_a_memory(user):
    user.say("I keep bees.", headers={"X-Agent-Id": "Tony"})
    user.say("I keep bees.", chat="b", headers={"X-Agent-Id": "Pip"})
    assert texts(user) == ["I keep bees."]
