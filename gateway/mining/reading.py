"""The local miner: what one human message says that is worth keeping."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from gateway.domain.findings import Finding, Reading
from gateway.index.embedder import Embedder
from gateway.language.claims import claims, meaningful
from gateway.language.clauses import Clause, clauses, conjuncts, statement
from gateway.language.ownwords import MASK, SELF, OwnSentence, masked, own_sentences
from gateway.language.secrets import REDACTED
from gateway.language.text import phrases
from gateway.mining.classifier import Verdict, shipped_classifier
from gateway.mining.commands import dictation, forgetting
from gateway.mining.directives import THIS_CHAT, directive
from gateway.mining.orders import apart, take_orders, withdrawal
from gateway.mining.runons import run_on_parts
from gateway.mining.statements import LONGEST_MEMORY, dated_finding, finding, leans_back, with_antecedent
from gateway.settings import Settings

_MOST_CLAUSES = 30
# Under this by its words alone, a clause is not worth embedding.
_HOPELESS = 0.02
_LONGEST_QUOTE = 80
_NEVER = 2.0
_QUESTION = phrases(
    r"wh\w+|how|do|does|did|is|are|am|was|were|can|could|should|will|have|has|qu\w+|oq|o que|como|onde|sera"
)
_DANGLING = re.compile(r"^(?:who|which) |(?::|\b(?:the|an?|if|que|quem))$")
# Portuguese drops the subject as a matter of course, and shows it in the verb.
_OWN_VERB = re.compile(
    r"(?:(?:nao|ja|so|me|nunca|sempre|ainda) )*\w{2,}(?:[^a]o|i)\b(?: \w+)* (?:de|d[oa]s?|em|n[oa]s?|uma?|com|desde"
    r"|que|ha)\b"
)
_ARITHMETIC = phrases(
    r"how (?:many|much|old|far|long)|total|average|avg|altogether|what does (?:he|she)|quant[oa]s?|no total"
)
_CORRECTION = re.compile(r"[,;] (?:but |mas )?(?=(?:i|i'?m|my|eu|agora|moro|meu|minha)\b)")
_OF_THE_MATERIAL = re.compile(r"\b(?:the|a) (?:given|provided) \w|^here(?:'s| is| are) |^(?:i\.e|e\.g)\b")
_ADVICE = phrases("should|can|could|need|recommend|devo|posso|preciso")
# The classifier takes so few words for a search term.
_BRIEF_TASK = re.compile(
    r"(?:explain|describe|define|summari[sz]e|compare|outline|expli(?:que|ca)|descrev[ae]|defin[ae]|resum[ae])"
    r"(?: \S+){1,3}"
)


@dataclass(frozen=True, slots=True)
class _Judged:
    clause: Clause
    verdict: Verdict
    after_task: bool


async def read_human(text: str, said_at: datetime, embedder: Embedder, settings: Settings, turn: int = 1) -> Reading:
    """`said_at` is in the user's zone."""
    reading, judged = Reading(), list[_Judged]()
    reading.orders, text = take_orders(text, said_at, turn)
    for sentence in (part for whole in own_sentences(text) for part in apart(whole)):
        taking_back, request = withdrawal(sentence), forgetting(sentence)
        if taking_back:
            clause = Clause(sentence.text, sentence.plain, False)
            verdict = await _judge(clause, embedder)
            if taking_back.of_negative is not None and taking_back.topic:
                taking_back = replace(
                    taking_back, otherwise=directive(clause, verdict, len(text) > 2 * len(clause.text) + 40)
                )
            reading.withdrawals.append(taking_back)
        if request:
            reading.forgettings.append(request)
            # "Forget that I live in Leeds, I live in Bristol."
            if correction := _CORRECTION.search(sentence.plain):
                clause = statement(sentence.part(correction.end(), len(sentence.plain)))
                judged.append(_Judged(clause, await _judge(clause, embedder), False))
        elif taking_back and (taking_back.otherwise or taking_back.of_negative is None):
            continue
        elif _names_the_user(sentence):
            reading.findings.append(dated_finding(sentence.text, "identity", 0.95, said_at))
        elif (dictated := dictation(sentence)) and REDACTED not in dictated:
            verdict = await _judge(Clause(dictated, masked(dictated), False), embedder)
            reading.dictated.append(finding(dictated[:LONGEST_MEMORY], verdict, said_at, confidence=0.99))
        elif len(judged) < _MOST_CLAUSES and len(sentence.text) < 2 * LONGEST_MEMORY:
            judged += [_Judged(c, await _judge(c, embedder), sentence.after_task) for c in _cut(sentence)]
    asks = [one.clause for one in judged if _is_task(one)]
    is_sum, before = _is_word_problem(judged), ""
    for one in judged:
        clause, verdict, last, before = one.clause, one.verdict, before, ""
        if len(clause.text) > LONGEST_MEMORY or REDACTED in clause.text or _DANGLING.search(clause.plain):
            continue
        if order := directive(clause, verdict, bool(asks) or one.after_task):
            reading.directives.append(order)
        elif clause.plain.count(MASK) > _LONGEST_QUOTE or (is_sum and _numbers(clause.plain)):
            continue
        elif leans_back(clause.plain) and not clause.asks:
            await _carry_on(reading, clause, last, said_at, embedder, settings)
            before = last
        elif verdict.worth_keeping >= _bar(one, bool(asks), settings.mining.threshold):
            reading.findings += await _findings(clause, verdict, said_at, embedder)
            before = clause.text
    return reading


async def _findings(clause: Clause, verdict: Verdict, said_at: datetime, embedder: Embedder) -> list[Finding]:
    """A sentence is kept whole, unless that would hide a constraint under another category."""
    whole, parts = finding(clause.text, verdict, said_at), conjuncts(clause.text)
    if len(parts) == 1 or whole.category == "constraint":
        return [whole]
    verdicts = [await _judge(Clause(part, masked(part), False), embedder) for part in parts]
    split = [finding(part, one, said_at) for part, one in zip(parts, verdicts, strict=True)]
    sound = all(one.worth_keeping > 0.5 for one in verdicts)
    return split if sound and any(one.category == "constraint" for one in split) else [whole]


def _names_the_user(sentence: OwnSentence) -> bool:
    """A name may come as a command ("Call me Ada"), and is a fact all the same."""
    found = claims(sentence.text) if len(sentence.text) < 80 and not sentence.after_task else []
    named = len(found) == 1 and found[0].slot == "name" and not found[0].subject and not found[0].negated
    words = re.findall(r"\w+", sentence.text)
    is_name = named and any(
        word.istitle() and meaningful(word) and meaningful(word)[0] in found[0].value for word in words
    )
    return (
        is_name
        and not sentence.plain.endswith("?")
        and len(clauses(sentence)) == 1
        and not THIS_CHAT.search(sentence.plain)
    )


def _cut(sentence: OwnSentence) -> list[Clause]:
    found = clauses(sentence)
    # "Whenever you cite a law, give the article" is one instruction, not a statement and a request.
    if len(found) > 1 and shipped_classifier().judge(sentence.plain).of["instruction"] > 0.4:
        return [Clause(sentence.text, sentence.plain, False)]
    return [part for clause in found for part in run_on_parts(clause)]


def _is_task(one: _Judged) -> bool:
    plain = one.clause.plain
    asks = one.verdict.of["request"] > 0.5 or plain.endswith("?") or _BRIEF_TASK.fullmatch(plain)
    return bool(asks) and not directive(one.clause, one.verdict, False)


def _bar(one: _Judged, beside_a_task: bool, threshold: float) -> float:
    """How sure the classifier must be. Each sign that the words are not about the person takes a share of the doubt."""
    text, plain = one.clause.text, one.clause.plain
    personal = bool(SELF.search(plain))
    if (one.after_task and not SELF.match(plain)) or (one.clause.asks and not personal and text[0].isupper()):
        return _NEVER
    if _OF_THE_MATERIAL.search(plain):
        return _NEVER
    if plain.endswith("?"):
        # The mark may belong to a question that runs on from a statement.
        return 0.95 if text[0].islower() and plain.count(" ") > 5 and not _QUESTION.match(plain) else _NEVER
    if not (one.clause.asks or one.after_task):
        # A home, a job, a favourite: the grammar is evidence of its own.
        if any(claim.slot not in ("", "taste") and not claim.subject for claim in claims(text)) and (
            personal or not beside_a_task
        ):
            return threshold * 0.4
        if SELF.match(plain):
            return threshold * 0.6
        # Further in, "my" still says whom it is about.
        if re.search(r"\b(?:my|our|meus?|minhas?|noss[oa])\b", plain) and one.verdict.of["request"] < 0.3:
            return threshold * 0.8
    # People who drop the subject rarely write out the rest with care.
    polished = text[0].isupper() and text.endswith((".", "!"))
    impersonal = polished and not personal and not _OWN_VERB.match(plain) and one.verdict.of["decision"] < 0.5
    doubts = one.clause.asks + one.after_task + impersonal * (3 if beside_a_task else 2)
    return 1 - (1 - threshold) * 0.65**doubts


def _is_word_problem(judged: list[_Judged]) -> bool:
    asked = " ".join(one.clause.plain for one in judged if one.clause.asks)
    return (
        bool(_ARITHMETIC.search(asked))
        and not _ADVICE.search(asked)
        and sum(_numbers(one.clause.plain) for one in judged) > 1
    )


def _numbers(plain: str) -> int:
    return len(re.findall(r"\d+|\b(?:two|three|four|five|twice|half|dobro|metade|quarto|terco)\b", plain))


async def _carry_on(
    reading: Reading, clause: Clause, before: str, said_at: datetime, embedder: Embedder, settings: Settings
) -> None:
    """A sentence that opens with a pronoun is kept only if the kept sentence `before` it says who that is."""
    if whole := before and with_antecedent(clause.text, before):
        verdict = await _judge(Clause(whole, masked(whole), False), embedder)
        if verdict.worth_keeping >= settings.mining.threshold:
            reading.findings.append(finding(whole, verdict, said_at))


async def _judge(clause: Clause, embedder: Embedder) -> Verdict:
    classifier = shipped_classifier()
    by_words = classifier.judge(clause.plain)
    if embedder.name != classifier.embedder or by_words.worth_keeping + by_words.of["instruction"] < _HOPELESS:
        return by_words
    return classifier.judge(clause.plain, await embedder.embed(clause.text, "mining"))
