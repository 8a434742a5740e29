"""A little of everything that can be stored. To keep today's format as a fixture: python -m tests.storage.sample"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support import Gateway, Provider, instruction, memory, message, tool_call

FORMATS = Path(__file__).with_name("formats")
USERS = ("ana", "Zoë/张")


def fill(gateway):
    ana, zoe = map(gateway.user, USERS)
    ana.say("My dog is called Biscuit. I live in Tartu.", headers={"X-Agent-Id": "Tony"}, metadata={"ticket": "7"})
    ana.say("From now on, answer in French.")
    ana.say('In 5 turns, say "Bingo".')
    ana.say("I moved to Porto.", "b")
    ana.say("Task: ABC123. Status: failing.", "b", tool=(tool_call("look_up", id="ABC123"), "It fails."))
    ana.say("Task: ABC124.", "b", again=True)
    ana.say("We picked Onyx for the pilot.", "c", headers={"X-Memory-Scope": "work"})
    ana.say("The preview server listens on port 4410.", "e", headers={"X-Memory-Project": "/srv/orchard"})
    asked = ana.say("What is my dog called?", "d", reply="Biscuit.")
    ana.admin("POST", f"/requests/{asked.headers['X-Memory-Request-Id']}/feedback", {"rating": "up"})
    zoe.load(
        [
            memory("I am allergic to walnuts.", category="constraint"),
            memory("I keep bees.", id="deleted"),
            instruction("Cite the invoice number.", context_hints=["invoice"]),
            message("我住在北京。", name="Zoë", created_at="2026-05-08T13:56:00Z"),
        ]
    )
    zoe.admin("DELETE", "/memories/deleted")
    gateway.admin("POST", "/instructions", {"text": "Be brief."}, all_users="true")
    gateway.user("gone").say("I keep goats.")
    gateway.user("gone").admin("DELETE", "/users")
    gateway.settle()


def exports(gateway):
    everyones = gateway.admin("GET", "/export", all_users="true").body.splitlines()
    return {"": [json.loads(line) for line in everyones]} | {user: gateway.user(user).export() for user in USERS}


def assert_it_serves(gateway):
    ana, zoe = map(gateway.user, USERS)
    asked = ana.ask("Any puppy names?", {"X-Agent-Id": "Tony"})
    assert "Biscuit" in asked.section("USER CONTEXT") and asked.memory_status == "injected"
    assert all(words in asked.section("STANDING INSTRUCTIONS") for words in ("Be brief.", "French"))
    assert "Onyx" in ana.ask("What did we pick for the pilot?", {"X-Memory-Scope": "work"}).added
    assert "Onyx" not in ana.ask("What did we pick for the pilot?").added
    assert "walnuts" in zoe.ask("Suggest a cake.").added
    assert ana.say("I moved to Graz.", alone=True).turn == 4
    assert [found["text"] for found in ana.memories(q="moved")] == ["I moved to Graz."]


if __name__ == "__main__":
    provider = Provider()
    with tempfile.TemporaryDirectory() as scratch:
        gateway = Gateway(provider, Path(scratch)).start()
        fill(gateway)
        exported = exports(gateway)
        gateway.stop()
        with closing(sqlite3.connect(gateway.data_dir / "memory.db")) as database:
            [(version,)] = database.execute("SELECT version FROM store")
            database.executescript("PRAGMA journal_mode=DELETE; PRAGMA page_size=512; VACUUM; PRAGMA journal_mode=WAL")
        (folder := FORMATS / str(version)).mkdir(parents=True)
        shutil.copy(gateway.data_dir / "memory.db", folder)
        (folder / "exports.json").write_text(json.dumps(exported, ensure_ascii=False, indent=1) + "\n", "utf-8")
    provider.close()
