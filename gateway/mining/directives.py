"""Telling a standing instruction from a rule for one answer."""

import re

from gateway.domain.findings import Amendment, Directive
from gateway.domain.memories import InstructionCategory
from gateway.language.clauses import Clause
from gateway.language.directions import dimension
from gateway.language.text import phrases
from gateway.mining.classifier import Verdict

_FROM_NOW = phrases(
    r"from (?:now|here|today|this point) on(?:wards?)?|from now|(?:going|moving) forward|in (?:the )?future"
    r"|henceforth|every future \w+|(?:standing|house) rule|as a (?:general )?rule|by default|new rule|(?:in |for )?"
    r"(?:all|every) (?:of )?(?:your |our |my )?"
    r"(?:future )?(?:answers?|repl(?:y|ies)|responses?|chats|conversations)|future (?:answers|replies|responses"
    r"|chats)|ever again|(?:de|a partir de) (?:agora|hoje)(?: em diante)?|daqui (?:pra|para a?) ?frente"
    r"|(?:starting|as of) (?:now|today)|until (?:i (?:say|tell you)|further notice)|ate (?:segunda ordem"
    r"|eu (?:dizer|pedir))"
    r"|daqui em diante|por padrao|todas as (?:suas )?respostas|nunca mais"
)
THIS_CHAT = phrases(
    r"(?:in|for|during|throughout) (?:the (?:rest|remainder) of )?(?:this|our|the current) (?:\w+ )?"
    r"(?:chat|conversation|convo|session|thread)(?! and)",
    r"for the (?:rest|remainder) of the (?:chat|conversation|session)|[nd]es[st][ae] (?:conversa|chat|sessao)"
    r"|resto d\w+ conversa",
)
_HABIT = phrases(
    r"always|never|whenever|every time|each time|any ?time|stop|quit|no more|sempre|nunca|jamais|toda vez|pare?a? de"
    r"|chega de|your (?:answers|replies|responses)|suas respostas"
)
_OF_ALL_REPLIES = re.compile(
    r"(?:please )?(?:keep|make|mantenha) (?:all |as )?(?:your |suas )?(?:answers|replies|responses|respostas)\b"
)
# A sentence about the speaker, unless it says what they want.
_OF_THEMSELVES = re.compile(
    r"(?:(?:from now on|going forward|in (?:the )?future),? )?(?:let'?s|gonna|it (?!would)|i'll|i(?:'?m| am| will)\b"
    r"|i (?!(?:\w+ |don'?t |do not )?(?:want|need|prefer|would|expect|like|hate it)\b))"
    r"(?!.*\b(?:you|u) (?:to|should|must)\b)"
)
_NOT_AN_ORDER = re.compile(
    r"(?:why|how come|por ?que)\b|(?:(?:my|our|meu|minha) \w+|s?he|they|el[ae]) (?:always |me |sempre )?"
    r"(?:told|tells|said|says|asked|disse|diz|pediu|falou)\b"
)
_AMENDS = re.compile(
    r"(?=.*\b(?:instead|actually|switch|back to|volt[ae]|now|em vez|ao inves|na verdade|agora"
    r"|mud[ae])\b)(?:(?:actually|ok|okay|please|now"
    r"|just|let'?s|(?:can|could) you|na verdade|agora)[, ]+)*"
    r"(?:(?:go )?back to|volt[ae]|answer|reply|respond|speak|use|switch|respond[ae]|fal[ae]|mud[ae])\b"
    r"(?!.*\b(?:it|this|that|the|isso|ess[ae])\b).{0,40}$"
)
_SETS_MANNER = re.compile(
    r"(?:,|\b(?:now on|agora|diante|frente)) (?:please )?(?:answer|reply|respond|speak|respond[ae]|fale)\b"
)
_ALWAYS_ASKED = re.compile(r"(?:(?:can|could|would) (?:you|u) (?:please )?(?:always|never)|(?:voce )?pode sempre) ")
# Words for how an assistant goes about its work.
_CONDUCT = phrases(
    r"answer\w*|repl(?:y|ies|ying)|respon\w+|us(?:e|ing)|writ\w+|tone|format\w*|code|cit\w+|sources?|ask\w*|expla\w+"
    r"|emojis?|language|speak|talk|say\w*|apolog\w+|\w+ me|me|my"
    r"|short|brief|concise|blunt|formal|units?|metric|bullets?|lists?|examples?|summar\w+|jargon|words?|sentences?"
    r"|messages?|suggest\w*|recommend\w*|includ\w+|mention\w*|assum\w+"
    r"|confirm\w*|delet\w+|tests?|commit\w*|files?|questions?|disclaimers?|prices?|dates?|spelling|end(?:ing)?|start"
    r"(?:ing)?|sign|treat|flag|default|show|convert"
    r"|respost\w+|us[ae]r?|escrev\w+|tom|codigo|fontes?|pergunt\w+|expli\w+|fal[ae]r?|comigo|curt[ao]s?|exemplos?"
    r"|desculpas?|suger\w+|sugira|cham[ae]r?|mostr\w+|trat[ae]"
)
_THIS_ONCE = phrases(
    r"(?:for|in) this (?:one|answer|reply|response|message|question|task)|this (?:one|time|once)|just (?:for )?now"
    r"|for now|in it|(?:your|the) (?:entire |whole )?(?:response|answer|output|reply) (?:should|must|needs|has to)"
    r"|[nd]es[st]a (?:resposta|vez)|so (?:agora|dessa vez)|por enquanto"
)
_CATEGORIES: list[tuple[InstructionCategory, str]] = [
    (
        "decision",
        r"when (?:choosing|deciding|picking|in doubt|unsure)|prioriti[sz]e|favou?r|prefer \w+ over|recommend\w*"
        r"|cheapest|trade-?offs?|prioriz\w+|recomend\w+|na duvida",
    ),
    (
        "workflow",
        r"before|after|ask (?:me )?first|confirm\w*|commits?|tests?|deploy\w*|branch\w*|files?|code|scripts?|tickets?"
        r"|delet\w+|antes de|depois de|testes?|codigo|arquivos?",
    ),
]
_CATEGORY_PATTERNS: list[tuple[InstructionCategory, re.Pattern[str]]] = [
    (category, phrases(pattern)) for category, pattern in _CATEGORIES
]
_FIRM = phrases("never|always|must|important|under no circumstances|ever|nunca|sempre|jamais|importante")


def directive(clause: Clause, verdict: Verdict, beside_a_task: bool) -> Directive | None:
    """`beside_a_task` says that the message also asks for something, which its rules are then likely about."""
    plain, likely = clause.plain, verdict.of["instruction"]
    if _THIS_ONCE.search(plain):
        return None
    if _OF_THEMSELVES.match(plain) or _NOT_AN_ORDER.match(plain):
        return None
    this_chat = bool(THIS_CHAT.search(plain))
    if this_chat or _FROM_NOW.search(plain):
        commands = likely + verdict.of["request"] > 0.6 or _SETS_MANNER.search(plain)
        stands = likely > 0.2 or bool(commands and not plain.endswith("?"))
    elif _ALWAYS_ASKED.match(plain) or (_OF_ALL_REPLIES.match(plain) and not beside_a_task):
        stands = bool(_CONDUCT.search(plain))
    elif plain.endswith("?") and not _HABIT.search(plain):
        stands = False
    elif beside_a_task:
        stands = likely > 0.6 and plain.startswith(("always", "please always", "sempre"))
    elif not _CONDUCT.search(plain):
        # Advice and encouragement are imperatives too: "Never give up!"
        stands = likely > 0.6 and bool(_HABIT.search(plain)) and not plain.endswith("!")
    else:
        stands = likely > (0.3 if _HABIT.search(plain) else 0.5) and likely > 1.2 * verdict.worth_keeping
    if not stands:
        amends = not beside_a_task and _AMENDS.match(plain) and dimension(clause.text)
        return Amendment(clause.text, "communication", 5) if amends else None
    category: InstructionCategory = next(
        (category for category, pattern in _CATEGORY_PATTERNS if pattern.search(plain)), "communication"
    )
    return Directive(clause.text, category, 6 if _FIRM.search(plain) else 5, this_chat)
