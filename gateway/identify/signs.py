"""Looking in a request for what a rule or a client's description says."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from json import loads

from gateway.domain.prompts import Prompt
from gateway.identify.envelope import Envelope
from gateway.settings.clients import Locator, Sign
from gateway.settings.values import Match


class Signs:
    def __init__(self, envelope: Envelope, prompt: Prompt) -> None:
        said = [message for message in prompt.messages if message.role == "user"]
        self._envelope, self._prompt, self._system = envelope, prompt, prompt.system_text
        self._newest = said[-1].text if said else ""
        self._parts = [part for message in said for part in message.parts]

    def match(self, match: Match) -> bool:
        for name, expected in match.header.items():
            if (value := self._header(name)) is None or not expected.search(value):
                return False
        texts = (
            (match.model, self._prompt.model),
            (match.schema_name, self._prompt.schema),
            (match.system, self._system),
            (match.user, self._newest),
        )
        return all(pattern is None or pattern.search(text) for pattern, text in texts)

    def show(self, signs: Iterable[Sign]) -> bool:
        """Any one of them."""
        return any(
            not (sign.lacks and (self._header(sign.lacks) is not None or sign.lacks in self._envelope.body))
            and self.match(sign)
            and (sign.any_part is None or any(map(sign.any_part.match, self._parts)))
            for sign in signs
        )

    def find(self, locators: Iterable[Locator]) -> str:
        return next((found.strip() for locator in locators for found in self._found(locator) if found), "")

    def _found(self, locator: Locator) -> Iterator[str]:
        for name, pattern in locator.header.items():
            found = _group(pattern.search(value := self._header(name) or ""))
            with suppress(ValueError):
                found = loads(f'"{found}"') if value.startswith("{") else found
            yield found
        if locator.system:
            yield _group(locator.system.search(self._system))
        if locator.any_part:
            yield from (_group(locator.any_part.match(part)) for part in self._parts)

    def _header(self, name: str) -> str | None:
        value = self._envelope.headers.get(name.lower())
        return None if value is None else value.decode(errors="replace")


def _group(found: re.Match[str] | None) -> str:
    return (found[1] or "") if found else ""
