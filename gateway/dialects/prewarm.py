"""Requests that only fill the provider's prompt cache."""

from typing import Any

from gateway.dialects.dialect import Api
from gateway.dialects.fields import value_at


def is_prewarm(api: Api, body: dict[str, Any]) -> bool:
    if api == "messages":
        return body.get("max_tokens") == 0
    return api == "responses" and (
        body.get("generate") is False or value_at(body, "prompt_cache_options", "prewarm") is True
    )
