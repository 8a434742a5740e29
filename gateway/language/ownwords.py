"""Telling a person's own, earnest words from what they paste, quote or make up."""

import re
from dataclasses import dataclass

from gateway.language.sentences import sentence_spans
from gateway.language.text import aligned, phrases

MASK = "▒"
_READ_AT_EACH_END = 3000
# Beyond this, the paragraphs between the first and the last are taken for a paste.
_LONGEST_TYPED = 1500
_FENCED = re.compile(r'(```|~~~|""").*?(?:\1|\Z)|<(\w{1,20})>.{0,3000}?</\2>', re.DOTALL)
_NOT_PROSE = re.compile(
    r"^(?:[ \t]*(?:>|#|//|/\*|--\s|\$ |\||\[\d|(?:[A-Z]{4,7} +)?\d{4}-\d\d-\d\d[ T]\d).*|(?:\t| {4})(?![ \t]*[-*•]).*"
    r"|.*[{};][ \t]*|.*\w\(['\"].*|[ \t]*[\w.]+(?: = .*|\(.*\)))$",
    re.MULTILINE,
)
_QUOTED = re.compile(
    r"""(?:"[^"]{1,2000}"|“[^”]{1,2000}”|«[^»]{1,2000}»|`[^`\n]{1,200}`
    |(?<![\w'])['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,600}['’](?!\w))""",
    re.VERBOSE,
)
_TEXT = (
    r"(?:text|sentences?|paragraphs?|passage|e-?mail|letter|message|msg|review|essay|bio|post|tweet|draft|article"
    r"|story|note|caption|comment|transcript|dialogue|conversation|excerpt|snippet|lyrics|poem|speech|statement"
    r"|description|intro|summary|blurb|resume|cv|document|ticket|complaint|entry|problem|riddle|joke|quote|profile"
    r"|listing|log|error|output|texto|frases?|paragrafo|trecho|carta|mensagem|redacao|avaliacao|comentario|resenha"
    r"|artigo|poema|rascunho|curriculo)"
)
_EDIT = (
    r"(?:translat\w+|proof-?read|re-?write|re-?word|re-?phrase|paraphrase|summari[sz]e|tl;?dr|edit|correct|fix|polish"
    r"|shorten|simplify|improve|classify|categori[sz]e|analy[sz]e|check|tidy|clean up|convert|turn|make|continue"
    r"|spell-?check|score|change|put|pass[ae]|complete|expand|rate|grade|punctuate|reply to|respond to|answer|solve"
    r"|extract|tradu[zc]\w*|revis[ae]r?"
    r"|corrij?[ia]\w*|corrige|reescrev\w+|resum[aei]r?|melhor[ae]r?|encurt\w+|classifi\w+|deix[ae]|respond[ae]"
    r"|resolv[ae]|respondo a)"
)
# What follows one of these is material to work on.
_LEADS_IN = phrases(
    rf"{_EDIT}\b[^.?!:\n]{{0,100}}(?=:|[.?!]?[ \t]*\n\s*\S)(?<! me)(?<! plan)",
    rf"(?:{_EDIT}|does|is) (?:this|these|isso|isto)(?= i| my| eu| meu| minha| hi| dear| sound| read| to| into| for"
    r"| more| pr?a)",
    rf"{_EDIT} (?:\w+ ){{0,3}}(?:this|these|the|es[st][ae]) (?:[\w']+ )?{_TEXT}",
    r"(?:(?:this|these|[nd]?es[st]a) (?:sentences?|paragraph|passage|frases?|avaliacao)|(?:saw|found|read) this on"
    r"|that (?:begins|starts|reads)(?: with)?(?=:))",
    r"(?:translate|proof-?read|re-?word|re-?phrase|paraphrase|tradu[zc]\w*|reescrev\w+)(?= )",
    r"how (?:do|would|can) (?:you|u|i) (?:say|write|spell)|how to say|como (?:se )?(?:diz|fala|escreve|digo|falo)",
    rf"(?:the following|(?:given|below|provided|attached) (?:\w+ )?{_TEXT}|{_TEXT} (?:below|abaixo|a seguir)"
    rf"|seguinte {_TEXT})",
    rf"(?:you (?:are|will be) given|(?:here(?:'s|s| is| are)|below is|aqui esta|segue) (?:\w+ ){{0,3}}{_TEXT})",
    rf"(?:{_TEXT}|wrote|writes|says?|said|reads?|sent(?: me| this)*|escreveu|disse|diz|mandou|this|isso)(?= ?:)",
    r"(?<![^\n])(?:dear \w+|prezad[oa]s?|(?:subject|from|assunto)(?=:)|to whom it may concern)",
    # A letter in a later paragraph; and a first line that ends in a colon and says nothing of the person.
    r"(?<=\n\n)(?:hi|hello|hey|ola|bo[ma] \w+)(?: \w+)?(?=,\s*\n)",
    r"\A(?![^\n]*\b(?:i|me|my|mine|our|us|mim|eu|meus?|minhas?|remember|background|context|facts?|notes?)\b)"
    r"\w+ [^\n]{3,100}(?=:[ \t]*\n)",
)
_PARAGRAPH_END = re.compile(r"\n[ \t]*\n")
_POINTS_ON = phrases(rf"given|provided|specified|described|requested|this|these|(?:the|an?) (?:\w+ )?{_TEXT}")
# Portuguese shows the first person in its verbs.
SELF = phrases(
    r"i(?!\.e)|i'?m|i'?ve|i'd|i'll|my|me|mine|myself|we|we'?re|we'?ve|our|ours|eu|meus?|minhas?|mim|comigo|noss[oa]s?"
    r"|a gente|sou|somos|tenho|temos|estou|fui|vou|fiz|\w{3,}(?:ei|[aei]mos)"
)
_POINTS_BACK = phrases(
    rf"{_EDIT} (?:the |all the |o )?(?:{_TEXT} )?(?:above|acima)|(?:above|previous) {_TEXT}|the above",
    rf"{_EDIT} (?:that|aquele) (?:passage|paragraph|sentence|text|texto)",
    r"(?:translate|proof-?read|re-?word|re-?phrase|paraphrase|tradu[zc]\w*) (?:that|this|it|isso)"
    r"(?=[\w ,]{0,40}[.?!]?\s*$)",
)
_ROLE_PLAY = phrases(
    r"role-? ?play\w*|(?<!to )(?<!i )pretend(?! to)|let'?s pretend|(?:stay |answer )?in character|i(?:'ll| will) "
    r"(?:play|be) the|let'?s play a game|finj[ae]|finge|vamos fingir|faz de conta|faca de conta"
)
_SUPPOSING = phrases(
    r"(?:(?<![^.!?\n])|(?<=[.!?,] )|(?<=now )|(?<=ok )|(?<=so )|(?<=just ))(?:imagin[ea]|suppos(?:e|ing)|assum"
    r"(?:e|ing)|say(?= (?:i|im|i'm|we)\b))|let'?s (?:say|imagine|assume|suppose)|hypothetical(?:ly)?|what if|in "
    r"(?:this|my|our|the) (?:story|novel|scenario|campaign|scene)|digamos|suponha|supondo|vamos supor|hipoteticamente"
    r"|for (?:the sake of argument|argument'?s sake)|(?<=\A\*)\w+ [\w ]+(?=\*)"
    r"|e se"
)
_OUT_OF_ROLE = phrases(
    r"(?:stop|end|quit|done with|enough|exit|out of) (?:the |this |of )?(?:role-? ?play\w*|pretending|character|game)"
    r"|in real life|irl|for real|ooc|na vida real|chega de \w+|falando serio"
)
# "Greta: I own a bakery" is a transcript. "Update: I moved" is not.
_SPEAKER = re.compile(r"\s*(?:[-*•]\s*|\d{1,2}[.)]\s+)?(?:(?P<label>[^\W\d][\w ]{0,24}):\s+)?")
_OWN_LABELS = phrases(
    r"fyi|btw|ps|notes?|context|background|about me|update|correction|edit|also|important|reminder|news|fact|heads up"
    r"|remember|decision|goal|priority|rule|thing|things|reference|record|confession|me|obs|contexto|detalhe|decisao"
    r"|meta|regra|lembre|lembrete|novidade|correcao|info|request|forward|on|please"
)


@dataclass(frozen=True, slots=True)
class OwnSentence:
    text: str
    # Folded, place for place, with what stands between quotation marks masked.
    plain: str
    # In a later paragraph than a task that says nothing of the person, and so maybe its material.
    after_task: bool = False

    @property
    def cased(self) -> str:
        """Masked, but with its capitals, which tell an initial from the end of a sentence."""
        return "".join(
            plain if plain in (MASK, '"') else own for own, plain in zip(self.text, self.plain, strict=False)
        )

    def part(self, start: int, end: int) -> "OwnSentence":
        return OwnSentence(self.text[start:end], self.plain[start:end], self.after_task)


def own_part(message: str) -> tuple[OwnSentence, int, int]:
    """All that was typed, and where the person's own words start and end in it."""
    text = _typed(message)
    plain = masked(text)
    start, end = 0, len(text)
    if back := _POINTS_BACK.search(plain):
        start = back.start()
    for lead in _LEADS_IN.finditer(plain, start):
        # Material in quotation marks or a fence has a known end, and what follows it is the person's again.
        if MASK * 8 not in plain[lead.start() : lead.end() + 60]:
            end = lead.start()
            break
    if unreal := _ROLE_PLAY.search(plain, start, end) or _SUPPOSING.search(plain, start, end):
        end = unreal.start()
    return OwnSentence(text, plain), start, end


def own_sentences(message: str) -> list[OwnSentence]:
    whole, start, end = own_part(message)
    text, plain = whole.text, whole.plain
    # What is left of a sentence that was cut there is a fragment, unless a pause came first.
    if end < len(text) and not re.search(
        r"(?:[.!?,;:\n]|\b(?:you|u|and|so|please|pls|e))\W*$", plain[max(0, end - 12) : end]
    ):
        end = max(start, *(plain.rfind(mark, start, end) + 1 for mark in ".!?,;\n"))
    found, material = [], end
    if (gap := _PARAGRAPH_END.search(plain, start, end)) and not SELF.search(plain, start, gap.start()):
        material = gap.end()
        if _POINTS_ON.search(plain, start, gap.start()):
            end = gap.start()
    for first, last in sentence_spans(whole.cased[start:end]):
        sentence = OwnSentence(text, plain, start + first >= material).part(start + first, start + last)
        opening = _SPEAKER.match(sentence.plain)
        assert opening
        label = opening["label"]
        own = not label or _OWN_LABELS.search(label) or label.count(" ") > 1
        at = opening.start("label") if label else opening.end()
        if own and re.search(r"[^\W\d]", sentence.plain[at:]):
            found.append(sentence.part(at, len(sentence.plain.rstrip())))
    return found


def masked(text: str) -> str:
    return _QUOTED.sub(lambda quote: f'"{MASK * (len(quote.group()) - 2)}"', aligned(text))


def in_role_play(earlier: list[str], message: str) -> bool:
    """Whether one of the person's `earlier` messages began a role play that has not ended."""
    for text in (message, *reversed(earlier)):
        plain = aligned(text[:_READ_AT_EACH_END])
        if _OUT_OF_ROLE.search(plain):
            return False
        if text is not message and (began := _ROLE_PLAY.search(plain)):
            return bool(re.search(r"\b(?:let'?s|you|we|vamos|voce)\b", plain[: began.end() + 80]))
    return False


def _typed(message: str) -> str:
    if len(message) > 2 * _READ_AT_EACH_END:
        message = f"{message[:_READ_AT_EACH_END]}\n\n{message[-_READ_AT_EACH_END:]}"
    blank = f'\n"{MASK * 8}"\n'
    text = _NOT_PROSE.sub(blank, _FENCED.sub(blank, message.replace("\r\n", "\n"))).strip()
    if len(text) > _LONGEST_TYPED:
        paragraphs = re.split(r"\n\s*\n", text)
        ends = paragraphs if len(paragraphs) < 3 else [paragraphs[0], paragraphs[-1]]
        text = "\n\n".join(paragraph for paragraph in ends if len(paragraph) <= _LONGEST_TYPED)
    return text
