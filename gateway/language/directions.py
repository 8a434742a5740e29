"""What a standing instruction is about, so that a later one can replace or withdraw it."""

from gateway.language.claims import meaningful
from gateway.language.text import aligned, phrases

_LANGUAGES = (
    r"english|french|german|spanish|portuguese|italian|dutch|polish|russian|ukrainian|turkish|arabic|hebrew|hindi"
    r"|chinese|mandarin|japanese|korean|swedish|norwegian|danish|finnish|greek|czech|romanian|hungarian|vietnamese"
    r"|thai|indonesian|welsh|latin|ingles|frances|alemao|espanhol|portugues|italiano|japones|chines|russo"
    r"|holandes|coreano|arabe|catalan|persian|swahili|tagalog|bengali"
)
# A reply has one of each of these at a time.
_DIMENSIONS = {
    "language": phrases(rf"(?:in|em|to|para o|speak|use|fale|only) (?:\w+ )?(?:{_LANGUAGES})"),
    "programming": phrases(
        r"(?:in|em|use) (?:python|rust|go|java|javascript|typescript|kotlin|swift|ruby|php|scala|c\+\+|c#)"
    ),
    "spelling": phrases(r"(?:british|american|uk|us) spelling"),
    "length": phrases(
        r"short(?:er)?|brief(?:ly)?|concise(?:ly)?|terse|long(?:er)?|detailed|in detail|thorough|verbose|"
        r"(?:under|at most|max|than) \d+ (?:words|sentences|lines)|(?:one|two|single) (?:sentence|line|paragraph)s?"
        r"|curt[ao]s?|breves?|long[ao]s?|detalhad[ao]s?"
    ),
    "tone": phrases(r"formal(?:ly)?|informal(?:ly)?|casual(?:ly)?|professional tone|friendly tone"),
    "units": phrases(r"metric|imperial|metrico"),
    "temperature": phrases(r"celsius|fahrenheit"),
    "currency": phrases(r"(?:in|em|use) (?:euros|dollars|pounds|reais|dolares|yen|usd|eur|gbp)"),
    "layout": phrases(r"bullets?|bullet points|prose|(?:in|as) (?:full )?paragraphs|numbered lists?|topicos"),
    "address": phrases(r"call me|address me|refer to me|me cham[ae]"),
}
# A rule for one of these leaves the rule for replies as it is.
_PIECE = phrases(r"(?:comm?ent|commit|e-?mail|docstring|summar|resumo|title|titulo|variable)\w*")
_NEGATIVE = phrases(
    r"never|not|don'?t|no(?! (?:final|fim|inicio|comeco|formato))|stop|quit|avoid|without|skip|nunca|nao|jamais|sem"
    r"|par[ae] de|evit[ae]|chega de"
)
_GENERAL_WORDS = """
    always from on in with for about at you your when whenever every each time all please can may should need want
    going forward future stop quit don t avoid without use using give include add put make keep answer reply respond
    response write say tell instruction rule order reminder remind request cancel forget remove drop ignore delete
    scrap thing earlier previous last gave told asked what mind this one longer ok okay fine feel free back go
    standing those these regarding sempre partir diante em com para pare para parar pode voce vc use usar responda
    responder resposta respostas instrucao regra lembrete cancele cancela esqueca esquece sobre aquela aquele essa
    esse precisa favor por que voltar again anymore now after apply speak talk lance negocio coisa mais disse falei
    pedi take"""
_GENERAL = frozenset(meaningful(_GENERAL_WORDS))


def dimension(text: str) -> str:
    """Empty if it has none, or only rules something out."""
    plain = aligned(text)
    name = "" if is_negative(text) else next((name for name, form in _DIMENSIONS.items() if form.search(plain)), "")
    piece = _PIECE.search(plain)
    return f"{name} {piece.group()[:5]}" if name and piece else name


def is_negative(text: str) -> bool:
    """Whether it forbids, judged by its first clause: "Answer in French, not English" does not."""
    plain = aligned(text)
    found = _NEGATIVE.search(plain)
    return bool(found and not topic(plain[: found.start()]))


def topic(text: str) -> frozenset[str]:
    """By the first letters, which a word's other forms share."""
    return frozenset(word[:5] for word in meaningful(text) if word not in _GENERAL)
