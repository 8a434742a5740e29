"""How each thing reads in the prompt."""

from datetime import datetime
from zoneinfo import ZoneInfo

from gateway.domain.memories import Memory, Source
from gateway.domain.messages import Message
from gateway.language.ages import ago
from gateway.language.passages import passage_spans, searched
from gateway.language.sentences import sentence_spans
from gateway.language.text import tokens
from gateway.rewrite.block import inert
from gateway.settings.schema import Wording

_SOURCES: dict[Source, str] = {
    "manual": "manual",
    "extracted_from_chat": "extracted",
    "auto_summary": "summary",
    "standing_instruction": "instruction",
}


def memory_note(memory: Memory, now: datetime) -> str:
    confidence = round(memory.confidence * 100)
    source = "agent" if memory.author == "agent" else _SOURCES[memory.source]
    return f"({memory.category}, {confidence}% confidence, {ago(memory.updated_at, now)}, {source})"


def speaker(message: Message, wording: Wording) -> str:
    # It starts a line.
    name = message.speaker and inert(message.speaker[:40]).translate(str.maketrans("[]<:", "()‹ ")).strip()
    return name or (wording.user if message.role == "user" else wording.assistant)


def state_line(turn: int, now: datetime, zone: ZoneInfo, previous: datetime | None) -> str:
    gap = f" Previous message: {ago(previous, now)}." if previous else ""
    return f"Current turn: {turn}. Current time: {now.astimezone(zone):%A %Y-%m-%d %H:%M} {zone.key}.{gap}"


def opening(text: str, room: float) -> str:
    """As many whole sentences from the start of `text` as fit; maybe none."""
    reach = int(max(0, room) * 8) + 2
    if len(text) < reach and tokens(whole := inert(text)) <= room:
        return whole
    kept = ""
    for _, end in sentence_spans(text[:reach]):
        if end >= reach or tokens(longer := inert(text[:end])) > room:
            break
        kept = longer
    return kept


def passage(text: str, number: int, room: float) -> str:
    spans = passage_spans(text := searched(text))
    start, end = spans[min(number, len(spans) - 1)]
    kept = opening(text[start:end], room - 1)
    return f"… {kept}" if kept and start else kept


def excerpt(text: str, passage: int, room: float, with_opening: bool = False) -> str:
    """The whole text if it fits; else whole sentences around the passage that matched.

    A person says at the start of a long message what it is about.
    """
    if len(text) <= room * 8 and tokens(whole := inert(text)) <= room:
        return whole
    text = searched(text)
    spans = passage_spans(text)
    at = min(passage, len(spans) - 1)
    start = spans[at - 1][0] if at and tokens(text[spans[at - 1][0] : spans[at][1]]) <= room / 2 else spans[at][0]
    first = opening(text[: min(start, spans[0][1])], room / 2) if with_opening else ""
    kept = opening(text[start:], room - 1 - tokens(first))
    return f"{first} … {kept}".lstrip() if kept and start else kept or first
