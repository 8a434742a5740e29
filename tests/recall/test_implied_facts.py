import pytest

FACTS = ("I live in Tartu.", "Trabalho como enfermeira.", "I have a beagle.", "I want to run a marathon.")


@pytest.mark.each_database
@pytest.mark.parametrize(
    ("request_text", "wanted", "unwanted"),
    [
        ("Find a pharmacy near me.", ["Tartu"], ["beagle"]),
        ("Qual é a minha profissão?", ["enfermeira"], ["Tartu"]),
        ("What do you know about me?", ["Tartu", "enfermeira", "beagle", "marathon"], []),
        ("Suggest a training plan for me.", ["marathon"], ["Tartu"]),
        ("What is 17 times 23?", [], ["Tartu", "enfermeira", "beagle", "marathon"]),
    ],
)
def test_a_request_gets_the_facts_that_it_calls_for_in_other_words(user, request_text, wanted, unwanted):
    for chat, fact in enumerate(FACTS):
        user.say(fact, str(chat))
    shown = user.ask(request_text).section("USER CONTEXT")
    assert [word for word in (*wanted, *unwanted) if word in shown] == wanted
