"""The one place where a failure of memory is caught, so that it never fails a chat request."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from traceback import extract_tb

from gateway.domain.errors import GatewayError
from gateway.language.secrets import redact
from gateway.language.text import clipped, one_line, storable

log = logging.getLogger(__name__)
# Seconds. A part that only requests use is not tried again while a balancer keeps them away.
LAPSES_AFTER = 30.0
# Their messages quote the value at fault, which can be a user's text; and /health needs no key.
_QUOTING = (ValueError, LookupError, TypeError, AttributeError, AssertionError)
# By part whose last attempt failed: the cause, and when.
Failures = dict[str, tuple[str, datetime]]


@dataclass(slots=True)
class Attempt:
    error: Exception | None = None

    @property
    def failed(self) -> bool:
        return self.error is not None


class Faults:
    def __init__(self) -> None:
        self.last: Failures = {}

    @property
    def current(self) -> dict[str, str]:
        """The parts whose last attempt failed, and why."""
        return {part: cause for part, (cause, _) in lately(self.last, LAPSES_AFTER).items()}

    @contextmanager
    def guard(self, part: str, refusal: type[Exception] | None = None) -> Iterator[Attempt]:
        attempt = Attempt()
        try:
            yield attempt
        except Exception as error:
            if refusal and isinstance(error, refusal):
                raise
            attempt.error = error
            self.report(part, describe(error), error)
        else:
            self.clear(part)

    def report(self, part: str, cause: str, error: Exception | None = None) -> None:
        # An outage is logged once, not once a request.
        if self.last.get(part, ("", 0))[0] != cause:
            log.warning("%s failed: %s", part, cause, exc_info=error if log.isEnabledFor(logging.DEBUG) else None)
        self.last[part] = cause, datetime.now(UTC)

    def clear(self, part: str) -> None:
        if self.last.pop(part, None):
            log.info("%s works again", part)


def lately(failures: Failures, seconds: float) -> Failures:
    now = datetime.now(UTC)
    return {part: last for part, last in failures.items() if (now - last[1]).total_seconds() < seconds}


def describe(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return "took too long"
    if isinstance(error, _QUOTING) and (frames := extract_tb(error.__traceback__)):
        return f"{type(error).__name__} in {Path(frames[-1].filename).name}, line {frames[-1].lineno}"
    # PostgreSQL quotes the row at fault on a later line.
    text = str(error).partition("\nDETAIL")[0]
    named = text if isinstance(error, GatewayError) else f"{type(error).__name__}: {text}"
    return clipped(one_line(redact(storable(named))), 200)
