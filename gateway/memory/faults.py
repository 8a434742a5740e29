"""The one place where a failure of memory is caught, so that it never fails a chat request."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gateway.language.secrets import redact
from gateway.language.text import clipped, one_line, storable

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Attempt:
    failed: bool = False


class Faults:
    def __init__(self) -> None:
        # The parts whose last attempt failed, and why.
        self.current: dict[str, str] = {}

    @contextmanager
    def guard(self, part: str) -> Iterator[Attempt]:
        attempt = Attempt()
        try:
            yield attempt
        except Exception as error:
            attempt.failed = True
            cause = describe(error)
            # An outage is logged once, not once a request.
            if self.current.get(part) != cause:
                log.warning("%s failed: %s", part, cause, exc_info=log.isEnabledFor(logging.DEBUG))
            self.current[part] = cause
        else:
            if self.current.pop(part, None):
                log.info("%s works again", part)


def describe(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return "took too long"
    return clipped(one_line(redact(storable(f"{type(error).__name__}: {error}"))), 200)
