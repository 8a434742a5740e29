"""Cutting a sentence where a statement meets a question or a request, with or without punctuation."""

import re
from dataclasses import dataclass

from gateway.language.ownwords import SELF, OwnSentence
from gateway.language.text import aligned, phrases

_LINK = r"(?:(?:so|and|but|now|then|entao|e|mas|ai) )*"
_ASKS = (
    r"(?:(?:can|could|would|will|do|did) (?:you|u|ya)|(?:should|can|could|shall) (?:i|we)|is there|are there|is "
    r"(?:it|that|this) (?:ok|okay|safe|bad|normal|worth|true)|(?:what|how|which|where|why|when)(?: \w+){0,2} "
    r"(?:should|can|do|does|would|could|will) (?:i|we|you|u)|what'?s|wat'?s|what (?:is|are|to|should|else|kind|would)"
    r"|(?<!about )(?<!on )(?<!learn )(?<!know )(?<!learning )how (?:to|much|many|long|often)|any (?:\w+ )?"
    r"(?:ideas?|tips?|advice|suggestions?|recs?|recommendations?"
    r"|thoughts|good)|got any|(?<!to )(?<!they )(?<!that )(?:give|tell|help|show|find|get|write|make) me|gimme|"
    r"(?<!i )(?<!to )(?<!would )(?<!'d )(?:recommend|suggest)|pl[sz] \w+|please \w+|(?<!i )(?<!to )need "
    r"(?:help|ideas|tips|advice|some|a|an)|i (?:need|want|would like|'d like) (?:you|help|ideas|tips|advice)|o ?que "
    r"(?:eu )?(?:faco|posso|devo|vc|voce|me|da|levo|compro)|oq|como (?:eu )?(?:faco|posso|consigo|devo)|qual|quais"
    r"|quanto(?:s)? (?:eu|devo|custa)|me (?:da|de|ajud[ae]|indi(?:ca|que)|suger?[ei]\w*|pass[ae]|recomend[ae]|expli"
    r"(?:ca|que)|diz|diga|fala)|(?:pode|podes|poderia|consegue|vc pode|voce pode) (?:me )?\w+r|alguma "
    r"(?:dica|ideia|sugestao)|tem (?:alguma|algum|como)|sera que|preciso de (?:ajuda|ideias|dicas))"
)
# After punctuation or "so", far less is needed to tell that a request begins.
_ASKS_AFTER_PAUSE = (
    r"(?:what|how|which(?! is| was| means)|where|why|who|when (?:is|should|do)|(?:is|are)(?! my \w+ \w+\.| what)"
    r"|que \w+ (?:\w+ )?(?:devo|preciso|posso)|does|do (?:i|we)|would|will|any"
    r"|anything|write|draft|plan|list|explain|create|make|give|find|keep|pick|build|i "
    r"(?:need|want|was wondering|wonder|would like)|i'd like|(?:i'?m |i am )?(?:looking for|wondering)|need|o que"
    r"|que (?:tipo|tal)|como|onde|quando|quanto|quantos|quantas|por que|monta|monte|escrev[ae]|faz|faca|cri[ae]"
    r"|sugira|sugere|indi(?:ca|que)|preciso|queria|posso|devo|vale)"
)
_REQUEST_STARTS = re.compile(
    rf"(?:[,;:]|\s[-–]|—)\s*{_LINK}(?=(?:{_ASKS}|{_ASKS_AFTER_PAUSE})\b)|\s(?:so|entao) (?={_ASKS_AFTER_PAUSE}\b)"
    rf"|\s(?:and|but|e|mas) (?=(?:i need|i was wondering|need|preciso|queria saber)\b)|\s{_LINK}(?={_ASKS}\b)"
)
_IS_REQUEST = re.compile(rf"\W*{_LINK}(?:{_ASKS}|{_ASKS_AFTER_PAUSE}|can|could|should)\b")
_SELF = r"(?:i|i'?m|i'?ve|my|we|we'?re|we'?ve|our|eu|sou|tenho|moro|estou|to|meu|minha|trabalho|nao \w+o)"
_STATEMENT_STARTS = re.compile(
    r"(?:(?:[,;:(]|\s[-–]|—)\s*(?:and |but |as |e |mas )?|,?\s(?:because|since|bc|cause|cuz|cos|coz|"
    r"(?:given|considering|seeing|now|knowing|mind) (?:that |as )?|btw|fyi|porque|pq|ja que|pois"
    rf"|sendo que)\s?)(?={_SELF}\b)|(?<!\bif)(?<!\bthat)(?<!\bwhen)(?<!\bwhile)(?<!\bwhether)(?<!\bwhat)"
    r"(?<!\bwhy)(?<!\bhow)(?<!\bwhere)(?<!\bthink)(?<!\blike)(?<!\bsay)(?<!\bsaying)(?<!\bdo)(?<!\bshould)"
    r"(?<!\bcan)(?<!\bse)(?<!\bque)(?<!\bquando)(?<!\bknow)(?<!\bthem)(?<!\bhim)(?<!\bher)\s"
    r"(?=(?:i'?m|i am|i'?ve|i (?:have|live|work|hate|love|just|can'?t|don'?t|only)|sou|moro|eu "
    r"(?:sou|tenho|moro))\b)"
)
_GIVEN_THAT = re.compile(
    r",? (?:(?:remembering|bearing in mind|keeping in mind|knowing|given|considering) that|"
    r"(?:lembrando|sabendo|considerando) que) "
)
_UNREAL = re.compile(r"\W*(?:if|unless|when(?:ever)?|se|caso|quando)\b")
_AS_A = re.compile(r"(?:as|being|como|sendo) (?=an? (?!(?:\w+ )?rule)|someone |\w+,)")
_WHO = re.compile(r"\b(?P<whom>(?:my|our|meu|minha) (?:[\w-]+ ){0,4}?[\w-]+),? (?:who|que) (?P<does>[^,?.!]{4,120})")
_OPENER = re.compile(
    r"(?:(?:by the way|btw|fyi|ps|ok(?:ay)?|so|well|oh|ah|hey|hi(?: there)?|hello|also|and|but|anyway|plus|yeah"
    r"|yes|yep|lol|um+|hmm+|thanks|thank you|tbh|ngl|as i (?:said|mentioned|told you)(?: before| earlier)?"
    r"|like i said|just so (?:you|u) know|for (?:context|the record|reference|background)|fun fact|heads up|note"
    r"|update|again|(?:since|because|given that|given|seeing as|considering|now that|as)"
    r"(?= (?:i|i'?m|i'?ve|my|we|our)\b)|oi|ola|entao|ah|bom(?=,)|olha|alias|a proposito|como (?:eu )?(?:ja )?"
    r"(?:disse|falei)|so (?:pra|para) (?:voce |vc )?(?:saber|constar)|ja que|mas|obs)\b(?!-| far\b)[\s,:!.–—-]+)+"
)
_CLOSER = re.compile(r"(?:[\s,]+(?:btw|by the way|lol|lmao|haha+|tbh|fyi|k{3,}|rs+|so|and|n|but|e|mas))*[\s,;:(–—-]*$")
_JOINT = re.compile(
    r"(?:,? (?:and|but|e|mas) |[;,] )(?=(?:now |agora )?(?:i|i'?m|i'?ve|my|we|our|eu|meu|minha|sou|tenho|moro"
    r"|trabalho|estou|gosto|adoro|odeio|falo|dirijo|am|have|live|work|drive|love|hate|speak|own|play|prefer)\b)"
)
_NEEDS_SUBJECT = phrases("am|have|live|work|drive|love|hate|speak|own|play|prefer")


@dataclass(frozen=True, slots=True)
class Clause:
    text: str
    plain: str
    asks: bool


def clauses(sentence: OwnSentence) -> list[Clause]:
    """Its statements and its requests, without the words that only lead in or out."""
    sentence = _trimmed(sentence)
    question = sentence.plain.rstrip("!) ").endswith("?")
    if _IS_REQUEST.match(sentence.plain) or _GIVEN_THAT.search(sentence.plain):
        return _within_request(sentence)
    cut = next((cut for cut in _REQUEST_STARTS.finditer(sentence.plain) if " " in sentence.plain[: cut.start()]), None)
    if not cut:
        return _within_request(sentence) if question else [Clause(sentence.text, sentence.plain, False)]
    rest = _within_request(sentence.part(cut.end(), len(sentence.plain)))
    if _UNREAL.match(sentence.plain):
        return [Clause(sentence.text, sentence.plain, question)]
    # "As a pirate, what would you say?" casts the assistant.
    if _AS_A.match(sentence.plain) and not SELF.search(sentence.plain, cut.end()) and "you" in rest[0].plain:
        return rest
    return [statement(sentence.part(0, cut.start())), *rest]


def conjuncts(text: str) -> list[str]:
    """The facts that one sentence joins: "I work at Norvane", "I have a beagle"."""
    plain, parts, at = aligned(text), [], 0
    for joint in _JOINT.finditer(plain):
        if plain.count(" ", at, joint.start()) >= 1 and not _OPENER.fullmatch(plain[at : joint.end()]):
            parts.append(text[at : joint.start()])
            at = joint.end()
    parts.append(text[at:])
    return [f"I {part}" if n and _NEEDS_SUBJECT.match(part) else part for n, part in enumerate(parts)]


def _within_request(request: OwnSentence) -> list[Clause]:
    start = _GIVEN_THAT.search(request.plain) or _STATEMENT_STARTS.search(request.plain)
    if start and not re.search(r"\b(?:if|se)\b", request.plain[: start.start()]):
        asked, rest = request.part(0, start.start()), request.part(start.end(), len(request.plain.rstrip("?) ")))
        cut = _REQUEST_STARTS.search(rest.plain)
        return [Clause(asked.text, asked.plain, True), statement(rest.part(0, cut.start()) if cut else rest)]
    found = [Clause(request.text, request.plain, True)]
    if who := _WHO.search(request.plain):
        text = f"{request.text[slice(*who.span('whom'))]} {request.text[slice(*who.span('does'))]}"
        found.append(Clause(text, aligned(text), False))
    return found


def statement(part: OwnSentence) -> Clause:
    part = _trimmed(part)
    if opening := _AS_A.match(part.plain):
        subject = "Sou " if part.plain.startswith(("como", "sendo")) else "I'm "
        return Clause(subject + part.text[opening.end() :], subject.lower() + part.plain[opening.end() :], False)
    return Clause(part.text, part.plain, False)


def _trimmed(part: OwnSentence) -> OwnSentence:
    opener, closer = _OPENER.match(part.plain), _CLOSER.search(part.plain, max(0, len(part.plain) - 40))
    start, end = opener.end() if opener else 0, closer.start() if closer else len(part.plain)
    return part.part(start, end) if start < end else part
