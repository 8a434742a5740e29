"""`memory-gateway run`, with small programs in the place of the real clients."""

import json
import os
import socket
import subprocess
import sys

import pytest

from tests.support import PATIENCE, eventually

CHAT = """
import json, openai, sys
client = openai.OpenAI(default_headers=json.loads(sys.argv[2]))
client.chat.completions.create(model="m", messages=[{"role": "user", "content": sys.argv[1]}])
sys.exit(3)
"""
TELL = f"#!{sys.executable}\nimport json, os, sys; print(json.dumps([sys.argv[1:], dict(os.environ)]))"


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def start(tmp_path, port):
    def start(*words, cwd=tmp_path, **env):
        clean = {name: value for name, value in os.environ.items() if not name.startswith(("OPENAI", "ANTHROPIC"))}
        flags = ["--data-dir", str(tmp_path / "data"), "--port", str(port), "--user", "ana"]
        return subprocess.Popen(
            [sys.executable, "-m", "gateway", "run", *flags, *map(str, words)],
            cwd=cwd, env=clean | {"OPENAI_API_KEY": "own-key"} | env, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
        )  # fmt: skip

    return start


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_program_keeps_its_key_and_provider_and_gains_memory(start, provider, port):
    for said in ("My dog is called Biscuit.", "What is my dog called?"):
        ticket = provider.expect()
        process = start(
            "--", sys.executable, "-c", CHAT, said, json.dumps(ticket.headers), OPENAI_BASE_URL=provider.url
        )
        errors = process.communicate(timeout=PATIENCE)[1]
        assert (process.returncode, is_listening(port)) == (3, False), errors
    assert b"Biscuit" in ticket.received.body
    assert ticket.received.headers["Authorization"] == "Bearer own-key"


def test_the_gateway_stays_for_as_long_as_any_run_needs_it(start, provider, port):
    waiting = ("--upstream", provider.url, "--", sys.executable, "-c", "print(flush=True); input()")
    with start(*waiting) as first:
        first.stdout.readline()
        with start(*waiting) as second:
            second.stdout.readline()
            first.communicate("\n", PATIENCE)
            other = start("--upstream", "http://127.0.0.1:9/v1", "--", sys.executable, "-c", "")
            assert "relays to another provider" in other.communicate(timeout=PATIENCE)[1]
            assert is_listening(port)
            second.kill()
            eventually(lambda: not is_listening(port))


def test_a_known_client_is_repointed_at_its_repository_through_a_running_gateway(start, gateway, tmp_path):
    git = ["git", "-C", tmp_path / "orchard", "-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
    (tmp_path / "orchard").mkdir()
    for words in (["init"], ["commit", "--allow-empty", "-m", "Begin"], ["worktree", "add", "../branch"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    url = f"http://127.0.0.1:{gateway.port}/u/ana/p/{str(tmp_path / 'orchard').replace('/', '%2F')}"

    def told(name, *words):
        (program := tmp_path / name).write_text(TELL)
        program.chmod(0o755)
        process = start(
            "--port", gateway.port, "--", program, "-p", "Hi", *words, cwd=tmp_path / "branch", HOME=str(tmp_path)
        )
        return json.loads(process.communicate(timeout=PATIENCE)[0])

    arguments, env = told("claude")
    assert (arguments, env["ANTHROPIC_BASE_URL"]) == (["-p", "Hi"], url)
    assert url not in told("codex", "-C", "..")[0][1]
    arguments, _ = told("codex")
    assert f'base_url="{url}/v1"' in arguments[1] and arguments[-3].endswith("env_key=OPENAI_API_KEY")
    (tmp_path / ".codex").mkdir()
    (tmp_path / ".codex/auth.json").touch()
    assert "env_key" not in " ".join(told("codex")[0])


@pytest.mark.parametrize(
    ("words", "env", "cause"),
    [
        ((), {}, "name the program"),
        (("--", "no-such-program"), {}, "no such program"),
        (
            ("--", "true"),
            {"OPENAI_BASE_URL": "http://127.0.0.1:8", "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"},
            "--upstream",
        ),
    ],
)
def test_a_mistake_is_named(start, words, env, cause):
    process = start(*words, **env)
    assert cause in process.communicate(timeout=PATIENCE)[1] and process.returncode == 1


def test_a_key_for_another_provider_does_not_go_to_openai(start, tmp_path):
    (program := tmp_path / "kimi").write_text(TELL)
    program.chmod(0o755)
    assert "with --upstream" in start("--", program).communicate(timeout=PATIENCE)[1]


def test_a_port_that_is_taken_is_named(start, port):
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", port))
        assert "cannot listen" in start("--", "true").communicate(timeout=PATIENCE)[1]
