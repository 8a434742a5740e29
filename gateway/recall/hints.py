"""Whether a request is on one of the topics that an instruction's hints name."""

import re
from collections.abc import Sequence

from gateway.domain.memories import Instruction
from gateway.domain.recall import Question
from gateway.index.embedder import Embedder
from gateway.language.keywords import terms
from gateway.language.text import folded
from gateway.models.encoder import Vector
from gateway.settings import Settings

_READ = 4000
# How far above the model's floor a hint must be to count as the topic without being named.
_MARGIN = 0.18
# Terms leave out the signs that tell "C++" from "C".
_SIGNED = re.compile(r"\w[+#]")


async def applying(
    hinted: Sequence[Instruction],
    text: str,
    question: Question,
    vector: Vector | None,
    embedder: Embedder,
    settings: Settings,
) -> list[Instruction]:
    asked = {*question.terms, *question.context_terms, *terms(text[:_READ], settings.stop_words)}
    least = settings.embedding.floor + _MARGIN

    def is_named(hint: str) -> bool:
        if _SIGNED.search(hint):
            return folded(hint) in folded(f"{question.text} {question.context} {text[:_READ]}")
        return bool(words := set(terms(hint, settings.stop_words))) and words <= asked

    async def applies(hints: Sequence[str]) -> bool:
        if any(map(is_named, hints)):
            return True
        for hint in hints:
            if vector is not None and await embedder.embed(hint) @ vector >= least:
                return True
        return False

    return [row for row in hinted if await applies(row.context_hints)]
