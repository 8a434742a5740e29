import signal
import sqlite3
from contextlib import closing

from gateway.mining.miner import LocalMiner
from gateway.worker import jobs
from tests.support import eventually, message


def rows(gateway, sql):
    with closing(sqlite3.connect(gateway.data_dir / "memory.db", isolation_level=None)) as database:
        return database.execute(sql).fetchall()


def test_work_accepted_before_a_crash_is_done_after_it(start_process):
    gateway = start_process()
    user = gateway.user()
    user.load([message("My dog is called Biscuit.")])
    # New jobs are held back, so that the kill is sure to come before the work.
    rows(gateway, "CREATE TRIGGER hold AFTER INSERT ON jobs BEGIN UPDATE jobs SET run_at = 1 << 62; END")
    assert user.say("I live in Tartu.").status == 200

    assert gateway.stop(signal.SIGKILL) == -signal.SIGKILL
    assert rows(gateway, "SELECT COUNT(*) FROM memories") == [(1,)]
    rows(gateway, "DROP TRIGGER hold")
    rows(gateway, "UPDATE jobs SET run_at = 0")
    gateway.start()

    assert [found["text"] for found in user.memories()] == ["My dog is called Biscuit.", "I live in Tartu."]
    assert "Tartu" in user.ask("Where do I live?").section("USER CONTEXT")
    assert "Biscuit" in user.ask("What is my dog called?").section("USER CONTEXT")


def test_a_job_that_fails_is_tried_again(start_gateway):
    gateway = start_gateway()
    user = gateway.user()
    rows(gateway, "CREATE TRIGGER fail BEFORE INSERT ON memories BEGIN SELECT RAISE(ABORT, 'disk full'); END")
    user.say("I live in Tartu.")
    eventually(lambda: rows(gateway, "SELECT 1 FROM jobs WHERE error LIKE '%disk full%'"))

    rows(gateway, "DROP TRIGGER fail")

    assert [found["text"] for found in user.memories()] == ["I live in Tartu."]
    assert gateway.admin("GET", "/status").json == {"pending_jobs": 0, "failed_jobs": 0}


def test_a_job_that_keeps_failing_is_counted_and_blocks_no_other(start_gateway, monkeypatch):
    monkeypatch.setattr(jobs, "_ATTEMPTS", 1)
    gateway = start_gateway()
    user = gateway.user()
    refuse = "SELECT RAISE(ABORT, 'no') WHERE NEW.text LIKE '%Tartu%'"
    rows(gateway, f"CREATE TRIGGER fail BEFORE INSERT ON memories BEGIN {refuse}; END")

    user.say("I live in Tartu.")
    user.say("My dog is called Biscuit.")

    assert [found["text"] for found in user.memories()] == ["My dog is called Biscuit."]
    assert gateway.admin("GET", "/status").json == {"pending_jobs": 0, "failed_jobs": 1}
    assert gateway.health()["faults"] == {"failed jobs": "1 gave up, 0 will be tried again: SQLite: no"}


def test_a_users_later_turn_waits_for_the_retry_and_other_users_do_not(start_gateway):
    gateway = start_gateway(recall={"timeout": 1})
    user, other = gateway.user(), gateway.user()
    refuse = "SELECT RAISE(ABORT, 'no') WHERE NEW.text LIKE '%French%'"
    rows(gateway, f"CREATE TRIGGER fail BEFORE INSERT ON instructions BEGIN {refuse}; END")
    user.say("From now on, answer in French.")
    user.say("Forget all my instructions.")
    other.say("I live in Tartu.")
    eventually(lambda: rows(gateway, "SELECT 1 FROM memories"))

    rows(gateway, "DROP TRIGGER fail")

    assert (user.instructions(), len(user.instructions(status="all"))) == ([], 1)


def test_a_failure_does_not_quote_the_users_text(start_gateway, monkeypatch, caplog):
    async def mine(miner, job, settings):
        int("I live in Tartu.")

    monkeypatch.setattr(LocalMiner, "mine", mine)
    gateway = start_gateway()
    gateway.user().say("I live in Tartu.")
    fault = eventually(lambda: gateway.health()["faults"].get("failed jobs"))
    assert "ValueError" in fault and "Tartu" not in fault + caplog.text
