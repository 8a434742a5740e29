"""Making one user of two. Ids are unique only within a user, so what both have is either united or renamed."""

import json
from collections import ChainMap
from dataclasses import dataclass
from functools import partial
from typing import Any

from gateway.domain.caller import Owner
from gateway.domain.errors import RequestError, StoreError
from gateway.domain.messages import Message, Place
from gateway.memory import deletion
from gateway.memory.renaming import ITEMS, Renames, renamed
from gateway.runtime import counting
from gateway.storage import changes, counts, locks, memory_keys, merging, projects, revisions, users
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session
from gateway.storage.merging import Values
from gateway.storage.messages import MESSAGES
from gateway.storage.migrations import tables
from gateway.storage.projects import PROJECTS

# Made anew for the kept user, and not moved. A link to the other's page ends with them.
_DERIVED = ("changes", "memory_keys", "revisions", "passes")
# Two rows that agree in these columns are one, whatever their ids. A table comes after those that it names.
_ALIKE = {
    "memories": "scope project speaker text status",
    "instructions": "scope project conversation text context_hints enabled status",
    "orders": "scope project conversation message text cue due_turn due_at status",
    "removals": "message status memories instructions orders messages remainders",
    "edits": "message item action earlier status",
}


@dataclass(frozen=True, slots=True)
class Merged:
    # Rows, by table.
    moved: dict[str, int]
    already_there: dict[str, int]
    # The conversations that got another id.
    renamed: dict[str, str]


async def merge(tx: Session, kept: Owner, other: Owner) -> Merged:
    if not await users.exists(tx, other):
        raise RequestError("No user has the id in 'from': see GET /users.", 404, "not_found")
    return await _Merge(tx, kept, other, await changes.log_merge(tx, kept, other)).run()


async def follow(tx: Session, owner: Owner, place: Place, noted: int) -> tuple[Owner, Place]:
    """Where a turn belongs, if its user was merged into another while it was under way."""
    if not (found := await changes.merge_since(tx, owner, noted)):
        return owner, place
    number, kept = found
    await locks.take_too(tx, kept)
    if await changes.merge_since(tx, owner, noted) != found:
        raise StoreError("the user was erased or merged again while their turn was stored")

    async def now(id: str | None) -> Message | None:
        return await MESSAGES.get(tx, kept, id and renamed(id, number)) or await MESSAGES.get(tx, kept, id)

    parent, step = await now(place.parent), await now(place.resume_from)
    human = await now(place.human.id) if place.human else None
    if known := parent or human:
        conversation = known.conversation
    else:
        is_taken = await CONVERSATIONS.get(tx, kept, place.conversation)
        conversation = renamed(place.conversation, number) if is_taken else place.conversation
    return kept, Place(
        conversation, place.turn, parent.id if parent else None, human, step.id if step else None, place.steps_stored
    )


class _Merge:
    def __init__(self, tx: Session, kept: Owner, other: Owner, number: int) -> None:
        self._tx, self._kept, self._other, self._number = tx, kept, other, number
        self._renames = Renames()

    async def run(self) -> Merged:
        tx, kept, other = self._tx, self._kept, self._other
        movable = [table for table in tables() if table not in _DERIVED]
        await self._conversations()
        await self._messages()
        for table in _ALIKE:
            await self._items(table)
        await self._working_memories()
        await self._projects()
        await self._spending()
        for table in set(movable) - {"conversations", "messages", "working_memories", "projects", *_ALIKE}:
            if "id" in merging.columns(table):
                pairs = await self._with_one_id(table)
                await self._rename(table, [its["id"] for ours, its in pairs if ours != self._renames.apply(table, its)])

        await self._counts()

        last_message, last_memory = [await users.last_number(tx, table, kept) for table in ("messages", "memories")]
        merged = Merged({}, {}, self._renames.of["conversations"])
        for table in movable:
            rows = await merging.move(tx, table, other, kept, partial(self._renames.apply, table))
            merged.moved[table], merged.already_there[table] = rows
        await users.remove(tx, other)
        await memory_keys.put_after(tx, kept, last_memory)
        await changes.log_after(tx, kept, last_message, last_memory)
        await revisions.renew(tx, kept)
        return merged

    async def _conversations(self) -> None:
        """One conversation, if one user's holds all of the other's. As branches, one would replace the other."""
        apart = []
        for ours, its in await self._with_one_id("conversations"):
            said, its_said = [await merging.said_in(self._tx, who, its["id"]) for who in (self._kept, self._other)]
            if said and its_said:
                is_one = said <= its_said or its_said <= said
            else:
                is_one = said == its_said and ours["title"] == its["title"]
            if not is_one or any(ours[name] != its[name] for name in ("scope", "project", "status")):
                apart.append(its["id"])
                continue
            longer = its if said < its_said else ours
            united = {name: longer[name] for name in ("id", "head", "summary", "updated_at")}
            united["title"] = ours["title"] or its["title"]
            united["metadata"] = _united(its["metadata"], ours["metadata"])
            await self._update("conversations", united)
        await self._rename("conversations", apart)

    async def _messages(self) -> None:
        apart = []
        for ours, its in await self._with_one_id("messages"):
            if ours["conversation"] != its["conversation"] or its["conversation"] in self._renames.of["conversations"]:
                apart.append(its["id"])
            elif its["hidden"] and not ours["hidden"]:
                found = await MESSAGES.by_id(self._tx, self._kept, [ours["id"]])
                await deletion.set_hidden(self._tx, self._kept, found, True)
        await self._rename("messages", apart)

    async def _items(self, table: str) -> None:
        def likeness(row: Values) -> tuple[Any, ...]:
            return tuple(row[name] for name in _ALIKE[table].split())

        tx, apart = self._tx, []
        known: dict[tuple[Any, ...], dict[str, Values]] = {}
        for row in await merging.rows(tx, table, self._kept):
            known.setdefault(likeness(row), {})[row["id"]] = row
        taken = {id for one in {table, *ITEMS} for id in await merging.ids(tx, one, self._kept)}
        for its in await merging.rows(tx, table, self._other):
            if twins := known.get(likeness(self._renames.apply(table, its))):
                ours = twins.pop(its["id"], None) or twins.popitem()[1]
                self._renames.of[table][its["id"]] = ours["id"]
                if table in ("memories", "instructions"):
                    await self._update(table, _stronger(ours, its))
            elif its["id"] in taken:
                apart.append(its["id"])
        await self._rename(table, apart)

    async def _working_memories(self) -> None:
        """Field by field, the later one's."""
        known = {row["id"]: row for row in await merging.rows(self._tx, "working_memories", self._kept)}
        for its in await merging.rows(self._tx, "working_memories", self._other):
            if ours := known.get(self._renames.apply("working_memories", its)["id"]):
                earlier, later = sorted((its, ours), key=lambda row: row["updated_at"])
                await self._update("working_memories", later | {"fields": _united(earlier["fields"], later["fields"])})

    async def _projects(self) -> None:
        for _, row in await self._with_one_id("projects"):
            if its := await PROJECTS.get(self._tx, self._other, row["id"]):
                await projects.note(self._tx, self._kept, its.id, its.marks, its.created_at)

    async def _spending(self) -> None:
        known = {row["day"]: row for row in await merging.rows(self._tx, "spending", self._kept)}
        for its in await merging.rows(self._tx, "spending", self._other):
            if ours := known.get(its["day"]):
                both = ours | {name: ours[name] + its[name] for name in ("calls", "tokens")}
                await merging.update(self._tx, "spending", self._kept, "day", both)

    async def _counts(self) -> None:
        new_ids = ChainMap(*(self._renames.of[table] for table in ITEMS))
        await counts.add(self._tx, {self._kept: counting.with_ids(await counts.take(self._tx, self._other), new_ids)})

    async def _with_one_id(self, table: str) -> list[tuple[Values, Values]]:
        """The kept user's row, and the other's."""
        ours = await merging.with_ids_of(self._tx, table, self._kept, self._other)
        its = await merging.with_ids_of(self._tx, table, self._other, self._kept)
        return [(ours[id], its[id]) for id in its]

    async def _rename(self, table: str, ids: list[str]) -> None:
        owners = (self._kept, self._other) if ids else ()
        taken = {id for owner in owners for id in await merging.ids(self._tx, table, owner)}
        for id in ids:
            new = self._renames.of[table][id] = renamed(id, self._number, taken)
            taken.add(new)

    async def _update(self, table: str, row: Values) -> None:
        await merging.update(self._tx, table, self._kept, "id", row)


def _united(first: str, over_it: str) -> str:
    return json.dumps(json.loads(first) | json.loads(over_it))


def _stronger(ours: Values, its: Values) -> Values:
    """Of a memory or an instruction that both have. What the operator wrote stays the operator's."""
    most = ("updated_at", "confidence", "uses", "core", "priority")
    row = {"id": ours["id"]} | {name: max(ours[name], its[name]) for name in most if name in ours}
    row["created_at"] = min(ours["created_at"], its["created_at"])
    firmer = max(ours, its, key=lambda one: (one["author"] == "operator", one["author"] == "user"))
    row |= {"source": firmer["source"], "author": firmer["author"]}
    if "expires_at" in ours:
        ends = ours["expires_at"], its["expires_at"]
        row["expires_at"] = None if None in ends else max(ends)
        row["sensitive"] = ours["sensitive"] or its["sensitive"]
    return row
