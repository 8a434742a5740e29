"""Ids that the gateway makes, and the check on those that clients bring."""

import secrets
from collections.abc import Collection

from gateway.domain.caller import DEFAULT_APP, MAX_ID_LENGTH, Owner
from gateway.domain.errors import RequestError
from gateway.language.text import digest, storable


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def checked_id(value: str, source: str) -> str:
    if len(value) > MAX_ID_LENGTH:
        raise RequestError(f"{source} is longer than {MAX_ID_LENGTH} characters.")
    if storable(value) != value:
        raise RequestError(f"{source} must be UTF-8 text with no NUL.")
    return value


def app_named(name: str, with_keys: Collection[str], source: str) -> str:
    """The name can be left out only where no app but the keyless one is set up."""
    if not name and set(with_keys) - {DEFAULT_APP}:
        raise RequestError(f"Name the app with {source}, since auth.keys is set: {', '.join(with_keys)}.")
    return checked_id(name, source) or DEFAULT_APP


def owner_key(owner: Owner) -> str:
    return digest(*owner)
