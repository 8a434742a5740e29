"""How likely it is that new words replace, or ask to forget, old ones. Above 0 is more likely than not.

The comparer tells a change from an addition once two texts are on one matter. The cosine knows better if they are.
"""

from collections.abc import Sequence
from statistics import median

from gateway.domain.readings import Comparison

# The comparer is surer than it has a right to be.
_TRUSTED, _SUREST = 0.6, 6
# How near the others must be taken to be, where there are too few to tell.
_BY_CHANCE, _CROWD = 0.12, 8


def of_replacing(compared: Comparison, cosine: float, changes: float) -> float:
    """`changes` is the chance that the new words tell of a change."""
    return _tempered(compared.replaces) + 8 * (cosine - 0.45) + 4 * (changes - 0.5)


def of_being_meant(compared: Comparison, lead: float, shared_words: int) -> float:
    """`lead` is how much nearer the description is to this text than to the rest."""
    return _tempered(compared.refers) + 12 * (lead - 0.14) + 1.5 * min(2, shared_words)


def leads(cosines: Sequence[float]) -> list[float]:
    """Something is always nearest, and the more is stored, the nearer."""
    crowd = sorted(cosines, reverse=True)[2:_CROWD]
    usual = max(_BY_CHANCE, median(crowd)) if crowd else _BY_CHANCE
    return [cosine - usual for cosine in cosines]


def _tempered(odds: float) -> float:
    return _TRUSTED * max(-_SUREST, min(_SUREST, odds))
