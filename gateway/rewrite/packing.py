"""Filling the block: what matters most is offered the budget first."""

from dataclasses import dataclass, field
from datetime import datetime

from gateway.domain.caller import Caller
from gateway.domain.exchange import Addition
from gateway.domain.memories import Memory
from gateway.domain.recall import Recollection
from gateway.language.ages import ago
from gateway.language.sentences import sentences
from gateway.language.text import tokens
from gateway.rewrite.block import PER_TURN, Block, Section, enclosed
from gateway.rewrite.held import Held
from gateway.rewrite.lines import instruction_line, memory_note, opening, speaker, state_line
from gateway.settings import Settings

# Shares of the budget.
_FOR_RECENT, _FOR_ONE_MESSAGE, _FOR_GUIDELINES = 0.6, 0.35, 0.15


@dataclass(frozen=True, slots=True)
class Packed:
    text: str = ""
    addition: Addition = field(default_factory=Addition)


def pack(found: Recollection, held: Held, caller: Caller, settings: Settings, now: datetime) -> Packed:
    return _Packer(found, held, caller, settings, now).pack()


class _Packer:
    def __init__(self, found: Recollection, held: Held, caller: Caller, settings: Settings, now: datetime) -> None:
        self._found, self._held, self._caller, self._settings, self._now = found, held, caller, settings, now
        self._block = Block(caller.budget, settings.wording)
        # Id to the text shown.
        self._shown: dict[str, str] = {}

    def pack(self) -> Packed:
        found, block = self._found, self._block
        self._instructions()
        memories = self._memories()
        block.add(Section.STATE, state_line(found.turn, self._now, self._caller.timezone, found.previous_message_at))
        recent = Held(self._recent())
        for memory in memories:
            if recent.has_text(memory.text):
                block.remove(Section.USER, memories[memory])
        self._guidelines()
        self._quotes()
        stable = block.text(section for section in Section if section not in PER_TURN)
        return Packed(enclosed(block.text()), Addition(stable, block.text(PER_TURN), tuple(self._shown)))

    def _instructions(self) -> None:
        number = 1
        for row in sorted(self._found.instructions, key=lambda row: (row.from_chat, -row.priority, row.seq)):
            line = instruction_line(number, row, self._settings.wording)
            if self._block.add(Section.INSTRUCTIONS, line):
                self._shown[row.id] = row.text
                number += 1

    def _memories(self) -> dict[Memory, int]:
        shown: dict[Memory, int] = {}
        places = self._settings.recall.memories
        for order, ranked in enumerate(self._found.memories):
            memory, always = ranked.item, ranked.item.category in ("priority", "constraint")
            if ranked.dropped or not (places or always) or self._held.has_text(memory.text):
                continue
            note = memory_note(memory, self._now)
            text = opening(memory.text, self._block.room(Section.USER) - tokens(f"-  {note}"))
            if text and self._block.add(Section.USER, f"- {text} {note}", order):
                shown[memory], self._shown[memory.id] = order, text
                places -= not always
        return shown

    def _recent(self) -> list[str]:
        left, texts = self._caller.budget * _FOR_RECENT, []
        for order, message in reversed(list(enumerate(self._found.recent))):
            if not message.content or self._held.has_message(message.content):
                continue
            label = f"{speaker(message, self._settings.wording)} ({ago(message.created_at, self._now)}): "
            room = min(left, self._block.room(Section.RECENT), self._caller.budget * _FOR_ONE_MESSAGE)
            text = opening(message.content, room - tokens(label))
            if text and self._block.add(Section.RECENT, label + text, order):
                left -= tokens(label + text)
                self._shown[message.id] = text
                texts.append(text)
        return texts

    def _guidelines(self) -> None:
        left = self._caller.budget * _FOR_GUIDELINES
        for line in self._settings.wording.guidelines:
            left -= tokens(line)
            if left >= 0:
                self._block.add(Section.GUIDELINES, line)

    def _quotes(self) -> None:
        block, days, said = self._block, set(), Held(self._shown.values())
        for ranked in self._found.quotes:
            message = ranked.item
            if ranked.dropped or message.id in self._shown or self._held.has_message(message.content):
                continue
            day = message.created_at.astimezone(self._caller.timezone).date().isoformat()
            label = f"{speaker(message, self._settings.wording)}: "
            room = block.room(Section.EARLIER) - (0 if day in days else tokens(day + "\n"))
            text = opening(message.content, min(room, self._caller.budget * _FOR_ONE_MESSAGE) - tokens(label))
            if not text or text in self._shown.values() or all(map(said.has_text, sentences(text))):
                continue
            if day not in days:
                days.add(day)
                block.add(Section.EARLIER, day, (day,))
            block.add(Section.EARLIER, label + text, (day, message.created_at, message.seq))
            self._shown[message.id] = text
