"""What bears on a request though it does not resemble it, and what must not be shown though it does."""

import pytest

from tests.support import human, memory, message

FACTS = ("I live in Tartu.", "Trabalho como enfermeira.", "I have a beagle.", "I want to run a marathon.")


@pytest.mark.each_database
@pytest.mark.parametrize(
    ("request_text", "wanted", "unwanted"),
    [
        ("Find a pharmacy near me.", ["Tartu"], ["beagle"]),
        ("Qual é a minha profissão?", ["enfermeira"], ["beagle"]),
        ("What do you know about me?", ["Tartu", "enfermeira", "beagle", "marathon"], []),
        ("Suggest a training plan for me.", ["marathon"], ["beagle"]),
        ("What is 17 times 23?", [], ["beagle", "marathon"]),
    ],
)
def test_a_request_gets_the_facts_that_it_calls_for_in_other_words(user, request_text, wanted, unwanted):
    for chat, fact in enumerate(FACTS):
        user.say(fact, str(chat))
    shown = user.ask(request_text).section("USER CONTEXT")
    assert [word for word in (*wanted, *unwanted) if word in shown] == wanted


def tell(user, *said):
    for chat, text in enumerate(said):
        user.say(text, f"told {chat}")
    user.gateway.settle()


def context(user, text, **headers):
    lines = user.ask(text, headers=headers).section("USER CONTEXT").splitlines()
    return [line[2:].rpartition(" (")[0] for line in lines if line.startswith("- ")]


def test_the_profile_is_the_same_whatever_the_topic_and_holds_no_pet_or_taste(user):
    tell(user, "I live in Tartu.", "I'm allergic to sesame.", "I have a beagle.", "I love bebop.")
    first, second = (context(user, text) for text in ("What is 17 times 23?", "Who wrote Hamlet?"))
    assert first == second == ["I'm allergic to sesame.", "I live in Tartu."]
    assert context(user, "What is 17 times 23?", **{"X-Memory-Mode": "semantic"}) == []


@pytest.mark.each_database
def test_a_relation_leads_to_a_name_and_to_what_was_said_of_it(user):
    tell(user, "My cousin Ottilie turns 30 soon.", "Ottilie has settled in Tromsø.", "Henrik has settled in Malmö.")
    shown = user.ask("What should I pack for a visit to my cousin?").added
    assert "Tromsø" in shown and "Malmö" not in shown

    [person] = [one for one in user.admin("GET", "/people").json["data"] if one["name"] == "Ottilie"]
    assert (person["relations"], len(person["memories"]), len(person["messages"])) == (["cousin"], 2, 2)


def test_a_name_is_erased_with_its_words(user):
    tell(user, "My cousin Ottilie turns 30 soon.")
    user.admin("DELETE", f"/memories/{user.memories()[0]['id']}", erase="true")
    assert user.admin("GET", "/people").json["data"] == [] and "Ottilie" not in str(user.export())


PRIVATE = "I was diagnosed with epilepsy last year."


@pytest.mark.each_database
def test_a_private_matter_is_shown_only_where_it_bears(user):
    tell(user, PRIVATE)
    assert "epilepsy" in user.ask("Is it safe for me to swim alone, given my seizures?").added
    for text in ("What did I say about my holiday last year?", "How do I sort a list in Go?"):
        assert "epilepsy" not in user.ask(text).added


def test_with_never_a_private_matter_is_neither_kept_nor_quoted(start_gateway):
    user = start_gateway(privacy={"sensitive": "never"}).user()
    tell(user, PRIVATE, "I keep bees.")
    assert [memory["text"] for memory in user.memories()] == ["I keep bees."]
    assert "epilepsy" not in user.ask("What was I diagnosed with last year?").added


def test_a_short_answer_is_found_by_its_question(user):
    said = [("user", "my bike keeps slipping gears"), ("assistant", "Which groupset has it got?"), ("user", "tiagra")]
    user.load([message(text, role=role) for role, text in said])
    shown = user.ask("Which groupset did I say my bike has?").added.lower()
    assert "which groupset has it got?" in shown and "tiagra" in shown


@pytest.mark.each_database
def test_while_the_index_is_rebuilt_keywords_answer_and_health_says_so(start_gateway, monkeypatch):
    gateway = start_gateway()
    user = gateway.user()
    tell(user, "The spare key is under the blue watering can.")

    async def stalled(*_):
        return 0

    with monkeypatch.context() as patch:
        patch.setattr(type(gateway.parts.indexer), "keep_up", stalled)
        gateway.admin("POST", "/reindex")
        assert "rebuilding" in gateway.health()["index"]
        assert (
            "watering can"
            in user.send([human("Where did I put the spare key?")], headers={"X-Memory": "read-only"}).added
        )
    gateway.settle()
    assert "index" not in gateway.health()


def test_a_private_memorys_hint_must_match_closely(user):
    user.load([memory("I owe 14,000 to two lenders.", hints=["plan a weekend trip for me"], sensitive="money")])
    assert "lenders" in user.ask("Plan a weekend trip for me.").added
    assert "lenders" not in user.ask("Plan my revision for next week.").added
