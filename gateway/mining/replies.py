"""What a reply leaves behind: decisions, documents, findings. Never a word about the user, and never an order."""

import re
from collections.abc import Sequence

from gateway.domain.findings import Finding
from gateway.domain.messages import Message
from gateway.language.keywords import terms
from gateway.language.secrets import REDACTED
from gateway.language.sentences import sentences
from gateway.language.text import aligned, phrases
from gateway.mining.actions import actions, calls_with_results, tool_kind
from gateway.mining.commands import what_worked
from gateway.settings import Settings
from gateway.settings.schema import StopWords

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


def read_reply(steps: Sequence[Message], added: str, settings: Settings) -> list[Finding]:
    """`steps` run from the human message to the reply; `added` is what the gateway showed the model."""
    tools, stop = settings.tools, settings.stop_words
    calls = [(tool_kind(call, tools), result.content) for call, result in calls_with_results(steps)]
    found = actions(steps, tools) + (what_worked(steps, tools) if steps[-1].project else [])
    if any(kind in ("scratch", "shell", "ignored") for kind, _ in calls):
        return found
    searched = {word for kind, result in calls if kind == "searching" for word in terms(result, stop)}
    shown, knowledge = added.splitlines(), []
    asked = set(terms(steps[0].content[:_READ], stop))
    for sentence in plain_sentences(steps[-1].content):
        plain = aligned(sentence)
        if (decided := _DECIDED.match(plain)) and not calls and not _is_echo(decided["said"], shown, stop):
            # A decision is the two parties': the user must have spoken of it.
            if len(asked & set(terms(decided["said"], stop))) >= 1 and not steps[0].content.rstrip().endswith("?"):
                found.append(Finding(_capitalised(sentence[decided.start("said") :]), "decision", 0.7))
        elif (made := _MADE.match(plain)) and _A_NAME.search(what := sentence[made.start("what") :]):
            if not calls and not _is_echo(made["what"], shown, stop):
                verb = {"written": "wrote", None: "created"}.get(made["verb"], made["verb"])
                found.append(Finding(f"The assistant {verb} {what.rstrip('.:')}.", "action", 0.7))
        elif (text := _knowledge(sentence, plain, searched, stop)) and not _is_echo(text, shown, stop):
            knowledge.append(Finding(text, "fact", 0.7 if searched else 0.6))
    return found + knowledge[:_MOST_FINDINGS]


def plain_sentences(reply: str) -> list[str]:
    text = re.sub(r"(?s)```.*?(?:```|\Z)", "\n", reply[:_READ])
    found = (_MARKUP.sub("", sentence) for sentence in sentences(text) if not sentence.startswith(("#", ">", "|")))
    return [text for text in found if len(text) <= _LONGEST and not text.endswith("?") and REDACTED not in text]


def _knowledge(sentence: str, plain: str, searched: set[str], stop: StopWords) -> str | None:
    lead = _FOUND.match(plain)
    text, plain = (sentence[lead.end() :], plain[lead.end() :]) if lead else (sentence, plain)
    words = set(terms(text, stop))
    supported = len(words & searched) >= 0.6 * len(words) if searched else bool(lead and "found" in lead.group())
    if (
        len(words) < 3
        or not supported
        or text.endswith(":")
        or _NOT_KNOWLEDGE.search(plain)
        or _LEANS_BACK.match(plain)
    ):
        return None
    return _capitalised(text)


def _is_echo(text: str, shown: Sequence[str], stop: StopWords) -> bool:
    words = set(terms(text, stop))
    return any(len(words.intersection(terms(line, stop))) >= 0.6 * len(words) for line in shown)


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]
