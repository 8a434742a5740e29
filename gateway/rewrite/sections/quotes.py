"""EARLIER CONVERSATIONS: quotes under their dates, in the order in which they were said."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.domain.recall import Ranked
from gateway.language.dating import undated
from gateway.language.keywords import particulars, signed_words
from gateway.language.passages import is_numbered, searched
from gateway.language.sentences import sentences
from gateway.language.text import one_line, tokens
from gateway.rewrite.block import Section, inert
from gateway.rewrite.draft import Draft
from gateway.rewrite.lines import excerpt, opening, passage, speaker
from gateway.rewrite.sections.memories import MemoryLines
from gateway.rewrite.visible_text import VisibleText, plain

# Tokens. A message up to this length is quoted whole or not at all, and only the best matches at greater length.
_WHOLE_TOKENS = 175
# Characters. In a longer message, even a question may tell something.
_BRIEF = 160
# Shares of the budget.
_FOR_THE_BEST, _FOR_A_LIST, _FOR_ONE_RESUMED, _FOR_ONE_UNASKED = 0.45, 0.8, 0.2, 0.05


class Quotes:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._days: set[str] = set()

    def add_series(self, messages: Sequence[Message]) -> None:
        """All of them, repeats too; or else the newest, and a line that says so."""
        draft, note = self._draft, self._draft.settings.wording.left_out
        # By count, since "Add 2 eggs" can be in the request once and in the list twice.
        held = Counter(draft.held.times)
        for message in reversed(messages):
            if held[key := plain(message.content)]:
                held[key] -= 1
            elif message.id in draft.shown or (
                not message.kind and key in map(plain, draft.shown.values()) and message is messages[-1]
            ):
                continue
            elif tokens(text := inert(message.content)) <= self._room(message) - tokens(note + "\n"):
                self._add(message, text)
            else:
                draft.block.add(Section.EARLIER, note, ("",))
                break

    def add_resumed(self, messages: Sequence[Message], share: float = _FOR_ONE_RESUMED) -> None:
        for message in sorted(messages, key=lambda message: (message.created_at, message.seq), reverse=True):
            room = min(self._room(message), self._draft.share(share))
            if self._draft.is_new(message) and (text := opening(message.content, room)):
                self._add(message, text)

    def add_last_task(self, messages: Sequence[Message]) -> None:
        said = VisibleText(self._draft.shown.values() if messages else ())
        known = {one.turn for one in messages if one.role == "user" and _is_covered(one, said, False)}
        self.add_resumed([one for one in messages if one.turn not in known], _FOR_ONE_UNASKED)

    def add_found(self, ranked: Sequence[Ranked[Message]], memories: MemoryLines, briefly: bool, recalls: bool) -> None:
        draft = self._draft
        wanted = [entry for entry in ranked if entry.kept and draft.is_new(entry.item)]
        costs = list(accumulate(min(len(entry.item.content) / 4, _WHOLE_TOKENS) for entry in wanted))
        fitting = [entry for entry, cost in zip(wanted, costs, strict=True) if cost < draft.block.room(Section.EARLIER)]
        # When not all will fit, a memory gives way to the quote that holds it, and is not paid for twice.
        crowded, said = len(fitting) < len(wanted) and not briefly, VisibleText(draft.shown.values())
        if crowded:
            rest = memories.beyond_the_best()
            parts = [m for m in rest if any(_is_part(m, entry.item) for entry in fitting)]
            # And the last few, if they came from messages that ranked too low, are seldom worth their room.
            parts += [m for m in rest[1:] if m not in parts and any(_is_part(m, entry.item) for entry in ranked)]
            memories.give_way(parts)
            if recalls:
                memories.drop_doubtful()
            said = VisibleText(draft.shown[memory.id] for memory in memories.shown)
        shown_words = set(signed_words(" ".join(memory.text for memory in memories.shown)) if briefly else ())
        wordings = [(memory, _wording(memory)) for memory in memories.shown]
        for at, entry in enumerate(wanted):
            message, line = entry.item, _line(entry.item.content)
            within = [memory for memory, wording in wordings if wording in line and memory in memories.shown]
            if (within or message.project) and _is_covered(
                message, said, to_the_letter=crowded or len(message.content) > _BRIEF
            ):
                continue
            room = self._room(message) + crowded * sum(tokens(draft.shown[memory.id]) for memory in within)
            if briefly and within and len(message.content) <= _BRIEF and not particulars(message.content) - shown_words:
                continue
            if briefly and len(message.content) > _BRIEF and not is_numbered(message.content):
                if (text := passage(message.content, entry.passage, room)) and not said.has_most_of(text):
                    self._add(message, text)
                continue
            if room < _WHOLE_TOKENS and room * 4 < len(message.content) and at:
                continue
            # A long reply is wanted at length only if it is the best match.
            asked_for = message.role == "user" or not at
            longest = max(_WHOLE_TOKENS, draft.share(_FOR_THE_BEST) if at < 3 and asked_for else 0)
            if (at < 3 or message.role == "user") and is_numbered(message.content):
                longest = max(longest, draft.share(_FOR_A_LIST))
            # The request may bear on one sentence, and the private matter be in another.
            if message.sensitive and not (message.speaker or within or recalls):
                text = passage(message.content, entry.passage, min(room, longest))
            else:
                text = excerpt(message.content, entry.passage, min(room, longest), message.role == "user")
            if text:
                memories.give_way([memory for memory in within if crowded and _is_in(memory, text)])
                if tokens(text) <= self._room(message):
                    self._add(message, text)

    def _room(self, message: Message) -> float:
        """Tokens left for this message's words."""
        day = self._day(message)
        return self._draft.block.room(Section.EARLIER) - tokens(
            self._label(message) + ("" if day in self._days else day + "\n")
        )

    def _add(self, message: Message, text: str) -> None:
        block, day = self._draft.block, self._day(message)
        if day not in self._days:
            self._days.add(day)
            block.add(Section.EARLIER, day, (day,))
        block.add(Section.EARLIER, self._label(message) + text, (day, message.created_at, message.seq))
        self._draft.shown[message.id] = text

    def _day(self, message: Message) -> str:
        return message.created_at.astimezone(self._draft.caller.timezone).date().isoformat()

    def _label(self, message: Message) -> str:
        return f"{speaker(message, self._draft.settings.wording)}: "


def _is_in(memory: Memory, text: str) -> bool:
    return _wording(memory) in _line(text)


def _wording(memory: Memory) -> str:
    # Its first letter may have been raised.
    return undated(memory.as_said)[1:].rstrip(".")


def _line(text: str) -> str:
    return one_line(text) if "\n" in (text := searched(text)) else text


def _is_part(memory: Memory, message: Message) -> bool:
    return len(memory.text) < len(message.content) and _is_in(memory, message.content)


def _is_covered(message: Message, said: VisibleText, to_the_letter: bool) -> bool:
    """Whether what is shown says all that the message does; or all but its questions and a word or two."""
    return all(
        said.has_text(sentence) or (not to_the_letter and (sentence.endswith("?") or said.has_most_of(sentence)))
        for sentence in sentences(message.content[:2000])
    )
