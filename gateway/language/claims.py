"""What a statement claims, in a form that can be compared with another's. English and Portuguese."""

import re
from dataclasses import dataclass

from gateway.language.clauses import conjuncts
from gateway.language.dating import undated
from gateway.language.endings import REJECTED, Ending, ending
from gateway.language.keywords import stem
from gateway.language.numbers import in_digits
from gateway.language.remembering import remembered
from gateway.language.slots import OCCUPATION, Slot, is_so, slot_of
from gateway.language.text import aligned, phrases

_SPELLED_OUT = [
    (phrases(short), long)
    for short, long in {
        "i'?m": "i am",
        "i'?ve got|i have got": "i have",
        "i'?ve": "i have",
        "we're": "we are",
        "after all": "actually",
        "we'?ve": "we have",
        "can'?t|cannot": "can not",
        "won'?t": "will not",
        "(?:do|does|did)(?:n'?t| not)": "not",
        "(is|are|was|have|has)n'?t": r"\1 not",
        "(name|he|she)'s": r"\1 is",
        "(fav|col|neighb)o?u?r(\\w*)": r"\1or\2",
        "faves?|favs?|preferred|preferid[oa]|favorit[oa]|favorites": "favorite",
    }.items()
]
_SWITCHED = phrases("now|nowadays|these days|instead|switched|changed|from now on|agora|hoje em dia|em vez|troquei")
_CHANGED = phrases(
    _SWITCHED.pattern,
    r"currently|actually|anymore|any more|no longer|new(?! york| zealand| jersey| delhi| orleans)|moved|relocated"
    r"|correction|became|promoted|turned|atualmente|na verdade|mudei|mudou|mudamos|nov[oa]|virei",
)
_ADDED = phrases(
    r"also|too|as well|on the side|part.time|(?:on|at) (?:the )?weekends|(?:in|during|for) the (?:summer|winter|week)"
    r"|tambem|fins de semana"
)
_ANOTHER = phrases("another|second|other|outr[oa]")
_NEGATED = phrases("not|never|no longer|no more|nao|nunca")
_LONG_AGO = phrases(r"(?:in|em) (?:19|20)\d\d|years ago|when i was|as a (?:child|kid|teen\w*)|ha \w+ anos|quando")
_FILLER_WORDS = """
    i we me my our a an the am is are be been being have has had do does to of that it its and so very really just
    quite still also too now currently actually nowadays these days anymore any more longer not no never absolutely
    totally definitely kinda pretty instead new already again recently finally ever well as eu meu minha meus minhas
    nosso nossa o os um uma de da dos das e sou estou tenho nao nunca mais muito agora ja ainda tambem atualmente bem"""
_FILLER = frozenset(_FILLER_WORDS.split())
_OWNER = re.compile(
    r"(?:(?:actually|sorry|correction|no|oops|wait|now|agora|na verdade)\W+)*"
    r"(?:[oa]s? )?(?:my|our|the|meus?|minhas?|noss[oa]s?) (?:new |current |nov[oa] )?(?P<whose>[\w' -]{1,50}?)\s"
    r"(?=(?:now |just |also |not |still |has |have |recently |agora |se |nao )*(?:is|are|was|has|have|got|can|will"
    r"|lives?|works?|moved|drives|likes|loves|hates|turned|changed|died|passed|quit|sold|left|stopped|uses?|runs?|e|eh"
    r"|esta|tem|moram?|trabalha|mudou|mudaram|chama|fica|gosta|adora|odeia|morreu|faleceu)\b)"
)
_ONESELF = re.compile(r"\bfavorite\b|^(?:real )?(?:name|nome|home|job|job title|occupation|profession)$")
# There can be several of these, so a second one does not replace the first.
_MANY = phrases(
    r"(?:friend|sister|brother|son|daughter|kid|child|cousin|aunt|uncle|niece|nephew|colleague|coworker|neighbor"
    r"|client|student|dog|cat|pet|hobby|allergy|goal|project|ticket|meeting|appointment|exam|flight|amig[oa]|irma|irmao"
    r"|filh[oa]|prim[oa]|ti[oa]|colega|cachorr[oa]|gat[oa]|cao)s?"
)
_TASTE = re.compile(
    r"\b(?:(?P<against>hate|hates|dislike|detest|despise|loathe|not stand|not bear|gone off|sick of|odeio|detesto"
    r"|nao suporto)|like|likes|love|loves|adore|enjoy|fan of|fond of|into|gosto (?:mais |muito )?d[eoa]s?|adoro"
    r"|amo|curto) (?P<value>.+)"
)
_HAVING = phrases(r"have|has|own|owns|got|bought|drive|ride|use|using|dating|subscribe|tenho|temos|dirijo|uso|usamos")
_DIED = re.compile(r"(?:just |has )?(?:died|passed away|morreu|faleceu)\b")
# A word before one of these ends its phrase: "coffee" does in "coffee every day", and not in "a coffee shop".
_BOUNDS = phrases(
    r"in|on|at|for|with|from|by|every|each|daily|twice|once|most|called|named|which|who|when|because|since|but|\d+"
    r"|\w+ly|em|n[oa]s?|com|para|tod[oa]s?|chamad[oa]|que|desde"
)
# One sentence, and two facts that change apart.
_POST = re.compile(rf"(?P<job>i(?:'?m| am) an? (?:[\w-]+ ){{0,2}}{OCCUPATION}) at (?P<employer>[\w&' -]+)\.?")
_POST_LAST = re.compile(r"i work (?:at|for) (?P<employer>[\w&' -]+?) (?P<job>as an? [\w -]+)\.?")


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    # Whom or what it is about; empty for the user.
    subject: str
    # Its meaningful words, stemmed, in order; and those of them that end a phrase.
    words: tuple[str, ...]
    heads: frozenset[str]
    negated: bool
    # It hints that something is different now, says so outright, or comes on top of what was known.
    changed: bool
    switched: bool
    added: bool
    long_ago: bool
    # It says that the subject has or uses something.
    having: bool
    # What it says is over.
    ending: Ending
    ends: frozenset[str]
    slot: str
    grain: str
    value: tuple[str, ...]
    # What it says beyond the slot's value.
    tail: frozenset[str]
    # The subject is one of several who go by the same word: "my friend".
    one_of_many: bool
    # Where it says the subject moved to, if only the name can tell that this is a town.
    destination: str


def claims(text: str) -> list[Claim]:
    return list(_claims(text))


@remembered
def _claims(text: str) -> tuple[Claim, ...]:
    note = text[len(undated(text)) :]
    return tuple(_claim(fact, note) for part in conjuncts(undated(text)) for fact in _facts(part))


def as_sentence(claim: Claim) -> str:
    return claim.text[0].upper() + claim.text[1:].rstrip(".") + "."


@remembered
def meaningful(text: str) -> tuple[str, ...]:
    return tuple(stem(in_digits(word)) for word in re.findall(r"\w+", _spelled_out(text)) if word not in _FILLER)


def root(word: str) -> str:
    """Of a meaningful word. The stemmer is English, and "fumo" must meet "fumar"."""
    return re.sub(r"(?<=\w{3})(?:[aei]r|o)$", "", word)


def _spelled_out(text: str) -> str:
    plain = aligned(text).strip(" .!…")
    for short, long in _SPELLED_OUT:
        plain = short.sub(long, plain)
    return plain


def _facts(text: str) -> list[str]:
    if not (post := _POST.fullmatch(aligned(text)) or _POST_LAST.fullmatch(aligned(text))):
        return [text]
    job, employer = text[slice(*post.span("job"))], text[slice(*post.span("employer"))]
    return [f"I work {job}" if post.re is _POST_LAST else job, f"I work at {employer}"]


def _claim(text: str, note: str) -> Claim:
    plain = _spelled_out(text)
    owner = _OWNER.match(plain)
    whose = owner["whose"] if owner and not _ONESELF.search(owner["whose"]) else ""
    predicate = plain[owner.end() :] if owner and whose else plain
    kind, over = ending(predicate)
    if whose and _DIED.match(predicate):
        kind, over = "having", whose
    # "Porto, not Lisbon" denies nothing of Porto.
    stated = REJECTED.sub("", predicate)
    slot = slot_of(stated, text, whose)
    core = stated.replace(slot.tail, "")
    negated = bool(_NEGATED.search(core))
    if not slot.name and (taste := _TASTE.search(stated)):
        slot = Slot("taste", value=taste["value"])
        negated = bool(taste["against"]) != bool(_NEGATED.search(stated[: taste.start()]))
    having = _HAVING.search(predicate)
    return Claim(
        text=text,
        subject=" ".join(meaningful(whose)),
        words=meaningful(re.sub(r"\bstarted (?=\w+ing\b)", "", predicate)) + tuple(re.findall(r"\d[\d-]+", note)),
        heads=_heads(text),
        negated=negated or kind in ("habit", "having", "job"),
        changed=bool(_CHANGED.search(plain)),
        switched=bool(_SWITCHED.search(plain)),
        added=bool(_ADDED.search(plain) or _ANOTHER.search(core) or (slot.name == "car" and "work" in slot.tail)),
        long_ago=bool(_LONG_AGO.search(plain)),
        having=bool(having and is_so(predicate[: having.start()])),
        ending=kind,
        ends=frozenset(meaningful(over)),
        slot=" ".join((slot.name, *meaningful(slot.kind))),
        grain=slot.grain,
        value=meaningful(slot.value),
        tail=frozenset(meaningful(slot.tail)),
        one_of_many=bool(_MANY.fullmatch(whose)),
        destination=slot.value if slot.moved and slot.grain == "town" else "",
    )


def _heads(text: str) -> frozenset[str]:
    words = re.findall(r"\w+|[,;.]", text)
    return frozenset(
        head
        for word, following in zip(words, [*words[1:], "."], strict=False)
        if not following.islower() or aligned(following) in _FILLER or _BOUNDS.fullmatch(aligned(following))
        for head in meaningful(word)
    )
