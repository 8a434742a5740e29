"""However a client repeats itself, nothing is stored twice and nothing is lost."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support import assistant, cut_stream, failure, human, tool_call, tool_result

pytestmark = pytest.mark.each_database
either_way = pytest.mark.parametrize("named", [True, False], ids=["named", "inferred"])
GUARDRAIL = {"response_format": {"type": "json_schema", "json_schema": {"name": "verdict"}}}


@either_way
def test_a_resent_history_is_one_branch(user, named):
    said = [
        user.say(f"Q{n}", reply=f"A{n}", named=named, prompt=f"It is {n} o'clock.", stream=n == 2) for n in (1, 2, 3)
    ]
    assert [got.turn for got in said] == [1, 2, 3]
    assert len({got.conversation for got in said}) == 1
    assert user.branches() == [["Q1", "A1", "Q2", "A2", "Q3", "A3"]]


def test_a_client_can_send_only_the_newest_message(user):
    assert [user.say(text, alone=True).turn for text in ("Q1", "Go on.", "Go on.")] == [1, 2, 3]
    assert user.branches() == [["Q1", "Noted.", "Go on.", "Noted.", "Go on.", "Noted."]]


@either_way
def test_a_client_can_send_a_window_of_the_history(user, named):
    for n in (1, 2, 3):
        user.say(f"Q{n}", reply=f"A{n}", named=named)
    del user.chats["a"][:4]
    assert user.say("Q4", named=named).turn == 4
    assert len(user.branches()) == 1


@either_way
def test_a_retry_adds_nothing(user, named):
    user.say("Q1", reply="A1", named=named)
    user.say("Q2", reply=failure(500), named=named)
    assert [user.say("Q2", reply="A2", named=named, again=True).turn for _ in range(2)] == [2, 2]
    assert user.branches() == [["Q1", "A1", "Q2", "A2"]]


def test_retries_that_overlap_add_nothing(user):
    user.say("Q1", reply="A1")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: user.send([*user.chats["a"], human("Q2")], "A2"), range(4)))
    assert user.branches() == [["Q1", "A1", "Q2", "A2"]]


@either_way
def test_a_lone_message_is_retried_if_its_reply_was_lost(user, named):
    user.say("Q1", reply=cut_stream("A"), named=named)
    assert user.say("Q1", reply="A1", named=named, again=True).turn == 1
    assert user.branches() == [["Q1", "A1"]]


@either_way
def test_a_regeneration_is_a_sibling_reply(user, named):
    user.say("Q1", reply="A1", named=named)
    user.say("Q2", reply="First try.", named=named)
    assert user.say("Q2", reply="Second try.", named=named, again=True).turn == 2
    user.say("Q3", reply="A3", named=named)
    assert user.branches() == [["Q1", "A1", "Q2", "First try."], ["Q1", "A1", "Q2", "Second try.", "Q3", "A3"]]


@either_way
def test_an_edit_is_a_sibling_turn_and_the_old_one_can_go_on(user, named):
    user.say("Q1", reply="A1", named=named)
    user.say("Tea?", reply="Yes.", named=named)
    user.chats["old"] = list(user.chats["a"])
    assert user.say("Coffee?", reply="No.", named=named, again=True).turn == 2
    assert user.say("Milk?", chat="old", named=False).turn == 3
    assert user.branches() == [["Q1", "A1", "Coffee?", "No."], ["Q1", "A1", "Tea?", "Yes.", "Milk?", "Noted."]]


def test_a_failed_regeneration_leaves_the_reply_in_use(user):
    user.say("Q1", reply="A1")
    user.say("Q2", reply="A2")
    user.say("Q2", reply=cut_stream("Ha"), again=True)
    user.say("Q3", reply="A3", alone=True)
    assert user.branches() == [["Q1", "A1", "Q2", "A2", "Q3", "A3"]]


@either_way
def test_a_stopped_reply_that_the_client_kept_does_not_break_the_chain(user, named):
    user.say("Q1", reply="A1", named=named)
    user.say("Q2", reply=cut_stream("Half a"), named=named)
    user.chats["a"].append(assistant("Half a"))
    assert user.say("Q3", reply="A3", named=named).turn == 3
    assert user.branches() == [["Q1", "A1", "Q2", "Q3", "A3"]]


@either_way
def test_a_stopped_first_reply_loses_no_message(user, named):
    user.say("Q1", reply=cut_stream("Half a"), named=named)
    user.chats["a"].append(assistant("Half a"))
    assert user.say("Q2", reply="A2", named=named).turn == 2
    assert user.stored() == ["Q1", "Q2", "A2"]


def test_a_reply_is_recognised_without_its_thinking_and_spacing(user):
    user.send([human("Q1")], "<think>Hm.</think>\nOne,\n\ntwo. ")
    user.send([human("Q1"), assistant("One, two."), human("Q2")])
    assert len(user.branches()) == 1


def test_conversations_with_equal_exchanges_stay_apart(user):
    for text in ("", "Go on.", "More."):
        for chat in ("cats", "dogs"):
            user.say(text or f"About {chat}.", chat=chat, named=False)
    assert [branch[::2] for branch in user.branches()] == [
        [f"About {chat}.", "Go on.", "More."] for chat in ("cats", "dogs")
    ]


@either_way
@pytest.mark.parametrize("stream", [False, True])
def test_a_tool_loop_is_one_turn(user, named, stream):
    got = user.say("Rain?", reply="No.", tool=(tool_call("weather", city="Tartu"), "Dry."), named=named, stream=stream)
    assert (got.turn, user.say("Good.", named=named).turn) == (1, 2)
    assert user.branches() == [["Rain?", "weather()", "Dry.", "No.", "Good.", "Noted."]]


def test_a_loop_that_repeats_a_call_keeps_every_step(user):
    messages = [human("Wait for it.")]
    for _ in range(3):
        user.send(messages, tool_call("poll"))
        messages += [tool_call("poll"), tool_result("Pending.")]
    for _ in range(2):
        user.send(messages, "Gave up.")
    assert user.branches() == [["Wait for it.", *["poll()", "Pending."] * 3, "Gave up."]]


def test_a_tools_result_is_clipped_and_never_recalled(user):
    user.say("Fetch it.", tool=(tool_call("fetch"), "My walrus is called Olaf. " * 1000))
    assert 0 < len(user.stored()[2]) < 5000
    assert "Olaf" not in user.say("What is my walrus called?", alone=True).added
    assert user.memories() == []


@either_way
@pytest.mark.parametrize("guardrail_first", [True, False])
def test_a_guardrail_neither_takes_a_turn_nor_replaces_the_reply(user, named, guardrail_first):
    calls = [{"reply": '{"safe": true}', **GUARDRAIL}, {"reply": "A1"}]
    for call in calls if guardrail_first else reversed(calls):
        got = user.send([human("Q1")], headers={"X-Conversation-Id": "a" if named else None}, **call)
    following = user.say("Q2", chat=got.conversation, alone=True)

    assert (following.turn, user.stored().count("Q1")) == (2, 1)
    assert user.branches()[-1] == ["Q1", "A1", "Q2", "Noted."]
    assert "safe" not in following.section("RECENT CONVERSATION CONTEXT")


def test_a_router_with_other_tools_does_not_replace_the_reply(user):
    user.say("Q1", reply="A1")
    user.say("Q1", reply="billing", again=True, tools=[{"type": "function", "function": {"name": "route"}}])
    user.say("Q2", alone=True)
    assert user.branches()[-1] == ["Q1", "A1", "Q2", "Noted."]


def test_a_sub_agents_input_is_not_the_users(user):
    user.send([human("Translate my note.")], tool_call("translator", input="I live in Lima."))
    assert user.send([human("I live in Lima.")], "Vivo en Lima.").status == 200
    assert (user.branches(), user.memories()) == ([["Translate my note.", "translator()"]], [])


def test_earlier_messages_are_never_back_filled(user):
    user.say("I live in Tartu.", headers={"X-Memory": "off"})
    assert user.say("Q2", reply="A2").turn == 2
    assert (user.stored(), user.memories()) == (["Q2", "A2"], [])


def test_a_conversation_keeps_its_agent_and_first_metadata(user):
    for ticket in ("T1", "T2"):
        user.say("Hi", headers={"X-Agent-Id": "Tony"}, metadata={"ticket": ticket})
    [conversation] = user.export("conversation")
    assert (conversation["agent"], conversation["metadata"]) == ("Tony", {"ticket": "T1"})
    assert conversation["head"] == user.export("message")[-1]["id"]


MOVES = st.tuples(
    st.sampled_from("ab"), st.sampled_from(["say", "tool", "retry", "regenerate", "edit", "refused"]), st.booleans()
)


# Each example has its own user, so sharing the gateway is safe.
@settings(max_examples=10, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
@given(moves=st.lists(MOVES, min_size=5, max_size=12), named=st.booleans())
def test_the_tree_is_exactly_what_the_client_saw(gateway, moves, named):
    user, seen = gateway.user(), set()
    for n, (chat, move, stream) in enumerate([("a", "say", False), ("b", "say", False), *moves]):
        transcript, how = user.chats[chat], {"chat": chat, "named": named, "stream": stream}
        # A lone message that comes again is a new turn, so only later turns are taken back.
        repeatable = len(transcript) > 2 and transcript[-2]["role"] == "user"
        if move == "refused":
            user.say(f"Q{n}", reply=failure(500), **how)
            transcript.pop()
        elif move in ("retry", "regenerate", "edit") and repeatable:
            text = f"Q{n}" if move == "edit" else transcript[-2]["content"]
            user.say(text, reply=transcript[-1]["content"] if move == "retry" else f"A{n}", again=True, **how)
        else:
            user.say(f"Q{n}", reply=f"A{n}", tool=(tool_call("look"), f"R{n}") if move == "tool" else None, **how)
        path = tuple(said["content"] or "look()" for said in transcript)
        seen |= {path[:length] for length in range(1, len(path) + 1)}

    assert {tuple(branch[:length]) for branch in user.branches() for length in range(1, len(branch) + 1)} == seen
    assert len(user.stored()) == len(seen)
