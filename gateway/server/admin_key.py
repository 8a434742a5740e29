"""The admin key."""

import logging
import os
import secrets
from pathlib import Path

from gateway.domain.errors import GatewayError
from gateway.settings import Settings

log = logging.getLogger(__name__)
KEY_FILE = "admin.key"


def key_from_environment() -> str:
    return os.environ.get("MEMORY_GATEWAY_ADMIN_KEY", "").strip()


def admin_key(data_dir: Path) -> str:
    """From the environment, else from the data dir, where the first start makes one."""
    if key := key_from_environment():
        return key
    file = data_dir / KEY_FILE
    try:
        if not file.exists() or not file.read_text().strip():
            file.touch(mode=0o600)
            file.write_text(secrets.token_urlsafe(32) + "\n")
        key = file.read_text().strip()
    except OSError as error:
        raise GatewayError(f"cannot keep the admin key in {file}: {error.strerror}") from error
    log.info("The admin key is in %s", file)
    return key


def check_separate(key: str, settings: Settings) -> None:
    if shared := [app for app, theirs in settings.auth.keys.items() if theirs == key]:
        raise GatewayError(f"auth.keys.{shared[0]}: an app's key must differ from the admin key")
