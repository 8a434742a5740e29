"""Whether a new claim repeats an old one, replaces it, or stands beside it.

Losing a true memory is worse than keeping a stale one, so in doubt both stay.
"""

from collections.abc import Iterable
from enum import Enum, auto

from gateway.domain.memories import Category
from gateway.language.claims import Claim, meaningful, root

# One more of these never replaces another, whatever words of change come with it.
_ADDITIVE = frozenset(
    meaningful(
        "allergic allergy intolerant speak know own play take learn teach read watch collect grow keep want need"
        " alergica alergico alergia falo toco jogo tomo aprendendo quero"
    )
)
_USING = frozenset(meaningful("use using uso usamos"))
_JOB_WORDS = frozenset(meaningful("job work working emprego trabalho"))
_CAR_WORDS = frozenset(meaningful("car carro"))
_NO_JOB = frozenset(meaningful("unemployed desempregado desempregada"))
_PREPOSITIONS = frozenset({"at", "for", "in", "on", "with", "em", "no", "na", "para", "com"})
_RIVALS = [
    frozenset(meaningful(words))
    for words in ("aisle window", "dark light", "morning afternoon evening", "short long", "claro escuro")
]
# How alike two sentences must be for "now" or "instead" to mean that one replaces the other.
_SAME_MATTER = 0.5
# In place of a similarity: one of the two moves to something that is no place.
NO_HOME = -2.0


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
    same_value = same_slot and new.value == old.value
    if (new.words == old.words and new.words) or (same_slot and _is_no_news(new, old)):
        return Relation.REPEATS if new.negated == old.negated else Relation.REPLACES
    if same_value:
        return Relation.APART if new.negated == old.negated or new.tail else Relation.REPLACES
    if new.added or new.negated or old.negated or new.long_ago or (new.slot == "home" and similarity == NO_HOME):
        return Relation.APART
    if same_slot and new.slot != "taste":
        return Relation.REPLACES if _takes_the_slot(new, old) else Relation.APART
    if new.slot == "employer" and old.slot == "job" and _NO_JOB & set(old.value):
        return Relation.REPLACES
    if old_category in ("event", "action", "constraint") or not new.words or not old.words:
        return Relation.APART
    return Relation.REPLACES if _reverses(new, old) or _moves_on(new, old, similarity) else Relation.APART


def _is_no_news(new: Claim, old: Claim) -> bool:
    """Apart from its verb: "I adore olives" after "I love olives", "Porto" after "Porto, Portugal"."""
    shorter = new.slot == "home" and bool(new.value) and old.value[: len(new.value)] == new.value and "," in old.text
    more = set(new.words) - set(old.words)
    return (new.value == old.value or shorter) and len(more) <= 2 and not more & new.tail and not new.ends - old.ends


def _ends(new: Claim, old: Claim, old_category: Category) -> bool:
    """ "I sold my kayak" ends having one, and not the trip that was made in it."""
    if not new.ends or old.negated or (old_category in ("event", "action") and not old.slot):
        return False
    if old.ending and not old.slot:
        return False
    ends, same = _roots(new.ends), new.subject == old.subject
    if same and new.ends <= _JOB_WORDS:
        return old.slot in ("employer", "job") and not (new.long_ago or _NO_JOB & set(old.value))
    if same and new.ends <= _CAR_WORDS and old.slot == "car":
        return not new.long_ago
    # It names the old claim's subject, or the one who died is what the user had.
    is_subject = not new.subject and not old.one_of_many and ends == _roots(old.subject.split())
    mourned = new.ends == set(new.subject.split()) and not old.subject
    if is_subject:
        return new.ending in ("having", "swap")
    if not (same or mourned) or not ends <= _roots(old.words) or not ends & _roots([old.words[0], *old.heads]):
        return False
    if new.ending == "job":
        return old.slot == "employer"
    if new.ending == "having":
        return old.having and not old.slot.startswith("count")
    if new.ending == "swap":
        return old.having or (bool(old.slot) and old.slot == new.slot) or new.words[0] == old.words[0]
    names_the_verb = _roots(old.words[:1]) <= ends
    return names_the_verb or not (old.slot == "taste" or old_category == "constraint")


def _roots(words: Iterable[str]) -> set[str]:
    return set(map(root, words))


def _takes_the_slot(new: Claim, old: Claim) -> bool:
    # A second friend, or a second trade, is as likely as a change.
    if new.one_of_many or "title" in (new.grain, old.grain):
        return new.changed and (new.slot != "is name" or new.switched)
    if old.added or (set(new.value) < set(old.value) and not new.changed):
        return False
    if new.grain == old.grain:
        return new.grain != "spot" or new.changed or new.slot != "home"
    return new.changed and (new.grain != "spot" or new.slot != "home")


def _reverses(new: Claim, old: Claim) -> bool:
    """ "I prefer tea to coffee" turned round, or "aisle seats" become "window seats"."""
    if not new.words[0] == old.words[0] in ("prefer", "prefiro"):
        return False
    differ = set(new.words) ^ set(old.words)
    return not differ or (len(differ) == 2 and any(differ <= rivals for rivals in _RIVALS))


def _moves_on(new: Claim, old: Claim, similarity: float) -> bool:
    """The same thing said with "now" and another value: "I get up at 6", "I get up at 7 now"."""
    if not new.switched or new.slot or old.slot or _ADDITIVE & set(new.words) or new.words[0] != old.words[0]:
        return False
    if (new.having and new.words[0] not in _USING) or set(old.words) <= set(new.words):
        return False
    return similarity >= _SAME_MATTER and _PREPOSITIONS & set(new.words) <= set(old.words)
