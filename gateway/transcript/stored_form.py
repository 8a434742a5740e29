"""A message as it is stored: redacted, and clipped where it is a tool's."""

import json
import math
from collections.abc import Collection, Mapping
from itertools import islice
from typing import Any

from gateway.dialects.json_reader import check_extent
from gateway.domain.caller import MAX_ID_LENGTH
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Role, ToolCall
from gateway.language.markup import without_files
from gateway.language.secrets import find_secrets, redact
from gateway.language.text import clipped, storable
from gateway.language.wrappers import without_elements
from gateway.settings import Settings

TOOL_TEXT_LENGTH = 2000
_MOST_ITEMS = 100
# Characters kept of one JSON value in all, where each member counts for a few more than its own.
_JSON_LENGTH, _PER_MEMBER = 200_000, 40


def stored_text(role: Role, text: str, settings: Settings, secrets: Collection[str] = ()) -> str:
    if role == "assistant":
        text = without_elements(text, settings.wrappers.reply_tags).strip()
    if role == "tool":
        # Clipped after redaction too, since half a secret is not recognised.
        kept = redact(storable(text[: 2 * TOOL_TEXT_LENGTH]), settings.secrets.patterns, secrets)
        return clipped(kept, TOOL_TEXT_LENGTH)
    return redact(without_files(storable(text)), settings.secrets.patterns, secrets)


def stored_call(call: ToolCall, settings: Settings, secrets: Collection[str] = ()) -> ToolCall:
    """Arguments stay JSON, in one spelling, with each value clipped and redacted."""
    try:
        check_extent(call.arguments.encode(errors="replace"))
        value = _StoredJson(settings, secrets).of(json.loads(call.arguments or "{}"))
        arguments = json.dumps(value, ensure_ascii=False, sort_keys=True)
    except (ValueError, RecursionError, RequestError):
        arguments = stored_text("tool", call.arguments, settings, secrets)
    return ToolCall(storable(call.name[:MAX_ID_LENGTH]), storable(arguments))


def stored_metadata(metadata: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    return dict(_StoredJson(settings, ()).of(metadata))


class _StoredJson:
    def __init__(self, settings: Settings, secrets: Collection[str]) -> None:
        self._settings, self._secrets, self._room = settings, secrets, _JSON_LENGTH

    def of(self, value: Any, key: str = "") -> Any:
        self._room -= _PER_MEMBER + len(key)
        if isinstance(value, Mapping):
            return {
                stored_text("tool", name, self._settings, self._secrets): self.of(inner, name[-TOOL_TEXT_LENGTH:])
                for name, inner in islice(value.items(), _MOST_ITEMS)
                if self._room > 0
            }
        if isinstance(value, list):
            return [self.of(inner, key) for inner in value[:_MOST_ITEMS] if self._room > 0]
        start = str(value)[:TOOL_TEXT_LENGTH]
        self._room -= len(start)
        # A value can be a secret by its key alone.
        text = stored_text("tool", str(value), self._settings, {*self._secrets, *find_secrets(f"{key}: {start}")})
        finite = not isinstance(value, float) or math.isfinite(value)
        return value if text == str(value) and finite else text
