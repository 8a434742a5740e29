"""Working out what a retraction means. It reaches only what this speaker said before it, within its reach."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gateway.domain.caller import Owner
from gateway.domain.findings import Retraction
from gateway.domain.memories import Instruction, Memory
from gateway.domain.messages import Message
from gateway.domain.orders import Order
from gateway.domain.projects import Reach
from gateway.language.dating import undated
from gateway.language.keywords import particulars, signed_words, terms
from gateway.language.markup import prose
from gateway.language.sentences import sentences
from gateway.memory.freshness import Freshness
from gateway.memory.mentions import is_an_aside, mentions
from gateway.memory.projects import named_in
from gateway.memory.search import Query, Search
from gateway.mining.odds import of_being_meant
from gateway.mining.reconciling import Reconciler
from gateway.models.local import Models
from gateway.settings import Settings
from gateway.storage import instructions, links, memories, messages, orders, projects
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES

# The chance that the likeliest one must have, beside the others and beside none of them being meant.
_LIKELIEST = 0.36
# Odds that must be passed: by any other, and by a message that left no memory.
_ANOTHER, _A_MESSAGE = 3, 0.5
# What people want forgotten is mostly private, or a plan. A rule is nearly always one of a few that they gave.
_IF_PRIVATE, _IF_A_PLAN, _IF_A_RULE = 0.3, 1.2, 2.5
_IF_ANOTHER = 5
_PLANS = ("goal", "decision", "event")
_CANDIDATES, _SENTENCES, _WHOLE = 24, 6, 250
Rule = Instruction | Order


@dataclass(frozen=True, slots=True)
class Targets:
    # Each with what else it said, which lives on.
    memories: tuple[tuple[Memory, Sequence[str]], ...] = ()
    rules: tuple[Rule, ...] = ()
    messages: tuple[Message, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.memories or self.rules or self.messages)

    def __add__(self, other: "Targets") -> "Targets":
        return Targets(self.memories + other.memories, self.rules + other.rules, self.messages + other.messages)

    def within_reach(self, asking: Message, settings: Settings) -> "Targets":
        theirs = (m for m in self.messages if m.role != "user" or m.name in ("", asking.name))
        return Targets(
            tuple(one for one in self.memories if _may_remove(one[0], asking)),
            self.rules if settings.instructions.learn else (),
            tuple(m for m in theirs if _is_earlier(m, asking)),
        )


@dataclass(frozen=True, slots=True)
class Forgetter:
    search: Search
    models: Models
    reconciler: Reconciler
    freshness: Freshness

    async def targets(self, owner: Owner, asking: Message, request: Retraction, settings: Settings) -> Targets:
        """Changes nothing, so a request can ask before its turn is stored."""
        database = self.search.database
        if not asking.project:
            asking = replace(asking, project=named_in([request.text], await projects.known(database, owner)))
        rules = await self._rules(owner, asking)
        if request.reach == "described":
            found = await self._described(owner, asking, request, rules, settings)
        elif request.reach == "all rules":
            found = Targets(rules=rules)
        elif request.reach == "all facts":
            # In every project.
            mined, said = (
                await memories.from_chat(database, owner, asking.scope),
                await messages.of_humans(database, owner, asking.scope),
            )
            found = Targets(tuple((memory, ()) for memory in mined), rules, tuple(said))
        elif request.topic and (described := await self._described(owner, asking, request, rules, settings)):
            found = described
        elif request.reach == "last message":
            said = [m for m in await messages.branch(database, owner, asking.parent, 4) if m.role == "user"][-1:]
            mined = await MEMORIES.by_id(database, owner, await links.items_from(database, owner, said))
            given = tuple(rule for rule in rules if said and rule.created_at == said[0].created_at)
            found = Targets(tuple((memory, ()) for memory in mined), given, tuple(said))
        else:
            return Targets(messages=(asking,))
        return found.within_reach(asking, settings)

    async def _rules(self, owner: Owner, asking: Message) -> tuple[Rule, ...]:
        database = self.search.database
        given = await instructions.from_chat(database, owner, Reach.of(asking))
        known: tuple[Rule, ...] = (
            # What is only offered is not in force here, so it is not what anyone wants stopped.
            *(one for one in given if asking.origin or not one.offered),
            *await orders.waiting(database, owner, Reach.of(asking)),
        )
        return tuple(
            one
            for one in known
            if one.conversation in ("", asking.conversation) and one.updated_at <= asking.created_at
        )

    async def _described(
        self, owner: Owner, asking: Message, request: Retraction, rules: Sequence[Rule], settings: Settings
    ) -> Targets:
        if rules and request.of_rules > 0.5 and not (request.topic or request.otherwise):
            # "Back to normal, please."
            given = sorted((rule for rule in rules if isinstance(rule, Instruction)), key=lambda rule: rule.updated_at)
            return Targets(rules=tuple(given[-1:]))
        odds = await self.odds(request, [rule.text for rule in rules], settings)
        taken = tuple(rules[at] for at in _meant([its + _IF_A_RULE * (2 * request.of_rules - 1) for its in odds]))
        if not taken and asking.project and request.of_rules > 0.5 and request.topic and not request.otherwise:
            return await self._conventions(owner, asking, request, settings)
        if (taken and request.of_facts < 0.5) or request.of_facts < 0.15:
            return Targets(rules=taken)
        return await self._facts(owner, asking, request, settings) or Targets(rules=taken)

    async def _conventions(self, owner: Owner, asking: Message, request: Retraction, settings: Settings) -> Targets:
        """A project's rules are among its memories."""
        near = await self.reconciler.nearest(owner, asking, request.topic, _CANDIDATES, 0)
        known = [m for m in near if m.project and m.category == "constraint" and _may_remove(m, asking)]
        odds = await self.odds(request, [memory.text for memory in known], settings)
        return await self.with_traces(owner, [known[at] for at in _meant(odds)], request.text, settings)

    async def _facts(self, owner: Owner, asking: Message, request: Retraction, settings: Settings) -> Targets:
        topic = request.topic or request.text
        await self.freshness.catch_up(owner, asking.created_at)
        near = [
            m for m in await self.reconciler.nearest(owner, asking, topic, _CANDIDATES, 0) if _may_remove(m, asking)
        ]
        odds = await self.odds(
            request, [undated(memory.text) for memory in near], settings, await self._told_in(owner, near)
        )
        doubt = 2 * (1 - request.of_facts)
        meant = [near[at] for at in _meant([its + _prior(m) - doubt for m, its in zip(near, odds, strict=True)])]
        said = await self._said(owner, asking, request, settings, _ANOTHER if meant else _A_MESSAGE + doubt)
        return Targets(messages=tuple(said)) + await self.with_traces(owner, meant, request.text, settings)

    async def all_of(self, owner: Owner, named: Memory | Message, settings: Settings) -> Targets:
        """For a request by id: the whole of it, and for a message all that was mined from it."""
        if isinstance(named, Memory):
            meant, said = [named], Targets()
        else:
            database, said = self.search.database, Targets(messages=(named,))
            meant = await MEMORIES.by_id(database, owner, await links.items_from(database, owner, [named]))
        return said + await self.with_traces(owner, meant, "", settings)

    async def with_traces(self, owner: Owner, meant: Sequence[Memory], asked: str, settings: Settings) -> Targets:
        """These memories, their other versions, and the messages and asides that give them away."""
        database = self.search.database
        found = {m.id: m for one in meant for m in (one, *await memories.lineage(database, owner, one))}
        said = await mentions(self.search, owner, list(found.values()), settings.stop_words)
        names = {name for memory in found.values() for name in particulars(undated(memory.text))}
        left = await MEMORIES.by_id(database, owner, await links.items_from(database, owner, said)) if said else []
        found |= {m.id: m for m in left if is_an_aside(m) and names & particulars(undated(m.text))}
        rest = {m.id: await self.reconciler.remainder(m, asked, lambda one: one.refers) for m in meant if asked}
        spared = tuple((m, rest.get(m.id, ()) if m.status == "active" else ()) for m in found.values())
        return Targets(spared, messages=tuple(said))

    async def odds(
        self, request: Retraction, texts: Sequence[str], settings: Settings, told_in: Sequence[str] = ()
    ) -> list[float]:
        """`told_in` has the whole message of each, which often says better what it was about."""
        topic = request.topic or request.text
        compared = await self.models.compare([(request.text, text) for text in texts], "mining")
        matters = [
            (await self.models.matter(topic, text) + await self.models.matter(topic, whole)) / 2
            for text, whole in zip(texts, told_in or texts, strict=True)
        ]
        # Single letters of a script with no spaces are too common to count.
        words = {term for term in terms(topic, settings.stop_words) if len(term) > 1}
        shared = [len(words.intersection(terms(text, settings.stop_words))) for text in texts]
        # "That I live in York" does not mean the home in Leeds. German gives every noun a capital.
        named = particulars(request.text) if self.models.tongue(request.text) == "english" else set()
        named &= set(signed_words(topic.replace("'", " ")))
        misses = [_IF_ANOTHER * bool(named - set(signed_words(text.replace("'", " ")))) for text in texts]
        return [
            of_being_meant(one, matter, count, bool(request.topic) and 0 < count == len(words)) - miss
            for one, matter, count, miss in zip(compared, matters, shared, misses, strict=True)
        ]

    async def _told_in(self, owner: Owner, known: Sequence[Memory]) -> list[str]:
        database = self.search.database
        sources = await links.messages_of(database, owner, [memory.id for memory in known], "source") if known else {}
        said = {m.id: m.content for m in await MESSAGES.by_id(database, owner, [ids[0] for ids in sources.values()])}
        wholes = (said.get(next(iter(sources[memory.id]), ""), "") for memory in known)
        return [text if 0 < len(text) <= _WHOLE else m.text for m, text in zip(known, wholes, strict=True)]

    async def _said(
        self, owner: Owner, asking: Message, request: Retraction, settings: Settings, least: float
    ) -> list[Message]:
        """Those that spoke of it, whether or not they left a memory."""
        topic = request.topic or request.text
        query = Query(
            await self.search.embedder.embed(topic, "mining"), dict.fromkeys(terms(topic, settings.stop_words), 1)
        )
        said = [
            (one.item, text)
            for one in await self.search.messages(owner, Reach.of(asking), query, _CANDIDATES // 3)
            if one.item.role == "user" and _is_earlier(one.item, asking)
            for text in sentences(prose(one.item.content))[:_SENTENCES]
        ]
        odds = await self.odds(request, [text for _, text in said], settings)
        return [said[at][0] for at in _meant(odds) if odds[at] >= least]


def _meant(odds: Sequence[float]) -> list[int]:
    """Versions of one fact do not count against each other: past `_ANOTHER`, each is plainly meant."""
    best = max(odds, default=0)
    is_clear = best >= _ANOTHER / 2 or math.exp(best) / (1 + sum(map(math.exp, odds))) >= _LIKELIEST
    return [at for at, its in enumerate(odds) if is_clear and (its == best or its >= max(_ANOTHER, best - 2))]


def _prior(memory: Memory) -> float:
    return _IF_PRIVATE * bool(memory.sensitive) + _IF_A_PLAN * (memory.category in _PLANS)


def _may_remove(memory: Memory, asking: Message) -> bool:
    is_theirs = memory.from_chat and (memory.speaker in ("", asking.name) or not asking.name)
    return (
        is_theirs
        and memory.status != "deleted"
        and memory.scope == asking.scope
        and memory.created_at <= asking.created_at
    )


def _is_earlier(message: Message, asking: Message) -> bool:
    return message.scope == asking.scope and message.created_at <= asking.created_at and message.id != asking.id
