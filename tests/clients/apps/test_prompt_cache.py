"""Where a request of Claude Code's starts with an earlier one, it does so upstream too."""

from datetime import datetime, timedelta
from itertools import combinations

import pytest

from gateway.pipeline import exchange
from tests.clients.apps.shared import FILLER, additions, assert_kept, blocks
from tests.clients.apps.test_claude_code import (
    BASH,
    COMPACT,
    SUGGEST,
    SUMMARY,
    ClaudeCode,
    command,
    each_shape,
    with_and_without_hints,
)
from tests.support import human, memory


@pytest.fixture
def time_passes(customer, monkeypatch):
    """Two minutes go by and a memory arrives, so that a block which is built again cannot be the same."""
    news = []

    class Clock:
        def now(zone):
            return datetime.now(zone) + timedelta(minutes=2 * len(news))

    def passes(text):
        news.append(text)
        customer.load([memory(text, category="constraint")])

    monkeypatch.setattr(exchange, "datetime", Clock)
    return passes


def as_cached(body):
    """Block by block, with no cache markers."""
    return [
        (at, said["role"], block | {"cache_control": None})
        for at, said in enumerate([{"role": "system", "content": body["system"]}, *body["messages"]])
        for block in (blocks(said["content"]) if isinstance(said["content"], str) else said["content"])
    ]


def assert_cached(app, fresh_starts):
    """`fresh_starts`: how many of the client's own requests start with no earlier one."""
    requests, continuing = [(as_cached(sent), as_cached(seen)) for sent, seen in app.log], set()
    for (_, (sent, seen)), (at, (sent_later, seen_later)) in combinations(enumerate(requests), 2):
        if sent_later[: len(sent)] == sent:
            assert seen_later[: len(seen)] == seen, f"request {at}"
            continuing.add(at)
    assert len(requests) - len(continuing) == fresh_starts


def work(app, *parts, steps=7):
    app.say(*parts, reply=BASH)
    for step in range(steps):
        app.result(f"File {step}.", reply=BASH)
    app.result("No more.")


def compact(app, messages, marked):
    app.post(app.body(messages, app.system, marked), FILLER, app.hint("compaction"))


@pytest.mark.parametrize(("hints", "old"), [(True, False), (False, True)])
def test_a_long_session(customer, time_passes, hints, old):
    app, words = ClaudeCode(customer, hints=hints, old=old), [f"Look into ticket {n}." for n in range(6)]
    time_passes("Never push to main.")
    for text in words[:3]:
        work(app, text)
        app.aside(SUGGEST)
    agent = app.sub_agent()
    agent.say(FILLER, reply=BASH)
    assert "Never push to main." in str(app.log[-1][1])
    for news in "The office is shut on Mondays.", "The budget is 40 euros.", "Logs must stay in Europe.":
        time_passes(news)
        agent.result("A file.", reply=BASH)
    work(app, words[3])
    assert "The budget is 40 euros." in str(app.log[-1][1])
    app.say(words[4])
    compact(app, [*app.history, human(COMPACT)], marked=-2)
    app.after_compaction(words[5], reply=BASH)
    time_passes("Releases need two reviews.")
    for step in range(8):
        app.result(f"File {step}.", reply=BASH)
    assert "Never push to main." in str(app.log[-1][1])
    assert len(app.log) > 50
    assert_cached(app, fresh_starts=3)
    assert_kept(customer, *words)


def test_a_compaction_that_joins_the_last_user_message(customer):
    app = ClaudeCode(customer)
    app.say("We use pnpm.")
    app.say("Run the tests.", reply=BASH)
    app.result("3 passed")
    *earlier, last, _ = app.history
    compact(app, [*earlier, human(blocks(*last["content"], COMPACT))], marked=-2)
    assert_cached(app, fresh_starts=1)


@each_shape
@pytest.mark.parametrize("opening", ["init", "automatic compaction"])
def test_a_conversation_that_opens_with_no_typed_words(customer, time_passes, old, opening):
    app, words = ClaudeCode(customer, old=old), ["Now add a discount.", "Thanks."]
    time_passes("Never push to main.")
    if opening != "init":
        words.insert(0, "Tidy up.")
        work(app, "Tidy up.", steps=1)
        app.aside(COMPACT, kind="compaction")
        app.history = []
    app.say(*(command("init") if opening == "init" else [SUMMARY]), reply=BASH)
    time_passes("The budget is 40 euros.")
    app.result("A file.")
    app.aside(SUGGEST)
    work(app, words[-2], steps=1)
    time_passes("Logs must stay in Europe.")
    app.say(words[-1])
    assert all(text in str(app.log[-1][1]) for text in ("push to main", "40 euros", "in Europe"))
    assert_cached(app, fresh_starts=1 if opening == "init" else 2)
    assert_kept(customer, *words)


@with_and_without_hints
def test_counting_tokens(customer, time_passes, hints):
    app = ClaudeCode(customer, hints=hints)
    app.say("We use pnpm.")
    app.say("Run the tests.")
    given = additions(app.log[-1][1])
    time_passes("Never push to main.")
    for piece in "foo", FILLER, "We use pnpm.":
        app.post({"messages": [human(piece)]}, headers=app.hint("auxiliary"), suffix="/count_tokens")
        assert app.log[-1][0] == app.log[-1][1]
    whole = app.body([*app.history, human("Go on.")], app.system)
    del whole["max_tokens"]
    app.post(whole, headers=app.hint("auxiliary"), suffix="/count_tokens")
    assert additions(app.log[-1][1]) == given != set()
    assert_kept(customer, "We use pnpm.", "Run the tests.")
