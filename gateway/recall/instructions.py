"""Whether a request is on one of the topics that an instruction's hints name."""

from collections.abc import Sequence

from gateway.domain.memories import Instruction
from gateway.domain.recall import Question
from gateway.index.embedder import Embedder
from gateway.index.vectors import Vector
from gateway.language.keywords import terms
from gateway.settings import Settings

_READ = 4000
# How far above the model's floor a hint must be to count as the topic without being named.
_MARGIN = 0.2


async def applying(
    hinted: Sequence[Instruction],
    text: str,
    question: Question,
    vector: Vector | None,
    embedder: Embedder,
    settings: Settings,
) -> list[Instruction]:
    asked = {*question.terms, *question.context_terms, *terms(text[:_READ], settings.stop_words)}

    async def applies(hints: Sequence[str]) -> bool:
        if any((words := set(terms(hint, settings.stop_words))) and words <= asked for hint in hints):
            return True
        for hint in hints:
            if vector is not None and await embedder.embed(hint) @ vector >= settings.embedding.floor + _MARGIN:
                return True
        return False

    return [row for row in hinted if await applies(row.context_hints)]
