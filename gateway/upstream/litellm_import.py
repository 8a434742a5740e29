"""Importing litellm, which takes seconds and hundreds of megabytes, and so is done only when it is needed."""

import os
from functools import cache
from typing import Any


@cache
def load_litellm() -> Any:
    # Without these, it fetches two tables from GitHub and reads .env.
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True
    return litellm
