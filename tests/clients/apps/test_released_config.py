"""A folder from an earlier `init` replaces these sections' lists whole, and must lose nothing by that."""

from functools import partial
from pathlib import Path

import pytest
import yaml

from tests.clients.apps import test_aider, test_claude_code, test_codex, test_open_webui, test_opencode, test_projects

RELEASED = yaml.safe_load((Path(__file__).parents[2] / "surface.yaml").read_text())["config"]
CHECKS = {
    "Claude Code": partial(test_claude_code.test_a_session_keeps_only_what_was_typed, hints=False, old=False),
    "in mid-turn": partial(test_claude_code.test_words_typed_in_mid_turn_are_kept_once, hints=False, old=True),
    "Codex": test_codex.test_a_session_keeps_only_what_was_typed,
    "opencode": test_opencode.test_a_session_keeps_only_what_was_typed,
    "aider": partial(test_aider.test_a_session_keeps_only_what_was_typed, rules_apart=False),
    "Open WebUI": test_open_webui.test_a_session_keeps_only_what_was_typed,
    "projects": partial(test_projects.test_codex_in_one_repository, first=0),
}


@pytest.mark.parametrize("name", CHECKS)
def test_the_clients_are_still_known(fronted, name):
    gateway = fronted(**{section: RELEASED[section] for section in ("rules", "wrappers", "tools", "identity")})
    CHECKS[name](gateway.user())
