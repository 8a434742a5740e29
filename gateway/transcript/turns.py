"""Cutting a request's messages into turns: only a person's message opens one."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from gateway.domain.prompts import Prompt, ToolCall, Turn, Utterance
from gateway.language.markup import without_files
from gateway.language.secrets import separated
from gateway.language.text import storable
from gateway.language.wrappers import typed_in, typed_in_result, without_elements
from gateway.runtime.threads import LARGE, is_large
from gateway.settings import Settings
from gateway.settings.clients import ClientWrappers
from gateway.settings.schema import Wrappers
from gateway.transcript.fingerprints import fingerprint, trail
from gateway.transcript.stored_form import stored_call, stored_text


def read_turns(messages: Sequence[Utterance], wrappers: Wrappers, clients: Sequence[ClientWrappers]) -> list[Turn]:
    turns: list[tuple[str, int, list[Utterance]]] = []
    speaks_mid_turn, in_tool_loop, broke_in = any(client.speaks_mid_turn for client in clients), False, False
    called = iter(list[ToolCall]())
    for position, message in enumerate(messages):
        text, step = None, message if message.role in ("assistant", "tool") else None
        if message.role == "assistant":
            called, in_tool_loop, broke_in = iter(message.tool_calls), False, False
        elif message.role == "tool":
            in_tool_loop = speaks_mid_turn or not _ends_turn(message, wrappers)
            call = next(called, ToolCall("", ""))
            text = typed_in_result(call.name, message.text, clients) or None
            if call.memory_tools:
                # A copy here would outlive the memory's erasure.
                step = replace(message, parts=("(The result is not kept.)",))
        elif message.role == "user" and (speaks_mid_turn or not in_tool_loop):
            text = _typed(message, wrappers, clients)
        if step and len(turns) > broke_in:
            turns[-1 - broke_in][2].append(step)
        if text is not None:
            # All that is typed before the model's next step is one message, or only the last would be stored.
            earlier = turns.pop()[0] if broke_in else ""
            turns.append((f"{earlier}\n{text}" if earlier and not text.startswith(earlier) else text, position, []))
            broke_in = in_tool_loop
    return [
        Turn(
            text, messages[at].name * (messages[at].role == "user"), at, tuple(steps), messages[at].position is not None
        )
        for text, at, steps in turns
    ]


def _typed(message: Utterance, wrappers: Wrappers, clients: Sequence[ClientWrappers]) -> str | None:
    """None if no person wrote it. A picture sent alone is a turn with no words."""
    text = typed_in(message.parts, wrappers, clients)
    return text if text or (message.has_media and not message.text.strip()) else None


def _ends_turn(result: Utterance, wrappers: Wrappers) -> bool:
    # At the start only: further in, a fetched page could say it.
    return any(pattern.match(result.text) for pattern in wrappers.final_results)


# A reply can repeat a secret from this many turns back.
ECHO_TURNS = 10


@dataclass(frozen=True, slots=True)
class StoredStep:
    content: str
    calls: tuple[ToolCall, ...]
    fingerprint: str


class StoredTurns:
    """A request's turns in stored form, worked out only for those that are asked for."""

    def __init__(self, turns: Sequence[Turn], settings: Settings, tags: tuple[str, ...] = ()) -> None:
        """`tags` are those of what the client adds to a tool's result."""
        self.turns, self._settings, self._tags = turns, settings, tags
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
            text = without_elements(said.text, self._tags) if said.role == "tool" else said.text
            content = stored_text(said.role, text, self._settings, self.secrets(at))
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
                if (said.role == "assistant" or at == self.newest) and is_large([said]):
                    self.answer(at, step, said)
        return self

    def trail(self, at: int) -> str:
        return trail(self.human(0).fingerprint, self.human(at - 1).fingerprint if at else "", at + 1)

    def _read(self, at: int) -> tuple[StoredStep, set[str]]:
        if at not in self._humans:
            content, secrets = separated(without_files(storable(self.turns[at].text)), self._settings.secrets.patterns)
            self._humans[at] = StoredStep(content, (), fingerprint("user", content)), secrets
        return self._humans[at]


async def stored_turns(prompt: Prompt, clients: Sequence[str], settings: Settings) -> StoredTurns:
    def read() -> StoredTurns:
        own = [settings.clients[name].wrappers for name in clients]
        tags = tuple(tag for client in own for tag in client.tags)
        return StoredTurns(read_turns(prompt.messages, settings.wrappers, own), settings, tags)

    return await asyncio.to_thread(lambda: read().read_ahead()) if is_large(prompt.messages) else read()
