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
from gateway.domain.readings import Part
from gateway.language.keywords import particulars, signed_words, stems
from gateway.language.secrets import REDACTED, redact
from gateway.language.text import folded, one_line, storable
from gateway.mining.findings import LONGEST_MEMORY, dated_finding
from gateway.models.local import Models
from gateway.upstream.mining_model import ModelError

# The share of a note's words that the user's own words must hold.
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


async def believed(
    models: Models, extraction: Extraction, parts: Sequence[Part], asked: str, known: Sequence[Memory], at: datetime
) -> list[Finding]:
    said, findings = one_line(" ".join(part.text for part in parts)), []
    for note in extraction.notes:
        quote = storable(one_line(note.quote)).strip('"“”')
        if not stems(quote) or folded(quote).rstrip(".") not in folded(said) or not (source := _around(quote, parts)):
            continue
        text = await _faithful(models, redact(storable(one_line(note.text))), source.text, f"{said} {asked}")
        if REDACTED not in text and len(text) <= LONGEST_MEMORY:
            old = known[note.replaces - 1].id if 0 < note.replaces <= len(known) else None
            found = dated_finding(text, note.category, 0.9, at)
            findings.append(replace(found, replaces=old, sensitive=source.sensitive, core=source.is_core))
    if extraction.notes and not findings:
        raise ModelError("the mining model quoted nothing that the user said")
    return findings


def _around(quote: str, parts: Sequence[Part]) -> Part | None:
    """The part around a quote, which can leave out a "not" or a "my sister". None if that only asks."""
    best = max(parts, key=lambda part: len(set(stems(quote)).intersection(stems(part.text))))
    return best if best.chance("task", "past") < 0.5 else None


async def _faithful(models: Models, text: str, source: str, given: str) -> str:
    """The model's wording; the user's own where that changes a name, a number or the sense."""
    words = set(signed_words(text))
    is_supported = len(words.intersection(signed_words(source))) >= _SUPPORTED * len(words)
    # A note is matched with later ones by its first person.
    if not (words and is_supported and particulars(text) <= set(signed_words(given))) or _THIRD_PERSON.match(text):
        return source
    [chances] = await models.compare([(text, source)], "mining")
    return text if chances.repeats > 0 else source
