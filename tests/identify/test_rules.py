import pytest

from tests.support import human, memory, system

FACT = "I live in Tartu."
HOUSEKEEPING = {
    "a task header": ([human(FACT)], {"X-OpenWebUI-Task": "title_generation"}),
    "a title": ([human(f"### Task:\nGenerate a title.\n<chat_history>\nUSER: {FACT}\n</chat_history>")], {}),
    "compaction": ([human(f"### Task:\nSummarize the conversation.\n{FACT}")], {}),
    "LibreChat's title": ([human(f"Provide a concise, 5-word-or-less title for this: {FACT}")], {}),
    "tool choice": ([system('Available Tools: []\nReturn {"tool_calls": []}'), human(FACT)], {}),
}


@pytest.mark.parametrize(("messages", "headers"), HOUSEKEEPING.values(), ids=HOUSEKEEPING)
def test_housekeeping_is_neither_enriched_nor_stored(user, messages, headers):
    got = user.send(messages, headers=headers | {"X-Memory": "on"})
    assert (got.memory_status, got.added, user.export()) == ("skipped", "", [])


@pytest.mark.parametrize(
    "headers",
    [{"X-OpenWebUI-Chat-Id": "temporary:1"}, {"X-OpenWebUI-Chat-Id": "local:1"}, {"x-claude-code-agent-id": "a"}],
)
def test_temporary_chats_and_sub_agents_only_read(user, headers):
    user.load([memory(FACT)])
    assert FACT in user.send([human("Where do I live?")], headers=headers).added
    assert user.send([human("Hi")], headers=headers | {"X-Memory": "write-only"}).added == ""
    assert user.stored() == []


def test_an_empty_task_header_is_an_ordinary_chat(user):
    assert user.say("Hi", headers={"X-OpenWebUI-Task": ""}).memory_status == "injected"


def test_the_operators_rules(start_gateway):
    rules = [
        {"match": {"model": "^tiny"}, "set": {"budget": 0}},
        {"match": {"system": "pirate", "user": "^Ahoy"}, "set": {"scope": "sea", "placement": "user"}},
        {"match": {"schema": "^verdict$"}, "set": {"memory": False}},
        {"match": {"schema": "verdict"}, "set": {"memory": "on"}},
    ]
    user = start_gateway(rules=rules).user()
    verdict = {"type": "json_schema", "json_schema": {"name": "verdict"}}

    assert user.ask("Hi", model="tiny-1").added == ""
    assert user.ask("Hi", {"X-Memory-Budget": "500"}, model="tiny-1").added != ""
    assert user.ask("Hi", response_format=verdict).memory_status == "skipped"
    assert "<memory>" in user.say("Ahoy!", chat="a", prompt="Be a pirate.").messages[1]["content"]
    assert "<memory>" in user.say("Hello!", chat="b", prompt="Be a pirate.").messages[0]["content"]
    user.say("Ahoy!", chat="c", prompt="Be a pirate.", headers={"X-Memory-Scope": "port"})
    assert [record["scope"] for record in user.export("conversation")] == ["sea", "", "port"]


def test_a_new_client_needs_only_a_description(start_gateway):
    quill = {
        "recognise": [{"header": {"User-Agent": "^quill/"}}],
        "user_from": ["x-quill-account"],
        "conversation_from": ["x-quill-chat"],
        "project": {"root": [{"system": "Repository: (.+)"}]},
        "housekeeping": [{"system": "^Name this chat"}],
        "wrappers": {"tags": ["editor_state"], "replace": [{"find": "^> "}]},
    }
    gateway = start_gateway(clients={"quill": quill})
    headers = {"User-Agent": "quill/2", "x-quill-account": "ana", "x-quill-chat": "c9"}
    for prompt in ("Name this chat.", "Repository: /srv/orchard"):
        gateway.chat([system(prompt), human("> Hi<editor_state>a.py</editor_state>")], headers=headers)
    stored = [(one["content"], one["conversation"], one["project"]) for one in gateway.user("ana").export("message")]
    assert stored == [("Hi", "c9", "/srv/orchard"), ("Noted.", "c9", "/srv/orchard")]
