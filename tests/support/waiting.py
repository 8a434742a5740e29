"""Waiting for a condition, never for a length of time."""

import time

# Seconds before a test gives up. Only a failing test waits this long.
PATIENCE = 45


def eventually(look):
    """The first true value that `look` returns."""
    deadline = time.monotonic() + PATIENCE
    while not (seen := look()):
        assert time.monotonic() < deadline, f"still {seen!r} after {PATIENCE} s"
        time.sleep(0.01)
    return seen
