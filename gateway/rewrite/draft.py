"""The block while it is being written, with what its sections need to know of each other."""

from dataclasses import dataclass, field
from datetime import datetime

from gateway.domain.caller import Caller
from gateway.domain.messages import Message
from gateway.rewrite.block import Block
from gateway.rewrite.visible_text import VisibleText
from gateway.settings import Settings


@dataclass(slots=True)
class Draft:
    block: Block
    held: VisibleText
    caller: Caller
    settings: Settings
    now: datetime
    # By id, the text that is shown.
    shown: dict[str, str] = field(default_factory=dict)

    def share(self, part: float) -> float:
        return self.caller.budget * part

    def is_new(self, message: Message) -> bool:
        return bool(message.content) and message.id not in self.shown and not self.held.has_message(message.content)
