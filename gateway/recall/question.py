"""Reading what a request is looking for. English and Portuguese."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from statistics import fmean

from gateway.domain.readings import Part
from gateway.domain.recall import Question
from gateway.language.keywords import terms
from gateway.language.periods import periods
from gateway.language.sentences import sentences
from gateway.language.text import aligned, phrases
from gateway.settings.schema import StopWords

_WHOLE, _LOOKED_AT = 320, 1500
_OF_THE_PAST, _MAY_RECALL = 0.35, 0.05
# Log-odds: for a request that speaks of the user's own people or things; under which "my" means only the task in hand.
_IF_OWN, _NEVER = 2, -2
_REQUEST = re.compile(
    r"(?:please|can|could|would|what|which|who|whom|when|where|how|why|remind|tell|send|write|draft|give|use|forward"
    r"|address"
    r"|summari[sz]e|explain|translate|suggest|recommend|por favor|qual|quais|quem|quando|onde|como|o que|me"
    r"|escrev[ae]|resum[ae])\b"
)
_LEANS_BACK = phrases(
    r"he|she|it|they|him|her|his|hers|its|their|theirs|them|mine|ours|(?:that|this|those|these|which|the|the other)"
    r" ones?"
    r"|there(?=\W*$)"
    r"|(?:that|this|those|these)(?=\W*$| (?:be|is|was|were|work|mean|cost|take|go)\b)|what about|how about|the same"
    r"|what else|anything else"
    r"|ele|ela|eles|elas|dele|dela|deles|delas|isso|disso|nisso|esse|essa|o meu(?=\W*$| [es]\w+)|a minha"
    r"(?=\W*$| [es]\w+)|que tal|sera que (?:o meu|a minha)(?= \w+\W*$)"
)
_GOES_ON = re.compile(r"\W*(?:and|but|also|e|mas)\b|.*[他她它呢]")
_ABOUT_ME = phrases(
    r"i|i'?m|i'?ve|my|me|mine|we|our|ours|us|eu|meus?|minhas?|mim|noss[oa]s?|moro|sou|tenho|\w{3,}[aei]mos|fiz"
    r"|fui"
)
_LOOKS_BACK = phrases(
    r"my|our|i'?ve|i'?m (?:\w+ing|a bit)|(?:can|should) i",
    r"since (?:i|we)|(?:i|we) (?:last|just|first|recently|ever)|(?:did it \w+|\w+[^e]ed|led|took|gave|told) (?:me|us)",
    r"(?:i|we) (?:paid|flew|drove|ate|wrote|sent|sold|lost|won|left|chose|gave|found|ran|began|did)",
    r"(?:did|have|had|was|were|am|do|are) (?:i|we)|(?:i|we) (?:\w+[^e]ed|told|said|had|was|were|have|went|got"
    r"|bought|took|made|spent|met|saw)"
    r"|(?:is|are|was|were|did|does|has|of|for|about|with|to|on|in|at) (?:my|our)|(?:what|who|where|when)'?s "
    r"(?:my|our)|mine|remember|remind me|recall"
    r"|earlier|last time|previous(?:ly)?|lembra\w*|(?:e|era|foi|sao|[dn]?[oa]) (?:meu|minha|noss[oa])",
)
_ASKS = re.compile(r"[?？]|(?:^|[.!] )(?:wh\w+|how|tell me|remind me|list|qu\w+|onde|como|o que)\b")
_OF_YOU = phrases(
    r"did (?:you|u)|(?:you|u) (?:had |have )?(?:said|told|gave|wrote|made|\w+[^e]ed)"
    # A bare "your answer" is the one to come.
    r"|your (?:\w+ )?(?:suggestion|advice|recommendation)s?"
    r"|(?:(?:was|were) your|your (?:last|previous|earlier|first|original)) (?:\w+ )?(?:answer|reply|list|idea)s?"
    r"|(?:voce|vc|tu) (?:me )?(?:disse|deu|fez|\w+(?:ou|iu|eu|ste))|sua (?:sugestao|dica|resposta)"
)
# Counts, plurals and advice draw on more than one fact.
_GATHERS = phrases(
    r"how (?:many|much|often|long)|total|all|list|order|most|compare|quant[oa]s?|tod[oa]s",
    r"(?:what|which) (?:\w+ )?\w{2,}s (?:do|did|ha\w+|are|were)|(?:are|were) (?:my|our)|about (?:me|my|our)",
    r"and \w+|quais",
    r"should|could|can i|suggest\w*|recommend|ideas?|tips?|devo|posso|sugira|sugere|recomenda",
)
_ORDINALS = (
    "first|primeir[oa] second|segund[oa] third|terceir[oa] fourth|quart[oa] fifth|quint[oa] sixth|sext[oa] "
    "seventh|setim[oa] eighth|oitav[oa] ninth|non[oa] tenth|decim[oa]"
)
_NTH_STEP = [phrases(rf"(?:{ordinal}) (?:step|item|point|passo|etapa|ponto)") for ordinal in _ORDINALS.split()]
_LOOKUP_TERMS = 4
_FORMAT = phrases(
    r"json|yaml|csv|xml|format\w*|(?:one|single|uma) (?:word|line|sentence|palavra|linha|frase)|yes or no"
    r"|acknowledge\w*",
    r"(?:reply|answer|respond|say|responda|diga) (?:only|just|with|so|apenas)|(?:only|just) "
    r"(?:reply|answer|respond|say)",
)
_WHEN = re.compile(
    r"\b(?:when|how long|(?:what|which) (?:year|month|day|date)|quando|quanto tempo|que (?:ano|mes|dia|data))\b"
)
_HISTORY = phrases(
    r"before|previous(?:ly)?|used to|use to|former(?:ly)?|old|earlier|original(?:ly)?|first|ever|history|all|every"
    r"|changed?|did|was|were|had|been|gone by|names|nomes"
    r"|so far|antes|anterior|antig[oa]|era|morava|morei|trabalhava|tod[oa]s|ja|mudei"
)
_RESUMES = phrases(
    r"(?:leave|left) off|where (?:were|was) (?:we|i)(?=\W*$)|where (?:did )?(?:we|i) (?:stop(?:ped)?|get to|got to)"
    r"|pick up where"
    r"|what (?:were|was) (?:we|i) (?:\w+ )?(?:doing|working on|discussing|talking about)|(?:our|the|my) "
    r"(?:last|previous) (?:conversation|chat|session|talk)"
    r"|(?:we|i) (?:talk\w*|discuss\w*|work\w*|do|did)(?: about| on)? last time|onde (?:a gente |nos )?"
    r"(?:paramos|parou|parei|estavamos|ficamos)"
    r"|(?:continu\w+|resume|carry on|pick up) (?:\w+ ){0,3}(?:last time|yesterday)|last thing (?:we|i) (?:did|were|was)"
    r"|(?:que ponto|que pe|que parte) (?:a gente |nos )?(?:paramos|parou|parei|estavamos|ficamos)"
    r"|ultima conversa|(?:que|o que) (?:a gente )?(?:estavamos|estava) (?:falando|fazendo)"
)


def asks_for_format(text: str) -> bool:
    return bool(_FORMAT.search(aligned(f"{text[:_LOOKED_AT]} {text[-_LOOKED_AT:]}")))


def read_question(
    said: Sequence[str], glance: Sequence[Part], speakers: Mapping[str, str], today: date, stop_words: StopWords
) -> Question:
    """`said` holds the user's last few messages, the newest last. `speakers` gives the role of each known name."""
    text = focus(said[-1]) if said else ""
    plain = aligned(text)
    named = {name: found for name in speakers if (found := _naming(name, text, stop_words))}
    unnamed = text
    # Speakers call themselves "I", and their names are in every other message.
    for found in named.values():
        unnamed = found.sub(lambda name: "my" if name[1] else "I", unnamed)
    own_terms = tuple(terms(unnamed, stop_words))
    follows_up = _is_follow_up(plain, own_terms) and not named
    context = _context(said, stop_words) if follows_up else ""
    of_you, dates = bool(_OF_YOU.search(plain)), tuple(periods(text, today))
    of_the_past = any(part.acts["past"] >= _OF_THE_PAST for part in glance)
    personal, past = _personal(glance), max((part.acts["past"] for part in glance), default=1)
    asks = of_the_past or bool(_ASKS.search(plain))
    return Question(
        text=unnamed,
        # Lists are numbered in figures.
        terms=(*own_terms, *(str(number) for number, nth in enumerate(_NTH_STEP, 1) if nth.search(plain))),
        follows_up=follows_up,
        context=context,
        context_terms=tuple(terms(context, stop_words)),
        speaker=next(iter(named)) if len(named) == 1 else "",
        role="" if named else "assistant" if of_you else "user",
        periods=tuple(period for period in dates if period.first <= today) if asks else (),
        asks=asks,
        is_lookup=len(own_terms) <= _LOOKUP_TERMS and not _GATHERS.search(plain),
        asks_when=bool(_WHEN.search(plain)),
        looks_back=of_the_past or (asks and bool(named or of_you or (_LOOKS_BACK.search(plain) and personal > _NEVER))),
        recalls=bool(past > _MAY_RECALL or named or of_you),
        wants_history=asks and bool(_HISTORY.search(plain)) and bool(named or _ABOUT_ME.search(plain)),
        personal=personal,
        relations=tuple(mark.text for part in glance for mark in part.relations),
        sensitive=max((part.sensitive for part in glance), default=""),
        resumes=bool(_RESUMES.search(plain)),
    )


def focus(text: str) -> str:
    """Of a long message, the request at its end or its start, and not what was pasted between."""
    if len(text) <= _WHOLE:
        return text
    head, tail = sentences(text[:_LOOKED_AT])[:2], sentences(text[-_LOOKED_AT:])[-3:]
    closing = re.split(r"\n\s*\n", text[-_LOOKED_AT:].strip())[-1]
    first, last = ([sentence for sentence in end if _is_request(sentence)] for end in (head, tail))
    if len(closing) <= _WHOLE and (
        any(map(_is_request, sentences(closing))) or (not first + last and _is_own(closing))
    ):
        return closing
    # What was pasted may end in a question of its own.
    asked = first if not last or (any(map(_is_own, first)) and not any(map(_is_own, last))) else last
    return " ".join(asked)[-_WHOLE:] if asked else " ".join([*head[:1], *tail[-1:]])[:_WHOLE]


def _personal(glance: Sequence[Part]) -> float:
    if not glance:
        return 0
    mean = fmean([part.personal for part in glance], [len(part.text) for part in glance])
    mean += _IF_OWN * any(part.relations or part.chance("inside", "past") > 0.2 for part in glance)
    return max(mean, _IF_OWN) if any(part.acts["past"] >= _OF_THE_PAST for part in glance) else mean


def _is_own(text: str) -> bool:
    return bool(_LOOKS_BACK.search(aligned(text)))


def _is_request(sentence: str) -> bool:
    return sentence.endswith(("?", "？")) or bool(_REQUEST.match(aligned(sentence)))


def _naming(name: str, text: str, stop_words: StopWords) -> re.Pattern[str] | None:
    """A pattern for the name as `text` spells it. In lower case it may be a common word, unless all the text is."""
    # "Mel" for Melanie.
    short = [word for word in re.findall(r"(?<= )\w{3,}", text) if word.istitle() and name.startswith(word)]
    spellings = "|".join(re.escape(aligned(one)) for one in (name, *short))
    for found in re.finditer(rf"(?<!\w)(?:{spellings})(?!\w)", aligned(text)):
        spelt = text[found.start() : found.end()]
        if spelt == name or not spelt.islower() or (text[1:].islower() and terms(spelt, stop_words)):
            return re.compile(rf"(?<!\w){re.escape(spelt)}(['’]s)?(?!\w)")
    return None


def _is_follow_up(plain: str, own_terms: Sequence[str]) -> bool:
    return len(own_terms) <= 7 and (not own_terms or bool(_LEANS_BACK.search(plain) or _GOES_ON.match(plain)))


def _context(said: Sequence[str], stop_words: StopWords) -> str:
    """The nearest earlier message that has a subject of its own."""
    earlier = [focus(text) for text in reversed(said[:-1])]
    standing = (text for text in earlier if not _is_follow_up(aligned(text), terms(text, stop_words)))
    return next(standing, earlier[0] if earlier else "")
