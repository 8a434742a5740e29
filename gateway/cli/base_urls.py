"""The gateway's address for the person at this machine, and for the repository that they work in."""

import getpass
import os
import re
import shutil
import subprocess
from urllib.parse import quote

from gateway.cli.finding import address_of
from gateway.domain.caller import MAX_ID_LENGTH
from gateway.settings import Settings

_LONGEST_PATH = MAX_ID_LENGTH - 1


def base_urls(settings: Settings, folder: str) -> tuple[str, str]:
    """The user's, and the project's. Outside a repository the two are the same."""
    user_url = f"http://{address_of(settings)}/u/{quote(settings.identity.default_user or getpass.getuser(), safe='')}"
    root = "".join(filter(str.isprintable, _repository(folder)))[-_LONGEST_PATH:] if settings.identity.projects else ""
    return user_url, f"{user_url}/p/{quote(root, safe='')}" if root else user_url


def _repository(folder: str) -> str:
    """The main one's root, also from a worktree."""
    asking = ["git", "-C", folder, "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-toplevel"]
    found = subprocess.run(asking, capture_output=True, check=False) if shutil.which("git") else None
    if not found or found.returncode:
        return ""
    common, top = os.fsdecode(found.stdout).splitlines()[-2:]
    # A submodule's is inside its parent's. A bare clone's is "shop.git", or a hidden folder in "shop".
    return top if "/.git/" in common else re.sub(r"/\.\w+$|\.git$", "", common)
