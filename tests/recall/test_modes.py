"""Modes, hints and scopes: what a request may be shown."""

import pytest

from tests.support import days_ago, instruction, memory, message

STORE = [
    memory("Cash flow comes first.", category="priority"),
    memory("I use a wheelchair.", category="constraint"),
    memory("I chose Onyx as our platform.", category="decision"),
    memory("I want to publish a novel.", category="goal"),
    memory("I prefer aisle seats.", category="preference"),
    memory("Our backups are kept in the Heron bucket."),
    memory("Old backups are rarely read.", category="insight"),
    memory("My cat is called Miso."),
    instruction("Ask before deleting.", category="security"),
    instruction("End with a joke."),
    message("Rename the invoice tables next.", created_at=days_ago(3)),
    message("Two are renamed; ledger_old is next.", "assistant", created_at=days_ago(2.9)),
]
MARKS = ["Cash", "wheelchair", "Onyx", "novel", "aisle", "Heron", "rarely", "Miso", "deleting", "joke", "ledger_old"]


@pytest.mark.each_database
@pytest.mark.parametrize(
    ("mode", "wanted"),
    [
        (None, "Cash wheelchair Heron deleting joke"),
        ("prompt_injection", "Cash wheelchair Heron deleting joke"),
        ("semantic", "Heron rarely deleting joke"),
        ("session_recovery", "Cash wheelchair Onyx novel Heron rarely deleting joke ledger_old"),
        ("agent", "Cash wheelchair Onyx novel aisle Heron rarely deleting"),
    ],
)
def test_what_each_mode_shows(user, mode, wanted):
    user.load(STORE)
    added = user.ask("Clean up old backups.", {"X-Memory-Mode": mode}).added
    assert [mark for mark in MARKS if mark in added] == wanted.split()


def test_the_header_overrides_the_configured_mode(start_gateway):
    user = start_gateway(recall={"mode": "agent"}).user()
    user.load(STORE)
    assert "joke" not in user.ask("Hi").added
    assert "joke" in user.ask("Hi", {"X-Memory-Mode": "semantic"}).added


@pytest.mark.parametrize("mode", ["psychic", "agent,semantic", "0"])
def test_an_unknown_mode_is_refused(user, mode):
    got = user.ask("Hi", {"X-Memory-Mode": mode})
    assert (got.status, got.upstream) == (400, None)
    assert "X-Memory-Mode" in got.json["error"]["message"]


@pytest.mark.parametrize(
    "asked",
    [
        "Where were we?",
        "Let's pick up where we stopped.",
        "What were we working on?",
        "Let's continue from last time.",
        "What was the last thing we did?",
        "Onde paramos?",
        "Vamos continuar de onde a gente parou.",
        "Em que ponto ficamos?",
    ],
)
def test_asking_where_we_were_brings_the_last_conversation(user, asked):
    user.load(STORE[-2:])
    assert "ledger_old" in user.ask(asked).added


@pytest.mark.parametrize(
    ("hint", "asked", "applies"),
    [
        ("invoice", "Is this INVOICING right?", True),
        ("code review", "Please review this code.", True),
        ("code review", "What is the dress code?", False),
        ("travel", "Plan a trip to Rome.", True),
        ("cooking", "Give me a recipe for soup.", True),
        ("art", "Start the party.", False),
        ("orçamento", "Faça dois orcamentos para a obra.", True),
        ("reunião", "Marque as reuniões de março.", True),
        ("fatura", "Por que o céu é azul?", False),
        ("发票", "请帮我开一张发票。", True),
        ("发票", "今天天气怎么样？", False),
        ("C++", "Is vitamin C good for colds?", False),
        ("C++", "Sort a vector in C++.", True),
    ],
)
def test_hints_decide_when_an_instruction_applies(user, hint, asked, applies):
    user.load([instruction("Answer in a table.", context_hints=[hint])])
    assert ("table" in user.ask(asked).section("STANDING INSTRUCTIONS")) == applies


@pytest.mark.each_database
@pytest.mark.parametrize("mode", ["prompt_injection", "semantic", "session_recovery", "agent"])
def test_a_scope_sees_its_own_and_the_unscoped(user, mode):
    marks = {"": "Helix", "atlas": "Vim", "borealis": "Emacs"}
    for scope, mark in marks.items():
        said = {"conversation": mark, "scope": scope, "created_at": "2024-03-05T10:00:00Z"}
        user.load(
            [
                memory(f"The editor here is {mark}.", category="priority", scope=scope),
                instruction(f"Write for {mark}.", category="workflow", scope=scope),
                message(f"I set up the {mark} editor.", **said),
                message(f"{mark} is ready now.", "assistant", **said),
            ]
        )
    for scope, own in marks.items():
        headers = {"X-Memory-Scope": scope or None, "X-Memory-Mode": mode}
        added = user.ask("Which editor did I set up on 5 March 2024?", headers).added
        assert {mark for mark in marks.values() if mark in added} == {"Helix", own}
