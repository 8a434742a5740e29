"""Keeping a request inside its model's context window."""

from dataclasses import dataclass

from gateway.domain.prompts import Prompt, Utterance
from gateway.language.text import tokens

# Our count of tokens is rough.
_USABLE = 0.9
# Role markers, and the like.
_PER_MESSAGE = 4


@dataclass(frozen=True, slots=True)
class Window:
    size: int
    # A small local model's server drops the oldest messages, where a hosted one refuses the request.
    drops_oldest: bool


def message_tokens(message: Utterance) -> float:
    return _PER_MESSAGE + tokens(message.text) + sum(len(call.arguments) for call in message.tool_calls) / 4


def prompt_tokens(prompt: Prompt) -> float:
    return prompt.tool_tokens + sum(map(message_tokens, prompt.messages))


def fitted(prompt: Prompt, size: float, window: Window | None) -> tuple[float, list[Utterance]]:
    """The tokens that all additions together may take, and the messages that the model will see."""
    if window is None:
        return float("inf"), list(prompt.messages)
    # Many servers refuse a request whose prompt and reply limit together pass the window. Where they already
    # do, this server is not one of those, and the limit is far more than the reply will use.
    reply: float = prompt.reply_tokens
    if size + reply > window.size:
        reply = min(reply, window.size / 4) if window.drops_oldest else 0
    usable = (window.size - reply) * _USABLE
    if size <= window.size or not window.drops_oldest:
        return max(0, min(window.size / 4, usable - size)), list(prompt.messages)
    seen = [message for message in prompt.messages if message.role == "system"]
    spoken = [message for message in prompt.messages if message.role != "system"]
    seen += spoken[-1:]
    left = usable - prompt.tool_tokens - sum(map(message_tokens, seen))
    room = max(0, min(window.size / 4, left))
    for message in reversed(spoken[:-1]):
        if (left := left - message_tokens(message)) < room:
            break
        seen.append(message)
    return room, seen
