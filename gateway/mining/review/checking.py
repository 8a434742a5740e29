"""Which of the model's items stand. Each is judged alone, by its quote and by the local models' second opinion."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gateway.domain.caller import Owner
from gateway.domain.findings import Directive, Finding, Retraction
from gateway.domain.memories import Instruction, Memory
from gateway.domain.readings import FORGETTING, TELLING
from gateway.language.dating import undated
from gateway.language.passages import THEN
from gateway.language.sentences import ASKING
from gateway.language.text import one_line
from gateway.mining import imported, standing
from gateway.mining.findings import LONGEST_MEMORY
from gateway.mining.forgetting import Forgetter, Targets
from gateway.mining.odds import by_chance, of_replacing
from gateway.mining.orders import timed_orders
from gateway.mining.reading import directive_of
from gateway.mining.reconciling import Reconciler, Verdict
from gateway.mining.review.form import Answer, Note, Pointer, Rule
from gateway.mining.review.known import Known
from gateway.mining.review.stretch import Turn
from gateway.mining.review.support import Source, locate, missing, share_in
from gateway.mining.review.wording import finding_of
from gateway.models.local import Models
from gateway.settings import Settings

# The chance that the reader must give to what the model says a part does. It seconds; it does not decide.
_MAY_TELL, _MAY_COMMAND = 0.02, 0.03
# The local models' odds under which they overrule the model: on a change, and on what is to be forgotten.
_MAY_REPLACE, _MAY_BE_MEANT = -5.0, -3.0
# From these the local result stands whatever the model says: a draft's confidence, and the odds of a change.
_SURE_DRAFT, _SURE_CHANGE = 0.92, 3.0
_MOST_MEANT, _COVERS = 4, 0.6


@dataclass(frozen=True, slots=True)
class Noted:
    source: Source
    verdict: Verdict
    # Memories that say no more than the note does, drafts first.
    same: Sequence[Memory]


@dataclass(frozen=True, slots=True)
class Plan:
    notes: list[Noted] = field(default_factory=list)
    removals: list[tuple[Source, Targets]] = field(default_factory=list)
    rules: list[tuple[Source, standing.Ruling]] = field(default_factory=list)
    mistakes: list[tuple[Source, Memory | Instruction]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Checker:
    models: Models
    reconciler: Reconciler
    forgetter: Forgetter

    async def plan(self, owner: Owner, answer: Answer, turns: Sequence[Turn], known: Known, settings: Settings) -> Plan:
        plan, open_turns = Plan(), [turn for turn in turns if not turn.message.hidden]
        for note in answer.notes:
            source = locate(note.quote, open_turns)
            if source and (noted := await self._note(owner, note, source, answer, open_turns, known, settings)):
                plan.notes.append(noted)
        for request in answer.forget:
            source = locate(request.quote, turns)
            if source and (targets := await self._meant(owner, request, source, known, settings)):
                plan.removals.append((source, targets))
        for rule in answer.rules if settings.instructions.learn else ():
            source = locate(rule.quote, open_turns)
            if source and (ruled := await self._rule(owner, rule, source, known)):
                plan.rules.append((source, ruled))
        for mistake in answer.mistakes:
            for item in known.numbered(mistake.known) if (source := locate(mistake.quote, open_turns)) else ():
                if source and await self._may_be_wrong(item, source, known):
                    plan.mistakes.append((source, item))
        plan.notes.sort(key=lambda noted: (noted.source.turn.message.created_at, noted.source.start))
        return plan

    async def _note(
        self,
        owner: Owner,
        note: Note,
        source: Source,
        answer: Answer,
        turns: Sequence[Turn],
        known: Known,
        settings: Settings,
    ) -> Noted | None:
        message, stop = source.turn.message, settings.stop_words
        memories = [one for one in known.items if isinstance(one, Memory)]
        if source.chance(*TELLING, "detail", "accept") < _MAY_TELL:
            return None
        if not (finding := await finding_of(self.models, note, source, turns, memories, settings)):
            return None
        # A draft can hold several facts, and gives way only if the notes on it have them all.
        siblings = [one for one in answer.notes if (its := locate(one.quote, turns)) and its.turn is source.turn]
        written, quoted = " ".join(one.text for one in siblings), " ".join(one.quote for one in siblings)
        same = []
        for draft in (one for one in memories if known.drafts.get(one.id) == message.id):
            words = undated(draft.text).rpartition(THEN)[2]
            is_covered = words.endswith(ASKING) or share_in(words, f"{quoted} {written}", stop) >= _COVERS
            is_whole = not finding.quote or (is_covered and not missing(words, f"{quoted} {written}"))
            if is_whole and max(share_in(source.quote, words, stop), share_in(words, source.quote, stop)) >= _COVERS:
                same.append(draft)
        for old in (one for one in known.memories(note.same) if one not in same and one.status == "active"):
            if share_in(undated(old.text), finding.text, stop) >= _COVERS and not missing(
                undated(old.text), finding.text
            ):
                [compared] = await self.models.compare([(finding.text, old.text)], "mining")
                same += [old] * (compared.replaces < _SURE_CHANGE)
        replaced = [
            (old, await self.reconciler.remainder(old, finding.text, lambda one: one.replaces))
            for old in known.memories(note.replaces)[:_MOST_MEANT]
            if old not in same and old.project in (finding.project_in(message), message.project)
            if old.status == "active" and old.updated_at < message.created_at
            if await self._of_replacing(finding, source, old) >= _MAY_REPLACE
        ]
        verdict = Verdict(finding) if same else await self.reconciler.verdict(owner, message, finding)
        return Noted(source, replace(verdict, replaced=replaced), same)

    async def _of_replacing(self, finding: Finding, source: Source, old: Memory) -> float:
        """By the user's words or by the note's, whichever speaks more for it."""
        pairs = [(undated(text), undated(old.text)) for text in (finding.text, source.text)]
        changes, odds = max(part.flags["change"] for part in source.parts), []
        for pair, compared in zip(pairs, await self.models.compare(pairs, "mining"), strict=True):
            lead = await self.models.cosine(*pair) - by_chance(())
            odds.append(of_replacing(compared, lead, changes, old.category, finding.category))
        return max(odds)

    async def _meant(self, owner: Owner, request: Pointer, source: Source, known: Known, settings: Settings) -> Targets:
        message, named = source.turn.message, known.numbered(request.known)[:_MOST_MEANT]
        of_facts, of_rules = source.chance(*FORGETTING), source.chance("unrule", "unrule-all", "forget", "rule")
        if not source.may_command:
            return Targets()
        described = Retraction("described", source.text, " ".join(part.topic for part in source.parts).strip())
        odds = await self.forgetter.odds(described, [undated(one.text) for one in named], settings)
        # "Don't keep that" describes nothing, and means what was just said.
        just_said = {message.id, *(one.id for one in source.turn.before)} if not described.topic else set()
        meant = [
            one
            for one, its in zip(named, odds, strict=True)
            if (of_facts if isinstance(one, Memory) else of_rules) >= _MAY_COMMAND
            if one.created_at <= message.created_at and (its >= _MAY_BE_MEANT or known.drafts.get(one.id) in just_said)
        ]
        facts = await self.forgetter.with_traces(
            owner, [m for m in meant if isinstance(m, Memory)], source.text, settings
        )
        rules = Targets(rules=tuple(one for one in meant if isinstance(one, Instruction)))
        targets = (facts + rules).within_reach(message, settings)
        return await imported.of_its_product(self.reconciler.search.database, owner, message, targets)

    async def _rule(self, owner: Owner, rule: Rule, source: Source, known: Known) -> standing.Ruling | None:
        """An instruction is only ever the user's own words."""
        message, text = source.turn.message, one_line(source.text).rstrip(",;，")
        rules = [one for one in known.items if isinstance(one, Instruction)]
        if not source.may_command or source.chance("rule") < _MAY_COMMAND or len(text) > LONGEST_MEMORY:
            return None
        # An order for a turn or a time is no instruction to offer.
        orders = timed_orders(text, (), message.created_at, message.turn).values() if message.origin else ()
        if not all(map(imported.is_lasting, orders)):
            return None
        given = next((one for one in rules if one.text in text or text in one.text), None)
        directive: Directive = replace(directive_of(source.parts[0]), text=text)
        if given:
            ruled = standing.Ruling(directive, given, ())
        else:
            ruled = await standing.ruling(self.reconciler.search.database, self.models, owner, message, directive)
        ended = [
            one
            for one in known.numbered(rule.replaces)
            if isinstance(one, Instruction) and one is not given and one.updated_at < message.created_at
            if await self.models.cosine(text, one.text) > 2 * by_chance(())
        ]
        return replace(ruled, rivals=[*{one.id: one for one in (*ruled.rivals, *ended)}.values()])

    async def _may_be_wrong(self, item: Memory | Instruction, source: Source, known: Known) -> bool:
        if isinstance(item, Instruction):
            return known.drafts.get(item.id) == source.turn.message.id and _least(source.turn, item.text, "rule") < 0.9
        if not known.is_displaced(item):
            return known.drafts.get(item.id) == source.turn.message.id and item.confidence < _SURE_DRAFT
        draft = next((one for one in known.items if one.id == item.superseded_by), None)
        if not isinstance(draft, Memory) or known.drafts[draft.id] != source.turn.message.id:
            return False
        return await self._of_replacing(Finding(draft.text, draft.category, 1), source, item) < _SURE_CHANGE


def _least(turn: Turn, text: str, act: str) -> float:
    """How sure the reader was of the parts that `text` was made of."""
    return min((part.acts[act] for part in turn.parts if one_line(part.text).rstrip(",;，") in text), default=1)
