"""The model's title, summary and working memory, as far as the chat bears them out."""

from collections.abc import Sequence

from gateway.domain.caller import Owner
from gateway.domain.messages import Conversation
from gateway.language.secrets import redact
from gateway.language.sentences import sentences
from gateway.language.text import folded, one_line
from gateway.mining.notes import SUMMARY_LENGTH, TITLE_LENGTH, VALUE_LENGTH, set_fields
from gateway.mining.review.form import Answer
from gateway.mining.review.stretch import Turn
from gateway.mining.review.support import missing, share_in
from gateway.settings import Settings
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session
from gateway.storage.messages import MESSAGES

_SUPPORTED = 0.6


async def write_digest(
    tx: Session, owner: Owner, answer: Answer, turns: Sequence[Turn], before: Conversation, settings: Settings
) -> None:
    """`before` is the conversation as the model was shown it."""
    now, ids = await CONVERSATIONS.get(tx, owner, before.id), [turn.message.id for turn in turns]
    # Something may have been said or forgotten while the model was writing.
    if not now or now.summary != before.summary or any(m.hidden for m in await MESSAGES.by_id(tx, owner, ids)):
        return
    said = " ".join(f"{turn.asked} {turn.shown}" for turn in turns)

    def is_borne_out(text: str) -> bool:
        source = f"{said} {before.summary}"
        return (
            share_in(text, source, settings.stop_words) >= _SUPPORTED
            and redact(text) == text
            and not missing(text, source)
        )

    summary, title = one_line(answer.summary), one_line(answer.title)
    if 0 < len(summary) <= SUMMARY_LENGTH and all(map(is_borne_out, sentences(summary))):
        await CONVERSATIONS.update(tx, owner, now.id, summary=summary)
    # Only in place of the one that the opening words gave, and not of one that an app set.
    is_ours = now.title.rstrip("…") in one_line(" ".join(turn.message.content for turn in turns))
    if settings.conversations.titles and is_ours and 0 < len(title) <= TITLE_LENGTH and is_borne_out(title):
        await CONVERSATIONS.update(tx, owner, now.id, title=title)
    stated = {one.name: one_line(one.value) for one in answer.fields if one.name in settings.working_memory.template}
    quoted = {name: its for name, its in stated.items() if 0 < len(its) <= VALUE_LENGTH and folded(its) in folded(said)}
    await set_fields(tx, owner, turns[-1].message, quoted, settings)
