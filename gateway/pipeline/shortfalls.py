"""What a turn's search went without. The steps of its tool loop are sent the same block, and so lack the same."""

from collections.abc import Mapping

from cachetools import TTLCache

from gateway.recall.gather import Cue
from gateway.recall.replay import turn_key

# Turns, and seconds.
_MOST, _KEPT = 2000, 3600


class Shortfalls:
    def __init__(self) -> None:
        self._lacks = TTLCache[str, dict[str, str]](_MOST, _KEPT)

    def note(self, cue: Cue, lacks: Mapping[str, str]) -> None:
        # A full memory says so by itself, for as long as it is full.
        if missed := {part: cause for part, cause in lacks.items() if part != "storage"}:
            self._lacks[_key(cue)] = missed
        elif self._lacks:
            self._lacks.pop(_key(cue), None)

    def of(self, cue: Cue) -> dict[str, str]:
        return self._lacks.get(_key(cue), {}) if self._lacks else {}


def _key(cue: Cue) -> str:
    return turn_key(cue.caller, cue.prompt, cue.turns, cue.turns.newest)
