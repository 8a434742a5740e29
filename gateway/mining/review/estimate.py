"""What reviewing stored or imported conversations would cost."""

import math
from collections.abc import Iterable

from gateway.mining.review.stretch import MOST_TURNS
from gateway.settings import Settings
from gateway.upstream.mining_model import own_line

# Characters of a message that can be shown.
LONGEST = 1600
# Tokens. For a call: the instructions, the schema and the known notes. For a turn: its question and its notes.
_A_CALL, _A_TURN = 1200, 130


def estimate(conversations: Iterable[tuple[int, int]]) -> int:
    """From each one's human turns and their characters, as if every stretch held something."""
    return sum(math.ceil(turns / MOST_TURNS) * _A_CALL + turns * _A_TURN + size // 4 for turns, size in conversations)


def model_for_imports(settings: Settings) -> str | None:
    line = own_line(settings) if settings.mining.model and settings.mining.imports else None
    return line.model if line else None
