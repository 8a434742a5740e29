"""What the gateway already sent upstream in this conversation, and must send again just as it was."""

from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from cachetools import TTLCache

from gateway.domain.additions import Addition, Run, Sent
from gateway.domain.caller import Caller, Owner
from gateway.domain.memories import Instruction, Memory
from gateway.domain.messages import Message, Place
from gateway.domain.orders import Order
from gateway.domain.prompts import Prompt
from gateway.ids import owner_key
from gateway.language.text import digest
from gateway.storage import additions
from gateway.storage.database import Session
from gateway.storage.instructions import INSTRUCTIONS
from gateway.storage.memories import MEMORIES
from gateway.storage.messages import MESSAGES
from gateway.storage.orders import ORDERS
from gateway.storage.table import Table
from gateway.transcript.turns import StoredTurns

Row = TypeVar("Row", Memory, Message, Instruction, Order)
# Turns, and seconds since their last step.
_MOST_HELD, _HELD_FOR = 2000, 3600


class Unrecorded:
    """The additions to turns that are not stored, such as a sub-agent's. Their next step must find them unchanged."""

    def __init__(self) -> None:
        self._runs = TTLCache[str, Run](_MOST_HELD, _HELD_FOR)

    def hold(self, caller: Caller, prompt: Prompt, turns: StoredTurns, sent: Sent | None, addition: Addition) -> None:
        mark = turns.human(turns.newest).fingerprint if turns.turns else ""
        earlier = sent.run if sent and sent.since_turn else ()
        self._runs[turn_key(caller, prompt, turns, turns.newest)] = (
            sent.run if sent and sent.own else (*earlier, (mark, addition))
        )

    def find(self, caller: Caller, prompt: Prompt, turns: StoredTurns) -> tuple[Run, bool]:
        """With whether it ends in the newest turn."""
        steps = turns.turns[-1].steps if turns.turns else [one for one in prompt.messages if one.role == "assistant"]
        # A turn's first request starts afresh: the same words may open another conversation, hours later.
        if steps and (run := self._runs.get(turn_key(caller, prompt, turns, turns.newest))):
            return run, True
        return self._runs.get(turn_key(caller, prompt, turns, turns.newest - 1), ()) if turns.turns else (), False

    def forget(self, keys: set[str]) -> None:
        for key in [key for key in self._runs if not keys.isdisjoint(key.split())]:
            self._runs.pop(key, None)


def turn_key(caller: Caller, prompt: Prompt, turns: StoredTurns, at: int) -> str:
    """Turn -1 is what comes before any person's words, such as the summary after a compaction."""
    first = next((one.text for one in prompt.messages if one.role == "user"), "")
    turn = (turns.human(at).fingerprint, turns.trail(at)) if at >= 0 else (first,)
    place = digest(*caller.reach, caller.agent, caller.conversation or "", *turn)
    return f"{owner_key(caller.owner)} {owner_key(caller.owner.everyone)} {place}"


async def recorded(
    session: Session, caller: Caller, place: Place, turns: StoredTurns, provider_keeps: bool
) -> tuple[Run, bool]:
    """With whether it ends in the newest turn."""
    own = await additions.of_message(session, caller.owner, place.human.id) if place.human else None
    # A side call about the same message, with less history, has a layout of its own.
    again = own is not None and (provider_keeps or own.turns_sent == len(turns.turns))
    run = await additions.run_to(session, caller.owner, place.human.id if place.human and again else place.parent)
    is_visible = all(scope in ("", caller.scope) for scope, _, _ in run)
    return tuple((mark, addition) for _, mark, addition in run if is_visible), again


async def already_sent(
    session: Session, caller: Caller, run: Run, again: bool, turns: StoredTurns, provider_keeps: bool, now: datetime
) -> Sent | None:
    """None where the block must be built anew: at the start, after compaction, or after a deletion."""
    if not run:
        return None
    # Where the provider keeps the history, it has the earlier additions, and only this turn's can be sent again.
    resent = run[len(run) - again :] if provider_keeps else run
    after = _placed(resent, turns, again)
    if after is None:
        return None
    shown: dict[str, None] = {}
    for _, addition in run:
        shown = {id: None for id in (*shown, *addition.shown) if id not in addition.retracted}
    sent = Sent(
        system=run[0][1].in_system,
        after=after,
        text="\n".join(text for _, one in run for text in (one.in_system, one.in_message)),
        shown=frozenset(shown),
        since_turn=run[0][1].since_turn if run[0][0] else 0,
        own=run[-1][1] if again else None,
        run=run,
    )
    ever_shown = {id for _, addition in run for id in addition.shown}
    return await _with_changes(session, caller, sent, ever_shown, now)


def _placed(run: Run, turns: StoredTurns, again: bool) -> dict[int, str] | None:
    """Each addition by the request's turn that it follows. The request may also hold turns that were never stored."""
    after, at = {}, turns.newest - (not again)
    for mark, addition in reversed([one for one in run if one[0]]):
        while at >= 0 and turns.human(at).fingerprint != mark:
            at -= 1
        if at < 0:
            return None
        if addition.in_message:
            after[at] = addition.in_message
        at -= 1
    return after


async def _with_changes(session: Session, caller: Caller, sent: Sent, ids: set[str], now: datetime) -> Sent | None:
    owner, left = caller.owner, set(ids)

    async def find(table: Table[Row], whose: Owner) -> list[Row]:
        rows = await table.by_id(session, whose, left) if left else []
        left.difference_update(row.id for row in rows)
        return rows

    memories, quoted = await find(MEMORIES, owner), await find(MESSAGES, owner)
    given = [*await find(INSTRUCTIONS, owner), *await find(INSTRUCTIONS, owner.everyone)]
    orders = await find(ORDERS, owner)
    # Deleting drops the additions too, but not that of a request which was under way at the time.
    if left or any(memory.status == "deleted" for memory in memories) or any(message.hidden for message in quoted):
        return None
    withdrawn = {row.id: row.text for row in given if row.status != "active" or not row.enabled}
    withdrawn |= {row.id: row.text for row in orders if row.kind == "condition" and row.status != "waiting"}
    outdated = {memory.id: memory.text for memory in memories if memory.status_at(now) in ("superseded", "expired")}
    return replace(
        sent,
        outdated={id: text for id, text in outdated.items() if id in sent.shown},
        withdrawn={id: text for id, text in withdrawn.items() if id in sent.shown},
    )
