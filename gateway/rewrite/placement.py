"""Where the block goes. Once there is a prompt cache to protect, a conversation only grows at its end."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from gateway.domain.additions import Addition, Insertions, Sent
from gateway.domain.caller import Caller
from gateway.domain.recall import Recollection
from gateway.language.text import tokens
from gateway.rewrite.append_only import still_standing, unseen
from gateway.rewrite.block import enclosed
from gateway.rewrite.layout import Layout
from gateway.rewrite.packing import pack
from gateway.rewrite.visible_text import VisibleText
from gateway.runtime.threads import off_loop
from gateway.settings import Settings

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


def still_fitting(sent: Sent | None, layout: Layout, settings: Settings) -> Sent | None:
    """At the cap the block is built anew, at the cost of the cache."""
    needed = tokens(sent.text) + (0 if sent.own else _LEAST_TURN) if sent else 0
    return sent if layout.prompt.provider_keeps or needed <= min(layout.room, settings.prompt.max_added) else None


def replay(sent: Sent | None, layout: Layout) -> Placed:
    if not sent:
        return Placed()
    system = "" if layout.prompt.provider_keeps else sent.system
    nothing_new = Addition(since_turn=sent.since_turn, turns_sent=len(layout.turns))
    return Placed(sent.own or nothing_new, layout.insertions(system, dict(sent.after)))


async def place_block(
    found: Recollection, sent: Sent | None, layout: Layout, caller: Caller, settings: Settings, now: datetime
) -> Placed:
    return await off_loop(layout.is_large, lambda: _placed(found, sent, layout, caller, settings, now))


def _placed(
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
    if turns and (sent or caller.placement == "user" or prompt.follows or layout.began_without_us):
        in_system, in_message = "", text
    elif layout.append_only:
        in_system, in_message = enclosed(addition.stable), enclosed(addition.per_turn) if turns else ""
    if sent and not sent.since_turn:
        # What came before the first turn is stored with it.
        in_system, addition = sent.system, replace(addition, shown=(*sent.shown, *addition.shown))
    since_turn = (sent and sent.since_turn) or found.turn
    addition = replace(
        addition, in_system=in_system, in_message=in_message, since_turn=since_turn, turns_sent=len(turns)
    )
    earlier = replay(sent, layout).insertions
    new = layout.insertions(in_system, {len(turns) - 1: in_message} if in_message else {})
    return Placed(addition, Insertions(earlier.system or new.system, {**earlier.after, **new.after}))
