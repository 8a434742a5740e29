"""Reading a question set: LoCoMo's JSON, or JSON Lines of import records and questions."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from io import BytesIO
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from gateway.domain.errors import GatewayError
from gateway.language.text import storable
from gateway.rewrite.visible_text import plain
from gateway.transfer.formats.values import Placed, read_values
from gateway.transfer.records import Label, Record, explained, read_record

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
# LoCoMo's questions of this category have no answer, so nothing is evidence for them.
_UNANSWERABLE = 5


class Probe(BaseModel):
    """A question, and the texts that the model must be shown to answer it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    text: _Text
    evidence: tuple[_Text, ...] = Field(min_length=1)
    scope: Label = ""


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
            values = list(read_values(BytesIO(path.read_bytes())))
        except OSError as error:
            raise GatewayError(f"cannot be read: {error.strerror}") from None
        is_own = any(isinstance(value, dict) and "type" in value for _, value in values)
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


def _own(values: list[Placed]) -> Sample:
    records, probes = [], {}
    for place, value in values:
        with _at(place):
            if isinstance(value, dict) and value.get("type") == "question":
                probes[place] = Probe.model_validate({key: value[key] for key in value if key != "type"})
            else:
                records.append(read_record(value))
    # A slip in the evidence would otherwise pass for a fault of recall.
    stored = "\n".join(plain(getattr(record, "content", "") or getattr(record, "text", "")) for record in records)
    for place, probe in probes.items():
        for evidence in probe.evidence:
            if plain(evidence) not in stored:
                raise GatewayError(f"{place}: no record holds the evidence {evidence[:60]!r}")
    return Sample(records, list(probes.values()))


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
