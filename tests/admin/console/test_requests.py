"""Requests and the playground, in a browser."""

import yaml
from playwright.sync_api import expect

from gateway import Settings
from tests.admin.console.finding import button, card, link
from tests.support import days_ago, memory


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
