"""What a request to remember or forget will come to, worked out before the relay so that the model can say so."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from gateway.domain.caller import Caller
from gateway.domain.messages import Message, Place
from gateway.domain.readings import FORGETTING, Part
from gateway.domain.recall import Promise
from gateway.mining.forgetting import Forgetter, Targets
from gateway.mining.miner import LOOK_BACK
from gateway.mining.reading import read_parts, reading
from gateway.models.local import Models
from gateway.settings import Settings
from gateway.storage import messages
from gateway.storage.database import Database

# Under this, read without the reply before it, a message is not worth reading in full.
_MAYBE = 0.15


@dataclass(frozen=True, slots=True)
class Promises:
    database: Database
    models: Models
    forgetter: Forgetter

    async def work_out(
        self,
        text: str,
        glance: Sequence[Part],
        name: str,
        caller: Caller,
        place: Place,
        settings: Settings,
        now: datetime,
    ) -> Promise | None:
        """By the very steps that mining takes afterwards."""
        if all(part.chance("remember", "unrule", "unrule-all", *FORGETTING) < _MAYBE for part in glance):
            return None
        message = place.human or Message(
            id="",
            scope=caller.scope,
            project=caller.project,
            conversation=place.conversation,
            parent=place.parent,
            turn=place.turn,
            role="user",
            name=name,
            content=text,
            fingerprint="",
            timezone=caller.timezone.key,
            created_at=now,
        )
        before = await messages.branch(self.database, caller.owner, place.parent, LOOK_BACK)
        read = reading(message, await read_parts(self.models, message, before, "request"), before, settings)
        asked = [one for one in read.retractions if not one.otherwise]
        if not (asked or any(one.is_dictated for one in read.findings)):
            return None
        if not caller.access.writes:
            return Promise("cannot_store")
        if not asked:
            return Promise("will_remember")
        if any(one.reach in ("this message", "next message") for one in asked):
            return Promise("off_the_record")
        targets = Targets()
        for request in asked:
            targets += await self.forgetter.targets(caller.owner, message, request, settings)
        # On a retry or in a tool loop it has been done already.
        if targets or message.hidden or message.kind == "order":
            gone = (*(memory for memory, _ in targets.memories), *targets.rules, *targets.messages)
            return Promise("will_forget", frozenset(one.id for one in gone))
        return Promise("nothing_to_forget") if any(one.of_rules < 0.5 for one in asked) else None
