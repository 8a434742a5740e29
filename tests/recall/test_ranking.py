import pytest

from tests.support import days_ago, memory, message

# For each weight, a memory that is the best by that one alone.
BEST_BY = {
    "confidence": {"confidence": 1.0},
    "recency": {"created_at": days_ago(1)},
    "usage": {"uses": 20},
    "category": {"category": "decision"},
    "source": {"source": "auto_summary"},
}


@pytest.mark.parametrize("weight", BEST_BY)
def test_each_weight_decides_when_it_is_the_only_one(start_gateway, weight):
    weights = dict.fromkeys(BEST_BY, 0) | {weight: 1}
    user = start_gateway(ranking={"relevance": 0, "weights": weights}, recall={"memories": 1}).user()
    plain = {"confidence": 0.6, "created_at": days_ago(90), "source": "extracted_from_chat"}
    user.load([memory(f"Best by {name}.", **plain | best) for name, best in BEST_BY.items()])

    [line] = user.ask("How do volcanoes form?").section("USER CONTEXT").splitlines()

    assert line.startswith(f"- Best by {weight}. (")


def test_the_topic_leads_by_default(user):
    user.load(
        [memory("My dog is called Biscuit.", confidence=0.6, created_at=days_ago(300)), memory("I drive a Volvo.")]
    )
    shown = user.ask("What is my dog called?").section("USER CONTEXT")
    assert shown.startswith("- My dog is called Biscuit.")
    assert user.ask("Explain binary search.").section("USER CONTEXT") == ""


@pytest.mark.parametrize("category", ["priority", "constraint"])
def test_priorities_and_constraints_are_shown_whatever_the_topic(user, category):
    user.load([memory("No meetings on Fridays.", category=category)])
    assert "Fridays" in user.ask("Explain binary search.").section("USER CONTEXT")


def test_five_memories_are_shown(user):
    user.load(
        [
            memory(f"I grow {plant} in my garden.")
            for plant in ["beans", "kale", "leeks", "mint", "peas", "plums", "rye"]
        ]
    )
    assert len(user.ask("What do I grow in my garden?").section("USER CONTEXT").splitlines()) == 5


@pytest.mark.parametrize("lapsed", [{"status": "superseded"}, {"status": "deleted"}, {"expires_at": days_ago(1)}])
@pytest.mark.parametrize("category", ["fact", "constraint"])
def test_only_active_memories_are_shown(user, lapsed, category):
    user.load([memory("I live in Tartu.", category=category, **lapsed)])
    assert "Tartu" not in user.ask("Where do I live?").added


def test_what_mining_missed_is_found_in_the_messages(user):
    user.load([message("Ticket ZX4471 was closed as a duplicate.", "assistant")])
    assert "duplicate" in user.ask("ZX4471?").section("EARLIER CONVERSATIONS")
