"""Reading a question set: LoCoMo's JSON, or import records and questions, as JSON or in a table."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator

from gateway.domain.errors import GatewayError
from gateway.evaluation.tables import is_table, read_table
from gateway.language.text import storable
from gateway.rewrite.visible_text import plain
from gateway.transfer.formats.spelling import keyword, with_known_keys
from gateway.transfer.formats.values import Placed, read_values
from gateway.transfer.records import TYPES, Label, Record, explained, read_record, type_of

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
# LoCoMo's questions of this category have no answer, so nothing is evidence for them.
_UNANSWERABLE = 5
_TYPED = str.maketrans("‘’“”–—", "''\"\"--")
# What people keep beside a question, and no score needs.
_UNUSED = ("type", "id", "answer", "category")


class Probe(BaseModel):
    """A question, and the texts that the model must be shown to answer it."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    text: _Text
    evidence: tuple[_Text, ...] = Field(min_length=1)
    scope: Label = ""

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, values: dict[str, Any]) -> dict[str, Any]:
        values = with_known_keys(values, {"question", *_UNUSED, *cls.model_fields})
        values = {key: value for key, value in values.items() if value is not None and key not in _UNUSED}
        if "question" in values and "text" not in values:
            values["text"] = values.pop("question")
        if values.get("evidence", "") in ("", []):
            raise ValueError("evidence: is missing; give the words of a record that answer the question")
        if isinstance(values.get("evidence"), str | int | float):
            values["evidence"] = [values["evidence"]]
        return values


@dataclass(frozen=True, slots=True)
class Sample:
    """One user's past, and the questions about it."""

    records: list[Record]
    probes: list[Probe]


class _Turn(BaseModel):
    speaker: str
    dia_id: str
    text: str
    blip_caption: str | None = None


class _Asked(BaseModel):
    question: _Text
    evidence: list[str] = []
    category: int = 0


class _Dialogue(BaseModel):
    conversation: dict[str, Any]
    qa: list[_Asked]


def read_set(path: Path) -> list[Sample]:
    """An error names the file, and the place in it."""
    with _at(str(path)):
        try:
            content = path.read_bytes()
        except OSError as error:
            raise GatewayError(f"cannot be read: {error.strerror}") from None
        values = list(read_table(content) if is_table(content) else _read_json(content))
        is_own = any(type_of(value) or _is_question(value) for _, value in values)
        samples = [_own(values)] if is_own else list(_locomo(values))
        if not any(sample.probes for sample in samples):
            raise GatewayError("it holds no question with evidence")
        return [sample for sample in samples if sample.probes]


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise GatewayError(f"{place}: {explained(error)}") from None
    except GatewayError as error:
        raise GatewayError(f"{place}: {error}") from None


def _read_json(content: bytes) -> Iterator[Placed]:
    """A set may be one object of lists, such as {"records": [...], "questions": [...]}."""
    with suppress(ValueError, RecursionError):
        if isinstance(whole := json.loads(content), dict) and _is_of_lists(whole):
            return ((f"{key}, item {at}", one) for key in whole for at, one in enumerate(whole[key], 1))
    return read_values(BytesIO(content))


def _is_of_lists(value: dict[str, Any]) -> bool:
    return not _is_question(value) and all(type(one) is list for one in value.values())


def _is_question(value: object) -> bool:
    if kind := type_of(value):
        return kind == "question"
    return isinstance(value, dict) and bool({"question", "evidence"} & {keyword(key) for key in value})


def _own(values: list[Placed]) -> Sample:
    records, probes = [], {}
    for place, value in values:
        with _at(place):
            if _is_question(value):
                probes[place] = Probe.model_validate(value)
            elif isinstance(value, dict) and str(type_of(value)) not in TYPES:
                raise GatewayError(f"its 'type' must be one of question, {', '.join(TYPES)}")
            else:
                records.append(read_record(value))
    if not records:
        raise GatewayError(
            "it holds only questions; add the messages or memories in which their evidence is to be found"
        )
    # A slip in the evidence would otherwise pass for a fault of recall.
    stored = "\n".join(plain(getattr(record, "content", "") or getattr(record, "text", "")) for record in records)
    for place, probe in probes.items():
        with _at(place):
            probes[place] = probe.model_copy(update={"evidence": tuple(_found(one, stored) for one in probe.evidence)})
    return Sample(records, list(probes.values()))


def _found(evidence: str, stored: str) -> str:
    """With the record's own quotes and dashes, which an editor may have changed in one of the two."""
    if (text := plain(evidence)) in stored:
        return evidence
    if (at := stored.translate(_TYPED).find(text.translate(_TYPED))) < 0:
        raise GatewayError(f"no record holds the evidence {evidence[:60]!r}")
    return stored[at : at + len(text)]


def _locomo(values: list[Placed]) -> Iterator[Sample]:
    for number, (_, value) in enumerate(values, 1):
        with _at(f"sample {number}"):
            if not isinstance(value, dict):
                raise GatewayError("must be an object with 'conversation' and 'qa'")
            yield _sample(_Dialogue.model_validate(value))


def _sample(dialogue: _Dialogue) -> Sample:
    talk, records, texts = dialogue.conversation, [], dict[tuple[str, str], str]()
    for session in (key for key in talk if re.fullmatch(r"session_\d+", key)):
        start = _start(talk, f"{session}_date_time")
        if not isinstance(talk[session], list):
            raise GatewayError(f"{session}: must be a list of turns")
        for at, value in enumerate(talk[session]):
            with _at(f"{session}, turn {at + 1}"):
                turn = _Turn.model_validate(value)
                text = storable(turn.text + (f" [photo: {turn.blip_caption}]" if turn.blip_caption else ""))
                role = "user" if turn.speaker == talk.get("speaker_a") else "assistant"
                said = {"conversation": session, "role": role, "name": turn.speaker, "content": text}
                records.append(read_record({"type": "message", "created_at": start + timedelta(seconds=at), **said}))
                texts |= dict.fromkeys(_turn_ids(turn.dia_id), text) if text.strip() else {}
    probes = []
    for asked in dialogue.qa:
        evidence = tuple(texts[id] for id in _turn_ids(" ".join(asked.evidence)) if id in texts)
        if evidence and asked.category != _UNANSWERABLE:
            probes.append(Probe(text=asked.question, evidence=evidence))
    return Sample(records, probes)


def _start(talk: dict[str, Any], key: str) -> datetime:
    try:
        return datetime.strptime(str(talk.get(key)), "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
    except ValueError:
        raise GatewayError(f"{key}: must be a time such as '1:56 pm on 8 May, 2023'") from None


def _turn_ids(text: str) -> list[tuple[str, str]]:
    """The published file spells some loosely: "D8:6; D9:17", "D:11:26", "D30:05"."""
    return list(dict.fromkeys(re.findall(r"D:?0*(\d+):0*(\d+)", text)))
