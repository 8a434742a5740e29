"""Where the block goes. Once there is a prompt cache to protect, a conversation only grows at its end."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from gateway.domain.additions import Addition, Insertions, Sent
from gateway.domain.caller import Caller
from gateway.domain.prompts import Prompt, Turn, Utterance
from gateway.domain.recall import Recollection
from gateway.language.text import tokens
from gateway.rewrite.append_only import still_standing, unseen
from gateway.rewrite.block import enclosed
from gateway.rewrite.packing import pack
from gateway.rewrite.visible_text import VisibleText
from gateway.settings import Settings

# Providers cache no shorter prompt.
_CACHED_FROM = 1024
# Tokens that a turn needs at least, for its session state.
_LEAST_TURN = 60


@dataclass(frozen=True, slots=True)
class Placed:
    addition: Addition = field(default_factory=Addition)
    insertions: Insertions = field(default_factory=Insertions)

    @property
    def text(self) -> str:
        """What is new on this turn."""
        return "\n".join(filter(None, (self.addition.in_system, self.addition.in_message)))


@dataclass(frozen=True, slots=True)
class Layout:
    prompt: Prompt
    turns: Sequence[Turn]
    # The messages that the model will see, and the tokens that all additions together may take.
    seen: Sequence[Utterance]
    room: float
    append_only: bool

    def insertions(self, system: str, after: dict[int, str]) -> Insertions:
        """`after` is by turn. A message that only the provider holds has its addition already."""
        positions = {self.prompt.messages[self.turns[at].position].position: text for at, text in after.items()}
        return Insertions(system, {position: text for position, text in positions.items() if position is not None})


def is_append_only(caller: Caller, prompt: Prompt, size: float) -> bool:
    # A provider that keeps the history keeps our additions too, whatever the placement.
    return prompt.provider_keeps or (caller.placement == "auto" and (prompt.binds_prefix or size >= _CACHED_FROM))


def still_fits(sent: Sent, layout: Layout, settings: Settings) -> bool:
    """At the cap the block is built anew, at the cost of the cache."""
    needed = tokens(sent.text) + (0 if sent.own else _LEAST_TURN)
    return layout.prompt.provider_keeps or needed <= min(layout.room, settings.prompt.max_added)


def replay(sent: Sent, layout: Layout) -> Placed:
    system = "" if layout.prompt.provider_keeps else sent.system
    nothing_new = Addition(since_turn=sent.since_turn, turns_sent=len(layout.turns))
    return Placed(sent.own or nothing_new, layout.insertions(system, dict(sent.after)))


def place_block(
    found: Recollection, sent: Sent | None, layout: Layout, caller: Caller, settings: Settings, now: datetime
) -> Placed:
    prompt, turns = layout.prompt, layout.turns
    if prompt.provider_keeps and not (turns and turns[-1].is_sent):
        # The request holds only tool results, and nothing may come between them and their calls.
        return Placed()
    room = layout.room - (tokens(sent.text) if sent else 0)
    if room < caller.budget + caller.history_budget:
        budget = max(0, int(min(room, caller.budget)))
        caller = replace(caller, budget=budget, history_budget=max(0, int(room) - budget) if room - budget > 100 else 0)
    unwrapped = (turn.text for turn in turns if turn.text != prompt.messages[turn.position].text)
    standing = [still_standing(sent, settings.wording)] if sent else []
    held = VisibleText([*(message.text for message in layout.seen), *unwrapped, *standing])
    if sent:
        found, caller = unseen(found, caller, sent, settings.recall.memories)
    elif layout.append_only:
        # The block is sent in two parts, each with its own frame.
        caller = replace(caller, budget=max(0, caller.budget - int(tokens("\n\n" + enclosed(" "))) - 1))
    text, addition = pack(found, sent, held, caller, settings, now)

    in_system, in_message = text, ""
    if turns and (sent or caller.placement == "user" or prompt.follows):
        in_system, in_message = "", text
    elif turns and layout.append_only:
        in_system, in_message = enclosed(addition.stable), enclosed(addition.per_turn)
    since_turn = sent.since_turn if sent else found.turn
    addition = replace(
        addition, in_system=in_system, in_message=in_message, since_turn=since_turn, turns_sent=len(turns)
    )
    earlier = replay(sent, layout).insertions if sent else Insertions()
    new = layout.insertions(in_system, {len(turns) - 1: in_message} if in_message else {})
    return Placed(addition, Insertions(earlier.system or new.system, {**earlier.after, **new.after}))
