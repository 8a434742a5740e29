"""Running the local models beside the event loop."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from typing import Literal, TypeVar

from cachetools import LRUCache

from gateway.domain.errors import NotReadyError
from gateway.domain.readings import Comparison, Part
from gateway.models import heads, multilingual
from gateway.models.encoder import Encoded, Encoder, Tongue, give_back_memory
from gateway.models.english import EnglishEncoder
from gateway.models.features import chunks, context
from gateway.models.tongues import tongue_of

log = logging.getLogger(__name__)
T = TypeVar("T")
# Who waits for it. None of them may queue behind another.
Purpose = Literal["request", "mining", "index"]
# The tokeniser reads all that it is given before it cuts, and the model's time grows faster than the length.
LONGEST_TEXT = 1000
# The reader takes a text in one piece, and others wait behind it. A message's prose is shorter than this.
_LONGEST_READ = 2000
# Characters whose vectors are kept, at about 400 bytes each. A request's text comes back as a message and a memory.
_CACHED = 30_000
# Requests whose first reading is kept, for the steps of their tool loops.
_GLANCES = 64
# Seconds.
_FETCH_AGAIN = 60


class Models:
    def __init__(self, other_languages: bool) -> None:
        """Blocks, and downloads the English encoder on first use."""
        # For one text, handing it to the tokeniser's threads takes longer than the work.
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        self.other_languages = other_languages
        self._encoders: dict[Tongue, Encoder] = {"english": _english()}
        give_back_memory()
        self._pools = {
            "request": ThreadPoolExecutor(min(4, os.cpu_count() or 1), "model"),
            "mining": ThreadPoolExecutor(1, "model-mining"),
            "index": ThreadPoolExecutor(1, "model-index"),
        }
        self._cache = LRUCache[tuple[Tongue, str], tuple[int, Future[Encoded]]](_CACHED, lambda entry: entry[0])
        self._glances = LRUCache[str, asyncio.Task[list[Part]]](_GLANCES)
        self._loading, self._fetch_at, self._delay = threading.Lock(), 0.0, ""

    def tongue(self, *texts: str) -> Tongue:
        """The encoder for texts that are read together."""
        # "Son" or a name shows no language, and must not make someone who writes English fetch or load another.
        is_bare = (text := " ".join(texts)).isascii() and len(text.split(maxsplit=2)) <= 2
        is_open = self.other_languages and (not is_bare or "multilingual" in self._encoders)
        return tongue_of(*texts) if is_open else "english"

    def start(self, text: str) -> None:
        """Begin what `encode` is about to be asked for."""
        if (tongue := self.tongue(text)) in self._encoders:
            self._encoding(text, tongue, "request")

    async def encode(self, text: str, purpose: Purpose, tongue: Tongue | None = None) -> Encoded:
        """Raises `NotReadyError` while the text's encoder is being fetched."""
        encoding = self._encoding(text, tongue or self.tongue(text), purpose)
        return encoding.result() if encoding.done() else await asyncio.shield(asyncio.wrap_future(encoding))

    async def read(
        self, text: str, purpose: Purpose, before: str = "", in_role: bool = False, at_work: bool = False
    ) -> list[Part]:
        """`before` is the assistant's previous reply."""
        if not (spans := chunks(text := text[:_LONGEST_READ])):
            return []
        # A word or two does not show its language, and the question before it does.
        tongue = self.tongue(text, context(before)) if len(text) < 25 else self.tongue(text)
        said = [(start, await self.encode(text[start:end], purpose, tongue)) for start, end in spans]
        asked = await self.encode(context(before), purpose, tongue) if context(before) else None
        return await self._run(purpose, lambda: heads.read(tongue, text, said, asked, in_role, at_work))

    def glance(self, text: str) -> asyncio.Task[list[Part]]:
        """A request as it reads by itself. It starts at the first call, and is shared: do not cancel it."""
        known = self._glances.get(text)
        if not known or (known.done() and (known.cancelled() or known.exception())):
            known = self._glances[text] = asyncio.create_task(self.read(text, "request"))
            # Nobody may come to wait for it.
            known.add_done_callback(lambda task: task.cancelled() or task.exception())
        return known

    async def compare(self, pairs: Sequence[tuple[str, str]], purpose: Purpose) -> list[Comparison]:
        """Of each later text with an earlier one."""
        return [await self._run(purpose, partial(heads.compare, *await self._together(*two, purpose))) for two in pairs]

    async def matter(self, one: str, other: str) -> float:
        """A cosine that says how far two texts are on one matter, though one may only hint at it."""
        return heads.matter(*await self._together(one, other, "mining"))

    async def cosine(self, one: str, other: str) -> float:
        """It means the same whatever model the index has."""
        return float((await self.encode(one, "mining")).vector @ (await self.encode(other, "mining")).vector)

    def forget(self) -> None:
        self._cache.clear()
        self._glances.clear()

    def close(self) -> None:
        for pool in self._pools.values():
            pool.shutdown(cancel_futures=True)

    async def _together(self, one: str, other: str, purpose: Purpose) -> tuple[Tongue, Encoded, Encoded]:
        tongue: Tongue = "multilingual" if "multilingual" in (self.tongue(one), self.tongue(other)) else "english"
        return tongue, await self.encode(one, purpose, tongue), await self.encode(other, purpose, tongue)

    def _run(self, purpose: Purpose, work: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.wrap_future(self._pools[purpose].submit(work))

    def _encoding(self, text: str, tongue: Tongue, purpose: Purpose) -> Future[Encoded]:
        text = text[:LONGEST_TEXT].strip()
        _, known = self._cache.get((tongue, text), (0, None))
        if known and not (known.done() and known.exception()):
            return known
        if tongue not in self._encoders and not multilingual.folder().exists():
            self._fetch_soon()
            raise NotReadyError(self._delay)
        encoding = self._pools[purpose].submit(lambda: self._encoder(tongue).encode(text))
        if purpose != "index":
            self._cache[tongue, text] = len(text) + 10, encoding
        return encoding

    def _encoder(self, tongue: Tongue) -> Encoder:
        if tongue not in self._encoders:
            with self._loading:
                self._encoders[tongue] = self._encoders.get(tongue) or multilingual.MultilingualEncoder()
            give_back_memory()
        return self._encoders[tongue]

    def _fetch_soon(self) -> None:
        def fetch() -> None:
            try:
                from gateway.models.multilingual_build import build

                build()
                log.info("The encoder for other languages is ready.")
            except Exception as error:
                self._delay = f"cannot fetch {multilingual.MODEL} from huggingface.co: {type(error).__name__}"
                log.warning("Other languages than English must wait: %s", self._delay)
            self._fetch_at = time.monotonic() + _FETCH_AGAIN

        if time.monotonic() >= self._fetch_at:
            self._fetch_at, self._delay = (
                float("inf"),
                self._delay or "the encoder for other languages is being fetched",
            )
            log.info("Fetching %s (470 MB), for a text that is not English.", multilingual.MODEL)
            # A daemon, since a stop must not wait for a download.
            threading.Thread(target=fetch, name="model-fetch", daemon=True).start()


@cache
def _english() -> Encoder:
    """It has no state, so all the gateways in one process share it."""
    return EnglishEncoder()
