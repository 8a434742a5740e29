"""The mining model's two tasks: what it is given, the form of its answer, and how far that is believed."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from gateway.domain.findings import Finding
from gateway.domain.memories import Memory
from gateway.language.claims import claims, meaningful
from gateway.language.clauses import Clause, clauses
from gateway.language.ownwords import own_sentences
from gateway.language.secrets import REDACTED, redact
from gateway.language.text import folded, one_line, storable
from gateway.mining.statements import LONGEST_MEMORY, dated_finding
from gateway.upstream.mining_model import ModelError

# The share of a note's words that its quote, or the question that it answers, must hold.
_SUPPORTED = 0.6
_PLAIN = re.compile(r" ?\b[A-Za-z][a-z]{0,19}\b")
_THIRD_PERSON = re.compile(r"(?i)(?:the |o |a )?(?:user|usu[aá]ri[oa])\b")


class Answer(BaseModel):
    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


class Note(Answer):
    quote: str
    text: str
    category: Literal["identity", "fact", "event", "preference", "constraint", "goal", "decision", "priority"]
    replaces: int


class Extraction(Answer):
    notes: list[Note]


class Field(Answer):
    name: str
    value: str


class Digest(Answer):
    title: str
    summary: str
    fields: list[Field]


Form = TypeVar("Form", Extraction, Digest)
# In words, since a small model copies a blank example.
FORMS = {
    Extraction: 'Answer with one JSON object only. Its "notes" is a list of objects with the keys "quote" (the user\'s '
    'exact words), "text" (the note), "category" (identity, fact, event, preference, constraint, goal, decision or '
    'priority) and "replaces" (a number).',
    Digest: 'Answer with one JSON object only, with the keys "title", "summary" and "fields", a list of objects with '
    'the keys "name" and "value".',
}


def cost(text: str) -> float:
    """At most this many tokens. Digits, marks and other scripts cost a real tokeniser far more than English does."""
    plain = sum(map(len, _PLAIN.findall(text)))
    return plain / 4 + (len(text.encode(errors="replace")) - plain)


def within(text: str, most_tokens: int) -> str:
    text = text[: most_tokens * 4]
    while cost(text) > most_tokens:
        text = text[: len(text) * 7 // 8]
    return text


def extraction_input(said: str, asked: str, known: Sequence[Memory]) -> str:
    notes = {str(number): within(memory.text, 30) for number, memory in enumerate(known, 1)}
    return json.dumps({"known notes": notes, "assistant said": asked, "user message": said}, ensure_ascii=False)


def parsed(answer: str, form: type[Form]) -> Form:
    """The JSON object in an answer that may have a fence, thoughts or chatter around it."""
    text = answer.rpartition("</think>")[2]
    try:
        return form.model_validate(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
    except (ValueError, ValidationError, RecursionError):
        raise ModelError("the mining model's answer is not the JSON that was asked for") from None


def believed(extraction: Extraction, said: str, asked: str, known: Sequence[Memory], at: datetime) -> list[Finding]:
    stated = [clause for sentence in own_sentences(said) for clause in clauses(sentence)]
    findings = []
    for note in extraction.notes:
        quote = storable(one_line(note.quote)).strip('"“”')
        if not meaningful(quote) or folded(quote).rstrip(".") not in folded(one_line(said)):
            continue
        text = _faithful(redact(storable(one_line(note.text))), _around(quote, stated), said, asked)
        if text and REDACTED not in text and len(text) <= LONGEST_MEMORY:
            old = known[note.replaces - 1] if 0 < note.replaces <= len(known) else None
            replaces = old.id if old and _may_replace(text, said, old) else None
            findings.append(replace(dated_finding(text, note.category, 0.9, at), replaces=replaces))
    if extraction.notes and not findings:
        raise ModelError("the mining model quoted nothing that the user said")
    return findings


def _around(quote: str, stated: Sequence[Clause]) -> str:
    """The statement around a quote, which can leave out a "not" or a "my sister". None in a question."""
    words = set(meaningful(quote))
    statements = [clause.text for clause in stated if not (clause.asks or clause.plain.endswith("?"))]
    best = max(statements, key=lambda text: len(words & set(meaningful(text))), default="")
    return best if words & set(meaningful(best)) else ""


def _faithful(text: str, source: str, said: str, asked: str) -> str:
    """The model's wording; the user's own where that changes a name, a number, a negation or whom it is about."""
    words, given = set(meaningful(text)), {*meaningful(said), *meaningful(asked)}
    if not words & set(meaningful(source)) or len(words & given) < _SUPPORTED * len(words):
        return ""
    names = meaningful(" ".join(word for word in text.split()[1:] if not word.islower()))
    nearest = max(claims(source), key=lambda claim: len(words & {*claim.words, *claim.subject.split()}))
    written = claims(text)
    same = any(claim.negated for claim in written) == nearest.negated and set(nearest.subject.split()) <= words
    # A note is matched with later ones by its first person.
    return text if same and given.issuperset(names) and not _THIRD_PERSON.match(text) else source


def _may_replace(text: str, said: str, old: Memory) -> bool:
    """A weak model names a note whenever it is shown one. So the user must speak of a change, to the same subject."""
    hinted = any(claim.changed or claim.ending or claim.negated for claim in claims(said))
    new, before = claims(text), claims(old.text)
    rivals = new[0].subject == before[0].subject and not (new[0].slot and before[0].slot) and len(before) == 1
    return hinted and rivals and not new[0].added and old.category not in ("constraint", "event")
