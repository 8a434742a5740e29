"""The work stays with its project, and the person goes everywhere."""

import json

import pytest

from tests.support import human, instruction, memory, tool_call, tool_result

ORCHARD, QUARRY = {"X-Memory-Project": "orchard"}, {"X-Memory-Project": "quarry"}
FACT, ASKED = "The preview server listens on port 4410.", "Which port does the preview server use?"


@pytest.mark.each_database
def test_the_work_is_shown_in_its_project_and_to_a_request_that_names_it(user):
    user.say(FACT, headers=ORCHARD)
    assert "4410" in user.ask(ASKED, ORCHARD).added
    assert "4410" in user.ask(f"In Orchard: {ASKED}").added
    for text, headers in ((ASKED, QUARRY), (ASKED, {}), (f"In orchard: {ASKED}", QUARRY)):
        assert "4410" not in user.ask(text, headers).added
    assert user.admin("POST", "/search", {"query": ASKED}).json["memories"] == []


def test_the_base_url_names_a_project_and_the_header_wins(gateway, user):
    def added(project, headers, text):
        gateway.settle()
        return gateway.chat([human(text)], headers=headers, path=f"/u/{user.id}/p/{project}/v1/chat/completions").added

    added("orchard", {}, FACT)
    assert "4410" in added("orchard", {}, ASKED)
    assert "4410" not in added("orchard", QUARRY, ASKED)


def test_a_name_and_a_folder_of_that_name_are_one_project(user):
    user.say(FACT, headers={"X-Memory-Project": "/srv/a/orchard"})
    assert "4410" in user.ask(ASKED, ORCHARD).added
    assert "4410" not in user.ask(ASKED, {"X-Memory-Project": "/srv/b/orchard"}).added


def test_one_message_can_tell_of_the_person_and_of_the_work(user):
    user.say(
        "My name is Ottoline. In this repo all dates are stored as UTC. Always answer me in French.", headers=ORCHARD
    )
    elsewhere = user.ask("What is my name, and how are dates stored?", QUARRY)
    assert "Ottoline" in elsewhere.added and "French" in elsewhere.section("STANDING INSTRUCTIONS")
    assert "UTC." not in elsewhere.section("USER CONTEXT") and "stored as" not in elsewhere.added


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("we lint with biome here, not eslint. fix the header", "biome"),
        ("never edit anything under third_party", "third_party"),
        ("the e2e suite needs docker running", "docker"),
        ("run make db:seed after pulling, otherwise the app won't boot", "make db:seed after pulling"),
        ("Bei uns laufen alle Migrationen über Flyway.", "Flyway"),
    ],
)
def test_a_new_conversation_starts_with_what_was_said_of_the_work(user, said, kept):
    user.say(said, headers=ORCHARD)
    user.say("Rename the pear module.", "b", "It is now called quince.", headers=ORCHARD)
    here = user.ask("Make the logo bigger.", ORCHARD)
    assert kept in here.section("PROJECT BRIEF") + here.section("USER CONTEXT")
    assert "quince" in here.section("EARLIER CONVERSATIONS")
    assert user.ask("Make the logo bigger.", QUARRY).headings == ["SESSION STATE", "RESPONSE GUIDELINES"]


def test_a_tool_with_an_everyday_name_stays_and_a_few_words_on_the_person_go(user):
    work = [f"we use {tool} here" for tool in ("yarn", "cucumber", "chef", "mocha")]
    for said in (*work, "I'm vegan", "I'm deaf"):
        user.say(said, said, headers=ORCHARD)
    assert [one["project"] for one in user.memories(status="all")] == ["orchard"] * 4 + [""] * 2


@pytest.mark.parametrize(
    "said",
    [
        "run the specs",
        "commit and tag",
        "fix build",
        "don't touch the tests for now, just make it compile",
        "the button is misaligned on the cart page",
    ],
)
def test_what_is_said_for_one_task_is_not_kept(user, said):
    user.say(said, headers=ORCHARD)
    assert user.memories() + user.instructions() == []


def test_a_long_brief_has_the_nearest_and_keeps_to_the_budget(user):
    filler = [memory(f"Shelf {n} of the depot is restocked by crew {n * 7}.", project="orchard") for n in range(140)]
    user.load([memory("Thumbnails are cached in Varnish.", project="orchard"), *filler])
    got = user.ask("Why is an old picture still served?", ORCHARD)
    assert "Varnish" in got.added and len(got.added) <= 4 * 1500


def test_a_change_in_one_project_leaves_the_others(user):
    for chat, headers in (("a", ORCHARD), ("b", QUARRY)):
        user.say(FACT, chat, headers=headers)
    user.say("The preview server now listens on port 5520.", "c", headers=ORCHARD)
    assert {(one["project"], one["text"][-5:-1]) for one in user.memories()} == {
        ("orchard", "5520"),
        ("quarry", "4410"),
    }


def test_what_is_forgotten_leaves_the_brief(user):
    user.say(FACT, headers=ORCHARD)
    user.say("Forget what I told you about the preview server's port.", "b", headers=ORCHARD)
    assert "4410" not in user.ask(ASKED, ORCHARD).added


@pytest.mark.parametrize(
    ("said", "stands"),
    [
        ("forget that rule about the vendor folder", False),
        ("that rule about the vendor folder no longer applies", False),
        ("it's ok to use lodash now", True),
        ("you can use emoji again", True),
    ],
)
def test_a_convention_can_be_taken_back(user, said, stands):
    user.say("never edit the vendor folder", headers=ORCHARD)
    user.say(said, "b", headers=ORCHARD)
    assert ("Never edit" in user.ask("Tidy up.", ORCHARD).added) == stands


def test_a_fact_about_the_person_is_forgotten_in_every_project(user):
    user.say("My sister Ilse lives in Tromsø.", headers=ORCHARD)
    user.say("Make a birthday page for Ilse.", "b", headers=QUARRY)
    user.say("Forget what I said about my sister Ilse.", "c")
    assert all("Ilse" not in user.ask("What did I say of my sister?", one).added for one in (ORCHARD, QUARRY, {}))


def test_the_operators_instruction_for_a_project_holds_only_there(user):
    user.load([instruction("Sign off each commit.", project="orchard")])
    shown = [bool(user.ask(text, one).section("STANDING INSTRUCTIONS")) for text, one in
             (("Hi", ORCHARD), ("Hi", QUARRY), ("Which apples suit an orchard?", {}))]  # fmt: skip
    assert shown == [True, False, False]


def test_a_reply_that_was_shown_a_project_stays_in_it(user):
    user.say(FACT, headers=ORCHARD)
    assert "4410" in user.say(f"In orchard: {ASKED}", "b", "The preview server uses port 4410.").added
    assert "4410" not in user.ask(f"What did you say? {ASKED}", QUARRY).added


def test_a_word_that_is_only_like_a_projects_name_shows_nothing(user):
    user.say(FACT, headers=ORCHARD)
    assert "4410" not in user.ask(f"I love orchards. {ASKED}").added
    assert "4410" not in user.ask("Which apples did I say suit my orchard?").added


def test_one_conversation_id_does_not_join_two_projects(user):
    user.say(FACT, headers=ORCHARD)
    assert "4410" not in user.say("Go on.", alone=True, headers=QUARRY).added


def test_the_last_task_brings_back_nothing_private(user):
    user.say("I was diagnosed with bipolar disorder last month.", headers=ORCHARD)
    user.say("Now rename the module.", reply="Done. Take care with the bipolar diagnosis.", headers=ORCHARD)
    added = user.ask("Add a button.", ORCHARD).added
    assert "rename the module" in added and "bipolar" not in added


@pytest.mark.parametrize("is_known", [False, True])
def test_the_operator_can_give_a_project_by_its_name(user, is_known):
    folder = {"X-Memory-Project": "/srv/orchard"}
    if is_known:
        user.say("Hi", headers=folder)
    user.admin("POST", "/memories", {"text": FACT, "project": "orchard"})
    assert "4410" in user.ask(ASKED, folder).added


def test_a_scope_still_bounds_a_project(user):
    user.say(FACT, headers=ORCHARD | {"X-Memory-Scope": "acme"})
    assert "4410" not in user.ask(ASKED, ORCHARD).added + user.ask(f"In orchard: {ASKED}").added


def test_an_export_keeps_the_projects(gateway, user):
    user.say(FACT, headers={"X-Memory-Project": "/srv/orchard"})
    (other := gateway.user()).load(user.export())
    assert other.export() == user.export()
    assert "4410" in other.ask(ASKED, ORCHARD).added and "4410" not in other.ask(ASKED).added


def test_reading_projects_from_clients_can_be_turned_off(start_gateway):
    user = start_gateway(identity={"projects": False}).user()
    user.say(FACT, headers={"x-codex-turn-metadata": json.dumps({"workspaces": {"/srv/orchard": {}}})})
    user.say(FACT, "b", headers=QUARRY)
    assert [one["project"] for one in user.export("conversation")] == ["", "quarry"]


def shell(command, result):
    return [tool_call("Bash", command=command), tool_result(result)]


def script(command, code):
    call = tool_call("exec")
    call["tool_calls"][0]["function"]["arguments"] = f"text(await tools.exec_command({{cmd: {json.dumps(command)}}}))"
    return [call, tool_result(f'Script completed\n{{"exit_code":{code},"output":"OUTPUT"}}')]


FAILS, WRITE = "Exit code 1\nOUTPUT", [tool_call("Write", file_path="a.py", content="1"), tool_result("Created.")]
WORK = {
    "another worked": (
        [
            *shell("cd /srv && tox 2>&1", "Exit code 127\nOUTPUT"),
            *shell("cat Makefile", "OUTPUT"),
            *shell("make check", "OUTPUT"),
        ],
        ["`tox` failed here, and `make check` worked."],
    ),
    "after a step": (
        [*shell("cargo test", FAILS), *shell("docker compose up -d", "OUTPUT"), *shell("cargo test", "OUTPUT")],
        ["`cargo test` failed here, and worked after `docker compose up -d`."],
    ),
    "in a script": (
        [*script("go test", 2), *script("just test", 0)],
        ["`go test` failed here, and `just test` worked."],
    ),
    "no exit code": (
        [*shell("python app.py", "sh: python: command not found"), *shell("python3 app.py", "OUTPUT")],
        ["`python app.py` failed here, and `python3 app.py` worked."],
    ),
    "the code was at fault": ([*shell("pytest", FAILS), *WRITE, *shell("pytest -x", "OUTPUT")], []),
    "mended from the shell": (
        [*shell("sh t.sh", FAILS), *shell("sed -i s/a/b/ t.sh", ""), *shell("sh t.sh -q", "")],
        [],
    ),
    "something else came next": ([*shell("docker compose up", FAILS), *shell("npm ci", "OUTPUT")], []),
    "a password": ([*shell("mysql -ptulip42 app", FAILS), *shell("mysql -h db -ptulip42 app", "OUTPUT")], []),
    "only looking": ([*shell("grep -r pear .", FAILS), *shell("grep -ri pear .", "OUTPUT")], []),
    "nothing worked": ([*shell("tox", FAILS), *shell("tox -e py", FAILS)], []),
    "a secret": ([*shell("deploy", FAILS), *shell("deploy --token ghp_" + "a1B2" * 9, "OUTPUT")], []),
    "writing a file": (WRITE, []),
}


@pytest.mark.parametrize(("steps", "kept"), WORK.values(), ids=WORK)
def test_what_the_agents_commands_established_is_kept(user, steps, kept):
    user.send([human("Run the checks."), *steps], "Done.", ORCHARD)
    assert [(one["project"], one["text"]) for one in user.memories()] == [("orchard", text) for text in kept]


def test_two_like_outcomes_are_both_kept(user):
    for task in ("test", "build"):
        steps = [*shell(f"npm run {task}", FAILS), *shell(f"bun run {task}", "")]
        user.send([human(f"Run the {task}."), *steps], "Done.", ORCHARD)
    assert len(user.memories()) == 2


def test_an_outcome_goes_once_its_command_works(user):
    user.send([human("Run the checks."), *WORK["another worked"][0]], "Done.", ORCHARD)
    assert len(user.memories()) == 1
    user.send([human("Try that again."), *shell("tox", "OUTPUT")], "Done.", ORCHARD)
    assert user.memories() == []


def test_outside_a_project_no_command_is_kept(user):
    user.send([human("Run the checks."), *WORK["another worked"][0]], "Done.")
    assert user.memories() == []
