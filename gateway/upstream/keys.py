"""Whose key a call to a provider carries."""

from gateway.upstream.response import Headers
from gateway.upstream.routes import ANTHROPIC_URL, Provider

CHATGPT_ACCOUNT = b"chatgpt-account-id"
OF_THE_ACCOUNT = (
    b"authorization",
    b"x-api-key",
    b"api-key",
    b"openai-organization",
    b"openai-project",
    CHATGPT_ACCOUNT,
)


def with_key(headers: Headers, provider: Provider, is_anthropic: bool) -> Headers:
    """The gateway's key for the provider, where it holds one, in place of the client's."""
    if provider.key is None:
        return headers
    ours = [(b"x-api-key", provider.key.encode())] if is_anthropic else []
    if provider.is_azure:
        # There, Authorization is for Entra's tokens.
        ours.append((b"api-key", provider.key.encode()))
    # Other servers that speak Anthropic's API differ in which of the two they read.
    elif not is_anthropic or provider.url != ANTHROPIC_URL:
        ours.append((b"authorization", f"Bearer {provider.key}".encode()))
    return [*((name, value) for name, value in headers if name not in OF_THE_ACCOUNT), *ours]
