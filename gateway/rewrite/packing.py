"""Filling the block: what matters most is offered the budget first."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from gateway.domain.caller import Caller
from gateway.domain.exchange import Addition
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.recall import ON_TOPIC, Recollection
from gateway.language.ages import ago
from gateway.language.dating import undated
from gateway.language.sentences import sentences
from gateway.language.text import tokens
from gateway.rewrite.block import PER_TURN, Block, Section, enclosed, inert
from gateway.rewrite.held import Held
from gateway.rewrite.lines import excerpt, instruction_line, memory_note, opening, speaker, state_line
from gateway.rewrite.quotes import Quotes
from gateway.settings import Settings

# Shares of the budget.
_FOR_RECENT, _FOR_ONE_MESSAGE, _FOR_SUMMARY, _FOR_GUIDELINES = 0.6, 0.45, 0.1, 0.15
# Tokens. Only the best matches are quoted at greater length.
_USUAL_QUOTE = 175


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
        self._quotes = Quotes(self._block, caller.timezone, settings.wording)
        # Each memory to its place in its section.
        self._memory_lines: dict[Memory, int] = {}
        # Tokens left for what nothing in the request called for.
        self._unprompted: float = settings.modes[caller.mode].always_budget
        # Id to the text shown.
        self._shown: dict[str, str] = {}

    def pack(self) -> Packed:
        found, block = self._found, self._block
        self._instructions()
        self._memories()
        self._working_memory()
        block.add(Section.STATE, state_line(found.turn, self._now, self._caller.timezone, found.previous_message_at))
        recent = Held(self._recent())
        for memory in [memory for memory in self._memory_lines if recent.has_text(undated(memory.text))]:
            block.remove(Section.USER, self._memory_lines.pop(memory))
        self._summary(recent)
        self._guidelines()
        self._resumed()
        self._earlier()
        stable = block.text(section for section in Section if section not in PER_TURN)
        return Packed(enclosed(block.text()), Addition(stable, block.text(PER_TURN), tuple(self._shown)))

    def _instructions(self) -> None:
        number = 1
        for row in sorted(self._found.instructions, key=lambda row: (row.from_chat, -row.priority, row.seq)):
            line = instruction_line(number, row, self._settings.wording)
            if self._block.add(Section.INSTRUCTIONS, line):
                self._shown[row.id] = row.text
                number += 1

    def _memories(self) -> None:
        places, always = self._settings.recall.memories, self._settings.modes[self._caller.mode].always
        kept = [(order, ranked) for order, ranked in enumerate(self._found.memories) if ranked.kept]
        on_topic = [entry for entry in kept if entry[1].reason == ON_TOPIC]
        # The shortest first, so that the most fit.
        off_topic = sorted((entry for entry in kept if entry[1].reason != ON_TOPIC), key=lambda e: len(e[1].item.text))
        for order, ranked in [*on_topic[:2], *off_topic, *on_topic[2:]]:
            memory = ranked.item
            if not (places or memory.category in always) or self._held.has_text(undated(memory.text)):
                continue
            note = memory_note(memory, self._now)
            text = opening(memory.text, self._block.room(Section.USER) - tokens(f"-  {note}"))
            line = f"- {text} {note}"
            cost = tokens(line) if ranked.reason != ON_TOPIC and memory.source == "extracted_from_chat" else 0
            if text and cost <= self._unprompted and self._block.add(Section.USER, line, order):
                self._memory_lines[memory], self._shown[memory.id] = order, text
                self._unprompted -= cost
                places -= bool(places) and ranked.reason == ON_TOPIC

    def _working_memory(self) -> None:
        for name, value in self._found.working_memory.items():
            line = inert(f"{name}: {value}").replace("[", "(", name.lstrip().startswith("["))
            self._block.add(Section.WORKING, line if line.endswith((".", "!", "?")) else f"{line}.")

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

    def _summary(self, recent: Held) -> None:
        unseen = [
            line
            for line in self._found.summary.splitlines()
            if not (recent.has_text(line) or self._held.has_text(line))
        ]
        label = f"{self._settings.wording.summary} "
        room = min(self._block.room(Section.RECENT), self._caller.budget * _FOR_SUMMARY) - tokens(label)
        if text := opening("\n".join(unseen), room):
            self._block.add(Section.RECENT, label + text, -1)

    def _guidelines(self) -> None:
        left = self._caller.budget * _FOR_GUIDELINES
        for line in self._settings.wording.guidelines:
            left -= tokens(line)
            if left >= 0:
                self._block.add(Section.GUIDELINES, line)

    def _resumed(self) -> None:
        for message in sorted(self._found.resumed, key=lambda message: message.created_at, reverse=True):
            room = min(self._quotes.room(message), self._caller.budget * _FOR_SUMMARY * 2)
            if self._is_new(message) and (text := opening(message.content, room)):
                self._quote(message, text)

    def _earlier(self) -> None:
        wanted = [ranked for ranked in self._found.quotes if ranked.kept and self._is_new(ranked.item)]
        # When not all will fit, a memory gives way to the quote that holds it, and is not paid for twice.
        crowded = sum(min(len(one.item.content), _USUAL_QUOTE * 4) for one in wanted) / 4 > self._block.room(
            Section.EARLIER
        )
        said = Held(self._shown.values())
        for at, ranked in enumerate(wanted):
            message = ranked.item
            longest = self._caller.budget * _FOR_ONE_MESSAGE if at < 2 else _USUAL_QUOTE
            within = [memory for memory in self._memory_lines if _is_in(memory, message)]
            if within and _is_covered(message, said, questions_too=crowded):
                continue
            freed = sum(tokens(self._shown[memory.id]) for memory in within) if crowded else 0
            room = self._quotes.room(message) + freed
            # A short message is quoted whole or not at all.
            text = excerpt(message.content, ranked.passage, min(room, max(longest, _USUAL_QUOTE)))
            if not text or (tokens(message.content) <= _USUAL_QUOTE and at and text != inert(message.content)):
                continue
            for memory in within if crowded else ():
                if _is_in(memory, replace(message, content=text)):
                    self._block.remove(Section.USER, self._memory_lines.pop(memory))
            if tokens(text) <= self._quotes.room(message):
                self._quote(message, text)

    def _is_new(self, message: Message) -> bool:
        return message.id not in self._shown and not self._held.has_message(message.content)

    def _quote(self, message: Message, text: str) -> None:
        self._quotes.add(message, text)
        self._shown[message.id] = text


def _is_in(memory: Memory, message: Message) -> bool:
    """A memory with a date worked out says more than its message."""
    return memory.text[1:].rstrip(".") in message.content or (undated(memory.text) == message.content.strip())


def _is_covered(message: Message, said: Held, questions_too: bool) -> bool:
    """Whether what is shown already says all that the message does, but for a word or two."""
    for sentence in sentences(message.content[:2000]):
        asks = sentence.endswith("?") and not questions_too
        if not (asks or said.has_text(sentence) or (not questions_too and said.has_most_of(sentence))):
            return False
    return True
