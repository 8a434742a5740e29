"""The stored form of a message, and the hashes that recognise it when a client sends it back."""

import json
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gateway.domain.exchange import Prompt, Role, ToolCall, Turn, Utterance
from gateway.language.secrets import find_secrets, redact
from gateway.language.text import clipped, digest, storable
from gateway.language.wrappers import without_elements
from gateway.settings import Settings

TOOL_TEXT_LENGTH = 2000
_MOST_ITEMS = 100
_STRUCTURED = "structured:"


def stored_text(role: Role, text: str, settings: Settings, secrets: Collection[str] = ()) -> str:
    if role == "assistant":
        text = without_elements(text, settings.wrappers.reply_tags).strip()
    if role == "tool":
        # Clipped after redaction too, since half a secret is not recognised.
        kept = redact(storable(text[: 2 * TOOL_TEXT_LENGTH]), settings.secrets.patterns, secrets)
        return clipped(kept, TOOL_TEXT_LENGTH)
    return redact(storable(text), settings.secrets.patterns, secrets)


def stored_call(call: ToolCall, settings: Settings, secrets: Collection[str] = ()) -> ToolCall:
    """Arguments stay JSON, in one spelling, with each value clipped and redacted."""
    try:
        value = _stored_json(json.loads(call.arguments or "{}"), "", settings, secrets)
        arguments = json.dumps(value, ensure_ascii=False, sort_keys=True)
    except (ValueError, RecursionError):
        arguments = stored_text("tool", call.arguments, settings, secrets)
    return ToolCall(storable(call.name), storable(arguments))


def stored_metadata(metadata: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    return dict(_stored_json(dict(metadata), "", settings, ()))


def _stored_json(value: Any, key: str, settings: Settings, secrets: Collection[str]) -> Any:
    if isinstance(value, dict):
        members = list(value.items())[:_MOST_ITEMS]
        return {
            stored_text("tool", name, settings, secrets): _stored_json(inner, name, settings, secrets)
            for name, inner in members
        }
    if isinstance(value, list):
        return [_stored_json(inner, key, settings, secrets) for inner in value[:_MOST_ITEMS]]
    # A value can be a secret by its key alone.
    known = {*secrets, *find_secrets(f"{key}: {str(value)[:TOOL_TEXT_LENGTH]}")}
    text = stored_text("tool", str(value), settings, known)
    finite = not isinstance(value, float) or math.isfinite(value)
    return value if text == str(value) and finite else text


def fingerprint(role: Role, text: str, calls: Sequence[ToolCall] = (), human: str = "", step: int = 0) -> str:
    """Of a message's stored form. An answer's includes the `human` message's, so "Done." alone matches nothing."""
    # Clients may drop a turn's tool steps, so only those count their place.
    place = str(step) if calls or role == "tool" else ""
    return digest(
        role, human, place, "".join(text.split()), *(part for call in calls for part in (call.name, call.arguments))
    )


def trail(first: str, previous: str, turn: int) -> str:
    """From the fingerprints of the first and the previous human message: a near half and an exact half."""
    return f"{previous[:8]}/{digest(first, str(turn))[:8]}"


def call_shape(prompt: Prompt) -> str:
    if not prompt.tools and not prompt.schema:
        return ""
    return (_STRUCTURED if prompt.schema else "") + digest(prompt.schema, *sorted(prompt.tools))[:8]


def is_structured(shape: str) -> bool:
    return shape.startswith(_STRUCTURED)


@dataclass(frozen=True, slots=True)
class StoredStep:
    content: str
    calls: tuple[ToolCall, ...]
    fingerprint: str


class StoredTurns:
    """A request's turns in stored form, worked out only for those that are asked for."""

    def __init__(self, turns: Sequence[Turn], settings: Settings) -> None:
        self.turns, self._settings = turns, settings
        self._humans: dict[int, tuple[StoredStep, set[str]]] = {}

    @property
    def newest(self) -> int:
        return len(self.turns) - 1

    def human(self, at: int) -> StoredStep:
        return self._read(at)[0]

    def secrets(self, at: int) -> set[str]:
        return self._read(at)[1]

    def answer(self, at: int, step: int, said: Utterance) -> StoredStep:
        content = stored_text(said.role, said.text, self._settings, self.secrets(at))
        calls = tuple(stored_call(call, self._settings, self.secrets(at)) for call in said.tool_calls)
        return StoredStep(content, calls, fingerprint(said.role, content, calls, self.human(at).fingerprint, step))

    def trail(self, at: int) -> str:
        return trail(self.human(0).fingerprint, self.human(at - 1).fingerprint if at else "", at + 1)

    def _read(self, at: int) -> tuple[StoredStep, set[str]]:
        if at not in self._humans:
            text, patterns = storable(self.turns[at].text), self._settings.secrets.patterns
            secrets = find_secrets(text, patterns)
            content = redact(text, patterns) if secrets else text
            self._humans[at] = StoredStep(content, (), fingerprint("user", content)), secrets
        return self._humans[at]
