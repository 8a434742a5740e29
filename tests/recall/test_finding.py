"""Whether what a request needs is found, and little else."""

from datetime import date

import pytest

from gateway import Settings
from gateway.recall.question import read_question
from tests.support import days_ago, memory, message

FACTS = [
    "My sister Ilse was born on 4 March.",
    "My oven is a gas Smeg.",
    "My landlord is Piet Vermeulen.",
    "My cat is called Miso.",
    "My laptop is a ThinkPad with 8 GB of memory.",
    "Minha irmã Benedita faz anos em 9 de junho.",
    "Meu carro é um Fiat Uno de 2009.",
    "Minha dentista é a Dra. Albuquerque.",
]
PASTE = (
    "The quarterly figures show steady freight volumes across the northern routes. Warehouse use rose in the spring. "
    "Two vessels were in dry dock for most of August. Customer claims were settled within the usual period. "
    "Crew turnover stayed low, and the training plan was completed on time. Insurance was renewed on similar terms. "
)
STEPS = """Step 1: Unpack the kiln and set it on a level stone floor, well away from curtains and paper.
Step 2: Screw the four ceramic feet into the base until they no longer turn by hand.
Step 3: Brush the inner walls with the wash from the blue tin, and let them dry overnight.
Step 4: Slide the thermocouple through the side port until its tip shows inside.
Step 5: Connect the controller to the socket on the rear panel with the braided cable.
Step 6: Hold the green button for five seconds to wake the display.
Step 7: Choose the slow programme from the menu, and confirm it with the dial.
Step 8: Leave the lid ajar for the first hour so that moisture can escape.
Step 9: Close the lid and wait for the chime that ends the firing.
Step 10: Write the peak temperature in the logbook and store it in the drawer."""
TASKS = [
    "Explain binary search.",
    "Write a haiku about autumn.",
    "How do vaccines work?",
    "What is 17 times 23?",
    "Thanks!",
    "Can I use a list as a dictionary key in Python?",
    "Proofread my sentence: the results was surprising.",
    "Qual é a capital da Mongólia?",
    "Escreva um poema sobre o outono.",
]


def told(*texts):
    return [message(text, conversation=f"c{at}", created_at=days_ago(30 + at)) for at, text in enumerate(texts)]


@pytest.fixture
def known(user):
    user.load([memory(text) for text in FACTS])
    return user


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize(
    ("earlier", "asked", "wanted"),
    [
        (["I need a present for my sister."], "and her birthday?", "4 March"),
        (["How hot should an oven be for pizza?"], "Can mine do that?", "Smeg"),
        (["How hot should an oven be for pizza?", "Why is that?"], "Is mine any good for it?", "Smeg"),
        (["What laptop does video editing need?"], "Do you think the one I have would cope?", "ThinkPad"),
        (["I must write to the landlord about the leak."], "What's his name again?", "Vermeulen"),
        (["Preciso de um presente para a minha irmã."], "E o aniversário dela?", "9 de junho"),
        (["Que carro aguenta uma estrada de terra?"], "O meu serve?", "Fiat"),
        (["Que carro aguenta uma estrada de terra?"], "Será que o meu aguenta?", "Fiat"),
    ],
)
def test_a_follow_up_takes_its_subject_from_earlier_turns(known, earlier, asked, wanted, alone):
    for text in earlier:
        known.say(text, alone=alone)
    shown = known.say(asked, alone=alone).section("USER CONTEXT")
    assert wanted in shown
    assert "Miso" not in shown.partition(wanted)[0]


@pytest.mark.parametrize(
    "asked", ["What is my cat called?", "And what is my cat called?", "Is it time to feed my cat?"]
)
def test_a_new_subject_is_not_a_follow_up(known, asked):
    known.say("How hot should an oven be for pizza?")
    assert known.say(asked).section("USER CONTEXT").startswith("- My cat is called Miso.")


@pytest.mark.parametrize(
    ("asked", "wanted"),
    [
        (PASTE * 40 + "Who is my landlord?", "Vermeulen"),
        (PASTE * 3 + "\n\nremind me what my landlord is called", "Vermeulen"),
        (PASTE * 3 + "\nWho is my landlord? Thanks a lot.", "Vermeulen"),
        (PASTE * 3 + "\n\nI forgot the name of my landlord.", "Vermeulen"),
        (PASTE * 3 + "\n\nWho is my landlord?\n\nThanks,\nAna", "Vermeulen"),
        ("Who is my landlord? He sent this:\n\n" + PASTE * 3, "Vermeulen"),
        ("Who is my landlord? He sent this:\n\n" + PASTE * 3 + "Will volumes hold next year?", "Vermeulen"),
        ("ERROR worker 7 timed out after 30s\n" * 60 + "how much memory does my laptop have", "ThinkPad"),
        ("ERROR worker 7 timed out after 30s " * 60 + "how much memory does my laptop have?", "ThinkPad"),
        (PASTE * 3 + "\n\nQual é mesmo o nome da minha dentista?", "Albuquerque"),
    ],
    ids=range(10),
)
def test_the_question_beside_a_paste_is_the_query(known, asked, wanted):
    assert wanted in known.ask(asked).section("USER CONTEXT")


@pytest.mark.parametrize(
    ("said", "other", "asked"),
    [
        ("Order 88213 went to the wrong depot.", "Order 10457 came early.", "what happened with 88213"),
        ("INC-20931 was a full disk.", "INC-77410 was a bad deploy.", "Write a short status note on inc-20931."),
        ("Ticket ZX-4471 was a flickering display.", "Ticket QP-9920 was a jam.", "Any news on ZX4471?"),
        ("Ticket ZX4471 was a flickering display.", "Ticket QP9920 was a jam.", "Any news on ZX-4471?"),
        ("The build dies with ERR_SSL_PINNED on staging.", "The tests pass.", "ERR_SSL_PINNED again"),
        ("O pedido PX-3302 chegou quebrado.", "O pedido KL-9001 atrasou.", "E o PX-3302?"),
        ("我的车是蓝色的比亚迪。", "我明天要去银行。", "我的车是什么颜色？"),
        ("我妹妹住在成都。", "今天的会议取消了。", "我妹妹住在哪里"),
        ("私の犬の名前はポチです。", "明日は銀行に行きます。", "ポチって誰？"),
        ("来週、京都へ出張します。", "猫が好きです。", "出張はどこでしたっけ？"),
        ("O João mudou-se para Évora.", "A reunião foi adiada.", "onde mora o joao"),
        ("Marquei consulta em Sao Goncalo.", "Comprei pão.", "Onde é a consulta, em São Gonçalo?"),
        ("We met Zoë at the Café Müller.", "The train was late.", "who was at cafe muller?"),
        ("Comprei dois limões na feira.", "O ônibus atrasou.", "Onde comprei limão?"),
        ("Eu trabalho numa padaria em Braga.", "O ônibus atrasou.", "Onde eu trabalho?"),
    ],
)
def test_keywords_find_codes_scripts_and_accents(user, said, other, asked):
    user.load(told(said, other))
    assert said in user.ask(asked).added


@pytest.mark.each_database
@pytest.mark.parametrize(
    ("asked", "wanted"),
    [
        ("What did I cook on 12 March 2024?", "dish 12"),
        ("What did I cook on March 17, 2024?", "dish 17"),
        ("What did I cook on 2024-03-05?", "dish 5"),
        ("O que eu cozinhei em 21 de março de 2024?", "dish 21"),
    ],
)
def test_a_date_in_the_question_picks_the_day(user, asked, wanted):
    user.load(
        message(f"Cooked dish {day}.", conversation=f"c{day}", created_at=f"2024-03-{day:02}T19:00:00Z", mined=True)
        for day in range(1, 29)
    )
    assert f"{wanted}." in user.ask(asked, {"X-Memory-Budget": "150"}).added


@pytest.mark.each_database
@pytest.mark.parametrize(
    ("asked", "wanted"),
    [
        ("Where did Rui go on holiday?", "Crete"),
        ("where did rui go on holiday?", "Crete"),
        ("What was Ana's holiday?", "Malta"),
        ("Where did Ines go on holiday?", "Corfu"),
    ],
)
def test_a_speaker_in_the_question_comes_first(user, asked, wanted):
    places = {"Ana": "Malta", "Rui": "Crete", "Inês": "Corfu", "Tom": "Capri"}
    user.load(
        message(f"On holiday I went to {place}.", name=name, conversation=name, mined=True)
        for name, place in places.items()
    )
    [_, quote] = user.ask(asked, {"X-Memory-Budget": "55"}).section("EARLIER CONVERSATIONS").splitlines()
    assert wanted in quote


@pytest.mark.each_database
@pytest.mark.parametrize(
    ("request_", "asked"),
    [
        ("Which novel should I read on the train?", "Which novel did you recommend for the train?"),
        ("Recommend a novel for the train.", "What was that novel for the train called?"),
        ("Que romance devo ler no comboio?", "Que romance você me recomendou?"),
    ],
)
def test_an_answer_is_found_through_its_question(user, request_, asked):
    user.say(request_, reply="Try Piranesi, by Susanna Clarke.")
    assert "Piranesi" in user.ask(asked).section("EARLIER CONVERSATIONS")


@pytest.mark.parametrize(
    ("said", "asked"),
    [
        ("I'm allergic to nuts.", "Give me a dessert recipe."),
        ("I'm vegetarian.", "Suggest something for dinner tonight."),
        ("I hate flying.", "What's the best way to travel from Paris to Rome?"),
        ("I can't stand horror.", "Recommend a film for tonight."),
        ("I love spicy food.", "Recommend a restaurant."),
        ("I don't drink alcohol.", "Which cocktail goes with tacos?"),
        ("Sou alérgico a amendoim.", "Sugira uma sobremesa."),
        ("Sou vegetariana.", "O que faço para o jantar?"),
    ],
)
def test_a_preference_is_found_with_no_word_shared(known, said, asked):
    known.say(said)
    assert said in known.ask(asked).added


def test_requests_that_need_nothing_get_next_to_nothing(known):
    known.load(told("We hiked up Snowdon on Sunday.", "The plumber comes on Friday.", "Comprei um sofá novo ontem."))
    added = {task: known.ask(task) for task in TASKS}
    shown = {task: got.section("USER CONTEXT") + got.section("EARLIER CONVERSATIONS") for task, got in added.items()}
    assert len(lines := "\n".join(filter(None, shown.values())).splitlines()) <= 1, lines


def test_loose_matches_count_for_less_in_a_large_store(user):
    things = ["essay", "letter", "speech", "report", "diary", "sermon", "review", "memoir", "recipe", "column"]
    user.load(
        memory(f"I like to {verb} a {thing} on Sundays.", category="preference")
        for thing in things
        for verb in ("write", "draft", "compose")
    )
    assert user.ask("Why do shops close at the weekend?").section("USER CONTEXT") == ""
    assert "sermon" in user.ask("Draft a sermon.").section("USER CONTEXT")


@pytest.mark.parametrize(
    ("asked", "looks_back"),
    [
        ("How tall is Everest? Keep your answer short.", False),
        ("Can you write a riddle? I need it to rhyme.", False),
        ("Who founded Huawei?", False),
        ("What was your answer about Everest?", True),
        ("How long is it since I last flew?", True),
        ("How many days did it take me?", True),
        ("Which riddle was it that I liked?", True),
    ],
)
def test_a_way_of_answering_is_no_question_about_the_past(asked, looks_back):
    assert read_question([asked], (), {}, date(2025, 1, 1), Settings().stop_words).looks_back == looks_back


@pytest.mark.parametrize(
    "asked",
    [
        "What is the last step?",
        "What is the seventh step in the process?",
        "What should you do after closing the lid?",
        "How do you wake the display?",
        "Where does the peak temperature get written?",
        "What should be done with the inner walls?",
        "Qual é o último passo do kiln?",
    ],
)
def test_a_list_of_steps_comes_back_whole(user, asked):
    user.load(told("Explain the steps of cell division.", "How do I display a chart?", STEPS, *TASKS))
    assert " ".join(STEPS.split()) in user.ask(asked).added


def test_a_simple_question_brings_its_fact_and_seldom_another(user):
    facts = {
        "What is my dog's name?": "My dog is called Biscuit.",
        "Which city do I live in?": "I live in Tartu.",
        "What is my favourite colour?": "My favourite colour is teal.",
        "What is my favourite film?": "My favourite film is Alien.",
        "Which instrument do I play?": "I play the oboe.",
        "Which car do I drive?": "I drive a Volvo.",
        "What is my job?": "I work as a welder.",
        "What is my sister's name?": "My sister is named Ilse.",
        "Which language do I speak?": "I speak Welsh.",
    }
    for fact in (*facts.values(), "My name is Odile."):
        user.say(fact, chat=fact, reply=f"How nice to hear that. So you say: {fact}")
    added = {asked: user.ask(asked, headers={"X-Memory-Mode": "semantic"}).added for asked in facts}
    shown = {asked: [fact for fact in facts.values() for _ in range(added[asked].count(fact))] for asked in facts}
    assert all(shown[asked].count(fact) == 1 for asked, fact in facts.items()), shown
    assert sum(len(its) > 1 for its in shown.values()) <= 2, shown
    assert sum("Odile" in text for text in added.values()) <= 1


@pytest.mark.parametrize(
    ("texts", "asked"),
    [
        (["My dog is called Biscuit.", "My other dog is a lurcher named Pip."], "What are my dogs called?"),
        (["I play the oboe.", "I took up the cello last year."], "Which instruments do I play?"),
        (["I speak Welsh.", "I am fluent in Korean."], "Which languages do I speak?"),
    ],
)
def test_a_question_with_several_answers_brings_them_all(user, texts, asked):
    user.load(map(memory, texts))
    assert len(user.ask(asked).section("USER CONTEXT").splitlines()) == len(texts)


@pytest.mark.parametrize(
    ("first", "second", "lines"),
    [
        ("I like green tea.", "I really like green tea!", 1),
        ("I like green tea.", "i like GREEN tea", 1),
        ("I like green tea.", "I like green tea a lot.", 1),
        ("My favourite tea is green tea.", "My favorite tea is green tea.", 1),
        ("Gosto de green tea.", "Eu gosto muito de green tea.", 1),
        ("I'm fond of green tea.", "I am fond of green tea.", 1),
        ("I like green tea.", "I don't like green tea.", 2),
        ("I like green tea.", "I liked green tea.", 2),
        ("I like green tea.", "She likes green tea.", 2),
        ("I drink 2 cups of green tea.", "I drink 3 cups of green tea.", 2),
        ("I prefer green tea to black tea.", "I prefer black tea to green tea.", 2),
    ],
)
def test_near_duplicates_collapse_and_differences_stay(user, first, second, lines):
    user.load([memory(first), memory(second)])
    assert len(user.ask("Tell me all about green tea.").section("USER CONTEXT").splitlines()) == lines


@pytest.mark.parametrize(
    ("first", "second", "asked"),
    [
        ("I teach F# at a college.", "I teach F at a college.", "What do I teach at a college?"),
        ("My cousin got a B+ in maths.", "My cousin got a B- in maths.", "What did my cousin get in maths?"),
        ("मेरा बेटा पुणे में है।", "मेरी बेटी पुणे में है।", "पुणे में कौन है?"),
    ],
)
def test_a_sign_or_a_vowel_mark_makes_another_fact(user, first, second, asked):
    user.load([memory(first), memory(second)])
    shown = user.ask(asked).section("USER CONTEXT")
    assert first in shown and second in shown
