"""Settings that follow their files while the gateway runs."""

import asyncio
import logging
from collections.abc import Callable
from pathlib import Path

from gateway.domain.errors import GatewayError
from gateway.settings.files import SHIPPED
from gateway.settings.loading import Origin, load_settings, origin_of
from gateway.settings.schema import Settings

log = logging.getLogger(__name__)
_POLL = 0.5
# What is open, or built from these, stays as it is until the next start.
_AT_START = ("server", "storage", "index", "stop_words", "log")


class LiveSettings:
    def __init__(self, settings: Settings, origin: Origin | None = None) -> None:
        """`origin` is for settings that another process loaded."""
        # Each request takes one frozen copy.
        self.current = settings
        # Why the files as they are now were refused.
        self.refusal = ""
        # The sections whose changes take a restart.
        self.waiting: list[str] = []
        # Raises for an edit that is valid by itself, but not in this process.
        self.check: Callable[[Settings], None] = lambda _: None
        self.on_change: Callable[[Settings], None] = lambda _: None
        self._origin = origin or origin_of(settings)
        # The files may have changed since that process read them.
        self._read = {} if origin else self._contents()

    async def follow(self) -> None:
        """Only settings from `load_settings` have files to follow."""
        seen = self._read
        while self._origin:
            await asyncio.sleep(_POLL)
            last, seen = seen, await asyncio.to_thread(self._contents)
            # An editor may be half way through saving, so a change must hold for one more look.
            if seen == last != self._read:
                self._read = seen
                await asyncio.to_thread(self._reload)
                self.on_change(self.current)

    def _reload(self) -> None:
        old = self.current
        assert self._origin
        try:
            new = load_settings(*self._origin)
            # A file that is emptied by mistake must not open the door.
            if old.auth.keys and not new.auth.keys:
                raise GatewayError("auth.keys: removing the last key takes a restart")
            self.check(new)
        except GatewayError as error:
            self.refusal = " ".join(str(error).split())
            log.error("The edit to the settings is refused, and the last good ones stay: %s", self.refusal)
            return
        kept = {name: getattr(old, name) for name in _AT_START}
        kept["embedding"] = old.embedding.model_copy(update={"floor": new.embedding.floor})
        self.waiting = [name for name, value in kept.items() if getattr(new, name) != value]
        if self.waiting:
            log.warning("Changes to %s take effect at the next start.", ", ".join(self.waiting))
        self.current, self.refusal = new.model_copy(update=kept), ""
        log.info("The settings were read again.")

    def _contents(self) -> dict[Path, bytes]:
        config = self._origin[0] if self._origin else None
        contents = {}
        for place in filter(None, (SHIPPED, config)):
            for file in [*place.glob("*.yaml"), *place.glob("*.yml")] if place.is_dir() else [place]:
                try:
                    contents[file] = file.read_bytes()
                except OSError:
                    continue
        return contents
