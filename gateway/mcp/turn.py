"""Finding the turn in which the model made a tool call, where its chat passes through the proxy too."""

import asyncio
import json
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from gateway.dialects.content import decoded
from gateway.domain.caller import Caller, Owner
from gateway.domain.messages import Message
from gateway.domain.prompts import ToolCall
from gateway.storage import messages
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES

# A person may take a while to allow the call.
_WITHIN, _LOOKED_AT, _COMPARED = timedelta(minutes=30), 20, 200
# Seconds. The reply that is under way may be another conversation's, or may itself wait for this call.
_PATIENCE, _LOOK_EVERY = 5, 0.05


async def turn_that_called(
    session: Session, caller: Caller, tool: str, argument: str, is_answering: Callable[[Owner], bool]
) -> Message | None:
    """Its human message. Clients run a tool while the reply still streams, before its turn is recorded."""
    until = time.monotonic() + _PATIENCE
    while True:
        may_come = is_answering(caller.owner) and time.monotonic() < until
        if (found := await _stored(session, caller, tool, argument)) or not may_come:
            return found
        await asyncio.sleep(_LOOK_EVERY)


async def _stored(session: Session, caller: Caller, tool: str, argument: str) -> Message | None:
    owner, now = caller.owner, datetime.now(UTC)
    for reply in await messages.latest(session, owner, "assistant", _LOOKED_AT):
        is_near = now - reply.created_at < _WITHIN and reply.scope == caller.scope
        asks = is_near and any(tool in call.memory_tools and _gives(call, tool, argument) for call in reply.tool_calls)
        # One that has had its result was an earlier call, perhaps in another project.
        if asks and not await MESSAGES.first(session, owner, "AND parent = ?", reply.id):
            return await messages.human_of(session, owner, reply)
    return None


def _gives(call: ToolCall, tool: str, argument: str) -> bool:
    values = decoded(call.arguments.encode(errors="replace"))
    # A script holds the call somewhere in its text.
    if tool not in call.name or not isinstance(values, dict):
        return _letters(json.dumps(argument[:_COMPARED], ensure_ascii=False)) in _letters(call.arguments)
    return any(str(value).strip()[:_COMPARED] == argument.strip()[:_COMPARED] for value in values.values())


def _letters(text: str) -> str:
    """A script quotes a text otherwise than JSON does."""
    return "".join(filter(str.isalnum, text))
