"""Answering the model's calls to the gateway's own tools, so that the client gets one reply with none of them."""

import json
import zlib
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from gateway.dialects.bodies import inflated, reply_inflater
from gateway.dialects.content import decoded
from gateway.dialects.dialect import Api, Dialect
from gateway.dialects.fields import text_at
from gateway.dialects.rounds.base import Json, Rounds, Sequel
from gateway.dialects.rounds.chat import ChatRounds
from gateway.dialects.rounds.messages import MessagesRounds
from gateway.dialects.rounds.responses import ResponsesRounds
from gateway.dialects.sse import EventParser
from gateway.domain.errors import RequestError
from gateway.domain.prompts import ToolCall
from gateway.language.text import tokens
from gateway.upstream.response import Ask, Headers, ProviderResponse, ReplyCutError

ROUNDS: dict[Api, type[Rounds]] = {"chat": ChatRounds, "responses": ResponsesRounds, "messages": MessagesRounds}
_OF_THE_BODY = (b"content-length", b"content-type", b"content-encoding")
_MOST_CALLS = 8


@dataclass(slots=True)
class SecondPass:
    dialect: Dialect
    rounds: Rounds
    limit: int
    # The tokens of the model's window that the calls and their results may take.
    room: float
    ask: Ask
    run_tool: Callable[[ToolCall], Awaitable[str]]
    keep: Callable[[Sequel], None]
    _status: int = 200
    _headers: Headers = ()

    @asynccontextmanager
    async def call(self) -> AsyncIterator[ProviderResponse]:
        """It starts only once there is something to show, so until then an error in any round keeps its status."""
        async with aclosing(self._chunks()) as chunks:
            try:
                first = await anext(chunks, b"")
            except ReplyCutError as error:
                raise error.for_client() from None
            yield ProviderResponse(self._status, self._headers, _chained(first, chunks))

    async def _chunks(self) -> AsyncGenerator[bytes]:
        try:
            async with aclosing(self._all_rounds()) as chunks:
                async for chunk in chunks:
                    yield chunk
        except RequestError as error:
            if not self.rounds.has_begun:
                raise
            yield self.rounds.failure(self.dialect.error_body(error))

    async def _all_rounds(self) -> AsyncGenerator[bytes]:
        rounds = self.rounds
        for number in count():
            last = number >= self.limit or self.room <= 0
            async with self.ask(json.dumps(rounds.request(last)).encode()) as answer:
                is_stream, done = answer.is_stream and answer.status == 200, False
                kept = [(name, value) for name, value in answer.headers if name.lower() not in _OF_THE_BODY]
                self._headers = [*kept, *ProviderResponse.made(answer.chunks, is_stream).headers]
                if is_stream:
                    async for data in _events(answer):
                        done |= data.strip() == b"[DONE]"
                        if isinstance(event := decoded(data), dict) and (shown := rounds.read(event)):
                            yield shown
                    reply = rounds.streamed(done)
                elif (reply := self._reply_in(answer, body := await answer.read())) is None:
                    self._status, self._headers = answer.status, answer.headers
                    yield body
            if reply is None:
                return
            if not (calls := rounds.calls_for_us(reply)) or rounds.is_closed:
                break
            await self._answer(reply, calls, last)
        assert reply is not None
        end = rounds.ending(reply) if is_stream else json.dumps(rounds.final(reply)).encode()
        if rounds.sequel:
            self.keep(rounds.sequel)
        yield end

    def _reply_in(self, answer: ProviderResponse, body: bytes) -> Json | None:
        """None for an error, or what we cannot read: that is the client's to judge."""
        said: Any = None
        with suppress(RequestError):
            said = decoded(inflated(body, answer.encoding))
        if self.rounds.has_begun:
            cause = text_at(said, "error", "message") or f"The provider answered {answer.status}, with no stream."
            raise RequestError(cause, answer.status if answer.status >= 400 else 502, "provider_error")
        return said if answer.status == 200 and self.rounds.is_reply(said) else None

    async def _answer(self, reply: Json, calls: list[ToolCall], last: bool) -> None:
        self.room -= tokens(json.dumps(self.rounds.said(reply)))
        results = []
        for at, call in enumerate(calls):
            result = '{"error": "Too many calls."}' if last or at >= _MOST_CALLS else await self.run_tool(call)
            results.append(
                result if last or tokens(result) <= self.room else '{"error": "The result is too long to show."}'
            )
            self.room -= tokens(results[-1])
        self.rounds.answer(reply, results)


async def _events(answer: ProviderResponse) -> AsyncIterator[bytes]:
    parser = EventParser()
    inflater = reply_inflater(answer.encoding)
    async for chunk in answer.chunks:
        try:
            plain = inflater.decompress(chunk) if inflater else chunk
        except zlib.error:
            raise ReplyCutError(f"it is not {answer.encoding} data") from None
        for data in parser.feed(plain):
            yield data


async def _chained(first: bytes, rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield first
    async for chunk in rest:
        yield chunk
