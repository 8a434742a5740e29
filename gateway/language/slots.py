"""Things of which a person has one at a time: a home, an age, a favourite film. English and Portuguese, folded."""

import re
from dataclasses import dataclass

from gateway.language import places
from gateway.language.numbers import NUMBER
from gateway.language.text import aligned, phrases

# "I'm a runner" is no job, so the shape of a word does not tell.
OCCUPATION = (
    r"(?:teacher|professor|lecturer|nurse|doctor|surgeon|physician|dentist|pharmacist|vet|therapist|\w+ologist|midwife"
    r"|paramedic|engineer|developer|dev|programmer|designer|architect|analyst|scientist|researcher|manager|director"
    r"|consultant|accountant|lawyer|solicitor|attorney|journalist|editor|translator|librarian|chef|barista|waiter"
    r"|waitress|bartender|cashier|plumber|electrician|carpenter|mechanic|welder|pilot|firefighter|officer|recruiter"
    r"|receptionist|assistant|technician|administrator|intern|ceo|cto|professora|enfermeir[oa]|medic[oa]|dentista"
    r"|engenheir[oa]|desenvolvedora?|programadora?|arquitet[oa]|analista|gerente|advogad[oa]|contadora?|jornalista"
    r"|vendedora?|psicolog[oa]|estagiari[oa])"
)
_V = r"(?P<value>.+)"
_MY = r"\bmy (?:all.time |new |current |real )?"
# Text in <kind> makes a slot of its own: each favourite, each role. A second word in the name is a grain.
_PATTERNS = [
    (
        "favorite",
        rf"{_MY}favorite (?P<kind>[\w ]+?) (?:is|are|has|have|would|could|might|must|will)\b"
        rf"(?: (?:be|been|to|changed|described|as|become))*{_V}",
    ),
    ("favorite", rf"^{_V} (?:is|are|has become) (?:\w+ )?{_MY}favorite (?P<kind>\w+(?: \w+)?)"),
    ("favorite", rf"\b(?:meu|minha) (?:nov[oa] )?(?P<kind>[\w ]+?) favorite (?:agora )?(?:e|eh|sao) {_V}"),
    (
        "name",
        rf"(?:{_MY}name (?:\w+ )?(?:is|changed to)|changed my name to|mudei (?:o )?(?:meu )?nome (?:para|pra)|^i am "
        r"(?:called|named)"
        rf"|me chamo|chamo-me|meu nome (?:agora )?(?:e|eh)) {_V}",
    ),
    ("name", rf"^{_V} is (?:my name|what i am called)"),
    ("name nickname", rf"\b(?:call(?:ing)? me|refer to me as|address me as|go by|me cham[ae]r? de) {_V}"),
    (
        "age",
        r"(?:^(?:i am|is) (?:now |actually )?|\bturned |\b(?:tenho|tem|fiz|fez) (?=\d+ anos(?! de)))(?P<value>\d\d?)"
        r"(?: years old| yo| anos)?(?: now| today| \w+day| (?:last|this) \w+| agora| hoje| ontem| \w+ passad[oa])?$",
    ),
    (
        "home",
        r"\b(?:(?:live|lives|living|reside|resides|based|settled) (?:\w+ )?in|(?:moro|mora|moramos|moram|vivo|resido"
        rf"|morando) (?:agora )?(?:em|n[oa]s?)|{_MY}home is(?: now)? in) {_V}",
    ),
    (
        "home move",
        r"\b(?:(?:moved|relocated)(?: house| back| over)?(?: from .+?)? to|(?:mudei|mudou|mudamos|mudaram)(?:-\w+)?"
        rf"(?: d[eoa] .+?)? (?:para|pra|pro)(?: [oa]s?)?) {_V}",
    ),
    (
        "employer",
        r"\b(?:(?:work|works|working|employed|(?:got|started|took|landed|have) an? (?:new )?(?:job|role|position)"
        rf"|{_MY}job is|new job) (?:now )?(?:at|for|by)|started at|hired by|joined(?= .+ as an? )|(?:trabalho|trabalha"
        r"|trabalhando|comecei a trabalhar|(?:consegui|arrumei) um (?:novo )?emprego) (?:agora )?(?:n[oa]|para|pra)) "
        rf"(?!(?:home|nights?|casa|least|my|free|fun|about|hours|(?!an? |uma? ){NUMBER})\b|\d){_V}",
    ),
    (
        "job",
        rf"\b(?:(?:work|works|working|retrained|(?:got|started|took) an? (?:new )?job) (?:now )?as|promoted to|{_MY}"
        rf"(?:job|job title|occupation|profession) is|(?:trabalho|trabalha) (?:agora )?como|promovid[oa] a) {_V}",
    ),
    ("job", r"\b(?:am|is|sou|estou) (?:now |currently )?(?P<value>unemployed|desempregad[oa])\b"),
    (
        "job title",
        r"\b(?:(?:am|is|became) (?:now |currently |actually |not |no longer )*an?|sou(?: uma?)?|virei) "
        rf"(?P<value>(?:[\w-]+ ){{0,2}}{OCCUPATION})(?: now| agora| these days| anymore)?$",
    ),
    ("car", rf"\b(?:drive|drives|dirijo) (?:now )?(?:an?|uma?) {_V}"),
    (
        "marriage",
        r"^(?:i am|i got|i just got|is|sou|estou) (?:now |not |newly |happily )*"
        r"(?P<value>single|married|divorced|engaged(?! in| with)|widowed|solteir|casad|divorciad|noiv|viuv)",
    ),
    (
        "diet",
        r"\b(?:am|is|went|gone|became|sou|virei) (?:now |a |not |fully |actually )*"
        r"(?P<value>vegan|vegetarian|pesc[ae]tarian)(?=[oa]?\b)",
    ),
    (
        "count",
        r"^(?:i|we|eu)? ?(?:now |agora )?(?:have|has|own|tenho|temos) (?:now )?(?!an? |uma? )"
        rf"(?P<value>{NUMBER}) (?P<kind>\w+)(?: now| agora)?$",
    ),
    (
        "choice",
        r"\b(?:decided|chose|chosen|picked|selected|settled|go with|going with|went with|switch\w*|migrat\w+|use|using"
        r"|decidi\w*|escolh\w+|usar|usamos) (?:to |on |with |use |go |switch )*(?P<value>.+?) "
        r"(?:as|for|como|para) (?:our|my|the|[oa]|noss[oa]) (?P<kind>[\w ]+)",
    ),
]
_SLOTS = [(*name.partition(" ")[::2], re.compile(pattern)) for name, pattern in _PATTERNS]
# All that may stand between a subject and its verb, if the verb is to say what is so.
_LIGHT = re.compile(
    r"(?:(?:am|are|is|was|were|have|has|been|got|get|just|now|also|still|not|no longer|do|already|all|both|then|and"
    r"|(?!nearly|hardly|possibly|probably|previously|formerly|originally|briefly|hopefully|ideally)\w+ly"
    r"|these days|nowadays|today|yesterday|(?:last|this) \w+|started|please|you can|me|se|nos|ja|nao|agora"
    r"|hoje(?: em dia)?|ontem|ainda|tambem|estou|to|fui|na verdade|atualmente|recentemente|pode|vamos) )*"
)
_APPOSED = re.compile(r"(?:am|sou) (?:an? |\d)?(?:(?!of |for |at |in |with |to |who |que )[\w-]+ ){1,4}")
_SUBJECT = re.compile(r".*(?:\b(?:i|we|eu)\b|[,;:!])\s*")
_SUPPOSED = phrases(r"if|wish|hope|unless|when|whether|dreamt?|dreamed|thinks?|thought|said|says|told|quando|caso")
_TAIL = re.compile(
    r"[;(]|,(?! \w+(?: \w+)?$)|, (?=not |nao )| (?:with|for|because|since|but|and|so|after|as|on|at|in|from|last|this"
    r"|yesterday|today|\w+ \w+ ago|instead|com|por|porque|desde|ha|em|ontem|hoje|\w+ passad[oa])\b"
)
_IS = re.compile(
    r"(?:now |agora )?(?:is|are|has changed to|changed to|e|eh|se chama|chama) (?:now |actually |agora )?"
    r"(?P<lead>called |named |on |at |in )?(?P<value>.+)"
)
_FOREMOST = re.compile(r"(?:top|main|first|number one|biggest|primary|principal|maior) (?:priority|prioridade|focus)")
_DAY = phrases(r"\w+day|january|february|march|april|may \d+|june|july|august|september|october|november|december")
# Written with a capital, and no name.
_ORIGIN = re.compile(r"\w{3,}(?:ian|ese|ish|ican)|french|dutch|german|greek|thai|swiss|welsh|korean|muslim|catholic")


@dataclass(frozen=True, slots=True)
class Slot:
    name: str = ""
    kind: str = ""
    # Values of different grains can both hold: a name and a nickname, a town and its country.
    grain: str = ""
    value: str = ""
    # What the sentence goes on to say: "with my wife".
    tail: str = ""
    moved: bool = False


def is_so(lead: str) -> bool:
    """Whether the verb after `lead` is the subject's own, and real: not "I want to", nor "I have a brother who"."""
    subject = _SUBJECT.match(lead)
    start = subject.end() if subject else 0
    between = lead[start:]
    return bool(_LIGHT.fullmatch(between)) and not between.startswith("to ") and not _SUPPOSED.search(lead[:start])


def slot_of(predicate: str, text: str, whose: str) -> Slot:
    """`predicate` is folded and lacks its subject, `whose`, unless that is the speaker. `text` is as typed."""
    for name, grain, pattern in _SLOTS:
        found = pattern.search(predicate)
        if not found or not _holds(name, predicate[: found.start()], found.group()):
            continue
        value, tail = found["value"].strip(), ""
        if name in ("home", "employer", "job", "car", "name") and (cut := _TAIL.search(value)):
            value, tail = value[: cut.start()], value[cut.start() :]
        value = re.sub(r" (?:now|agora|anymore|these days)$", "", value)
        moved = grain == "move"
        if moved and not _is_a_move(value, tail, text):
            continue
        if name == "home":
            grain = places.grain(value)
        elif name == "employer" and re.match(r"(?:an?|uma?|the) ", value):
            grain = "spot"
        return Slot(name, found.groupdict().get("kind", "").replace("children", "child"), grain, value, tail, moved)
    return _attribute(predicate, text, whose) if whose else Slot()


def _holds(name: str, lead: str, said: str) -> bool:
    if name == "favorite" or said.startswith(("my ", "meu ")):
        return True
    if name == "choice":
        return is_so(re.sub(r"\b(?:will|let'?s|going to) $|(?<=we)'ll", "", lead))
    # "I'm a nurse living in Leeds".
    apposed = name == "home" and said.startswith(("living", "based", "morando"))
    return is_so(lead) or (apposed and bool(_APPOSED.fullmatch(lead.removeprefix("i "))))


def _is_a_move(value: str, tail: str, text: str) -> bool:
    at = aligned(text).rfind(value)
    product = re.search(r"[a-z][A-Z]", text[at : at + len(value)]) or re.match(r" for (?:our|the) ", tail)
    return places.is_place(value) and not product


def _attribute(predicate: str, text: str, whose: str) -> Slot:
    """A name, a number or an address replaces another; "my bike is red" and "my bike is old" can both hold."""
    if not (found := _IS.match(predicate)):
        return Slot()
    value, lead = found["value"], (found["lead"] or "").strip()
    word = re.sub(r"^(?:an?|the|o) ", "", value).split()[0]
    at = aligned(text).rfind(word)
    if lead in ("called", "named") or "chama" in found.group():
        kind = "name"
    elif _FOREMOST.fullmatch(whose):
        kind = "foremost"
    elif _DAY.search(value):
        kind = "day"
    elif re.search(r"\d", word):
        # "Is 3 metres long" and "is 20 years old" measure different things.
        measure = re.search(r"\b(?:old|long|tall|high|wide|away|anos)\b", value)
        kind = lead or (measure.group() if measure else "number")
    elif "@" in word or (at > 0 and text[at].isupper() and not _ORIGIN.fullmatch(word)):
        kind = lead or "name"
    else:
        return Slot()
    return Slot("is", kind, "", value)
