"""Storing records. A record with no id gets one from its content, so importing twice adds nothing."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from cachetools import LRUCache

from gateway.domain.caller import MAX_ID_LENGTH, Owner
from gateway.domain.edits import Edit
from gateway.domain.memories import Instruction, Memory
from gateway.domain.messages import Conversation, Message, WorkingMemory
from gateway.domain.orders import Order
from gateway.domain.projects import Project
from gateway.domain.removals import Removal
from gateway.language.text import digest
from gateway.memory import deletion
from gateway.memory.projects import called
from gateway.settings import Settings
from gateway.storage import conversations, jobs, links, memories, messages, projects, working_memories
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session
from gateway.storage.edits import EDITS
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
from gateway.storage.projects import PROJECTS
from gateway.storage.removals import REMOVALS
from gateway.storage.working_memories import WORKING_MEMORIES
from gateway.transcript.fingerprints import fingerprint, trail
from gateway.transcript.stored_form import stored_call, stored_metadata, stored_text
from gateway.transfer.records import (
    ConversationRecord,
    CustomInstructions,
    EditRecord,
    InstructionRecord,
    MemoryRecord,
    MessageRecord,
    OrderRecord,
    ProjectRecord,
    Record,
    RemovalRecord,
    Retirement,
    WorkingMemoryRecord,
)

# Conversations whose place in the file is kept in memory. Others are picked up again from the database.
_OPEN_THREADS = 10_000


@dataclass(slots=True)
class _Thread:
    """How far the file has come in one conversation."""

    last: str | None
    turn: int
    # A conversation record named the head, so messages do not move it.
    has_head: bool = False
    last_in_file: str = ""
    humans: tuple[str, str, str] = ("", "", "")  # fingerprints: the first, the previous, this turn's
    step: int = 0


class RecordWriter:
    def __init__(self, owner: Owner, settings: Settings, now: datetime) -> None:
        self._owner, self._settings, self._now = owner, settings, now
        self._threads = LRUCache[str, _Thread](_OPEN_THREADS)

    async def add(self, tx: Session, record: Record) -> bool:
        """Whether it was new."""
        if isinstance(record, ProjectRecord):
            return await PROJECTS.insert(tx, self._owner, Project(**self._values(record, Project))) is not None
        if isinstance(record, ConversationRecord):
            return await self._conversation(tx, record)
        if isinstance(record, MessageRecord):
            return await self._message(tx, record)
        if isinstance(record, WorkingMemoryRecord):
            id, fields = (
                working_memories.id_for(record.scope, record.conversation),
                stored_metadata(record.fields, self._settings),
            )
            notes = WorkingMemory(**self._values(record, WorkingMemory, id=id, fields=fields))
            return await WORKING_MEMORIES.insert(tx, self._owner, notes) is not None
        if isinstance(record, OrderRecord):
            return await self._order(tx, record)
        if isinstance(record, RemovalRecord):
            removal = await REMOVALS.insert(tx, self._owner, Removal(**self._values(record, Removal)))
            for message in record.messages:
                if removal and removal.status == "removed":
                    await links.add(tx, self._owner, removal, message, "hides")
            return removal is not None
        if isinstance(record, EditRecord):
            quote, earlier = self._text(record.quote), stored_metadata({**record.earlier}, self._settings)
            edit = Edit(**self._values(record, Edit, quote=quote, earlier=earlier))
            return await EDITS.insert(tx, self._owner, edit) is not None
        if isinstance(record, Retirement):
            return await self._retire(tx, record)
        if isinstance(record, CustomInstructions):
            return await self._customize(tx, record)
        assert isinstance(record, MemoryRecord | InstructionRecord)
        return await self.add_item(tx, record) is not None

    async def add_item(self, tx: Session, record: MemoryRecord | InstructionRecord) -> Memory | Instruction | None:
        text = self._text(record.text)
        if record.project:
            record = record.model_copy(
                update={"project": called(record.project, await projects.known(tx, self._owner))}
            )
            await projects.note(tx, self._owner, record.project, (), self._now)
        key = digest(record.scope, text, record.category, str(record.created_at or ""), *filter(None, [record.project]))
        item: Memory | Instruction | None
        if isinstance(record, MemoryRecord):
            values = self._values(record, Memory, id=record.id or f"mem_{key}", text=text)
            values |= {"quote": self._text(record.quote), "hints": tuple(map(self._text, record.hints))}
            values["wordings"] = tuple(map(self._text, record.wordings))
            item = await memories.add(tx, self._owner, Memory(**values))
        else:
            key = digest(key, *record.context_hints)
            hints = tuple(self._text(hint) for hint in record.context_hints)
            values = self._values(record, Instruction, id=record.id or f"ins_{key}", text=text, context_hints=hints)
            item = await INSTRUCTIONS.insert(tx, self._owner, Instruction(**values))
        if item:
            for message in record.messages:
                await links.add(tx, self._owner, item, message, "source")
            for message in record.used_in if isinstance(record, MemoryRecord) else ():
                await links.add(tx, self._owner, item, message, "use")
        return item

    async def _retire(self, tx: Session, record: Retirement) -> bool:
        memory = await MEMORIES.get(tx, self._owner, record.id)
        # What someone has corrected here since is theirs.
        if not memory or memory.status != "active" or memory.author != "miner":
            return False
        await MEMORIES.update(tx, self._owner, memory.id, superseded_by=record.superseded_by)
        await deletion.set_status(tx, self._owner, memory, record.status)
        # It has gone back to a text that it had before.
        successor = await MEMORIES.get(tx, self._owner, record.superseded_by)
        if successor and successor.status == "superseded" and successor.author == "miner":
            await memories.change(tx, self._owner, successor, status="active", superseded_by=None)
        return True

    async def _customize(self, tx: Session, record: CustomInstructions) -> bool:
        """Only the newest hold, in whatever order the files come."""
        is_new, at = await self.add_item(tx, record) is not None, record.created_at or self._now
        rest = "AND source = ? AND author = ? AND status IN ('active', 'superseded') ORDER BY seq"
        known = await INSTRUCTIONS.select(tx, self._owner, rest, record.source, record.author)
        dates = {one.id: max(at, one.updated_at) if one.id == record.id else one.updated_at for one in known}
        newest = max(reversed(dates), key=dates.__getitem__, default="")
        for one in known:
            status = "active" if one.id == newest else "superseded"
            await INSTRUCTIONS.update(tx, self._owner, one.id, status=status, updated_at=dates[one.id])
        return is_new

    async def _order(self, tx: Session, record: OrderRecord) -> bool:
        text, cue = (self._text(text) for text in (record.text, record.cue))
        order = await ORDERS.insert(tx, self._owner, Order(**self._values(record, Order, text=text, cue=cue)))
        for message in record.used_in:
            if order:
                await links.add(tx, self._owner, order, message, "use")
        return order is not None

    async def _conversation(self, tx: Session, record: ConversationRecord) -> bool:
        title, summary = (self._text(text) for text in (record.title, record.summary))
        values = self._values(
            record,
            Conversation,
            title=title,
            summary=summary,
            metadata=stored_metadata(record.metadata, self._settings),
        )
        added = await CONVERSATIONS.insert(tx, self._owner, Conversation(**values))
        if added:
            self._threads[record.id] = _Thread(None, 0, has_head=record.head is not None)
        return added is not None

    async def _message(self, tx: Session, record: MessageRecord) -> bool:
        thread = self._threads.get(record.conversation) or await self._thread(tx, record)
        self._threads[record.conversation] = thread
        content = stored_text(record.role, record.content, self._settings)
        calls = tuple(stored_call(call, self._settings) for call in record.tool_calls)
        if record.role == "user":
            own = fingerprint("user", content)
            thread.humans, thread.step = (thread.humans[0] or own, thread.humans[2], own), 0
        else:
            own = fingerprint(record.role, content, calls, thread.humans[2], thread.step)
            thread.step += 1
        # Without a time, equal messages differ only by what they follow.
        when = str(record.created_at or "")
        id = record.id or f"msg_{digest(record.conversation, thread.last_in_file, own, record.name, when)}"
        parent, turn = record.parent, record.turn
        if turn is None:
            parent, turn = parent or thread.last, thread.turn + (record.role == "user")
        values = self._values(record, Message, id=id, parent=parent, turn=turn, content=content, tool_calls=calls)
        values["name"] = self._text(record.name)[:MAX_ID_LENGTH]
        if not record.fingerprint:
            values |= {"fingerprint": own, "trail": trail(*thread.humans[:2], turn)}
        message = await messages.add(tx, self._owner, Message(**values))
        if message and not thread.has_head:
            await conversations.advance(tx, self._owner, message.conversation, id, message.created_at)
        if message and not message.mined and message.role != "tool":
            await jobs.add(tx, self._owner, "mine", message, bulk=True)
        known = message or await MESSAGES.get(tx, self._owner, id)
        thread.last, thread.last_in_file, thread.turn = id, id, known.turn if known else turn
        return message is not None

    async def _thread(self, tx: Session, record: MessageRecord) -> _Thread:
        at = record.created_at or self._now
        new = Conversation(
            id=record.conversation,
            scope=record.scope,
            project=record.project,
            agent=record.agent,
            created_at=at,
            updated_at=at,
        )
        stored = await CONVERSATIONS.insert(tx, self._owner, new) or await CONVERSATIONS.get(tx, self._owner, new.id)
        head = await MESSAGES.get(tx, self._owner, stored.head if stored else None)
        if head:
            return _Thread(head.id, head.turn)
        # An export names each head before it brings the message.
        return _Thread(None, 0, has_head=bool(stored and stored.head and record.fingerprint))

    def _text(self, text: str) -> str:
        return stored_text("user", text, self._settings)

    def _values(self, record: Record, row: type[Any], **changed: Any) -> dict[str, Any]:
        values = {field.name: getattr(record, field.name) for field in fields(row) if field.name != "seq"}
        values["created_at"] = record.created_at or self._now
        if "updated_at" in values:
            values["updated_at"] = values["updated_at"] or values["created_at"]
        return values | changed
