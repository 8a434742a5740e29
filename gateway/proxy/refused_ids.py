"""Leaving out the body fields that name a user or a conversation to us, for a provider that does not know them."""

import re
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager, suppress
from typing import Any

from cachetools import TTLCache

from gateway.dialects.bodies import inflated
from gateway.dialects.dialect import Api
from gateway.dialects.fields import object_at
from gateway.domain.errors import RequestError
from gateway.runtime.threads import LARGE, off_loop, read_document
from gateway.settings import Settings
from gateway.upstream.response import Ask, ProviderResponse, in_hand

# How providers say that they have no such field, read with no quotes or backslashes. A bad value is another matter.
_UNKNOWN = (
    r"extra_forbidden, ?loc: ?[\[(]body, ?{0}[\])]",
    r"(?<![\w.]){0}: Extra inputs are not permitted",
    r"property {0} is unsupported",
    r"Unknown (?:name|parameter:) {0}(?!\.?[\w\[])",
    r"Unrecognized request arguments? supplied: (?:\w+, )*{0}\b",
)
_READ, _REMEMBERED_SECONDS = 2**16, 3600


def id_fields(api: Api, body: dict[str, Any], settings: Settings) -> frozenset[str]:
    sources = (*settings.identity.user_from, *settings.identity.conversation_from)
    paths = (source.removeprefix("body:").split(".") for source in sources)
    found = frozenset(path[0] for path in paths if path[-1] in object_at(body, *path[:-1]))
    # On Responses that is the history itself.
    return found - {"conversation"} if api == "responses" else found


class RefusedIds:
    """Learnt from the refusal, since a URL does not tell whose server is behind it."""

    def __init__(self) -> None:
        self._known = TTLCache[Hashable, frozenset[str]](1000, _REMEMBERED_SECONDS)

    @asynccontextmanager
    async def call(
        self, ask: Ask, line: Hashable, fields: frozenset[str], body: bytes
    ) -> AsyncIterator[ProviderResponse]:
        """`line` stands for the app, the provider and the model."""
        known = self._known.get(line, frozenset())
        dropped = known & fields
        while True:
            async with ask(await _without(dropped, body)) as answer:
                if answer.status not in (400, 422) or dropped == fields:
                    if answer.status == 200 and dropped - known:
                        self._known[line] = known | dropped
                    yield answer
                    return
                refusal = await answer.read()
            if not (named := _named(fields - dropped, refusal, answer.encoding)):
                yield ProviderResponse(answer.status, answer.headers, in_hand(refusal))
                return
            dropped |= named


async def _without(fields: frozenset[str], body: bytes) -> bytes:
    if not fields:
        return body
    document = await read_document(body, "")
    return await off_loop(len(body) > LARGE, lambda: document.without(fields))


def _named(fields: frozenset[str], refusal: bytes, encoding: str) -> set[str]:
    text = ""
    with suppress(RequestError):
        text = inflated(refusal, encoding)[:_READ].translate(None, b"\\\"'").decode(errors="replace")
    return {name for name in fields if any(re.search(form.format(re.escape(name)), text) for form in _UNKNOWN)}
