"""The raw relay to a provider: bytes out, bytes back."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from gateway.domain.errors import RequestError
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
        url = base._replace(path=base.path.rstrip("/") + path, query="&".join(filter(None, (base.query, query))))
        provider = base.netloc.rpartition("@")[2]
        if "@" in base.netloc:
            # The operator's credentials in the URL win: SDKs send a key even where none is wanted.
            headers = [(name, value) for name, value in headers if name.lower() != b"authorization"]
        try:
            response = await self._session.request(
                method,
                URL(url.geturl(), encoded=True),
                headers=[(name.decode("latin-1"), value.decode(errors="replace")) for name, value in headers],
                data=body or None,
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
