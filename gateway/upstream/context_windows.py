"""The context windows of well-known models, from the table that litellm ships. litellm itself is not imported."""

import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path


def known_window(model: str) -> int | None:
    return _windows().get(model) or _windows().get(model.partition("/")[2])


@cache
def _windows() -> dict[str, int]:
    spec = find_spec("litellm")
    try:
        file = Path(spec.origin or "" if spec else "").with_name("model_prices_and_context_window_backup.json")
        table = json.loads(file.read_bytes())
    except (OSError, ValueError):
        return {}
    return {name: row["max_input_tokens"] for name, row in table.items() if type(row.get("max_input_tokens")) is int}
