"""A cache of what every request of a user needs, whatever its topic."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from cachetools import TTLCache

from gateway.domain.caller import Owner
from gateway.domain.memories import Category, Instruction, Memory
from gateway.domain.orders import Order
from gateway.domain.projects import Project, Reach
from gateway.ids import owner_key
from gateway.memory.profile import profile
from gateway.storage import instructions, memories, messages, orders, projects, revisions
from gateway.storage.database import Database

LIFETIME = 300.0
_MOST_USERS, _MOST_VIEWS, _CORE, _BRIEF = 2000, 4, 30, 150
# With how many memories of each category are wanted.
_View = tuple[Reach, tuple[tuple[Category, int], ...]]


@dataclass(frozen=True, slots=True)
class UserState:
    instructions: list[Instruction] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    profile: list[Memory] = field(default_factory=list)
    # What is known of the project, and all of the user's projects.
    brief: list[Memory] = field(default_factory=list)
    projects: list[Project] = field(default_factory=list)
    speakers: dict[str, str] = field(default_factory=dict)
    revision: frozenset[str] = frozenset()
    loaded_at: float = 0.0


class UserCache:
    """An entry is checked against the user's revision on each use, so no write can leave it stale."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._users = TTLCache[Owner, dict[_View, UserState]](_MOST_USERS, LIFETIME)
        self.hits = self.misses = 0

    async def get(self, owner: Owner, reach: Reach, limits: Mapping[Category, int]) -> UserState:
        view, revision = (reach, tuple(limits.items())), await revisions.current(self._database, owner)
        cached = self._users.get(owner, {}).get(view)
        if cached and cached.revision == revision and time.monotonic() - cached.loaded_at < LIFETIME:
            self.hits += 1
            return cached
        self.misses += 1
        return await self._load(owner, view, revision)

    async def write_through(self, owner: Owner) -> None:
        """After a write, so that the user's next request does not pay for loading."""
        if views := self._users.get(owner):
            revision = await revisions.current(self._database, owner)
            for view in [view for view, state in views.items() if state.revision != revision]:
                await self._load(owner, view, revision)

    def forget(self, keys: set[str]) -> None:
        # What is an app's own is in the state of each of its users.
        for owner in [one for one in self._users if keys & {owner_key(one), owner_key(one.everyone)}]:
            self._users.pop(owner, None)

    async def _load(self, owner: Owner, view: _View, revision: frozenset[str]) -> UserState:
        database, (reach, limits) = self._database, view
        state = UserState(revision=revision, loaded_at=time.monotonic())
        # With no revision, nothing was ever written.
        if revision:
            state.instructions.extend(await instructions.in_force(database, owner, reach))
            state.orders.extend(await orders.still_open(database, owner, reach, datetime.now(UTC)))
            state.memories.extend(await memories.leading(database, owner, reach, dict(limits)))
            state.profile.extend(profile(await memories.at_the_core(database, owner, reach, _CORE)))
            state.brief.extend(await memories.of_project(database, owner, reach, _BRIEF) if reach.project else ())
            state.projects.extend(await projects.known(database, owner))
            state.speakers.update(await messages.speakers(database, owner))
        others = [(known, kept) for known, kept in self._users.pop(owner, {}).items() if known != view]
        self._users[owner] = dict([*others, (view, state)][-_MOST_VIEWS:])
        return state
