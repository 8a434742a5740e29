"""Whether a gateway is running, and where."""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from gateway.domain.errors import GatewayError
from gateway.runtime.data_dir import LOCK_FILE, is_locked
from gateway.settings import Settings

_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def is_running(settings: Settings) -> bool:
    file = settings.storage.directory / LOCK_FILE
    try:
        return file.exists() and is_locked(file)
    except OSError as error:
        raise GatewayError(f"storage.data_dir: cannot use {file.parent}: {error.strerror}") from error


def address_of(settings: Settings) -> str:
    host = _LOOPBACK.get(settings.server.host, settings.server.host)
    return f"[{host}]:{settings.server.port}" if ":" in host else f"{host}:{settings.server.port}"


def answers(settings: Settings) -> bool:
    """Whether a gateway, and not some other server, is at that address."""
    try:
        with closing(HTTPConnection(address_of(settings), timeout=5)) as connection:
            connection.request("GET", "/health")
            return "faults" in json.load(connection.getresponse())
    except (OSError, HTTPException, ValueError, TypeError):
        return False
