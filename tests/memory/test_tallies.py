"""HISTORY DATA, and things that build up over many messages."""

import re
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from gateway.language.activities import Activity, forms
from gateway.language.text import aligned
from gateway.memory import tallies
from gateway.settings.files import SHIPPED
from tests.support import days_ago, message

HISTORY = "HISTORY DATA"


def told(user, *entries):
    user.load(
        [message(text, conversation=f"c{n}", created_at=days_ago(days)) for n, (days, text) in enumerate(entries)]
    )


def times(user, question):
    return int(re.search(r'(?:" |": )(\d+) times', user.ask(question).section(HISTORY))[1])


@pytest.fixture(scope="module")
def runner(_shared):
    user = _shared("sqlite").user()
    told(
        user,
        (1, "Ran 6 km along the canal."),
        (2, "Went for a run before work."),
        (3, "Corri 4 km na praia."),
        (5, "I went jogging with Noor."),
        (6, "I baked a rye loaf."),
        (14, "I ran a slow 3 km."),
    )
    return user


@pytest.mark.parametrize(
    "question",
    [
        "What have I been up to this week?",
        "what did i do yesterday",
        "Recap my last 10 days.",
        "Give me a rundown of the past two weeks.",
        "How was my month?",
        "What did we talk about on Monday?",
        "What happened in my life last week?",
        "What have I been doing lately?",
        "Can you tell me what I did last week?",
        "Could you summarize what I did this month?",
        "Remind me what I worked on yesterday.",
        "Hey, quick question, what did I do last week?",
        "How many workouts this month?",
        "How many conversations have we had?",
        "What's my running streak?",
        "When did I last go running?",
        "Show my activity for the last 7 days.",
        "Sum up my week",
        "weekly recap please",
        "What was I working on two days ago?",
        "How did my workouts go this week?",
        "O que aconteceu comigo este mês?",
        "Como foram meus treinos essa semana?",
        "O que eu fiz ontem?",
        "oq eu fiz essa semana",
        "Como foi minha semana?",
        "Resume meu mês",
        "Quantos treinos eu fiz este mês?",
        "Sobre o que conversamos na semana passada?",
    ],
)
def test_a_question_about_ones_past_is_counted(runner, question):
    assert re.search(r"\d+ conversations", runner.ask(question).section(HISTORY))


@pytest.mark.parametrize(
    "question",
    [
        "How many times does 7 go into 91?",
        "What happened in Europe last week?",
        "Summarise this week's tech news.",
        "Plan my week.",
        "Summarize my essay today.",
        "How often should I run?",
        "What should I do this weekend?",
        "I walked a lot today, what is a good dinner?",
        "How do I count consecutive days in SQL?",
        "How many days until Christmas?",
        "Why was I so tired today?",
        "How is my week looking?",
        "Quantos dias tem fevereiro?",
        "Qual a previsão para hoje aqui?",
        "O que vamos fazer hoje?",
        "Qual foi a lei aprovada ontem?",
    ],
)
def test_other_questions_are_not(runner, question):
    assert HISTORY not in runner.ask(question).headings


@pytest.mark.parametrize(
    "question",
    [
        "How many times did I run in the last 10 days?",
        "how many runs have i done in the past 10 days",
        "How many times have I actually gone for a run in the last 10 days, roughly?",
        "Can you count how often I went out running over the last 10 days?",
        "How many times did I exercise in the last 10 days?",
        "Do you remember how many times I ran in the last 10 days?",
        "Quantas vezes eu corri nos últimos 10 dias?",
        "vc sabe quantas vezes treinei nos ultimos 10 dias?",
        "Quantas corridas eu fiz nos últimos 10 dias?",
    ],
)
def test_a_count_is_of_the_activity_named(runner, question):
    assert times(runner, question) == 4


def test_streak_and_trend(runner):
    shown = runner.ask("How many days in a row did I run in the last 10 days?").section(HISTORY)
    assert "Longest streak: 3 days in a row. Current streak: 3 days. Trend: up from 1 times" in shown
    assert "rye" not in shown


def test_a_comparison_counts_both_periods(runner):
    assert runner.ask("Am I running more than last month?").section(HISTORY).count('"running"') == 2


def test_no_data_is_said(runner):
    assert "No data" in runner.ask("How many times did I swim in the last 10 days?").section(HISTORY)


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("5k run done!", 1),
        ("Morning run: 7 km.", 1),
        ("I ran 8 km and I love my new shoes.", 1),
        ("I ran 8 km, not bad.", 1),
        ("I ran 8 km today, how should I stretch?", 1),
        ("I ran yesterday and today.", 2),
        ("Hoje fiz uma corrida leve.", 1),
        ("I didn't run today.", 0),
        ("I'm going for a run later today.", 0),
        ("I will run tomorrow.", 0),
        ("My brother ran a marathon.", 0),
        ("I ran the tests and they passed.", 0),
        ("I ran out of milk.", 0),
        ("I bought running shoes.", 0),
        ("Não corri hoje.", 0),
    ],
)
def test_what_counts_as_having_done_it(user, text, counts):
    told(user, (1, text))
    assert times(user, "How many times did I run in the last 7 days?") == counts


@pytest.mark.each_database
def test_days_are_the_users_own(user):
    zone = ZoneInfo("Pacific/Auckland")
    midnight = datetime.combine(datetime.now(zone).date() - timedelta(3), time(), zone).astimezone(UTC)
    user.load(
        [
            message(f"I swam {n} lengths.", created_at=(midnight + timedelta(minutes=n)).isoformat())
            for n in (10, 20, -30)
        ]
    )
    question = "How many days in a row did I swim?"
    assert "3 times, on 2 days" in user.ask(question, {"X-Timezone": zone.key}).section(HISTORY)
    assert "3 times, on 1 days" in user.ask(question).section(HISTORY)


@pytest.mark.each_database
@pytest.mark.parametrize(
    ("edits", "question"),
    [
        (
            ["Put leeks on my grocery list.", "Add 2 limes.", "oh and oat milk too", "Take the leeks off."],
            "What's on my shopping list?",
        ),
        (
            ["Start a packing list: tent, stove.", "Also add a headlamp", "We don't need the stove anymore."],
            "Read me the packing list.",
        ),
        (
            ["Add figs to the shopping list.", "Add 6 eggs.", "Remove the figs."],
            "What do I need to buy?",
        ),
        (
            ["Coloca arroz na lista de compras.", "Adiciona 2 mangas.", "Tira o arroz."],
            "O que tem na minha lista de compras?",
        ),
        (
            ["My name is Ilse.", "I changed my name to Marit.", "My new name is Runa.", "My name is Saskia now."],
            "List all the names I have given you.",
        ),
    ],
)
def test_a_series_arrives_whole_and_in_order(user, edits, question):
    for text in edits:
        user.say(text)
    seen = user.ask(question)
    # What holds now is a memory, which is not quoted again.
    shown = seen.section("EARLIER CONVERSATIONS") + seen.section("USER CONTEXT")
    assert re.findall("|".join(map(re.escape, edits)), shown) == edits


def test_a_word_always_begins_with_one_of_its_activitys_beginnings():
    words = {
        word
        for file in (SHIPPED.parent / "training/data/clauses").glob("*.tsv")
        for word in re.findall(r"\w+", aligned(file.read_text("utf-8")))
    }
    for word in [*sorted(words)[::7], "dying", "skies", "sensibility", "swum"]:
        for form in forms(word):
            assert word.startswith(tuple(Activity("", (frozenset({form}),)).beginnings)), (word, form)


def test_a_question_on_earlier_rules_gets_them_with_the_one_that_holds(user):
    for chat, text in enumerate(["Always reply in Italian.", "Actually, from now on reply in Dutch."]):
        user.say(text, chat=str(chat))
    asked = user.ask("Which languages did I ask you to reply in before?")
    assert "Italian" in asked.section("EARLIER CONVERSATIONS") and "Dutch" in asked.added
    assert "Italian" not in user.ask("Reply with a line about the sea.").added


def test_a_counted_edit_long_after_the_last_is_no_request_to_forget(user):
    edits = ["Put 3 lemons on my shopping list.", "Remove 1 lemon."]
    for text in (edits[0], "What is a quasar?", "How far is the nearest?", "Who found it?", edits[1]):
        user.say(text)
    shown = user.ask("What's on my shopping list?").added
    assert all(edit in shown for edit in edits)


@pytest.mark.each_database
@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu", "America/New_York", "Australia/Lord_Howe"])
def test_a_long_history_is_counted_alike_without_reading_it(user, zone, monkeypatch):
    start = datetime.now(UTC) - timedelta(500)
    # In threes with one time, at all hours of the day, over several changes of the clocks.
    times = [start + timedelta(hours=293 * (n // 3), minutes=n // 3) for n in range(120)]
    records = [
        message(f"Note {n}.", conversation=f"c{n // 2}", created_at=at.isoformat()) for n, at in enumerate(times)
    ]
    user.load(records[:60] + records[80:])
    user.load([record | {"scope": "work"} for record in records[60:70]])
    user.load([record | {"project": "orchard"} for record in records[70:80]])

    def answers():
        for reach in ({}, {"X-Memory-Scope": "work"}, {"X-Memory-Project": "orchard"}):
            headers = {"X-Timezone": zone} | reach
            yield user.ask("How many conversations have we had?", headers).section(HISTORY).splitlines()[0]
            for days in (30, 300):
                yield user.admin("GET", "/activity", headers=headers, days=days).json | {"latest": None}

    whole = list(answers())
    read, told = [], tallies._told
    monkeypatch.setattr(tallies, "_MOST_READ", 8)
    monkeypatch.setattr(tallies, "_told", lambda *args: read.append(args) or told(*args))
    assert list(answers()) == whole
    assert [one.split(".")[0] for one in whole[::3]] == [f"{n} conversations, {2 * n} messages" for n in (50, 55, 55)]
    assert len(read) <= 8 * len(whole)


@pytest.mark.each_database
def test_an_activity_is_counted_whatever_its_case_and_accents(user):
    told(user, (1, "I SWAM a mile."), (2, "I swám a mile."), (3, "I swam to the café."), (4, "I saw a swan."))
    assert times(user, "How many times did I swim in the last 7 days?") == 3
