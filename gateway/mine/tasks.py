"""The mining model's two tasks: what it is given, the form of its answer, and how far that is believed."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from gateway.domain.findings import Finding
from gateway.domain.memories import Memory
from gateway.language.claims import claims, meaningful
from gateway.language.secrets import REDACTED, redact
from gateway.language.text import folded, one_line, storable, tokens
from gateway.mine.statements import LONGEST_MEMORY, dated_finding
from gateway.upstream.models import ModelError

# The share of a note's words that its quote, or the question that it answers, must hold.
_SUPPORTED = 0.6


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
FORMS = {
    Extraction: 'Answer with JSON only: {"notes": [{"quote": "", "text": "", "category": "fact", "replaces": 0}]}',
    Digest: 'Answer with JSON only: {"title": "", "summary": "", "fields": [{"name": "", "value": ""}]}',
}


def within(text: str, most_tokens: int) -> str:
    text = text[: most_tokens * 4]
    while tokens(text) > most_tokens:
        text = text[: len(text) * 3 // 4]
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
    findings = []
    for note in extraction.notes:
        text, quote = redact(storable(one_line(note.text))), storable(one_line(note.quote)).strip('"“”')
        words = set(meaningful(text))
        quoted = bool(meaningful(quote)) and folded(quote).rstrip(".") in folded(one_line(said))
        supported = len(words & {*meaningful(said), *meaningful(asked)}) >= _SUPPORTED * len(words)
        if not (quoted and supported and words & set(meaningful(quote))) or quote.endswith("?"):
            continue
        if any(claim.negated for claim in claims(quote)) != any(claim.negated for claim in claims(text)):
            text = quote
        if REDACTED not in text and len(text) <= LONGEST_MEMORY:
            found = dated_finding(text, note.category, 0.9, at)
            replaces = known[note.replaces - 1].id if 0 < note.replaces <= len(known) else None
            findings.append(Finding(found.text, found.category, found.confidence, found.expires_at, replaces))
    if extraction.notes and not findings:
        raise ModelError("the mining model quoted nothing that the user said")
    return findings
