"""Keeping the work on a large input off the event loop, where every other request would wait for it."""

import asyncio
from collections.abc import Callable, Sequence
from typing import TypeVar

from gateway.dialects.bodies import inflated
from gateway.dialects.document import Document
from gateway.domain.prompts import Utterance

T = TypeVar("T")
# Characters or bytes. Less is read in a few milliseconds.
LARGE = 100_000
_MANY = 500


async def off_loop(large: bool, work: Callable[[], T]) -> T:
    return await asyncio.to_thread(work) if large else work()


async def read_document(body: bytes, encoding: str) -> Document:
    return await off_loop(bool(encoding) or len(body) > LARGE, lambda: Document(inflated(body, encoding)))


def is_large(messages: Sequence[Utterance]) -> bool:
    if len(messages) > _MANY or sum(len(said.parts) + len(said.tool_calls) for said in messages) > _MANY:
        return True
    texts = sum(len(part) for said in messages for part in said.parts)
    return texts + sum(len(call.arguments) for said in messages for call in said.tool_calls) > LARGE
