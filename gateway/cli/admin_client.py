"""Reaching the gateway that holds a data dir, through its admin API."""

import json
from collections.abc import AsyncGenerator, AsyncIterator
from urllib.parse import urlencode

from gateway.admin.openapi import PREFIX
from gateway.cli.finding import address_of
from gateway.domain.caller import Owner
from gateway.domain.errors import GatewayError, RequestError
from gateway.server.admin_key import KEY_FILE, key_from_environment
from gateway.settings import Settings
from gateway.upstream.client import UpstreamClient
from gateway.upstream.response import ReplyCutError

# An import is answered only when all of it is stored.
_PATIENCE = 24 * 3600


async def call_admin(
    settings: Settings, method: str, path: str, owner: Owner | None, body: AsyncIterator[bytes] | None = None
) -> AsyncGenerator[bytes, None]:
    """The answer's body, as it arrives."""
    address = address_of(settings)
    headers = [(b"authorization", f"Bearer {_key(settings)}".encode())]
    sent, query = body or b"", urlencode(owner._asdict() if owner else {})
    client = UpstreamClient()
    try:
        async with client.call(method, f"http://{address}{PREFIX}", path, query, headers, sent, _PATIENCE) as answer:
            if answer.status != 200:
                raise _refusal(address, answer.status, b"".join([chunk async for chunk in answer.chunks]))
            async for chunk in answer.chunks:
                yield chunk
    except RequestError:
        raise GatewayError(
            f"{settings.storage.directory} is in use, but no gateway answers at {address}. "
            "Give its --port, or wait for the import that is using it."
        ) from None
    except ReplyCutError:
        raise GatewayError(f"the gateway at {address} broke off its answer") from None
    finally:
        await client.close()


def _key(settings: Settings) -> str:
    file = settings.storage.directory / KEY_FILE
    try:
        return key_from_environment() or file.read_text().strip()
    except OSError as error:
        raise GatewayError(
            f"{file.parent} is in use, and {file.name} cannot be read: {error.strerror}. Set MEMORY_GATEWAY_ADMIN_KEY."
        ) from error


def _refusal(address: str, status: int, body: bytes) -> GatewayError:
    if status == 401:
        return GatewayError(f"the gateway at {address} refuses the key. Check --port and MEMORY_GATEWAY_ADMIN_KEY.")
    try:
        return GatewayError(json.loads(body)["error"]["message"])
    except (ValueError, LookupError, TypeError):
        return GatewayError(f"{address} answers {status}, and not as a gateway. Check --port.")
