"""Mining one stored message."""

from gateway.domain.memories import Memory
from gateway.language.text import digest, folded
from gateway.memory.stores import Stores
from gateway.mine.statements import statements
from gateway.settings import Settings
from gateway.storage import changes, jobs, links, memories
from gateway.storage.jobs import Job
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES


async def mine(stores: Stores, job: Job, settings: Settings) -> None:
    owner = job.owner
    message = await MESSAGES.get(stores.database, owner, job.subject)
    changed: list[tuple[changes.Kind, int]] = []
    async with stores.database.transaction() as tx:
        if not await jobs.claim(tx, job) or message is None:
            return
        await MESSAGES.update(tx, owner, message.id, mined=True)
        for text, category in statements(message.content) if message.role == "user" else ():
            at, id = message.created_at, f"mem_{digest(message.scope, folded(text))}"
            new = Memory(
                id=id, scope=message.scope, text=text, category=category, confidence=0.9,
                source="extracted_from_chat", created_at=at, updated_at=at,
            )  # fmt: skip
            if memory := await memories.add(tx, owner, new) or await MEMORIES.get(tx, owner, id):
                await memories.change(tx, owner, memory, status="active", updated_at=max(at, memory.updated_at))
                await links.add(tx, owner, memory, message.id, "source")
                changed.append(("memory", memory.seq))
    if message.role == "user" and not job.bulk:
        with stores.faults.guard("indexing"):
            await stores.indexer.hurry(owner, [*changed, ("message", message.seq)])
