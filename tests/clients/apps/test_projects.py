"""The project, as each client tells it."""

from itertools import permutations

import pytest

from tests.clients.apps.test_claude_code import ClaudeCode, each_shape
from tests.clients.apps.test_codex import Codex
from tests.clients.apps.test_opencode import Opencode

ROOT, WORKTREE, NAMESAKE = "/home/ana/my-shop", "/home/ana/trees/fix", "/home/ana/forks/my-shop"
each_start = pytest.mark.parametrize("first", range(3), ids=["root", "sub-folder", "worktree"])


def assert_one_project(apps, first=0):
    [project] = {app.project() for app in apps[first:] + apps[:first]}
    assert project
    return project


@each_shape
@each_start
def test_claude_code_in_one_repository(customer, old, first):
    apps = [ClaudeCode(customer, folder, ROOT, old=old) for folder in (ROOT, f"{ROOT}/src", WORKTREE)]
    assert assert_one_project(apps, first) != ClaudeCode(customer, NAMESAKE, old=old).project()


@each_start
def test_codex_in_one_repository(customer, first):
    places = (ROOT, ROOT), (f"{ROOT}/src", ROOT), (WORKTREE, WORKTREE)
    apps = [Codex(customer, *place, "https://git.test/acme/shop.git") for place in places]
    assert assert_one_project(apps, first) != Codex(customer, NAMESAKE, remote="git@git.test:bo/shop.git").project()


def test_opencode_in_one_repository(customer):
    """It says nothing that links a worktree to its repository."""
    apps = [Opencode(customer, folder, ROOT) for folder in (f"{ROOT}/src", ROOT)]
    assert assert_one_project(apps) != Opencode(customer, NAMESAKE).project()


@pytest.mark.parametrize("clients", list(permutations([ClaudeCode, Codex, Opencode]))[::2])
def test_clients_in_one_folder_share_a_project(customer, clients):
    here, there = ([client(customer, f"{root}/src", root) for client in clients] for root in (ROOT, NAMESAKE))
    assert assert_one_project(here) != assert_one_project(there)
