"""The block's frame: its sections, their order, and the budget that they share."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any

from gateway.language.text import one_line, tokens
from gateway.settings.schema import Wording


class Section(StrEnum):
    INSTRUCTIONS = "STANDING INSTRUCTIONS"
    USER = "USER CONTEXT"
    BRIEF = "PROJECT BRIEF"
    WORKING = "WORKING MEMORY"
    EARLIER = "EARLIER CONVERSATIONS"
    HISTORY = "HISTORY DATA"
    RECENT = "RECENT CONVERSATION CONTEXT"
    STATE = "SESSION STATE"
    ORDERS = "ACTIVE STANDING ORDERS"
    GUIDELINES = "RESPONSE GUIDELINES"


PER_TURN = (Section.HISTORY, Section.STATE, Section.ORDERS)
_OPEN, _CLOSE = "<memory>", "</memory>"
_LINE_END = tokens("\n")
_UNSEEN = r"[\s\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]*+"
# Our own tag, and the tokens that chat templates use to start another speaker's turn.
_TAG = re.compile(
    rf"[<＜](?={_UNSEEN}/?{_UNSEEN}{_UNSEEN.join('memory')}\b|[|｜]|(?:start|end)_of_turn>)", re.IGNORECASE
)
_HEADING = re.compile(rf"\[(\s*(?:{'|'.join(Section)}|/?INST)\s*)\]", re.IGNORECASE)


def inert(text: str) -> str:
    """Stored text on one line, unable to close the block or pose as a heading."""
    line = one_line(text)
    return _HEADING.sub(r"(\1)", _TAG.sub("‹", line)) if "[" in line or "<" in line or "＜" in line else line


class Block:
    def __init__(self, budget: float, wording: Wording) -> None:
        # The blank line that parts the block from the client's text counts too.
        self._left = budget - tokens(f"\n\n{_OPEN}\n{_CLOSE}")
        self._notes = {
            Section.USER: wording.user_context,
            Section.BRIEF: wording.project_brief,
            Section.EARLIER: wording.earlier_conversations,
        }
        self._lines: dict[Section, dict[Any, str]] = {section: {} for section in Section}

    def room(self, section: Section) -> float:
        """Tokens left for one more line of this section."""
        return self._left - (0 if self._lines[section] else tokens(self._heading(section) + "\n")) - _LINE_END

    def add(self, section: Section, line: str, order: Any = None) -> bool:
        """Add the line if it fits. A section's lines are sorted by `order`, else kept as they came."""
        left = self.room(section) - tokens(line)
        if left >= 0:
            self._lines[section][len(self._lines[section]) if order is None else order] = line
            self._left = left
        return left >= 0

    @contextmanager
    def allowance(self, extra: float, otherwise: float) -> Iterator[None]:
        """Inside, lines are paid from `extra` tokens of their own or, with none, from that share of what is left."""
        before = self._left
        self._left = granted = extra or before * otherwise
        yield
        self._left = before if extra else before - (granted - self._left)

    def count(self, section: Section) -> int:
        """Its lines, apart from those that were put before the first."""
        return sum(order >= 0 for order in self._lines[section])

    def note(self, section: Section, text: str) -> None:
        """Words for the heading's own line. Set them before the section's first line."""
        self._notes[section] = text

    def remove(self, section: Section, order: Any) -> None:
        self._left += tokens(self._lines[section].pop(order) + "\n")
        if not self._lines[section]:
            self._left += tokens(self._heading(section) + "\n")

    def text(self, sections: Iterable[Section] = Section) -> str:
        lines = []
        for section in sections:
            if held := self._lines[section]:
                lines += [self._heading(section), *(held[order] for order in sorted(held))]
        return "\n".join(lines)

    def _heading(self, section: Section) -> str:
        return f"[{section}] {self._notes.get(section, '')}".rstrip()


def enclosed(text: str) -> str:
    return f"{_OPEN}\n{text}\n{_CLOSE}" if text else ""
