"""Asking in so many words to have something remembered or forgotten."""

import re

from gateway.domain.findings import Forgetting
from gateway.language.claims import meaningful
from gateway.language.ownwords import OwnSentence
from gateway.language.text import phrases

_POLITE = (
    r"\W*(?:(?:please|pls|plz|ok|okay|also|and|oh|hey|now|just|actually|so|btw|(?:can|could|would|will) (?:you|u)|i"
    r"(?: want| need|'d like| would like) you to|por favor|pode|podes|quero que (?:voce|vc)|ah|e)\b[\s,]*)*"
)
_REMEMBER = re.compile(
    rf"{_POLITE}(?:remember|(?:do not|don'?t|never) forget|keep in mind|bear in mind|make a note|note down"
    r"|save this|note to self|for future reference|lembr[ae](?:-se)?|(?:nao (?:se )?esquec[ae]s?)(?: de)?"
    r"|anot[ae](?: ai)?|guard[ae](?: isso| ai)?)(?: this| isso| for later| for next time)*"
    r"(?P<joint>:|,| that| que| de que)?\s+(?!to |when |what |how |if |me |de )"
)
_IS_STATEMENT = re.compile(r"\b(?:is|are|was|were|am|i|i'?m|we|has|have|\w+'s|e|eh|sao|fica|tem|sou|eu|\w+ei|\w+ou)\b")
_FORGET = re.compile(
    rf"(?:[^,]{{3,40}}, (?=please|so |por favor))?{_POLITE}(?:(?P<forget>i'd rather you forg[eo]t|forget"
    r"|stop remembering|(?:do not|don'?t) remember|esquec[ae]r?(?:-[st]e)?)"
    r"|(?P<withhold>(?:do not|don'?t) (?:store|save|keep)"
    r"|nao (?:guarde|salve))|delete|erase|remove|wipe|clear|apag(?:a|ar|ue)|remov[ae]r?|exclu(?:a|i|ir))\b"
    r"(?P<rest>.*?)(?:,? (?:please|pls|por favor|thanks))?[.!?\s]*$"
)
# Setting a thing aside, or taking it out of a text.
_FOR_THE_TASK = phrases(
    r"for (?:now|a (?:moment|minute|sec\w*|bit|while)|the moment|once|today|tonight|this)|this time|por (?:enquanto"
    r"|agora|um \w+)|(?:from|in) (?:this|the|my) (?!memor|chat|conversation|profile)\w+"
)
# The speaker's own, with the "I" left out: "don't remember my password".
_LAPSE = re.compile(r"(?:n'?t|not) remember (?!that\b|this\b|it\b|anything about my)")
_THAT = re.compile(r" (?:i (?:ever )?(?:said|mentioned|told you) )?(?:that|this|it|isso)(?: from your memory)?")
_OF_MEMORY = re.compile(
    r"\s?\b(?:(?:from )?(?:your |the |that |all |any |da |a |sua |tua |as |suas )*(?:memory|memories|memorias?)"
    r"(?! (?:leak|limit|usage|cache))(?: of)?|the fact|(?:what|whatever|everything|anything|all|the part|the bit"
    r"|the thing|that stuff)(?: that)? (?:i(?:'ve| have)? (?:just |ever )?(?:told|said|mentioned|shared)|you know"
    r"|you remember)(?: (?:to )?(?:you|u))?(?: earlier| before)?|(?:tudo )?o? ?que (?:eu )?(?:te |lhe )?"
    r"(?:acabei de (?:te )?\w+|disse|falei|contei|(?:voce |vc )?sabes?))"
)
_LEAD = re.compile(
    r"\s*(?:(?:everything|all|anything|tudo|about|regarding|on|that|sobre|que|d[eoa]|[oa]|i (?:ever )?"
    r"(?:said|mentioned|told you))\b\s*)*"
)
_PERSONAL = re.compile(r"\b(?:i|i'?m|i'?ve|my|me|our|we|eu|meus?|minhas?|noss[oa]|moro|sou|tenho|trabalho)\b")
_OF_THE_CHAT = re.compile(r"\b(?:instructions?|rules?|orders?|question|request|prompt|instruc\w+|regras?|pergunta)\b")


def dictation(sentence: OwnSentence) -> str:
    """What follows "Remember that", if it states something."""
    found = _REMEMBER.match(sentence.plain)
    if not found or (
        sentence.plain.endswith("?") and not re.match(r"\W*(?:can|could|will|would|pode)", sentence.plain)
    ):
        return ""
    rest = sentence.part(found.end(), len(sentence.plain.rstrip("?")))
    states = found["joint"] in (" that", " que", " de que") or _IS_STATEMENT.search(rest.plain)
    about_the_answer = re.search(r"\b(?:you|your|response|answer|reply|output|resposta|voce)\b", rest.plain)
    return rest.text if states and not about_the_answer and rest.plain.count(" ") >= 1 else ""


def forgetting(sentence: OwnSentence) -> Forgetting | None:
    """ "Forget it" and "forget the budget" are figures of speech, and "delete my file" is a task."""
    found = _FORGET.match(sentence.plain)
    if not found or _LAPSE.search(sentence.plain):
        return None
    rest = re.split(r"[,;]| and (?:tell|give|let|just|help|start|suggest|write|answer|act)", found["rest"])[0]
    if _FOR_THE_TASK.search(rest):
        return None
    if _THAT.fullmatch(rest):
        in_earnest = re.search(r"\b(?:remember|store|memory|said|mentioned|told|guarde)\b", sentence.plain)
        return Forgetting(previous=True) if in_earnest else None
    of_memory = _OF_MEMORY.search(rest)
    topic = rest[: of_memory.start()] + rest[of_memory.end() :] if of_memory else rest
    states = re.match(r" (?:that|que|(?:every|any)thing about|(?:tudo|nada) sobre) \w+", rest)
    personal = _PERSONAL.search(topic)
    meant = of_memory or (found["forget"] and (states or personal)) or (found["withhold"] and states and personal)
    if not meant or _OF_THE_CHAT.search(topic):
        return None
    lead = _LEAD.match(topic)
    topic = topic[lead.end() if lead else 0 :]
    if re.fullmatch(r"(?:my )?(?:last|previous) message|(?:minha )?ultima mensagem", topic):
        return Forgetting(previous=True)
    if meaningful(topic) and topic != "mim":
        # "Forget all you know about physics" opens a lesson. With a name, it is meant.
        named = sentence.text[sentence.plain.rfind(topic)].isupper()
        return Forgetting(topic=topic) if personal or named or not re.search(r"you know|sabe", rest) else None
    return _without_topic(rest)


def _without_topic(rest: str) -> Forgetting | None:
    if re.search(r"\b(?:just|acabei)\b", rest):
        return Forgetting(previous=True)
    whole = re.search(r"\b(?:everything|all|tudo|todas|you know)\b|^ (?:your|a sua|sua) memor\w+$", rest)
    # "Forget everything I said" starts a task afresh.
    afresh = re.search(r"\b(?:i said|disse|falei)(?: earlier| before)?$", rest)
    return Forgetting(everything=True) if whole and not afresh else None
