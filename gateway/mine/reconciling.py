"""Whether a new claim repeats an old one, replaces it, or stands beside it."""

from enum import Enum, auto

from gateway.domain.memories import Category
from gateway.language.claims import Claim

# One more of these never replaces another, whatever words of change come with it. Stems.
_ADDITIVE = frozenset({"allerg", "intoler", "speak", "know", "own", "play", "alergica", "alergico", "alergia", "falo"})
_JOB_WORDS = frozenset({"job", "emprego", "trabalho"})
# How alike two sentences must be for "now" or "instead" to mean that one replaces the other.
_SAME_MATTER = 0.55


class Relation(Enum):
    APART = auto()
    REPEATS = auto()
    REPLACES = auto()


def relation(new: Claim, old: Claim, old_category: Category, similarity: float) -> Relation:
    if _ends(new, old, old_category):
        return Relation.REPLACES
    if new.subject != old.subject:
        return Relation.APART
    same_slot = bool(new.slot) and new.slot == old.slot
    if (new.words == old.words and new.words) or (same_slot and new.value == old.value and _is_all(new, old)):
        return Relation.REPEATS if new.negated == old.negated else Relation.REPLACES
    if same_slot and new.value == old.value:
        return Relation.APART if new.negated == old.negated else Relation.REPLACES
    if new.added or new.negated or old.negated:
        return Relation.APART
    if same_slot and new.slot != "taste":
        return Relation.REPLACES if _takes_the_slot(new, old) else Relation.APART
    if old_category in ("event", "action", "constraint") or not new.words or not old.words:
        return Relation.APART
    return Relation.REPLACES if _reverses(new, old) or _moves_on(new, old, similarity) else Relation.APART


def _is_all(new: Claim, old: Claim) -> bool:
    """Whether the new claim says no more than the old, apart from its verb: "I adore olives", "I love olives"."""
    return len(set(new.words) - set(old.words)) <= 2 and not new.ends - old.ends


def _ends(new: Claim, old: Claim, old_category: Category) -> bool:
    """ "I sold my kayak" ends having one, and not the trip that was made in it."""
    if not new.ends or old.ends or old.negated or (old_category in ("event", "action") and not old.slot):
        return False
    if new.subject == old.subject and new.ends <= _JOB_WORDS:
        return old.slot in ("employer", "job")
    about = {*old.words, *old.subject.split()}
    theirs = new.subject == old.subject or bool(new.ends & set(old.subject.split()))
    return theirs and new.ends <= about and (old.slot != "taste" or new.slot == "taste")


def _takes_the_slot(new: Claim, old: Claim) -> bool:
    if new.grain == "one of many":
        return new.changed
    # "I live in Porto" after "I live in Porto, Portugal" is no news; the reverse says more.
    if set(new.value) < set(old.value) and not new.changed:
        return False
    return new.grain == old.grain or (new.changed and new.grain != "dwelling")


def _reverses(new: Claim, old: Claim) -> bool:
    """ "I prefer tea to coffee" turned round, or "aisle seats" become "window seats"."""
    if not new.words[0] == old.words[0] in ("prefer", "prefiro"):
        return False
    return set(new.words) == set(old.words) or (
        len(new.words) == len(old.words) <= 4 and new.words[-1] == old.words[-1]
    )


def _moves_on(new: Claim, old: Claim, similarity: float) -> bool:
    if not new.changed or new.slot == "taste" or _ADDITIVE & set(new.words):
        return False
    if new.slot and old.slot:
        return False
    return similarity >= _SAME_MATTER - (0.1 if new.words[0] == old.words[0] else 0)
