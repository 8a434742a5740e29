"""The stored form of a message, and the hashes that recognise it when a client sends it back."""

import json
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self

from gateway.dialects.extent import check_extent
from gateway.domain.caller import MAX_ID_LENGTH
from gateway.domain.errors import RequestError
from gateway.domain.exchange import Prompt, Role, ToolCall, Turn, Utterance
from gateway.language.secrets import find_secrets, redact, separated
from gateway.language.text import clipped, digest, storable, unspaced
from gateway.language.wrappers import without_elements
from gateway.memory.aside import LARGE, is_large
from gateway.settings import Settings

TOOL_TEXT_LENGTH = 2000
_MOST_ITEMS = 100
# Characters kept of one JSON value in all, where each member counts for a few more than its own.
_JSON_LENGTH, _PER_MEMBER = 200_000, 40
# A reply can repeat a secret from this many turns back.
ECHO_TURNS = 10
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


def fingerprint(role: Role, text: str, calls: Sequence[ToolCall] = (), human: str = "", step: int = 0) -> str:
    """Of a message's stored form. An answer's includes the `human` message's, so "Done." alone matches nothing."""
    # Clients may drop a turn's tool steps, so only those count their place.
    place = str(step) if calls or role == "tool" else ""
    return digest(role, human, place, unspaced(text), *(part for call in calls for part in (call.name, call.arguments)))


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
        self._answers: dict[tuple[int, int, Utterance], StoredStep] = {}

    @property
    def newest(self) -> int:
        return len(self.turns) - 1

    def human(self, at: int) -> StoredStep:
        return self._read(at)[0]

    def secrets(self, at: int) -> set[str]:
        return self._read(at)[1]

    def answer(self, at: int, step: int, said: Utterance) -> StoredStep:
        if (known := self._answers.get((at, step, said))) is None:
            content = stored_text(said.role, said.text, self._settings, self.secrets(at))
            calls = tuple(stored_call(call, self._settings, self.secrets(at)) for call in said.tool_calls)
            mark = fingerprint(said.role, content, calls, self.human(at).fingerprint, step)
            known = self._answers[at, step, said] = StoredStep(content, calls, mark)
        return known

    def read_ahead(self) -> Self:
        """Work out now, off the event loop, what is sure to be asked for and what would be slow there."""
        for at, turn in enumerate(self.turns):
            if at >= self.newest - ECHO_TURNS or len(turn.text) > LARGE:
                self._read(at)
            for step, said in enumerate(turn.steps):
                if said.role == "assistant" and is_large([said]):
                    self.answer(at, step, said)
        return self

    def trail(self, at: int) -> str:
        return trail(self.human(0).fingerprint, self.human(at - 1).fingerprint if at else "", at + 1)

    def _read(self, at: int) -> tuple[StoredStep, set[str]]:
        if at not in self._humans:
            content, secrets = separated(storable(self.turns[at].text), self._settings.secrets.patterns)
            self._humans[at] = StoredStep(content, (), fingerprint("user", content)), secrets
        return self._humans[at]
