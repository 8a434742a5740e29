"""What a request leaves room for, and whether it may only grow at its end."""

from collections.abc import Sequence
from dataclasses import dataclass

from gateway.domain.additions import Insertions
from gateway.domain.caller import Caller
from gateway.domain.prompts import Prompt, Turn, Utterance
from gateway.rewrite.window import Window, fitted, prompt_tokens
from gateway.runtime.threads import is_large, off_loop
from gateway.settings import Settings
from gateway.transcript.turns import StoredTurns
from gateway.upstream.context_windows import known_window
from gateway.upstream.routes import Provider

# Providers cache no shorter prompt.
_CACHED_FROM = 1024
# Tokens. A shorter prompt is not worth reading the table of windows for.
_FITS_ANY_WINDOW = 2000


@dataclass(frozen=True, slots=True)
class Layout:
    prompt: Prompt
    turns: Sequence[Turn]
    # The messages that the model will see, and the tokens that all additions together may take.
    seen: Sequence[Utterance]
    room: float
    append_only: bool
    is_large: bool

    @property
    def turns_seen(self) -> int:
        return sum(message.role == "user" for message in self.seen)

    @property
    def began_without_us(self) -> bool:
        """The model has answered the client's own words already, and the provider has that prefix cached."""
        roles = [message.role for message in self.prompt.messages[: self.turns[0].position]]
        return self.append_only and "user" in roles and "assistant" in roles[roles.index("user") :]

    def insertions(self, system: str, after: dict[int, str]) -> Insertions:
        """`after` is by turn. A message that only the provider holds has its addition already."""
        positions = {self.prompt.messages[self.turns[at].position].position: text for at, text in after.items()}
        return Insertions(system, {position: text for position, text in positions.items() if position is not None})


async def lay_out(prompt: Prompt, turns: StoredTurns, caller: Caller, provider: Provider, settings: Settings) -> Layout:
    large = is_large(prompt.messages)

    def measured() -> Layout:
        size = prompt_tokens(prompt)
        room, seen = fitted(prompt, size, _window(prompt, size, provider, settings))
        is_cached = caller.placement == "auto" and (prompt.binds_prefix or size >= _CACHED_FROM)
        # A provider that keeps the history keeps our additions too, whatever the placement.
        return Layout(prompt, turns.turns, seen, room, prompt.provider_keeps or is_cached, large)

    return await off_loop(large, measured)


def _window(prompt: Prompt, size: float, provider: Provider, settings: Settings) -> Window | None:
    if configured := provider.context_window or settings.prompt.context_window:
        return Window(configured, drops_oldest=True)
    is_long = size + prompt.reply_tokens > _FITS_ANY_WINDOW
    known = known_window(provider.litellm or prompt.model) if is_long else None
    return Window(known, drops_oldest=False) if known else None
