"""A response that a provider stores holds its user's memory block, so its id is for that user alone."""

from collections.abc import Mapping, Sequence

from gateway.dialects.stored_ids import StoredId, UnknownIdError
from gateway.domain.caller import Owner
from gateway.domain.prompts import Prompt
from gateway.identify.caller import recognised, user_of
from gateway.identify.envelope import Envelope
from gateway.identify.signs import Signs
from gateway.runtime.threads import is_large, off_loop
from gateway.settings import Settings
from gateway.storage import changes
from gateway.storage.database import Session
from gateway.storage.provider_ids import Given


async def check_ids(
    session: Session, envelope: Envelope, prompt: Prompt, given: Mapping[StoredId, Sequence[Given]], settings: Settings
) -> Owner | None:
    """Raises `UnknownIdError` for another user's. Returns whose reply the call may bring, if one is awaited."""
    user, is_named = await off_loop(is_large(prompt.messages), lambda: _asker(envelope, prompt, settings))
    awaits, aliases = None, settings.identity.user_by_alias
    for one, all_of in given.items():
        theirs = all_of
        # A call with the id in its path has no body, which is where some apps name their users.
        if is_named or one.kind != "response":
            theirs = [to for to in theirs if aliases.get(to.user, to.user) == user]
        if not theirs and user and (merge := await changes.merge_since(session, Owner(envelope.app, user), 0)):
            theirs = [to for to in all_of if to.user == merge[1].user]
        if not theirs:
            raise UnknownIdError(one)
        awaits = next((Owner(envelope.app, to.user) for to in theirs if to.awaited), awaits)
    return awaits


def _asker(envelope: Envelope, prompt: Prompt, settings: Settings) -> tuple[str, bool]:
    """Whatever memory may do for the request. With whether the request itself names them."""
    user, named_by = user_of(envelope, recognised(Signs(envelope, prompt), settings).values(), settings.identity)
    return user, named_by != "identity.default_user"
