"""A new statement repeats an old one, replaces it, or stands beside it."""

import pytest

from tests.mining.reading import after, holds, mostly, texts
from tests.support import days_ago, memory, message


def pairs(share, table):
    return mostly(share, [line.strip().split(" | ") for line in table.strip().splitlines()])


@pairs(
    0.88,
    """
    I live in Leeds. | I live in Bristol now.
    I'm based in Denver. | We just moved to Austin.
    i live in cork | just moved to galway btw
    I live in Lyon. | I don't live in Lyon anymore.
    I live in Spain. | I've relocated to Canada.
    I live in Perth with my wife. | We moved from Perth to Hobart.
    I live in Leeds. | I moved to Bristol for my new job.
    I live in Leeds. | I moved to Bristol with another family.
    My address is 12 Elm Road. | My new address is 4 Mill Lane.
    Moro em Salvador. | Eu agora moro em Belém.
    moro no porto | mudei-me para braga
    I work at Halden. | I just joined Orbix as a designer.
    I work at Halden. | I started a new job at Orbix.
    I work for Halden. | I quit my job.
    I work at Halden. | I left Halden last week.
    I work at Halden. | I got laid off from Halden.
    I work at Halden. | I was fired yesterday.
    I'm a nurse at Halden. | I work at Orbix now.
    I work as a teacher. | I'm a data analyst now.
    I'm a teacher. | I work as a data analyst now.
    I'm a junior developer. | I got promoted to senior developer.
    I work as a plumber. | I retired last year.
    I'm unemployed. | I got a job at Orbix.
    Trabalho na Vantor. | Agora trabalho na Lumis.
    Trabalho na Vantor. | Pedi demissão da Vantor.
    My name is Joanna. | Actually, my name is Johanna.
    My name is Tom Reed. | I changed my name to Tom Vale.
    Meu nome é Rita. | Na verdade meu nome é Ritinha.
    I'm 34 years old. | I just turned 35.
    im 19 | im 20 now
    I'm 41. | I turned 42 yesterday.
    Tenho 29 anos. | Fiz 30 anos ontem.
    I drive a Corolla. | I drive a Tesla now.
    I drive a Corolla. | I sold my Corolla.
    I drive a Corolla. | I sold my car.
    I have a Corolla. | I traded my Corolla for a Leaf.
    My car is a Fiesta. | My car is a Golf now.
    I have an iPhone. | I replaced my iPhone with a Pixel.
    Tenho uma moto. | Vendi minha moto.
    My favourite band is Wilco. | My favorite band is Low now.
    my fav food is ramen | my favourite food is tacos
    Minha cor favorita é azul. | Minha cor favorita agora é verde.
    I love coffee. | I don't like coffee anymore.
    I hate running. | I actually love running now.
    I love sushi. | I've gone off sushi.
    I don't like mushrooms. | I like mushrooms now.
    I prefer tea to coffee. | I prefer coffee to tea.
    I prefer dark mode. | I prefer light mode now.
    Adoro café. | Não gosto mais de café.
    I'm vegetarian. | I'm vegan now.
    I'm vegan. | I'm not vegan anymore.
    I'm a vegetarian. | I'm no longer a vegetarian.
    I don't eat meat. | I eat meat again.
    I don't drink coffee. | I started drinking coffee again.
    Sou vegetariana. | Não sou mais vegetariana.
    I'm allergic to eggs. | I'm not allergic to eggs after all.
    I have two kids. | I have three kids now.
    I have 2 cats. | We have 3 cats.
    I have one child. | I have two children now.
    Tenho dois filhos. | Agora tenho três filhos.
    I'm single. | I got married last month.
    I'm married. | I'm divorced now.
    We decided to use MySQL for the billing service. | We decided to use Postgres for the billing service.
    We use Jira. | We switched from Jira to Linear.
    I use Vim. | I use Emacs now instead of Vim.
    My budget is 500 euros. | My budget is 800 euros now.
    My birthday is on March 3. | Sorry, my birthday is March 4.
    My manager is Priya. | My new manager is Oleg.
    My top priority is the launch. | My top priority is hiring now.
    I smoke a pack a day. | I quit smoking.
    I play tennis on Fridays. | I stopped playing tennis.
    I'm learning German. | I gave up on German.
    I have a dog called Rex. | My dog Rex died last week.
    Eu fumo todos os dias. | Parei de fumar.
    My sister lives in Oslo. | My sister moved to Bergen.
    I get up at 6 every day. | I get up at 7 now.
    I prefer aisle seats. | I prefer window seats.
    I use Vim. | I use Emacs now.
    I live in Lisbon. | I live in Porto, not Lisbon.
    I'm a nurse living in Leeds. | I moved to York.
    I drink coffee every morning. | I gave up coffee.
    My husband works at Halden. | My husband now works at Orbix.
    My daughter is 6. | My daughter just turned 7.
    Minha mãe mora em Natal. | Minha mãe se mudou para Fortaleza.
""",
)
def test_a_change_leaves_the_old_memory_as_history(user, old, new):
    assert after(user, old), "not mined"
    before = texts(user)
    user.say(new, chat="b")
    assert len(texts(user, status="all")) > len(before), "not mined"
    assert [m["text"] for m in user.memories(status="all") if m["status"] == "superseded"] == before


@pairs(
    0.85,
    """
    I'm allergic to peanuts. | I'm allergic to penicillin.
    I'm allergic to peanuts. | I'm now allergic to cats.
    I have a dog. | I have a new cat.
    I have a dog called Rex. | I have a new dog called Milo.
    I have two sons. | I have two daughters.
    I have two cats. | My sister has three cats.
    I love jazz. | I love techno now.
    I love coffee. | I don't like iced coffee.
    I like dogs. | I'm scared of dogs.
    I play the piano. | I play the drums now.
    I speak French. | I don't speak German.
    I speak French. | I teach French.
    I'm learning Spanish. | I'm currently learning Rust.
    I'm learning Spanish. | I'm currently learning Italian.
    I have diabetes. | I have asthma now.
    I take metformin. | I now take lisinopril.
    I use Python at work. | I'm currently using Python for a game.
    I run every morning. | I actually run a bakery.
    I live in Leeds. | I work in York.
    I live in Leeds. | I grew up in Cardiff.
    I live in Leeds. | I used to live in Cardiff.
    I live in Leeds. | I moved to Cardiff in 2009.
    I live in Leeds. | I want to live in Japan someday.
    I live in Leeds. | I'm thinking of living in Lisbon.
    I live in Leeds. | I'm moving to Bristol next year.
    I live in Leeds. | I live in a small flat.
    I live in Leeds. | I live in England.
    I live in Leeds. | I live near the station.
    I live in Austin. | I live in Texas.
    I live in Leeds. | My brother lives in Derby.
    I live in Leeds. | My parents live in Derby.
    I live in Leeds. | I have a brother who lives in Derby.
    I live in Leeds. | My brother recently moved to Derby.
    I live in Leeds. | I work for a company based in Berlin.
    I live in Leeds. | I moved to the platform team.
    I live in Leeds. | We moved to GitLab.
    I live in Leeds. | We moved to Notion.
    I live in Leeds. | I moved to Firefox last week.
    We moved to Notion. | I moved to Bristol.
    I grew up in Perth. | We moved from Perth to Hobart.
    I work in Lisbon. | I live in Porto, not Lisbon.
    I play the guitar. | I sold my guitar.
    I own a coffee shop. | I gave up coffee.
    I have two kayaks. | I sold my kayak.
    I want to buy a house. | I sold my house.
    I work night shifts. | I'm used to night shifts.
    I'm a teacher. | I'm a runner now.
    I use Vim. | I use Docker now.
    I write F# at work. | I write C# at work.
    My boat is 8 metres long. | My boat is 20 years old.
    I live in Leeds. | I left Leeds this morning for a conference.
    I work at Halden. | I work as a welder.
    I work at Halden. | I also work at Orbix on weekends.
    I work at Halden. | I want to work at Orbix.
    I work at Halden. | I applied for a job at Orbix.
    I work at Halden. | I work for eight hours a day.
    I work at Halden. | I work at a bank.
    I work at Halden. | My wife works at Orbix.
    I work at Halden. | My wife quit her job.
    I work at Halden. | I want to quit my job.
    I work at Halden. | I almost quit my job last year.
    I work as a nurse. | I'm a father now.
    I'm a nurse. | I'm a vegan now.
    I have a kayak. | I haven't sold my kayak.
    I have a laptop from work. | I left my laptop on the train.
    I have a new phone. | I dropped my phone yesterday.
    I drive a Corolla. | I drive a forklift at work.
    I'm vegetarian. | My son is vegan.
    I'm vegetarian. | I have a friend who is vegan.
    I'm 34 years old. | My son turned 5.
    I'm 34 years old. | I have a son who just turned 5.
    My name is Joanna. | My dog's name is Biscuit.
    My name is Joanna. | My friends call me Jo.
    My friend lives in Oslo. | My friend lives in Rome.
    My sister Ana lives in Oslo. | My sister Bea lives in Rome.
    My wife is Clara. | My wife is Brazilian.
    My favourite book is Dune. | My son's favourite book is Matilda.
    My favourite food is ramen. | My favourite Italian food is risotto.
    We chose Redis for the cache. | We chose Kafka for the event bus.
    I prefer aisle seats. | I prefer leather seats.
    I prefer green tea. | I prefer loose tea.
    Moro em Salvador. | Minha irmã mora em Belém.
    Moro em Salvador. | Meus pais moram em Belém.
    Moro em Salvador. | Tenho um irmão que mora em Belém.
    Sou alérgico a camarão. | Sou alérgico a amendoim.
    Trabalho na Vantor. | Quero trabalhar na Lumis.
    Tenho um gato. | Agora tenho um cachorro.
""",
)
def test_what_can_both_hold_stays(user, old, new):
    assert after(user, old), "not mined"
    before = user.memories()
    user.say(new, chat="b")
    # Neither replaced nor strengthened.
    assert {(m["text"], m["confidence"]) for m in before} <= {(m["text"], m["confidence"]) for m in user.memories()}


@pairs(
    0.8,
    """
    I live in Leeds. | i live in leeds
    I live in Leeds. | I'm based in Leeds.
    I live in Leeds, England. | I live in Leeds.
    I work at Halden. | I still work for Halden.
    I love olives. | I really like olives!
    I have two kids. | i have 2 kids
    I'm vegetarian. | I am a vegetarian.
    I don't eat pork. | I do not eat pork.
    My favourite colour is teal. | Teal is my favorite color.
    Moro em Salvador. | eu moro em salvador
""",
)
def test_a_repeat_strengthens_the_memory(user, old, new):
    after(user, old)
    [first] = user.memories()
    user.say(new, chat="b")
    again, *others = user.memories(status="all")
    assert not others
    assert (again["id"], again["status"]) == (first["id"], "active")
    assert again["confidence"] > first["confidence"]


@pytest.mark.each_database
def test_moving_back_makes_the_first_home_current_again(user):
    assert after(user, "I live in Leeds.", "I live in Bristol now.", "I live in Leeds.") == ["I live in Leeds."]


def test_the_rest_of_a_sentence_outlives_the_part_that_changed(user):
    kept = after(user, "I'm 34 and I live in Leeds and I have a parrot.", "I moved to Bristol.")
    assert [holds(kept, words) for words in ("34", "parrot", "Bristol", "Leeds")] == [True, True, True, False]


@pytest.mark.each_database
def test_a_change_stays_in_its_scope(user):
    user.say("We use MySQL for the backend.", chat="a")
    user.say("We use Redis for the backend.", chat="b", headers={"X-Memory-Scope": "one"})
    user.say("We use Mongo for the backend.", chat="c", headers={"X-Memory-Scope": "two"})
    user.say("We now use Postgres for the backend.", chat="d", headers={"X-Memory-Scope": "one"})
    assert sorted(text.split()[-4] for text in texts(user)) == ["Mongo", "MySQL", "Postgres"]


@pytest.mark.parametrize("days", [(300, 200, 100), (100, 200, 300), (200, 100, 300)])
def test_imports_are_reconciled_by_when_they_were_said(user, days):
    homes = {300: "Leeds", 200: "Derby", 100: "Bristol"}
    for age in days:
        user.load([message(f"I live in {homes[age]}.", conversation=f"c{age}", created_at=days_ago(age))])
    assert texts(user) == ["I live in Bristol."]


def test_an_older_import_keeps_the_part_that_still_holds(user):
    after(user, "I live in Bristol.")
    user.load([message("I live in Leeds and I have a parrot.", created_at=days_ago(300))])
    assert sorted(texts(user)) == ["I have a parrot.", "I live in Bristol."]


def test_chat_does_not_replace_what_the_api_set(user):
    user.load([memory("I live in Leeds.", created_at=days_ago(3))])
    assert sorted(after(user, "I live in Bristol now.")) == ["I live in Bristol now.", "I live in Leeds."]


def test_earlier_values_do_not_hide_the_next_change(user):
    said = [f"My locker number is {number}." for number in (214, 87, 530, 716, 402)]
    assert after(user, *said) == said[-1:]


def test_many_earlier_values_do_not_hide_the_current_one(user):
    towns = ["Tartu", "Porto", "Graz", "Lyon", "Bergen"] * 8
    user.load([message(f"I live in {town}.", created_at=days_ago(50 - at)) for at, town in enumerate(towns)])
    assert texts(user) == ["I live in Bergen."]


def test_the_same_sentence_on_another_thing_replaces_nothing(user):
    things = ["front gate", "side gate", "back gate", "garden shed", "garden gate", "tool shed", "bike shed"]
    said = [f"The code for my {thing} padlock is {4107 + 613 * at}." for at, thing in enumerate(things)]
    assert sorted(after(user, *said)) == sorted(said)
