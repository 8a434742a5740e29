"""What is noted of a text whether or not it leaves a memory: what it gives away, and whom it names."""

from collections.abc import Sequence

from gateway.domain.names import Name
from gateway.domain.readings import NOT_OWN, TELLING, Part

_MOST_NAMES, _LONGEST = 8, 60


def private_matter(parts: Sequence[Part]) -> str:
    return max((part.sensitive for part in _own(parts)), default="")


def tells(parts: Sequence[Part]) -> bool:
    return any(part.chance(*TELLING, "detail", "accept") > 0.15 for part in parts)


def names_in(parts: Sequence[Part]) -> tuple[Name, ...]:
    """A relation belongs to the name nearest to it."""
    names = [mark for part in _own(parts) for mark in part.names if 1 < len(mark.text) <= _LONGEST][:_MOST_NAMES]
    found = {name.text: "" for name in names}
    for relation in (mark for part in _own(parts) for mark in part.relations if names):
        nearest = min(names, key=lambda name: max(name.start - relation.end, relation.start - name.end))
        found[nearest.text] = found[nearest.text] or relation.text[:_LONGEST]
    return tuple(Name(*pair) for pair in found.items())


def _own(parts: Sequence[Part]) -> list[Part]:
    return [part for part in parts if part.chance(*NOT_OWN) < 0.7]
