"""The raw relay to a provider: bytes out, bytes back."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import lru_cache
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from gateway.domain.errors import RequestError
from gateway.upstream.azure import without_version
from gateway.upstream.response import Headers, ProviderResponse, ReplyCutError


class UpstreamClient:
    def __init__(self) -> None:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            # One user's cookies must never ride on another's request.
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("User-Agent", "Accept", "Accept-Encoding", "Content-Type"),
            max_field_size=65536,
        )

    @asynccontextmanager
    async def call(
        self,
        method: str,
        base_url: str,
        path: str,
        query: str,
        headers: Headers,
        body: bytes | AsyncIterator[bytes],
        timeout: float,
    ) -> AsyncIterator[ProviderResponse]:
        """Leaving the block before the body's end closes the connection, which cancels the provider's work."""
        base = urlsplit(str(URL(base_url)))
        url = base._replace(path=base.path.rstrip("/") + path, query=_joined(base.query, query))
        provider = base.netloc.rpartition("@")[2]
        if "@" in base.netloc:
            # The operator's credentials in the URL win: SDKs send a key even where none is wanted.
            headers = [(name, value) for name, value in headers if name.lower() != b"authorization"]
        try:
            async with asyncio.timeout(None) as stall:
                response = await self._session.request(
                    method,
                    URL(url.geturl(), encoded=True),
                    headers=[(name.decode("latin-1"), value.decode(errors="replace")) for name, value in headers],
                    data=(body or None) if isinstance(body, bytes) else _watched(body, stall, timeout),
                    allow_redirects=False,
                    proxy=_proxy_for(base.scheme, provider),
                    timeout=aiohttp.ClientTimeout(total=None, sock_connect=min(30, timeout), sock_read=timeout),
                )
        except TimeoutError:
            raise RequestError(f"The provider at {provider} did not answer in time.", 504, "upstream_timeout") from None
        except aiohttp.ClientError as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
            raise RequestError(f"No answer from the provider at {provider}: {cause}.", 502, "upstream_failed") from None
        async with response:
            yield ProviderResponse(response.status, response.raw_headers, _chunks(response))

    async def close(self) -> None:
        await self._session.close()


def _joined(ours: str, theirs: str) -> str:
    """Azure takes one version, and the client's is the one that its request is written for."""
    if "api-version=" in theirs:
        ours = without_version(ours)
    return "&".join(filter(None, (ours, theirs)))


async def _watched(body: AsyncIterator[bytes], stall: asyncio.Timeout, timeout: float) -> AsyncIterator[bytes]:
    """aiohttp would wait for ever on a provider that stops reading. A slow client is no fault of the provider's."""

    def wait_until(when: float | None) -> None:
        # The provider may have answered already.
        with suppress(RuntimeError):
            stall.reschedule(when)

    async for chunk in body:
        wait_until(asyncio.get_running_loop().time() + timeout)
        yield chunk
        wait_until(None)


async def _chunks(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    try:
        while chunk := await response.content.readany():
            yield chunk
    except (aiohttp.ClientError, TimeoutError) as error:
        raise ReplyCutError(type(error).__name__) from error


@lru_cache(maxsize=32)
def _proxy_for(scheme: str, host: str) -> str | None:
    """aiohttp's own trust_env would look this up on a thread for every request, and add credentials from .netrc."""
    local = urlsplit(f"//{host}").hostname in ("localhost", "127.0.0.1", "::1")
    return None if local or proxy_bypass(host) else getproxies().get(scheme)
