"""The few facts that are shown whatever the topic: who the user is, and the limits that shape most advice."""

from collections.abc import Sequence

from gateway.domain.memories import Memory

_LINES, _LONGEST = 5, 140


def profile(core: Sequence[Memory]) -> list[Memory]:
    """Limits first, then the briefest. Neither the request nor the clock has a say, so that it caches."""
    fit = [memory for memory in core if memory.sensitive == "" and len(memory.text) <= _LONGEST]
    return sorted(fit, key=lambda one: (one.category != "constraint", len(one.text), one.seq))[:_LINES]
