"""When an order is shown to the model."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, example, given, seed, settings
from hypothesis import strategies as st

from tests.support import days_ago, failure, message, tool_call

ORDERS = "ACTIVE STANDING ORDERS"
MISHAPS = ["none", "retry", "edit", "failure", "tool", "restart"]


def due(user, word, turns, **options):
    """Of the next turns, counted from 1, those on which the model is shown an order that holds `word`."""
    user.gateway.settle()
    return [n for n in range(1, turns + 1) if word in user.say(f"Fact {n}, please.", **options).section(ORDERS)]


def test_a_one_time_order_is_due_in_exactly_one_turn_of_a_branch(start_gateway):
    gateway = start_gateway()

    @seed(5)
    @settings(max_examples=8, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(st.integers(1, 3), st.lists(st.lists(st.sampled_from(MISHAPS), max_size=2), min_size=4, max_size=4))
    @example(2, [["failure"], MISHAPS, ["edit"], []])
    def holds(delay, turns):
        user = gateway.user()
        user.say(f"In {delay} turns, say 'Kestrel'.")
        gateway.settle()
        for after, mishaps in enumerate(turns, 1):
            text = f"Fact {after}, please."
            attempts = [user.say(text, reply=failure(500) if mishaps[:1] == ["failure"] else f"Fact {after}.")]
            for n, mishap in enumerate(mishaps):
                if mishap == "restart":
                    gateway.restart()
                text += " Shorter." * (mishap == "edit")
                tool = (tool_call("look_up"), "Found.") if mishap == "tool" else None
                if mishap == "failure":
                    attempts.append(user.say(text, reply=failure(500), again=True))
                attempts.append(user.say(text, reply=f"Fact {after}.{n}", again=True, tool=tool))
            seen = {(attempt.turn, "Kestrel" in attempt.section(ORDERS)) for attempt in attempts}
            assert seen == {(1 + after, after == delay)}

    holds()


@pytest.mark.each_database
@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize(
    ("order", "turns"),
    [
        ("In 3 turns, say 'Kestrel'.", [3]),
        ("Every 2 replies, say 'Kestrel'.", [2, 4]),
        ("For the next 2 replies, say 'Kestrel'.", [1, 2]),
    ],
)
def test_the_turns_on_which_it_is_due(user, order, turns, alone):
    user.say(order, alone=alone)
    assert due(user, "Kestrel", 5, alone=alone) == turns


def test_editing_the_order_away_drops_it(user):
    user.say("Hello.")
    user.say("In 2 turns, say 'Kestrel'.")
    user.say("In 3 turns, say 'Kestrel'.", again=True)
    assert due(user, "Kestrel", 4) == [3]


@pytest.mark.parametrize(
    "text", ["Never mind.", "Actually, cancel that.", "Don't say Kestrel after all.", "Deixa pra lá.", "Cancela isso."]
)
def test_a_waiting_order_is_cancelled(user, text):
    user.say("In 3 turns, say 'Kestrel'.")
    user.say(text)
    assert due(user, "Kestrel", 3) == []


def test_a_bare_never_mind_is_about_the_message_before_it(user):
    user.say("In 4 turns, say 'Kestrel'.")
    user.say("Find me a flight.")
    user.say("Cancel that.")
    assert due(user, "Kestrel", 3) == [2]


def test_a_payload_from_an_earlier_message_comes_with_the_order(user):
    user.say("'Slow rivers carve deep valleys.' - Ines Varga", alone=True)
    user.say("Two replies from now, add the quote by Ines Varga.", alone=True)
    assert due(user, "Slow rivers carve deep valleys.", 3, alone=True) == [2]


@pytest.mark.each_database
def test_a_timed_order_outlasts_a_failed_call_and_expires_after_a_week(user):
    user.load(
        [
            message("In an hour, remind me about the kiln.", created_at=days_ago(1)),
            message("In an hour, remind me about the ferry.", created_at=days_ago(9)),
        ]
    )
    failed = user.say("Hello.", chat="failed", reply=failure(500)).section(ORDERS)
    assert ("kiln" in failed, "ferry" in failed) == (True, False)
    assert due(user, "kiln", 2) == [1]


def test_a_clock_time_is_in_the_zone_of_the_request(user):
    user.say("At 3pm, remind me about the kiln.", headers={"X-Timezone": "Asia/Kolkata"})
    [order] = user.export("order")
    assert f"{datetime.fromisoformat(order['due_at']).astimezone(UTC):%H:%M}" == "09:30"


def test_an_order_for_next_time_ends_when_its_cue_comes(user):
    user.say("Next time I mention Lisbon, remind me about my passport.")
    assert due(user, "passport", 2) == [1, 2]
    assert "passport" in user.say("Lisbon is lovely.").section(ORDERS)
    assert due(user, "passport", 1) == []


@pytest.mark.each_database
def test_an_export_keeps_orders_as_they_stand(user, gateway):
    for text in ("In your next reply, say 'Heron'.", "In 3 turns, say 'Kestrel'.", "When I say 'ping', say 'pong'."):
        user.say(text, alone=True)
    copy = gateway.user()
    copy.load(user.export())
    shown = [copy.say(f"Fact {n}, please.", alone=True).section(ORDERS) for n in range(3)]
    assert [[word for word in ("Heron", "Kestrel", "pong") if word in text] for text in shown] == [
        ["pong"],
        ["Kestrel", "pong"],
        ["pong"],
    ]


def test_session_state_has_the_users_time_and_the_gap(user):
    user.load([message("Back soon.", conversation="a", created_at=days_ago(3.1 / 24))])
    zone = ZoneInfo("Asia/Tokyo")
    before = datetime.now(zone)
    state = user.say("Here again.", alone=True, headers={"X-Timezone": zone.key}).section("SESSION STATE")
    shown = datetime.fromisoformat(" ".join(state.split("Current time: ")[1].split()[1:3])).replace(tzinfo=zone)
    assert before - timedelta(minutes=1) < shown <= datetime.now(zone)
    assert "Current turn: 2" in state
    assert "Previous message: 3h ago" in state


def test_a_persona_has_its_own_guidelines_and_hears_the_others(start_gateway):
    user = start_gateway(personas={"Coach": {"guidelines": ["Be brisk."]}}).user()
    chef = user.say("What goes with fennel?", chat="k", reply="Oranges do.", headers={"X-Agent-Id": "Chef"})
    user.gateway.settle()
    coach = user.say("Hello.", chat="g", headers={"X-Agent-Id": "Coach"})
    assert ["Be brisk." in seen.section("RESPONSE GUIDELINES") for seen in (chef, coach)] == [False, True]
    assert re.search(r"Chef \(\w+ ago\): Oranges do\.", coach.section("RECENT CONVERSATION CONTEXT"))
