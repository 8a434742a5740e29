"""Which app is calling. The gateway's own keys go no further than here."""

from collections.abc import Mapping
from secrets import compare_digest

from gateway.domain.caller import DEFAULT_APP
from gateway.domain.errors import RequestError
from gateway.upstream.response import Headers

_OUR_HEADER = b"x-gateway-key"
# Where SDKs put the provider's key.
_PROVIDERS_HEADERS = (b"authorization", b"x-api-key", b"api-key")


def calling_app(headers: Headers, keys: Mapping[str, str]) -> str:
    if not keys:
        return DEFAULT_APP
    offered = [value for name, value in headers if name == _OUR_HEADER and value]
    offered = offered or [value for name, value in headers if name in _PROVIDERS_HEADERS]
    # Every key is compared, so that the time taken does not tell which one matched.
    apps = {app for app, key in keys.items() for value in offered if _holds(value, key)}
    if len(apps) > 1:
        raise RequestError("The request carries the keys of several apps.", 401, "invalid_gateway_key")
    if not apps:
        message = "Send your app's key for this gateway, as X-Gateway-Key or in the place of the provider's key."
        raise RequestError(message, 401, "invalid_gateway_key")
    return apps.pop()


def without_keys(headers: Headers, *keys: str) -> Headers:
    return [(name, value) for name, value in headers if not any(_holds(value, key) for key in keys)]


def _holds(value: bytes, key: str) -> bool:
    """With or without a scheme, such as Bearer."""
    return compare_digest(value, key.encode()) | compare_digest(value.partition(b" ")[2].strip(), key.encode())
