"""A proposal of the assistant's that the user takes up is a decision."""

from collections.abc import Sequence

from gateway.domain.findings import Finding
from gateway.domain.messages import Message
from gateway.domain.readings import Part
from gateway.language.passages import THEN
from gateway.language.text import one_line
from gateway.mining.replies import plain_sentences
from gateway.models.local import Models

_SURE, _SENTENCES = 0.5, 8


async def accepted_proposal(
    models: Models, message: Message, parts: Sequence[Part], before: Sequence[Message]
) -> list[Finding]:
    accepting = next((part for part in parts if part.acts["accept"] >= _SURE), None)
    if not accepting or len(before) < 2 or before[-1].role != "assistant" or before[-1].hidden:
        return []
    # Of the reply's sentences, the one that answers what was asked.
    asked = (await models.encode(before[-2].content, "mining")).vector
    fits = {
        text: float(asked @ (await models.encode(text, "mining")).vector)
        for text in plain_sentences(before[-1].content)[:_SENTENCES]
    }
    if not fits:
        return []
    text = THEN.join((max(fits, key=fits.__getitem__), one_line(accepting.text).rstrip(",")))
    return [Finding(text, "decision", 0.85, also_from=(before[-1].id,), sensitive=before[-1].sensitive or "")]
