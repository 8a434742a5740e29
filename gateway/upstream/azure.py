"""Where a call from Azure's client goes."""

import re
from dataclasses import replace
from urllib.parse import urlsplit

from gateway.domain.errors import RequestError
from gateway.upstream.routes import ANTHROPIC_URL, OPENAI_URL, Provider

# The path of a resource's endpoint, or of any base URL that Azure gives for it.
_RESOURCE = re.compile(r"(?P<root>.*)/openai(?:/v1|/deployments/[^/]+)?/?|/?")


def on_azure(provider: Provider, prefix: str) -> Provider:
    """The provider at `prefix`, such as /openai/deployments/NAME. One that is not Azure stays as it is."""
    if provider.litellm:
        return provider
    if provider.url in (OPENAI_URL, ANTHROPIC_URL) and not provider.key:
        # The caller's key is Azure's, and must not go to a provider that nobody chose.
        raise RequestError("Azure's paths need the resource's endpoint as upstream.url or a route's.", 404, "not_found")
    url = urlsplit(provider.url or "")
    if not (found := _RESOURCE.fullmatch(url.path)):
        return provider
    return replace(provider, url=url._replace(path=(found["root"] or "") + prefix).geturl(), is_azure=True)


def without_version(query: str) -> str:
    return "&".join(pair for pair in query.split("&") if not pair.startswith("api-version="))
