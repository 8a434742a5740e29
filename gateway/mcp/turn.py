"""Finding the turn in which the model made a tool call, where its chat passes through the proxy too."""

import json
from datetime import datetime, timedelta

from gateway.domain.caller import Caller
from gateway.domain.messages import Message
from gateway.storage import messages
from gateway.storage.database import Session

# A person may take a while to allow the call.
_WITHIN, _LOOKED_AT, _COMPARED = timedelta(minutes=30), 20, 200


async def turn_that_called(session: Session, caller: Caller, tool: str, argument: str, now: datetime) -> Message | None:
    """Its human message."""
    start = _letters(json.dumps(argument[:_COMPARED], ensure_ascii=False))
    for reply in await messages.latest(session, caller.owner, "assistant", _LOOKED_AT):
        is_near = now - reply.created_at < _WITHIN and reply.scope == caller.scope
        if is_near and any(
            tool in call.memory_tools and start in _letters(call.arguments) for call in reply.tool_calls
        ):
            return await messages.human_of(session, caller.owner, reply)
    return None


def _letters(text: str) -> str:
    """A script quotes a text otherwise than JSON does."""
    return "".join(filter(str.isalnum, text))
