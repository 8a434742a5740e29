"""The sections that carry a conversation on: its working memory, its last messages, its summary."""

from collections.abc import Mapping, Sequence

from gateway.domain.messages import Message
from gateway.language.ages import ago
from gateway.language.text import tokens
from gateway.rewrite.block import Section, inert
from gateway.rewrite.draft import Draft
from gateway.rewrite.lines import opening, speaker
from gateway.rewrite.visible_text import VisibleText

# Shares of the budget.
_FOR_RECENT, _FOR_ONE_MESSAGE, _FOR_SUMMARY = 0.6, 0.3, 0.1


def add_working_memory(draft: Draft, fields: Mapping[str, str]) -> None:
    for name, value in fields.items():
        # It starts a line.
        line = inert(f"{name.lstrip('[< ')}: {value}")
        draft.block.add(Section.WORKING, line if line.endswith((".", "!", "?")) else f"{line}.")


def add_recent(draft: Draft, messages: Sequence[Message]) -> list[str]:
    """Newest first while they fit. Returns the texts that are shown."""
    left, texts = draft.share(_FOR_RECENT), []
    for order, message in reversed(list(enumerate(messages))):
        if not draft.is_new(message):
            continue
        label = f"{speaker(message, draft.settings.wording)} ({ago(message.created_at, draft.now)}): "
        room = min(left, draft.block.room(Section.RECENT), draft.share(_FOR_ONE_MESSAGE))
        text = opening(message.content, room - tokens(label))
        if text and draft.block.add(Section.RECENT, label + text, order):
            left -= tokens(label + text)
            draft.shown[message.id] = text
            texts.append(text)
    return texts


def add_summary(draft: Draft, summary: str) -> None:
    if not summary:
        return
    shown, label = VisibleText(draft.shown.values()), f"{draft.settings.wording.summary} "
    unseen = [line for line in summary.splitlines() if not (shown.has_text(line) or draft.held.has_text(line))]
    room = min(draft.block.room(Section.RECENT), draft.share(_FOR_SUMMARY)) - tokens(label)
    if text := opening("\n".join(unseen), room):
        draft.block.add(Section.RECENT, label + text, -1)
