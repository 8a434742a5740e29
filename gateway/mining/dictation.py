"""What an agent asks to have kept or forgotten. Whatever its words, it gives a memory and never an instruction."""

from dataclasses import dataclass, replace
from datetime import datetime

from gateway.domain.caller import Caller
from gateway.domain.errors import RequestError
from gateway.domain.findings import Finding
from gateway.domain.memories import Memory
from gateway.domain.messages import Message
from gateway.language.dating import undated
from gateway.language.secrets import REDACTED
from gateway.mining.findings import of_the_whole
from gateway.mining.forgetting import Forgetter
from gateway.mining.keeping import Keeper
from gateway.mining.marks import names_in
from gateway.mining.odds import rewords
from gateway.mining.reconciling import Verdict
from gateway.mining.removing import remove
from gateway.settings import Settings
from gateway.storage import links, projects
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.transcript.stored_form import stored_text

# Less than what the user dictates, and enough to be shown as sure.
_CONFIDENCE = 0.9


@dataclass(frozen=True, slots=True)
class Dictation:
    forgetter: Forgetter
    caller: Caller
    # The human message of the turn in which the agent asks, if that is stored.
    turn: Message | None
    settings: Settings
    now: datetime

    async def remember(self, given: str) -> tuple[Memory, bool, list[Memory]]:
        """The memory, whether it is new, and what it replaced."""
        caller, models, database = self.caller, self.forgetter.models, self.forgetter.search.database
        if REDACTED in (text := stored_text("user", given, self.settings)):
            raise RequestError("That holds a secret, such as a password or a key, and secrets are not kept.")
        if not (parts := await models.read(text, "mining", at_work=bool(caller.project))):
            raise RequestError("There are no words in that to keep.")
        finding = of_the_whole(text, parts, self.now.astimezone(caller.timezone))
        verdict = await self._verdict(replace(finding, confidence=_CONFIDENCE, names=names_in(parts)))
        async with database.transaction(caller.owner) as tx:
            keeper = Keeper(tx, caller.owner, self._asking, self.settings.privacy.keeps_sensitive, author="agent")
            if not (kept := await keeper.keep(verdict)):
                raise RequestError("That is a private matter, and this gateway is set to keep none.")
            if kept.project:
                await projects.note(tx, caller.owner, kept.project, caller.project_marks, self.now)
            replaced = await MEMORIES.by_id(tx, caller.owner, [memory.id for memory, _ in verdict.replaced])
        await self.forgetter.freshness.publish(caller.owner, [("memory", seq) for seq in keeper.changed])
        return kept, kept.id not in (one.id for one in verdict.twins), replaced

    async def _verdict(self, finding: Finding) -> Verdict:
        """An agent retells in its own words what the user has just said, which mining may have kept already."""
        owner, models, database = self.caller.owner, self.forgetter.models, self.forgetter.search.database
        mined = await links.items_from(database, owner, [self.turn]) if self.turn else []
        for known in await MEMORIES.by_id(database, owner, mined):
            pair = undated(finding.text), undated(known.text)
            [compared] = await models.compare([pair], "mining")
            if (known.status, known.author) == ("active", "miner") and rewords(
                *pair, compared, await models.cosine(*pair)
            ):
                return Verdict(finding, twins=[known])
        return await self.forgetter.reconciler.verdict(owner, self._asking, finding)

    async def forget(self, id: str) -> None:
        owner, database = self.caller.owner, self.forgetter.search.database
        found = await MEMORIES.get(database, owner, id) or await MESSAGES.get(database, owner, id)
        if not found or found.scope not in ("", self.caller.scope):
            raise RequestError("No memory or quote has that id: see search_memory.")
        if found.scope != self.caller.scope:
            raise RequestError("That is shared by all scopes, and cannot be forgotten from within one.")
        if isinstance(found, Memory) and not found.from_chat:
            raise RequestError("The operator set that, and only they or the user's own page can delete it.")
        # The user's own request may have been carried out already.
        if found.status == "deleted" if isinstance(found, Memory) else found.hidden:
            return
        await self.forgetter.freshness.catch_up(owner, self.now)
        # With no turn to say who asks, it is the user, under whatever name they spoke.
        name = self.turn.name if self.turn else found.speaker if isinstance(found, Memory) else found.name
        targets = await self.forgetter.all_of(owner, found, self.settings)
        targets = targets.within_reach(replace(self._asking, name=name), self.settings)
        if id not in {memory.id for memory, _ in targets.memories} | {message.id for message in targets.messages}:
            raise RequestError("Someone else in the conversation said that, and only they can have it forgotten.")
        async with database.transaction(owner) as tx:
            keeper = Keeper(tx, owner, self._asking, self.settings.privacy.keeps_sensitive, author="agent")
            await remove(keeper, targets)

    @property
    def _asking(self) -> Message:
        """In the place of the message that mining would have read. With no stored turn it has no id."""
        caller = self.caller
        unstored = Message(id="", conversation="", turn=0, role="user", content="", fingerprint="", created_at=self.now)
        return replace(self.turn or unstored, scope=caller.scope, project=caller.project, created_at=self.now)
