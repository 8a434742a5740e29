"""Ids that the gateway makes, and the check on those that clients bring."""

import secrets

from gateway.domain.caller import MAX_ID_LENGTH
from gateway.domain.errors import RequestError
from gateway.language.text import storable


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def checked_id(value: str, source: str) -> str:
    if len(value) > MAX_ID_LENGTH:
        raise RequestError(f"{source} is longer than {MAX_ID_LENGTH} characters.")
    if storable(value) != value:
        raise RequestError(f"{source} must be UTF-8 text with no NUL.")
    return value
