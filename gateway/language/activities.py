"""Whether a sentence tells of the user's doing something. English and Portuguese."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from gateway.language.keywords import portuguese_stem, stem
from gateway.language.markup import masked
from gateway.language.text import aligned, phrases

_IRREGULAR_FORMS = """
    ran:run swam:swim swum:swim rode:ride ridden:ride ate:eat eaten:eat drank:drink drunk:drink slept:sleep
    bought:buy wrote:write written:write drove:drive driven:drive flew:fly flown:fly saw:see seen:see met:meet
    made:make took:take taken:take spoke:speak spoken:speak sang:sing sung:sing taught:teach paid:pay sold:sell
    built:build drew:draw woke:wake won:win lost:lose sent:send spent:spend caught:catch fed:feed felt:feel
    gave:give li:ler leu:ler"""
_IRREGULAR = dict(pair.split(":") for pair in _IRREGULAR_FORMS.split())
# What a stem can have that its word lacks: "dying", "die"; "hoping", "hope"; "sensibility", "sensibl".
_STEMS_OWN_END = re.compile(r"(?<=.)(?:ie|(?<=b)le?|[eiy])$")
_PORTUGUESE_ENDINGS = ("ar", "er", "ir", "a", "i", "o", "u", "as", "is", "os", "us")
_NOT_DONE = phrases(
    r"not|never|\w+n't|didnt|couldnt|havent|no (?:run|gym|workout|time)|skip(?:ped)?|missed|cancell?ed|instead of"
    r"|will|\w+'ll|going to|gonna|want(?:ed)? to|wanna|plan(?:ning|ned)? (?:to|on|a)"
    r"|should|need to|have to|hope|might|would|if|thinking (?:of|about)|tomorrow|love|like to|hate|enjoy|prefer"
    r"|usually|used to|every (?:day|morning|week)|ran (?:out|into|late)|going (?:for|on)|about to"
    r"|(?:i'?m|am) \w+ing [^,]*(?:later|tonight)|next (?:week|month)"
    r"|nao|nem|nunca|vou|quero|queria|preciso|pretendo|amanha|faltei|pulei|gosto|adoro|odeio|costumo|se eu"
)
# The activity's word in another sense.
_OTHER_SENSE = phrases(
    r"r[au]n(?:ning)? (?:(?:the|an?|my|some|this|that|all) )*(?:\w+ )?(?:tests?|scripts?|commands?|code|query"
    r"|migrations?"
    r"|builds?|errands?|meetings?|reports?|numbers)|\w+ing (?:shoes|gear|shorts|watch|app|plan|goggles|mat)"
    r"|tenis de corrida|(?:the|a|by) train"
)
_OF_ANOTHER = re.compile(
    r"\W*(?:(?:today|yesterday|hoje|ontem),? )?(?:my \w+(?: \w+)? (?:went|ran|swam|did|\w+ed)|he|she|they|you"
    r"|meu \w+ \w+ou|minha \w+ \w+ou|ele|ela|voce)\b"
)
_HAPPENED = phrases(
    rf"\w+ed|{'|'.join(_IRREGULAR)}|went|did|done|had|got|was|been|read|hit|just|back from|today|tonight|this "
    r"(?:morning|afternoon|evening)|yesterday"
    r"|\d+ ?(?:k|km|mi|miles|min|minutes|laps)|\w{2,}ei|\w{2,}i|\w+mos|fui|fiz|feit[oa]|tive|hoje|ontem"
)
_JOINT = re.compile(r"(?:,? (?:and|but|e|mas) |[;,] )(?=(?:i|my|we|eu|meu|minha)\b)")
_ASKS = re.compile(
    r"\W*(?:(?:please|pls|por favor) )?(?:how|what|when|why|which|where|who|can|could|did i|have i|do|give|tell|write"
    r"|make|suggest|recommend|plan|explain|help|show|remind|quant\w+|qual|como|me (?:da|de|ajud|diz|lembr))\b"
)


@dataclass(frozen=True, slots=True)
class Activity:
    """A kind of activity, as the forms of the words that tell of it. Each group must be met."""

    name: str
    groups: tuple[frozenset[str], ...]

    def is_in(self, text: str) -> bool:
        has = forms(text)
        return all(group & has for group in self.groups)

    @property
    def beginnings(self) -> set[str]:
        """Folded text that holds the activity has a word that begins with one of these."""
        group = min(self.groups, key=len, default=frozenset({""}))
        irregular = {word for word in _IRREGULAR if group & forms(word)} | ({"work"} if "workout" in group else set())
        return {_STEMS_OWN_END.sub("", form.rstrip("-")) for form in group} | irregular


def forms(text: str) -> frozenset[str]:
    words = re.findall(r"\w+", re.sub(r"\bwork(?:ed|ing|s)?[ -]out\b", "workout", aligned(text)))
    return frozenset(form for word in words for form in _forms_of(_IRREGULAR.get(word, word)))


def _forms_of(word: str) -> tuple[str, ...]:
    # Marked, so that the Portuguese stem of one word never meets the English stem of another.
    return (
        (stem(word), f"{portuguese_stem(word)}-")
        if word.endswith(_PORTUGUESE_ENDINGS) and len(word) > 3
        else (stem(word),)
    )


def activity_named(words: Sequence[str], kinds: Mapping[str, Sequence[str]]) -> Activity:
    """A word that heads one of `kinds` stands for all of that kind's words."""
    groups = []
    for word in words:
        own = forms(word)
        alike = [forms(" ".join((names, *members))) for names, members in kinds.items() if own & forms(names)]
        groups.append(own.union(*alike))
    return Activity(" ".join(words), tuple(groups))


def tells_of_doing(sentence: str, activity: Activity) -> bool:
    """Not a question, a plan, a habit, a miss, or someone else's doing."""
    for part in _JOINT.split(masked(sentence)):
        plain = _OTHER_SENSE.sub("_", part)
        # A question may follow the news: "I ran today, how should I stretch?"
        plain = plain.rpartition(",")[0] if plain.endswith("?") else plain
        if _ASKS.match(plain) or _OF_ANOTHER.match(plain) or not _HAPPENED.search(plain):
            continue
        for clause in re.split(r",? (?:but|so|because|though|mas|porque) ", plain):
            # What comes after it cannot undo it: "I ran 8 km, not bad".
            openings = accumulate(clause.split(", "), lambda before, more: f"{before}, {more}")
            told = next((opening for opening in openings if activity.is_in(opening)), None)
            if told and not _NOT_DONE.search(told):
                return True
    return False


def is_statement(sentence: str) -> bool:
    return not sentence.endswith(("?", "？")) and not _ASKS.match(aligned(sentence))
