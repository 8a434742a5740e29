"""The limits on requests: how many a minute, and how many are open. Each serving process counts its own."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from cachetools import LRUCache

from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Prompt
from gateway.identify.caller import recognised, user_of
from gateway.identify.envelope import Envelope
from gateway.identify.signs import Signs
from gateway.runtime.threads import is_large, off_loop
from gateway.settings import Settings

_MOST_COUNTED = 50_000
OVERLOADED = "too many requests are open (limits.open_requests)"


class Limits:
    def __init__(self) -> None:
        # By user, and by app: the share of a minute's allowance that was used up, and as of when.
        self._used = LRUCache[Owner, tuple[float, float]](_MOST_COUNTED)
        self._open = 0

    async def count_request(self, envelope: Envelope, prompt: Prompt, settings: Settings) -> None:
        """Whatever memory may do for it, or a header would be a way round."""
        user = ""
        if settings.limits.requests_per_minute:
            user = await off_loop(is_large(prompt.messages), lambda: _user(envelope, prompt, settings))
        self.count(Owner(envelope.app, user), settings)

    def count(self, owner: Owner, settings: Settings) -> None:
        """Raises past the user's rate or the app's. A request that is refused uses up neither."""
        now, used = time.monotonic(), {}
        for whose, who, key, rate in (
            (owner, "user", "requests_per_minute", owner.user and settings.limits.requests_per_minute),
            (owner.everyone, "app", "app_requests_per_minute", settings.limits.app_requests_per_minute),
        ):
            if not rate:
                continue
            share, at = self._used.get(whose, (0.0, now))
            share = max(0.0, share - (now - at) / 60) + 1 / rate
            # Nine ninths can add up to a hair over one.
            if share > 1 + 1e-12:
                wait = math.ceil((share - 1) * 60)
                message = f"This {who} is past {rate} requests a minute (limits.{key}). Try again in {wait} s."
                error = RequestError(message, 429, "rate_limit_exceeded")
                error.retry_after = str(wait)
                raise error
            used[whose] = share, now
        self._used.update(used)

    @contextmanager
    def open_request(self, settings: Settings) -> Iterator[bool]:
        """Yields whether it is within the limit. One that is not takes no place."""
        is_within = self._open < (settings.limits.open_requests or math.inf)
        self._open += is_within
        try:
            yield is_within
        finally:
            self._open -= is_within

    @contextmanager
    def open_call(self, settings: Settings) -> Iterator[None]:
        """For a call to memory itself, which has nothing to relay."""
        with self.open_request(settings) as is_within:
            if not is_within:
                error = RequestError(f"Memory is busy: {OVERLOADED}. Try again.", 503, "overloaded")
                error.retry_after = "1"
                raise error
            yield


def _user(envelope: Envelope, prompt: Prompt, settings: Settings) -> str:
    # To refuse a bad id, or to report a fault, is for the identify stage.
    with suppress(Exception):
        return user_of(envelope, recognised(Signs(envelope, prompt), settings).values(), settings.identity)[0]
    return ""
