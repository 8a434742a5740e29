"""Requests and the playground, in a browser."""

import re

import yaml
from playwright.sync_api import expect

from gateway import Settings
from gateway.mining.miner import LocalMiner
from gateway.worker import jobs
from tests.admin.console.finding import button, card, link, listed, tab_to
from tests.support import days_ago, failure, memory


def test_a_request_shows_its_trace_and_takes_feedback(console, user):
    user.load([memory("I drink green tea every morning.")])
    exchange = user.say("Which tea do I drink?")
    user.gateway.settle()
    path = f"/requests/{exchange.headers['X-Memory-Request-Id']}"
    [candidate] = user.admin("GET", path).json["memories"]

    page = console.open("requests", user)
    link(page, "Which tea do I drink?").click()
    expect(card(page, "Text added").locator("pre")).to_have_text(exchange.added)
    score = card(page, "Memories").locator(".score")
    expect(score).to_have_text(f"{candidate['score']:.2f}")
    track, filled = (score.locator(part).bounding_box()["width"] for part in (".bar", ".bar > span"))
    assert abs(filled / track - candidate["score"]) < 0.01

    thumb = page.get_by_role("button", name="Thumbs down", exact=True)
    thumb.click()
    expect(thumb).to_have_attribute("aria-pressed", "true")
    assert user.admin("GET", path).json["rating"] == "down"

    user.admin("DELETE", f"/memories/{candidate['id']}", erase="true")
    page.reload()
    expect(card(page, "Memories")).to_contain_text("Erased since")
    expect(page.locator("#view")).not_to_contain_text("green tea")


def test_moving_a_weight_reranks_and_gives_the_yaml(console, user):
    old, new = "I drink green tea.", "I drink black tea at work."
    user.load([memory(old, confidence=1.0, created_at=days_ago(300)), memory(new, confidence=0.3)])
    page = console.open("playground", user)
    page.get_by_label("Query").fill("Which tea do I drink?")
    ranked = card(page, "Memories").get_by_role("link")
    page.get_by_role("slider", name="relevance").fill("0")
    expect(ranked).to_have_text([old, new])
    page.get_by_role("slider", name="recency").fill("1")
    expect(ranked).to_have_text([new, old])

    ranking = Settings(**yaml.safe_load(card(page, "YAML").text_content())).ranking
    assert (ranking.relevance, ranking.weights.recency) == (0, 1)
    button(page, "Reset").click()
    expect(page.get_by_role("slider", name="recency")).to_have_value(str(Settings().ranking.weights.recency))


def id_of(exchange):
    return exchange.headers["X-Memory-Request-Id"]


def test_the_playground_shows_what_a_request_gets_and_is_as_it_was_after_back(console, user):
    teas = [memory(f"I drink {tea} tea.") for tea in ("green", "black", "mint", "oolong", "jasmine", "white")]
    user.load([*teas, memory("Iced tea is what I drink at work.", scope="work"), memory("Ship.", category="priority")])
    real = user.say("Which tea do I drink at work?", headers={"X-Memory-Scope": "work", "X-Memory-Mode": "semantic"})
    user.admin("DELETE", f"/conversations/{real.conversation}")
    expected = re.findall(r"^- (.*) \(", real.section("USER CONTEXT"), re.MULTILINE)
    assert "Iced tea is what I drink at work." in expected

    page = console.open("request", user, id=id_of(real))
    link(page, "Try in the playground").click()
    expect(page.get_by_label("Scope")).to_have_value("work")
    shown = card(page, "Memories").get_by_role("link")
    expect(shown).to_have_text(expected)

    page.get_by_role("slider", name="usage").fill("0")
    page.get_by_label("Mode").select_option("prompt_injection")
    link(page, "Ship.").click()
    expect(page.get_by_role("slider")).to_have_count(0)
    page.go_back()
    expect(page.get_by_role("slider", name="usage")).to_have_value("0")
    expect(page.get_by_label("Mode")).to_have_value("prompt_injection")
    expect(link(page, "Ship.")).to_be_visible()


def test_the_keyboard_filters_opens_and_rates_and_back_finds_the_list_as_it_was(console, user):
    user.load([memory("I drink green tea.")])
    for chat, text in enumerate(("Which tea do I drink?", "Is it raining?", "Is tea a leaf?")):
        user.say(text, str(chat))
    user.say("Anyone there?", "down", failure(429))
    page = console.open("requests", user)
    keys = page.keyboard
    expect(listed(page)).to_have_count(4)

    tab_to(page, page.get_by_label("Status"))
    keys.press("End")
    expect(page.locator("tbody tr")).to_have_text([re.compile("the provider failed.*provider 429")])
    keys.press("Home")
    keys.press("Shift+Tab")
    keys.type("tea")
    expect(listed(page)).to_have_text(["Is tea a leaf?", "Which tea do I drink?"])
    tab_to(page, link(page, "Which tea do I drink?"))
    keys.press("Enter")
    on_reply, on_memory = page.get_by_role("button", name="Thumbs up", exact=True), button(page, "Thumbs down: I drink")
    tab_to(page, on_memory)
    keys.press("Enter")
    expect(on_memory).to_have_attribute("aria-pressed", "true")
    page.reload()
    tab_to(page, on_reply)
    keys.press("Enter")
    expect(on_reply).to_have_attribute("aria-pressed", "true")
    page.reload()
    for thumb in (on_reply, on_memory):
        expect(thumb).to_have_attribute("aria-pressed", "true")

    page.go_back()
    expect(link(page, "Which tea do I drink?")).to_be_focused()
    expect(listed(page)).to_have_count(2)
    user.say("More tea?")
    button(page, "Show newer requests").press("Enter")
    expect(link(page, "More tea?")).to_be_focused()
    console.open("overview", user)
    expect(page.locator(".tiles")).to_contain_text("replies: 1 up, 0 down; memories: 0 up, 1 down")


def test_a_later_turn_shows_what_was_carried_over_and_says_when_no_search_ran(console, user):
    user.load([memory("My boat is called Wren.")])
    long = "Be helpful. " * 500
    user.say("What is my boat called?", prompt=long)
    later, again = (user.say("And my boat's name, again?", prompt=long, again=again) for again in (False, True))

    for exchange in (later, again):
        page = console.open("request", user, id=id_of(exchange))
        expect(page.locator("header code")).to_have_text(id_of(exchange))
        expect(card(page, "Memories")).to_contain_text("carried over")
        expect(button(page, "Thumbs up: My boat")).to_be_visible()
        expect(card(page, "Carried over")).to_contain_text("My boat is called Wren.")
    expect(card(page, "Quotes")).to_contain_text("No search ran")
    console.open("request", user, id=id_of(user.say("Hello.", "b", headers={"X-Memory": "write-only"})))
    expect(card(page, "Memories")).to_contain_text("The request was write-only.")


def test_a_request_says_that_its_mining_waits_and_then_shows_the_result(console, user, held_job):
    page = console.open("request", user, id=id_of(user.say("I keep bees.")))
    expect(card(page, "Mined afterwards")).to_contain_text("still to be mined")
    held_job[1].set()
    expect(card(page, "Mined afterwards")).to_contain_text("I keep bees.")


def test_a_failed_job_shows_its_cause_and_is_retried_from_the_overview(console, user, monkeypatch):
    async def broken(*_):
        raise RuntimeError("no miner")

    with monkeypatch.context() as patched:
        patched.setattr(LocalMiner, "mine", broken)
        patched.setattr(jobs, "_ATTEMPTS", 1)
        exchange = user.say("I keep bees.")
        user.gateway.settle()
    page = console.open("request", user, id=id_of(exchange))
    expect(card(page, "Mined afterwards")).to_contain_text("failed RuntimeError: no miner")

    page.locator("#jobs").get_by_role("link", name="problem").press("Enter")
    expect(card(page, "Failed jobs")).to_contain_text("RuntimeError: no miner")
    tab_to(page, button(page, "Retry all"))
    page.keyboard.press("Enter")
    expect(card(page, "Failed jobs")).to_be_hidden()
    assert [row["text"] for row in user.memories()] == ["I keep bees."]


def test_a_degraded_request_says_what_it_lacked(console, user, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("gateway.rewrite.placement.pack", None)
        user.say("Which tea do I drink?")
    page = console.open("requests", user)
    link(page, "Which tea do I drink?").click()
    expect(card(page, "Why it was degraded")).to_contain_text("could not be added to the request")
