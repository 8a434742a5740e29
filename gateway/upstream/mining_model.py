"""Calling the mining model, through litellm."""

import asyncio
import os
from typing import Any

from gateway.settings.schema import Mining
from gateway.upstream.litellm_import import load_litellm

_TIMEOUT, _LONGEST_ANSWER = 90, 700


class ModelError(Exception):
    """The model gave no usable answer. The message holds none of the user's text."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


async def complete(settings: Mining, system: str, user: str, schema: dict[str, Any] | None) -> str:
    litellm = await asyncio.to_thread(load_litellm)
    structured = {"type": "json_schema", "json_schema": {"name": "notes", "strict": True, "schema": schema}}
    # A local server wants no key, and the OpenAI client refuses to run without one.
    keyless = settings.api_base and str(settings.model).startswith("openai/") and not os.environ.get("OPENAI_API_KEY")
    try:
        response = await litellm.acompletion(
            model=settings.model,
            api_base=settings.api_base,
            api_key="none" if keyless else None,
            messages=[{"role": "system", "content": system}, {"role": "user", "content": user}],
            response_format=structured if schema else None,
            temperature=0,
            max_tokens=_LONGEST_ANSWER,
            timeout=_TIMEOUT,
            # The job queue does the retrying.
            max_retries=0,
            drop_params=True,
        )
        return str(response.choices[0].message.content or "")
    except Exception as error:
        wait = str((getattr(error, "litellm_response_headers", None) or {}).get("retry-after", ""))
        raise ModelError(f"the mining model: {type(error).__name__}", float(wait) if wait.isdigit() else 0) from None
