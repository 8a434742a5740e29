"""Which provider a request goes to, and with whose key."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from gateway.domain.errors import RequestError
from gateway.settings.schema import Upstream

OPENAI_URL, ANTHROPIC_URL = "https://api.openai.com/v1", "https://api.anthropic.com/v1"
# Where Codex goes with a ChatGPT login, whose token is not for OpenAI's API.
CHATGPT_URL = "https://chatgpt.com/backend-api/codex"


@dataclass(frozen=True, slots=True)
class Provider:
    url: str | None
    # None where the caller's own key goes on.
    key: str | None = field(default=None, repr=False)
    # The litellm model that translates for it; None for the raw relay.
    litellm: str | None = None
    context_window: int | None = None
    # It is called on Azure's own paths.
    is_azure: bool = False

    @property
    def is_openai(self) -> bool:
        host = urlsplit(self.url or "").hostname or ""
        is_theirs = self.url == CHATGPT_URL or f".{host}".endswith((".api.openai.com", ".openai.azure.com"))
        return is_theirs and not self.litellm


def provider_for(model: str, is_anthropic: bool, settings: Upstream, has_chatgpt_login: bool = False) -> Provider:
    """`is_anthropic` says whose API the client speaks."""
    url, held = settings.url or (ANTHROPIC_URL if is_anthropic else OPENAI_URL), settings.api_key
    # With no URL there are two default providers, and neither may see the other's key.
    default = Provider(url, held if held and (settings.url or _maker_of(held) == url) else None)
    if has_chatgpt_login and not (is_anthropic or settings.url or default.key):
        default = Provider(CHATGPT_URL)
    route = next((route for route in settings.routes if model and route.model.fullmatch(model)), None)
    if route is None:
        return default
    key = os.environ.get(route.key_from or "", "").strip() or None
    if route.key_from and not key:
        raise RequestError(
            f"The gateway has no key for this model: {route.key_from} is not set.", 503, "no_provider_key"
        )
    if route.litellm:
        return Provider(route.url, key, route.litellm.replace("{model}", model), route.context_window)
    if key:
        return Provider(route.url or settings.url or _maker_of(key), key, None, route.context_window)
    # The default provider's key never goes to another address.
    return Provider(route.url or default.url, None if route.url else default.key, None, route.context_window)


def _maker_of(key: str) -> str:
    return ANTHROPIC_URL if key.startswith("sk-ant-") else OPENAI_URL
