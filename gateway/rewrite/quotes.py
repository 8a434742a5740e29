"""EARLIER CONVERSATIONS: quotes under their dates, in the order in which they were said."""

from datetime import tzinfo

from gateway.domain.messages import Message
from gateway.language.text import tokens
from gateway.rewrite.block import Block, Section
from gateway.rewrite.lines import speaker
from gateway.settings.schema import Wording


class Quotes:
    def __init__(self, block: Block, zone: tzinfo, wording: Wording) -> None:
        self._block, self._zone, self._wording = block, zone, wording
        self._days: set[str] = set()

    def room(self, message: Message) -> float:
        """Tokens left for this message's words."""
        day = self._day(message)
        return self._block.room(Section.EARLIER) - tokens(
            self._label(message) + ("" if day in self._days else day + "\n")
        )

    def add(self, message: Message, text: str) -> None:
        """`text` must be within `room`."""
        day = self._day(message)
        if day not in self._days:
            self._days.add(day)
            self._block.add(Section.EARLIER, day, (day,))
        self._block.add(Section.EARLIER, self._label(message) + text, (day, message.created_at, message.seq))

    def _day(self, message: Message) -> str:
        return message.created_at.astimezone(self._zone).date().isoformat()

    def _label(self, message: Message) -> str:
        return f"{speaker(message, self._wording)}: "
