"""Keeping what a provider stores for one user from another who names its id."""

from collections.abc import Sequence

from gateway.dialects.stored_ids import StoredId
from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Prompt
from gateway.identify.envelope import Envelope
from gateway.identify.identifier import Identifier
from gateway.runtime.guard import Guard
from gateway.settings import Settings


async def check_ids(
    identifier: Identifier,
    guard: Guard,
    envelope: Envelope,
    prompt: Prompt,
    named: Sequence[StoredId],
    settings: Settings,
) -> Owner | None:
    """Raises for another user's id. Returns whose reply the call may bring, if one is awaited."""
    if not named:
        return None
    given = await guard.stage("identify", identifier.given(envelope.app, named), None, by=1 / 2)
    if not given:
        return None
    # With no deadline, or a request could get past by being slow to read.
    check = identifier.check_ids(envelope, prompt, given, settings)
    return await guard.stage("identify", check, None, refusal=RequestError)
