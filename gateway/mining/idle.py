"""Telling, before a message is mined, that mining it will change nothing. Most messages only set a task."""

from collections.abc import Sequence

from cachetools import TTLCache

from gateway.domain.caller import Owner
from gateway.domain.messages import Message
from gateway.domain.readings import FORGETTING, Part
from gateway.mining.notes import stated_fields
from gateway.mining.reading import reading
from gateway.settings import Settings

# Characters that a request's glance reads whole; and seconds for which it is kept.
_SHORT, _KEPT = 300, 30
# Read with the messages before it, one that is over this can be a request: "Never mind."
_NO_CHANCE = 0.03


class Glances:
    """What the reader made of each user's last messages, as their requests came in."""

    def __init__(self) -> None:
        self._parts = TTLCache[tuple[Owner, str], Sequence[Part]](1000, _KEPT)

    def note(self, owner: Owner, text: str, parts: Sequence[Part]) -> None:
        if parts and len(text) <= _SHORT:
            self._parts[owner, text] = parts

    def is_idle(self, owner: Owner, settings: Settings, message: Message) -> bool:
        """Not in a project, where another head has a say."""
        text, template = message.content, settings.working_memory.template
        if message.role != "user":
            return not stated_fields(text, template, prose=False)
        if message.project or not (parts := self._parts.get((owner, text))):
            return False
        if any(part.chance("rule", "unrule", "unrule-all", "remember", *FORGETTING) > _NO_CHANCE for part in parts):
            return False
        read = reading(message, parts, (), settings)
        has_fields = stated_fields(text, template, prose=True)
        return not (read.findings or read.directives or read.orders or read.retractions or read.kind or has_fields)
