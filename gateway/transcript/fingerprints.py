"""The hashes that recognise a stored message when a client sends it back."""

from collections.abc import Sequence

from gateway.domain.prompts import Prompt, Role, ToolCall
from gateway.language.text import digest, unspaced

_STRUCTURED = "structured:"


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
