"""What a statement claims, in a form that can be compared with another's. English and Portuguese."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from gateway.language.clauses import conjuncts
from gateway.language.dating import undated
from gateway.language.keywords import stem
from gateway.language.numbers import NUMBER, in_digits
from gateway.language.text import aligned, phrases

_SPELLED_OUT = [
    (phrases(short), long)
    for short, long in {
        "i'?m": "i am",
        "i'?ve got|i have got": "i have",
        "i'?ve": "i have",
        "we're": "we are",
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
_CHANGED = phrases(
    r"now|nowadays|these days|currently|actually|instead|anymore|any more|no longer|new|changed|switched|moved"
    r"|relocated|correction|from now on|became|promoted|agora|atualmente|hoje em dia|na verdade|em vez|mudei|mudou"
    r"|troquei|nov[oa]|virei"
)
_ADDED = phrases("also|too|as well|another|second|other|tambem|outr[oa]")
_NEGATED = phrases("not|never|no longer|no more|nao|nunca")
_ENDED = re.compile(
    r"\b(?:(?:no longer|used to|ja nao|parei de|deixei de|larguei|vendi|sai d[aoe]|terminei com|desisti d[aoe]"
    r"|cancelei|quit|stopped|gave up|given up|sold|left|got rid of|gave away|broke up with|resigned from"
    r"|cancell?ed|dropped|moved (?:out of|away from)) (?P<a>.+)|not (?P<b>.+?) (?:anymore|any more|any longer)"
    r"|nao (?P<c>.+ mais\b.*)|(?:from|switched|troquei|mudei de|migramos d[eoa]) (?P<d>.+?) "
    r"(?:to|for|por|pel[oa]|para|pra) |(?:instead of|em vez de|, not) (?P<e>.+))"
)
_MOVING = phrases("switched|changed|moved|migrated|went|upgraded|troquei|mudei|migramos")
_FILLER_WORDS = """
    i we me my our a an the am is are be been being have has had do does to of that it its and so very really just
    quite still also too now currently actually nowadays these days anymore any more longer not no never absolutely
    totally definitely kinda pretty instead new already again recently finally ever well as eu meu minha meus minhas
    nosso nossa o os um uma de da dos das e sou estou tenho nao nunca mais muito agora ja ainda tambem atualmente bem"""
_FILLER = frozenset(_FILLER_WORDS.split())
_OWNER = re.compile(
    r"(?:[oa] )?(?:my|our|the|meu|minha|noss[oa]) (?:new |current |nov[oa] )?(?P<whose>[\w' -]{1,50}?)\s"
    r"(?=(?:now |just |also |not |still |has |have |agora |se |nao )*(?:is|are|was|has|have|can|will|lives?"
    r"|works?|moved|drives|likes|loves|hates|turned|changed|died|passed|uses?|runs?|e|eh|esta|tem|mora|trabalha"
    r"|mudou|chama|fica|gosta|adora|odeia|morreu)\b)"
)
# There can be several of these, so a second one does not replace the first.
_MANY = phrases(
    r"(?:friend|sister|brother|son|daughter|kid|child|cousin|aunt|uncle|niece|nephew|colleague|coworker|neighbor"
    r"|client|student|dog|cat|pet|hobby|allergy|goal|project|ticket|amig[oa]|irma|irmao|filh[oa]|prim[oa]|ti[oa]"
    r"|colega|cachorr[oa]|gat[oa]|cao)s?"
)
_V = r"(?P<value>.+)"
# Slots hold one value at a time. Text in <kind> makes a slot of its own: each favourite, each role.
_SLOTS = [
    (name, re.compile(pattern))
    for name, pattern in [
        (
            "favorite",
            r"\bmy (?:all.time |new |current )?favorite (?P<kind>[\w ]+?) (?:is|are|has|have|would|could|might|must"
            rf"|will)\b(?: (?:be|been|to|changed|described|as|become))*{_V}",
        ),
        (
            "favorite",
            rf"^{_V} (?:is|are|has become) (?:\w+ )?my (?:all.time |new |current )?favorite (?P<kind>\w+(?: \w+)?)",
        ),
        ("favorite", rf"\b(?:meu|minha) (?:nov[oa] )?(?P<kind>[\w ]+?) favorite (?:agora )?(?:e|eh|sao) {_V}"),
        (
            "name",
            r"(?:\bmy (?:new |real )?name (?:\w+ )?(?:is|changed to)|changed my name to|^i am (?:called|named)"
            rf"|me chamo|chamo-me|meu nome (?:agora )?(?:e|eh)) {_V}",
        ),
        ("name", rf"^{_V} is (?:my name|what i am called)"),
        ("nickname", rf"\b(?:call(?:ing)? me|refer to me as|address me as|go by|me cham[ae]r? de) {_V}"),
        (
            "age",
            r"(?:^(?:i am|is) (?:now |actually )?|\bturned |\b(?:tenho|tem|fiz|fez) (?=\d+ anos(?! de)))"
            r"(?P<value>\d\d?)(?: years old| yo| anos)?(?: now| today| \w+day| last \w+| agora)?$",
        ),
        (
            "home",
            r"\b(?:(?:live|lives|living|reside|resides|based|settled) (?:\w+ )?(?:in|near)|"
            r"(?:moro|mora|moramos|vivo|resido|morando) (?:agora )?(?:em|n[oa]s?)|my (?:new )?home is"
            rf"(?: now)? in) {_V}",
        ),
        (
            "move",
            r"\b(?:(?:moved|relocated)(?: house| back| over)?(?: from .+?)? to|(?:mudei|mudou|mudamos)(?:-\w+)?"
            rf"(?: d[eoa] .+?)? (?:para|pra|pro)) {_V}",
        ),
        (
            "employer",
            r"\b(?:(?:work|works|working|employed|job|role|position|started) (?:now )?(?:at|for|by)|hired by|"
            r"(?:trabalho|trabalha|trabalhando|trabalhar|emprego) (?:agora )?(?:n[oa]|para|pra)) "
            rf"(?!home|night|\d|casa|least|my\b){_V}",
        ),
        (
            "job",
            r"\b(?:(?:work|works|working|job|retrained) (?:now )?as|promoted to|my (?:new )?"
            rf"(?:job|job title|occupation|profession) is|(?:trabalho|trabalha) (?:agora )?como|promovid[oa] a) {_V}",
        ),
        ("car", rf"\b(?:drive|drives|dirijo) (?:now )?(?:an?|uma?) {_V}"),
        (
            "marriage",
            r"^(?:i am|i got|i just got|is|sou|estou) (?:now |not |newly |happily )*"
            r"(?P<value>single|married|divorced|engaged|widowed|solteir|casad|divorciad|noiv|viuv)",
        ),
        (
            "diet",
            r"\b(?:am|is|went|gone|became|sou|virei) (?:now |a |not |fully |actually )*"
            r"(?P<value>vegan|vegetarian|pesc[ae]tarian)",
        ),
        (
            "count",
            r"^(?:i|we|eu)? ?(?:now |agora )?(?:have|has|own|tenho|temos) (?:now )?(?!an? |uma? )"
            rf"(?P<value>{NUMBER}) (?P<kind>\w+)(?: now| agora)?$",
        ),
        (
            "choice",
            r"\b(?:decided|chose|chosen|picked|selected|settled|go|going|went|switch\w*|mov\w+|migrat\w+|use|using"
            r"|decidi\w*|escolh\w+|usar|usamos) (?:to |on |with |use |go |switch )*(?P<value>.+?) "
            r"(?:as|for|como|para) (?:our|my|the|[oa]|noss[oa]) (?P<kind>[\w ]+)",
        ),
    ]
]
_NO_PLACE = phrases(
    r"team|department|role|position|desk|office|floor|shifts?|plan|tier|version|company|school|management|cloud"
    r"|server|app|equipe|time|setor|cargo|plano|turno|linux|windows|mac\w*|android|ios|iphone|ubuntu|\w*sql\w*"
    r"|postgres|aws|azure|gcp|kubernetes|python|rust|\w+script|n?vim|neovim|vs ?code|\w+day|for (?:our|my|the)"
)
_TASTE = re.compile(
    r"\b(?:(?P<against>hate|hates|dislike|detest|despise|loathe|not stand|not bear|gone off|sick of|odeio|detesto"
    r"|nao suporto)|like|likes|love|loves|adore|enjoy|fan of|fond of|into|gosto (?:mais |muito )?d[eoa]s?|adoro"
    r"|amo|curto) (?P<value>.+)"
)
_IS = re.compile(
    r"(?:now |agora )?(?:is|are|has changed to|changed to|e|eh|se chama|chama) (?:now |actually |agora )?"
    r"(?P<lead>called |named |on |at |in )?(?P<value>.+)"
)


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    # Whom or what it is about; empty for the user.
    subject: str
    # Its meaningful words, stemmed, in order.
    words: tuple[str, ...]
    negated: bool
    # It says that something is different now, or that it comes on top of what was known.
    changed: bool
    added: bool
    # The words of what it says is over.
    ends: frozenset[str]
    slot: str = ""
    # Values of different grains can both hold: a city, its country and a flat.
    grain: str = ""
    value: tuple[str, ...] = ()


def claims(text: str) -> list[Claim]:
    note = text[len(undated(text)) :]
    return [_claim(part, note) for part in conjuncts(undated(text))]


def meaningful(text: str) -> tuple[str, ...]:
    return tuple(stem(in_digits(word)) for word in re.findall(r"\w+", _spelled_out(text)) if word not in _FILLER)


def _spelled_out(text: str) -> str:
    plain = aligned(text).strip(" .!…")
    for short, long in _SPELLED_OUT:
        plain = short.sub(long, plain)
    return plain


def _claim(text: str, note: str) -> Claim:
    plain = _spelled_out(text)
    owner = _OWNER.match(plain)
    if owner and re.search(
        r"\bfavorite\b|^(?:real )?(?:name|nome|home|job|job title|occupation|profession)$", owner["whose"]
    ):
        owner = None
    predicate = plain[owner.end() :] if owner else plain
    negated = bool(_NEGATED.search(plain))
    slot, grain, value = _slot(predicate, text, owner["whose"] if owner else "")
    if not slot and (taste := _TASTE.search(predicate)):
        slot, value = "taste", meaningful(taste["value"])
        negated = bool(taste["against"]) != bool(_NEGATED.search(predicate[: taste.start()]))
    ended = _ENDED.search(predicate)
    over = next(filter(None, ended.groups())) if ended and (not ended["d"] or _MOVING.search(predicate)) else ""
    return Claim(
        text=text,
        subject=" ".join(meaningful(owner["whose"])) if owner else "",
        words=meaningful(predicate) + tuple(re.findall(r"\d[\d-]+", note)),
        negated=negated or bool(ended and (ended["a"] or ended["b"] or ended["c"])),
        changed=bool(_CHANGED.search(plain)),
        added=bool(_ADDED.search(plain)),
        ends=frozenset(
            meaningful(re.split(r"[,;]| (?:last|this|yesterday|today|because|after|\w+ \w+ ago|ontem|ha)\b", over)[0])
        ),
        slot=slot,
        grain=grain,
        value=value,
    )


def _slot(predicate: str, text: str, whose: str) -> tuple[str, str, tuple[str, ...]]:
    for name, pattern in _SLOTS:
        if found := pattern.search(predicate):
            value, grain = found["value"].strip(), ""
            if name == "move" and _is_no_place(value, text):
                continue
            if name in ("home", "move"):
                name = "home"
                grain = (
                    "dwelling" if re.match(r"(?:an?|uma?|my|our) ", value) else "country" if _is_country(value) else ""
                )
            if name == "nickname":
                name, grain = "name", "nickname"
            return " ".join((name, *meaningful(found.groupdict().get("kind", "")))), grain, meaningful(value)
    if whose and (found := _IS.match(predicate)):
        # A name, a number or an address replaces another; "my bike is red" and "my bike is old" can both hold.
        word = re.sub(r"^(?:an?|the|o) ", "", found["value"]).split()[0]
        at = aligned(text).rfind(word)
        naming = (found["lead"] or "").startswith(("called", "named")) or "chama" in found.group()
        if naming or re.search(r"[\d@]", word) or (at > 0 and text[at].isupper()):
            kind = "name" if naming or not (found["lead"] or re.search(r"\d", word)) else (found["lead"] or "number")
            return f"is {kind.strip()}", "one of many" if _MANY.fullmatch(whose) else "", meaningful(found["value"])
    return "", "", ()


def _is_no_place(value: str, text: str) -> bool:
    """One also moves to another team, desk or operating system."""
    return bool(_NO_PLACE.search(value)) or bool(re.search(r"(?i)\b(?:moved|mudei) (?:it|the|my|our|o|a) ", text))


def _is_country(value: str) -> bool:
    return re.sub(r"^the | (?:now|agora)$", "", value) in _countries()


@cache
def _countries() -> frozenset[str]:
    rows = files("tzdata").joinpath("zoneinfo/iso3166.tab").read_text("utf-8").splitlines()
    names = {aligned(row.partition("\t")[2]).partition(" (")[0] for row in rows if not row.startswith("#")}
    return frozenset(
        names | {"uk", "us", "usa", "england", "scotland", "wales", "brasil", "espanha", "alemanha", "franca"}
    )
