"""What a reply leaves behind: decisions, documents, findings. Never a word about the user, and never an order."""

import re
from collections.abc import Sequence

from gateway.domain.findings import Finding
from gateway.domain.messages import Message
from gateway.language.claims import meaningful
from gateway.language.secrets import REDACTED
from gateway.language.sentences import sentences
from gateway.language.text import aligned, phrases
from gateway.mining.actions import actions, calls_with_results, tool_kind
from gateway.mining.classifier import shipped_classifier
from gateway.settings.schema import Tools

_READ, _LONGEST, _MOST_FINDINGS = 6000, 300, 3
_MARKUP = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+|\*\*|`|\s?\[\d+\]|\s?【[^】]*】")
_DECIDED = re.compile(
    r"(?:(?:so|ok|okay|great|good|agreed|done|then|understood|got it|perfect|combinado|entao)\W+)*"
    r"(?P<said>(?:we(?:'ve| have)? (?:decided|agreed|settled|chosen|chose)|we(?:'ll| will|'re| are) "
    r"(?:go|going) with|(?:the )?decision(?: is|:)|decided:|decidimos|ficou decidido|decisao:)\W.{6,})"
)
_MADE = re.compile(
    r"(?:\w+[.!,] )?(?:i(?:'ve| have)? (?:just |now )?(?P<verb>created|drafted|written|wrote|saved|generated"
    r"|published|prepared)|(?P<pt>criei|salvei|gerei|escrevi))\s(?P<what>.*\b(?:document|doc|file|report|plan"
    r"|spreadsheet|sheet|presentation|deck|page|proposal|spec|memo|documento|arquivo|relatorio|plano"
    r"|planilha)\b.*)"
)
_A_NAME = re.compile(r"""["“'].{3,}["”']|\w\.[a-z]{2,4}\b|(?<=\w )[A-Z]\w+ [A-Z]\w+""")
_FOUND = re.compile(
    r"(?:(?:i|we)(?:'ve| have)? (?:found|confirmed|discovered|verified)(?: out)? that|it turns out(?: that)?"
    r"|according to [\w' .-]{3,40},|based on (?:my|the) (?:search|research|results|docs|documentation)\w*"
    r"(?: results)?,|(?:the |my )?(?:search|research|results|docs|documentation)(?: results)? "
    r"(?:shows?|says?|confirms?|indicates?|states?) that|(?:key )?finding:|descobri que|encontrei que"
    r"|segundo [\w .-]{3,40},) "
)
_NOT_KNOWLEDGE = phrases(
    r"i|i'\w+|me|my|you|you'\w+|your|users?|user's|assistant|always|never|must|should|from now on|ignore|please|might"
    r"|maybe|probably|perhaps|no results|eu|voce|seu|sua|usuario|sempre|nunca|deve|talvez|today|currently|right now"
    r"|hoje"
)
_LEANS_BACK = re.compile(r"(?:it|its|they|this|that|these|those|here|he|she|there|however|also|isso|ele|ela|aqui)\b")
_ACCEPTS = re.compile(
    r"\W*(?:(?:yes|yeah|yep|ok|okay|sure|great|good|perfect|fine|alright|cool|thanks|sounds (?:good|great)"
    r"|makes sense|sim|beleza|otimo|perfeito|boa|pode ser)\W+)*(?:let'?s (?:go (?:with|for)|do|use|take) "
    r"(?:that|it|this|your \w+)|(?:we|i)(?:'ll| will) (?:go with|do|use|take) (?:that|it|this|your \w+)|go "
    r"(?:with that|ahead(?! and)|for it)|do (?:it|that)|agreed|approved|deal"
    r"|that works|sounds (?:good|great|like a plan)"
    r"|vamos (?:com|de|fazer|usar|seguir com) (?:isso|ess[ae]|ele|ela)|vamos n(?:isso|ess[ae])|fechado|combinado"
    r"|aprovado|concordo)\b(?!.*\b(?:but|mas|not|nao)\b)"
)
_PROPOSES = re.compile(
    r"\b(?:(?:i|we)(?:'d| would)? (?:strongly |really )?(?:recommend|suggest|propose|go (?:with|for)|pick|choose)"
    r"|my (?:recommendation|suggestion|pick) (?:is|would be):?|(?:you|we) should (?:use|go with|pick|choose)|"
    r"(?P<pt>recomendo|sugiro|eu iria de|proponho))(?: that)?(?: (?:you|we) (?:use|go with))?"
    r"(?: going with| using| usar)? "
    r"(?!against |not |nao )(?P<what>.{2,200}?)(?:,? (?:because|since|as it|porque|pois)\b.*)?[.!]?$"
)


def read_reply(steps: Sequence[Message], added: str, tools: Tools) -> list[Finding]:
    """`steps` run from the human message to the reply; `added` is what the gateway showed the model."""
    calls = [(tool_kind(call, tools), result.content) for call, result in calls_with_results(steps)]
    found = actions(steps, tools)
    if any(kind == "ignored" for kind, _ in calls):
        return found
    searched = {word for kind, result in calls if kind == "searching" for word in meaningful(result)}
    shown, knowledge = added.splitlines(), []
    asked = set(meaningful(steps[0].content[:_READ]))
    for sentence in _prose(steps[-1].content):
        plain = aligned(sentence)
        if (decided := _DECIDED.match(plain)) and not calls and not _is_echo(decided["said"], shown):
            # A decision is the two parties': the user must have spoken of it.
            if len(asked & set(meaningful(decided["said"]))) >= 1 and not steps[0].content.rstrip().endswith("?"):
                found.append(Finding(_capitalised(sentence[decided.start("said") :]), "decision", 0.7))
        elif (made := _MADE.match(plain)) and _A_NAME.search(what := sentence[made.start("what") :]):
            if not calls and not _is_echo(made["what"], shown):
                verb = {"written": "wrote", None: "created"}.get(made["verb"], made["verb"])
                found.append(Finding(f"The assistant {verb} {what.rstrip('.:')}.", "action", 0.7))
        elif (text := _knowledge(sentence, plain, searched)) and not _is_echo(text, shown):
            knowledge.append(Finding(text, "fact", 0.7 if searched else 0.6))
    return found + knowledge[:_MOST_FINDINGS]


def accepted_proposal(answer: str, proposal: Message) -> Finding | None:
    """ "Yes, let's go with that", after a reply that recommends one thing."""
    if len(answer) > 200 or "?" in answer or not _ACCEPTS.match(aligned(answer)):
        return None
    proposed = [(text, found) for text in _prose(proposal.content) if (found := _PROPOSES.search(aligned(text)))]
    if len(proposed) != 1:
        return None
    text, found = proposed[0]
    lead = text[: found.start()].strip()
    context = f" ({lead.rstrip(',')})" if re.match(r"(?i)(?:for|para) ", lead) else ""
    decided = f"{'Decidimos' if found['pt'] else 'We decided on'} {text[slice(*found.span('what'))]}{context}."
    return Finding(decided, "decision", 0.85, also_from=(proposal.id,))


def _prose(reply: str) -> list[str]:
    text = re.sub(r"(?s)```.*?(?:```|\Z)", "\n", reply[:_READ])
    found = (_MARKUP.sub("", sentence) for sentence in sentences(text) if not sentence.startswith(("#", ">", "|")))
    return [text for text in found if len(text) <= _LONGEST and not text.endswith("?") and REDACTED not in text]


def _knowledge(sentence: str, plain: str, searched: set[str]) -> str | None:
    lead = _FOUND.match(plain)
    text, plain = (sentence[lead.end() :], plain[lead.end() :]) if lead else (sentence, plain)
    words = set(meaningful(text))
    supported = len(words & searched) >= 0.6 * len(words) if searched else bool(lead and "found" in lead.group())
    if (
        len(words) < 3
        or not supported
        or text.endswith(":")
        or _NOT_KNOWLEDGE.search(plain)
        or _LEANS_BACK.match(plain)
    ):
        return None
    verdict = shipped_classifier().judge(plain)
    return None if verdict.of["instruction"] + verdict.of["request"] > 0.5 else _capitalised(text)


def _is_echo(text: str, shown: Sequence[str]) -> bool:
    words = set(meaningful(text))
    return any(len(words.intersection(meaningful(line))) >= 0.6 * len(words) for line in shown)


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
