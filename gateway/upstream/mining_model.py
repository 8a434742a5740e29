"""Calling the mining model."""

import asyncio
import json
import os
import time
from collections.abc import Hashable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from cachetools import LRUCache

from gateway.dialects.asking import MANNERS, NEW_LIMIT_NAME, Asking, Manner, request_body, tokens_used, was_cut
from gateway.dialects.bodies import inflated
from gateway.dialects.content import decoded
from gateway.dialects.dialect import Dialect
from gateway.dialects.paths import DIALECTS
from gateway.domain.errors import GatewayError, RequestError
from gateway.language.secrets import redact
from gateway.language.text import clipped, one_line, storable, tokens
from gateway.settings import Settings
from gateway.upstream.keys import OF_THE_ACCOUNT, with_key
from gateway.upstream.response import Headers, ProviderResponse, ReplyCutError
from gateway.upstream.routes import ANTHROPIC_URL, OPENAI_URL, Provider, provider_for
from gateway.upstream.translation import translate

if TYPE_CHECKING:
    from gateway.upstream.client import UpstreamClient

_CHAT = "/chat/completions"
# Tokens of an answer: the usual limit, and the one for a model that thinks first.
_USUAL, _AMPLE = 1500, 8000
# Of the caller's headers, those that were about its own request alone.
_NOT_REUSED = (b"content-", b"accept", b"idempotency-key", b"x-request-id", b"x-stainless-")
_OURS = ((b"content-type", b"application/json"), (b"accept-encoding", b"identity"))
# Statuses of a request whose form was refused. llama.cpp answers 500 to a schema that it cannot make a grammar of.
_REFUSED = (400, 422, 500, 501)
# Seconds of rest after a 429 that names none, and the most.
_REST, _LONGEST_REST = 5, 900


class ModelError(GatewayError):
    """No usable answer. The message holds none of the user's text; `detail` has the provider's words, which may."""

    def __init__(self, cause: str, status: int = 0, retry_after: float = 0, detail: str = "") -> None:
        super().__init__(cause)
        self.status, self.retry_after, self.detail = status, retry_after, detail

    @property
    def may_pass(self) -> bool:
        return not 400 <= self.status < 500 or self.status in (408, 409, 429)


@dataclass(frozen=True, slots=True)
class Line:
    """The way to a model. It may hold a caller's key, so it is never stored."""

    provider: Provider
    model: str
    path: str = _CHAT
    query: str = field(default="", repr=False)
    headers: Headers = field(default=(), repr=False)

    @property
    def dialect(self) -> Dialect:
        return DIALECTS[self.path]

    @property
    def secrets(self) -> list[str]:
        sent = (value.decode("latin-1") for name, value in self.headers if name in OF_THE_ACCOUNT)
        return [key for key in (self.provider.key, *(value.rpartition(" ")[2] for value in sent)) if key]

    @property
    def account(self) -> Hashable:
        """Equal for two lines that bill the same party for the same model, and no key can be had from it."""
        return self.provider.url, self.provider.litellm or self.model, self.path, hash((self.query, *self.secrets))


def callers_line(provider: Provider, model: str, path: str, query: str, headers: Headers, settings: Settings) -> Line:
    """The one that served a turn, with the operator's cheaper model if there is one."""
    cheaper = settings.mining.upstream_model
    if provider.litellm:
        maker = provider.litellm.partition("/")[0]
        return Line(replace(provider, litellm=f"{maker}/{cheaper}") if cheaper else provider, cheaper or model)
    kept = [(name, value) for name, value in headers if not name.startswith(_NOT_REUSED)]
    return Line(provider, cheaper or model, path, query, with_key(kept, provider, path == "/messages"))


def own_line(settings: Settings, model: str = "") -> Line | None:
    """The one that needs no caller. None if only a caller's key, or a caller's choice of model, would do."""
    mining = settings.mining
    if mining.model and not mining.uses_upstream:
        name = f"openai/{mining.upstream_model}" if mining.upstream_model else mining.model
        # A local server wants no key, and the OpenAI client refuses to run without one.
        keyless = mining.api_base and name.startswith("openai/") and not os.environ.get("OPENAI_API_KEY")
        return Line(Provider(mining.api_base, "none" if keyless else None, name), name)
    if not (model := mining.upstream_model or model):
        return None
    provider = provider_for(model, False, settings.upstream)
    if not (provider.key or provider.litellm) and provider.url in (OPENAI_URL, ANTHROPIC_URL):
        return None
    return Line(provider, model, headers=with_key((), provider, False))


class Answered(NamedTuple):
    text: str
    tokens: int


@dataclass(slots=True)
class _Habits:
    """What has been found out about one model."""

    manner: int = 0
    thinks: bool = False
    limit_name: str = "max_tokens"
    refusals: int = 0
    rests_until: float = 0

    def rank(self, numbered: tuple[int, Manner]) -> tuple[bool, bool]:
        """A model that thinks is first asked as one."""
        return not numbered[1].with_schema, numbered[1].for_reasoning != self.thinks


class MiningModel:
    def __init__(self) -> None:
        self._habits = LRUCache[Hashable, _Habits](1000)

    @cached_property
    def _client(self) -> "UpstreamClient":
        # Most workers never call a model, and start sooner and smaller without the HTTP library.
        from gateway.upstream.client import UpstreamClient

        return UpstreamClient()

    async def aclose(self) -> None:
        if "_client" in vars(self):
            await self._client.close()

    def rest(self, line: Line) -> float:
        """Seconds for which this line should not be called."""
        return max(0, self._habits.get(line.account, _Habits()).rests_until - time.monotonic())

    async def ask(self, line: Line, asking: Asking, timeout: float) -> Answered:
        habits = self._habits.setdefault(line.account, _Habits())
        try:
            async with asyncio.timeout(timeout):
                reply = await self._in_any_manner(line, asking, habits, timeout)
        except TimeoutError:
            raise ModelError(f"the mining model took over {timeout:g} s (mining.timeout)", 504) from None
        except ModelError as error:
            if error.status == 429:
                error.retry_after = min(_LONGEST_REST, error.retry_after or _REST * 2**habits.refusals)
                habits.refusals, habits.rests_until = habits.refusals + 1, time.monotonic() + error.retry_after
            raise
        said = line.dialect.read_reply(reply)
        text = said.text.rpartition("</think>")[2].partition("<think>")[0].strip() if said else ""
        habits.refusals, spent = 0, tokens_used(reply) or size(asking) + round(tokens(said.text if said else ""))
        if not habits.thinks and (not text or (was_cut(reply) and tokens(text) < _USUAL / 2)):
            # Most of the room went on thinking. The next try has more.
            habits.thinks, text = True, ""
        return Answered(text, spent)

    async def _in_any_manner(self, line: Line, asking: Asking, habits: _Habits, timeout: float) -> Any:
        refusals = []
        for at, manner in sorted(list(enumerate(MANNERS))[habits.manner :], key=habits.rank):
            limit = _AMPLE if habits.thinks or manner.for_reasoning else _USUAL
            manner = manner._replace(limit_name=habits.limit_name)
            try:
                reply = await self._call(
                    line, request_body(line.dialect.api, line.model, asking, manner, limit), timeout
                )
            except ModelError as error:
                if error.status not in _REFUSED:
                    raise
                refusals.append(error)
                habits.limit_name = NEW_LIMIT_NAME if NEW_LIMIT_NAME in error.detail else habits.limit_name
            else:
                # A 500 may as well have been an outage, and the schema is worth another try.
                habits.manner = at if all(error.status != 500 for error in refusals) else habits.manner
                return reply
        raise refusals[0]

    async def _call(self, line: Line, body: dict[str, Any], timeout: float) -> Any:
        try:
            async with self._sent(line, body, timeout) as answer:
                status, wait = answer.status, answer.header(b"retry-after")
                said = inflated(b"".join([chunk async for chunk in answer.chunks]), answer.encoding)
        except RequestError as error:
            status, wait, said = error.status, error.retry_after, str(error).encode()
        except ReplyCutError:
            raise ModelError("the mining model's answer broke off") from None
        if status != 200:
            detail = clipped(one_line(redact(storable(said[:4000].decode(errors="replace")), known=line.secrets)), 300)
            raise ModelError(f"the mining model answers {status}", status, float(wait) if wait.isdigit() else 0, detail)
        return decoded(said)

    def _sent(self, line: Line, body: dict[str, Any], timeout: float) -> AbstractAsyncContextManager[ProviderResponse]:
        if line.provider.litellm:
            return translate(line.provider, line.dialect, body, timeout)
        url, sent = line.provider.url or "", json.dumps(body).encode()
        return self._client.call("POST", url, line.path, line.query, [*line.headers, *_OURS], sent, timeout)


def size(asking: Asking) -> int:
    return round(tokens(asking.instructions + asking.given + json.dumps(asking.schema)))
