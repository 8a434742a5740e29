"""Asking in so many words to have something remembered or forgotten."""

import re

from gateway.domain.findings import Forgetting
from gateway.language.claims import meaningful
from gateway.language.ownwords import OwnSentence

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
    rf"{_POLITE}(?:(?P<forget>forget|stop remembering|esquec[ae]r?)|delete|erase|remove|wipe|clear|apag"
    r"(?:a|ar|ue)|remov[ae]r?|exclu(?:a|i|ir))\b(?P<rest>.*?)(?:,? (?:please|pls|por favor|thanks))?[.!?\s]*$"
)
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
    if not found:
        return None
    rest = re.split(r"[,;]| and (?:tell|give|let|just|help)", found["rest"])[0]
    of_memory = _OF_MEMORY.search(rest)
    topic = rest[: of_memory.start()] + rest[of_memory.end() :] if of_memory else rest
    states = re.match(r" (?:that|que|everything about|tudo sobre) \w+", rest)
    if not (of_memory or (found["forget"] and (states or _PERSONAL.search(topic)))) or _OF_THE_CHAT.search(topic):
        return None
    lead = _LEAD.match(topic)
    topic = topic[lead.end() if lead else 0 :]
    if re.fullmatch(r"(?:my )?(?:last|previous) message|(?:minha )?ultima mensagem", topic):
        return Forgetting(previous=True)
    if meaningful(topic) and topic != "mim":
        return Forgetting(topic=topic)
    if re.search(r"\b(?:everything|all|tudo|todas|you know)\b", rest):
        return Forgetting(everything=True)
    return Forgetting(previous=True) if re.search(r"\b(?:just|acabei)\b", rest) else None
