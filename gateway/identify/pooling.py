"""Noticing that strangers share a user id."""

import logging
from collections.abc import Sequence

from cachetools import FIFOCache

from gateway.domain.errors import RequestError
from gateway.identify.envelope import Envelope
from gateway.language.text import digest

log = logging.getLogger(__name__)
_WATCHED = 10_000


class PoolingWatch:
    """Warns when several people seem to share one user id, and so one memory."""

    def __init__(self) -> None:
        # To the first id seen behind a user, or None once the warning is out.
        self._seen = FIFOCache[str, str | None](_WATCHED)

    def look(self, envelope: Envelope, user: str, named_by: str, sources: Sequence[str]) -> None:
        for source in sources[sources.index(named_by) + 1 :] if named_by in sources else ():
            try:
                hidden = envelope.id_from(source)
            except RequestError:
                continue
            if hidden:
                self._compare(digest(envelope.app, user, source), digest(hidden), named_by, source)

    def _compare(self, key: str, hidden: str, named_by: str, source: str) -> None:
        if self._seen.setdefault(key, hidden) not in (hidden, None):
            self._seen[key] = None
            log.warning(
                "Requests with the same user in %s carry differing ids in %s, and share one memory. "
                "If they are different people, put %s first in identity.user_from.",
                *(named_by, source, source),
            )
