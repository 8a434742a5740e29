"""USER CONTEXT."""

from collections.abc import Collection, Sequence
from itertools import accumulate

from gateway.domain.memories import Memory
from gateway.domain.recall import ALWAYS, ON_TOPIC, PROFILE, Ranked
from gateway.language.dating import undated
from gateway.language.text import tokens
from gateway.rewrite.block import Section, inert
from gateway.rewrite.draft import Draft
from gateway.rewrite.lines import memory_note, opening
from gateway.rewrite.visible_text import VisibleText

# Tokens.
_SHORTEST_NOTE = 10
# A share of the budget.
_FOR_THE_PROFILE = 0.06
# A confidence.
_SURE = 0.9


class MemoryLines:
    def __init__(self, draft: Draft, ranked: Sequence[Ranked[Memory]]) -> None:
        self._draft, self._recipe = draft, draft.settings.modes[draft.caller.mode]
        # Each memory that is shown, to its place in the section.
        self.shown: dict[Memory, int] = {}
        # Tokens of mined memories that nothing in the request called for.
        self.unprompted_spent = 0.0
        self._offered = [(order, entry) for order, entry in enumerate(ranked) if entry.kept]

    def add(self) -> None:
        places = self._draft.settings.recall.memories
        on_topic = [offer for offer in self._offered if offer[1].reason == ON_TOPIC]
        # The shortest first, so that the most fit.
        always = sorted(
            (offer for offer in self._offered if offer[1].reason == ALWAYS), key=lambda o: len(o[1].item.text)
        )
        profile = [offer for offer in self._offered if offer[1].reason == PROFILE]
        costs = accumulate(tokens(entry.item.text) + _SHORTEST_NOTE for _, entry in profile)
        profile = profile[: max(1, sum(cost <= self._draft.share(_FOR_THE_PROFILE) for cost in costs))]
        for order, entry in [*on_topic[:2], *profile, *always, *on_topic[2:]]:
            counts = entry.reason == ON_TOPIC
            may = places or entry.reason == PROFILE or entry.item.category in self._recipe.always
            if may and self._add(order, entry.item, counts):
                places -= bool(places) and counts

    def beyond_the_best(self) -> list[Memory]:
        on_topic = [entry.item for _, entry in self._offered if entry.reason == ON_TOPIC]
        return [memory for memory in on_topic[1:] if memory in self.shown]

    def drop_doubtful(self) -> None:
        """Those that are shown only for their category, if the reader was not sure of them."""
        for memory in [entry.item for _, entry in self._offered if entry.reason == ALWAYS and entry.item in self.shown]:
            if memory.source == "extracted_from_chat" and memory.confidence < _SURE:
                self.give_way([memory])
                del self._draft.shown[memory.id]

    def give_way(self, memories: Collection[Memory]) -> None:
        """They still count as shown, since their words are."""
        for memory in list(memories):
            self._draft.block.remove(Section.USER, self.shown.pop(memory))

    def give_way_to(self, texts: Collection[str]) -> None:
        said = VisibleText(texts)
        self.give_way([memory for memory in self.shown if texts and said.has_text(undated(memory.text))])

    def _add(self, order: int, memory: Memory, on_topic: bool) -> bool:
        draft = self._draft
        is_unprompted = not on_topic and memory.source == "extracted_from_chat"
        left = self._recipe.always_budget - self.unprompted_spent
        if (is_unprompted and tokens(memory.text) + _SHORTEST_NOTE > left) or draft.held.has_text(undated(memory.text)):
            return False
        note = memory_note(memory, draft.now)
        who = f"{inert(memory.speaker[:40])}: " if memory.speaker else ""
        text = opening(memory.text, draft.block.room(Section.USER) - tokens(f"- {who} {note}"))
        line = f"- {who}{text} {note}"
        cost = tokens(line) if is_unprompted else 0
        if not text or cost > left or not draft.block.add(Section.USER, line, order):
            return False
        self.shown[memory], draft.shown[memory.id] = order, text
        self.unprompted_spent += cost
        return True
