"""The event loop."""

import asyncio
import sys
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")
# Seconds. After each of its many waits, the loop waits this long again for a thread that is reading a long text.
_THREADS_TURN = 0.0005


def run_loop(main: Coroutine[Any, Any, T]) -> T:
    sys.setswitchinterval(_THREADS_TURN)
    try:
        import uvloop
    except ImportError:
        return asyncio.run(main)
    return uvloop.run(main)
