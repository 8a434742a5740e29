"""Whether new words repeat, replace, or ask to forget old ones. Odds above 0 are more likely than not.

The comparer tells a change from an addition once two texts are on one matter. The cosine knows better if they are.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher
from statistics import median

from gateway.domain.readings import Comparison
from gateway.language.keywords import particulars, signed_words

# The comparer is surer than it has a right to be.
_TRUSTED, _SUREST = 0.6, 6
_THE_SAME = 0.72
# A lead that shows two texts to be on one matter. More says nothing of whether both can hold.
_ONE_MATTER = 0.7
# How near the others must be taken to be, where there are too few to tell.
_BY_CHANCE, _CROWD = 0.12, 8


def says_again(new: str, old: str, compared: Comparison, cosine: float) -> bool:
    """One more name, number, sign or word of code is news, however alike the rest is."""
    words = signed_words(old)
    is_alike = cosine >= _THE_SAME and compared.repeats + 20 * (cosine - 0.82) > 0
    code = " ".join(new.split("`")[1::2])
    return signed_words(new) == words or (is_alike and {*particulars(new), *signed_words(code)} <= set(words))


def rewords(new: str, old: str, compared: Comparison, cosine: float) -> bool:
    """Less is asked than by `says_again`, for two tellings of one turn, which do not contradict each other."""
    return compared.repeats + 7 * (cosine - 0.5) > 0 and particulars(new) <= set(signed_words(old))


def is_of_another(new: str, old: str) -> bool:
    """The same sentence with another number, and well before it another plain word: "my bike lock", "my shed lock"."""
    ours, theirs = signed_words(new), signed_words(old)
    edits = [one for one in SequenceMatcher(None, ours, theirs).get_opcodes() if one[0] != "equal"]
    if len(edits) != 2 or any(kind != "replace" for kind, *_ in edits) or edits[1][1] - edits[0][2] < 2:
        return False
    subject, value = ({*ours[start:end], *theirs[first:last]} for _, start, end, first, last in edits)
    return not subject & (particulars(new) | particulars(old)) and not any(map(str.isalpha, value))


def of_replacing(compared: Comparison, lead: float, changes: float, old: str = "", new: str = "") -> float:
    """`changes` is the chance that the new words tell of a change. `old` and `new` are the two categories."""
    odds = 1.5 * _tempered(compared.replaces) + 6 * min(lead, _ONE_MATTER) + 2.6 * changes - 4.2
    # A person has one name, age and home. To lose a limit costs most. What has happened stays true, unless corrected.
    return odds + 1.3 * (old == new == "identity") - 0.6 * (old == "constraint") - 3 * (old == "event") * (1 - changes)


def of_replacing_a_rule(compared: Comparison, cosine: float) -> float:
    return 0.5 * compared.replaces + 0.3 * compared.refers + 10 * (cosine - 0.71)


def of_being_meant(compared: Comparison, matter: float, shared_words: int, has_all: bool) -> float:
    """`has_all` is for a text with every word by which the request describes what it means."""
    return 0.75 * _tempered(compared.refers) + 9 * matter + 0.3 * min(2, shared_words) + 1.5 * has_all - 3.1


def by_chance(cosines: Sequence[float]) -> float:
    """A lead is how much nearer a text is than this. Something is always nearest; the more is stored, the nearer."""
    crowd = sorted(cosines, reverse=True)[2:_CROWD]
    return max(_BY_CHANCE, median(crowd)) if crowd else _BY_CHANCE


def _tempered(odds: float) -> float:
    return _TRUSTED * max(-_SUREST, min(_SUREST, odds))
