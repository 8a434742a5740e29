"""Where the block goes."""

from collections.abc import Sequence

from gateway.domain.caller import Placement
from gateway.domain.exchange import Insertions, Turn


def place_block(block: str, placement: Placement, turns: Sequence[Turn]) -> Insertions:
    if block and placement == "user":
        return Insertions(after={turns[-1].position: block} if turns else {})
    return Insertions(system=block)
