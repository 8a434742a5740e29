"""Answering the model's calls to the gateway's own tools, so that the client gets only the final reply."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any

from gateway.dialects.bodies import inflated
from gateway.dialects.chat import first_choice
from gateway.dialects.chat_rounds import ChatRounds
from gateway.dialects.content import decoded
from gateway.domain.errors import RequestError
from gateway.domain.prompts import ToolCall
from gateway.language.text import tokens
from gateway.upstream.response import ProviderResponse, ReplyCutError, in_hand

Ask = Callable[[bytes], AbstractAsyncContextManager[ProviderResponse]]
_OF_THE_BODY = (b"content-length", b"content-type", b"content-encoding")
_MOST_CALLS = 8


@asynccontextmanager
async def second_pass(
    rounds: ChatRounds,
    limit: int,
    room: float,
    streamed: bool,
    ask: Ask,
    run_tool: Callable[[ToolCall], Awaitable[str]],
) -> AsyncIterator[ProviderResponse]:
    """`room` is the tokens of the model's window that the calls and their results may take."""
    for number in range(limit + 1):
        last = number == limit or room <= 0
        async with ask(json.dumps(rounds.request(last)).encode()) as answer:
            try:
                body = b"".join([chunk async for chunk in answer.chunks])
            except ReplyCutError as error:
                raise error.for_client() from None
        reply: Any = None
        # A reply that we cannot read is the client's to judge.
        with suppress(RequestError):
            reply = decoded(inflated(body, answer.encoding)) if answer.status == 200 else None
        if not isinstance(first_choice(reply).get("message"), dict):
            yield ProviderResponse(answer.status, answer.headers, in_hand(body))
            return
        calls = rounds.calls_for_us(reply)
        if not calls or last:
            break
        room -= tokens(json.dumps(first_choice(reply)["message"]))
        results = []
        for at, call in enumerate(calls):
            result = await run_tool(call) if at < _MOST_CALLS else '{"error": "Too many calls at once."}'
            results.append(result if tokens(result) <= room else '{"error": "The result is too long to show."}')
            room -= tokens(results[-1])
        rounds.answer(reply, results)
    final = rounds.final(reply)
    made = ProviderResponse.made(
        in_hand(*rounds.events(final)) if streamed else in_hand(json.dumps(final).encode()), streamed
    )
    kept = [(name, value) for name, value in answer.headers if name.lower() not in _OF_THE_BODY]
    yield ProviderResponse(200, [*kept, *made.headers], made.chunks)
