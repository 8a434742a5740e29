"""Cutting a request's messages into turns: only a person's message opens one."""

from collections.abc import Sequence

from gateway.domain.exchange import Turn, Utterance
from gateway.language.wrappers import human_text
from gateway.settings.schema import Wrappers


def read_turns(messages: Sequence[Utterance], wrappers: Wrappers) -> list[Turn]:
    turns: list[tuple[str, int, list[Utterance]]] = []
    in_tool_loop = False
    for position, message in enumerate(messages):
        if message.role == "user":
            text = None if in_tool_loop else _typed(message, wrappers)
            if text is not None:
                turns.append((text, position, []))
        elif message.role != "system":
            if turns:
                turns[-1][2].append(message)
            in_tool_loop = message.role == "tool" and not _ends_turn(message, wrappers)
    return [
        Turn(text, messages[position].name, position, tuple(steps), messages[position].position is not None)
        for text, position, steps in turns
    ]


def _typed(message: Utterance, wrappers: Wrappers) -> str | None:
    """None if no person wrote it. A picture sent alone is a turn with no words."""
    text = "\n".join(filter(None, (human_text(part, wrappers) for part in message.parts)))
    return text if text or (message.has_media and not message.text.strip()) else None


def _ends_turn(result: Utterance, wrappers: Wrappers) -> bool:
    # At the start only: further in, a fetched page could say it.
    return any(pattern.match(result.text) for pattern in wrappers.final_results)
