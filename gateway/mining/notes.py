"""A conversation's title, rolling summary and working memory, with no model."""

import re
from collections.abc import Mapping, Sequence

from gateway.domain.caller import Owner
from gateway.domain.messages import Message
from gateway.domain.projects import Reach
from gateway.language.keywords import terms
from gateway.language.secrets import REDACTED
from gateway.language.sentences import sentences
from gateway.language.text import aligned, one_line
from gateway.settings import Settings
from gateway.settings.schema import StopWords
from gateway.storage import working_memories
from gateway.storage.conversations import CONVERSATIONS
from gateway.storage.database import Session

SUMMARY_LENGTH, TITLE_LENGTH, VALUE_LENGTH = 600, 60, 200
_READ = 4000
_UNREAL = re.compile(r"(?:if|unless|when|suppose|se|caso|quando)\b")
_CLEARED = frozenset({"none", "n/a", "-", "nenhum", "nenhuma"})


async def take_notes(tx: Session, owner: Owner, message: Message, added: str, settings: Settings) -> None:
    """`added` is what the gateway showed the model, which a reply may only be repeating."""
    stated = stated_fields(message.content, settings.working_memory.template, prose=message.role == "user")
    await set_fields(tx, owner, message, {k: v for k, v in stated.items() if f"{k}: {v}" not in added}, settings)
    conversation = await CONVERSATIONS.get(tx, owner, message.conversation) if message.role == "user" else None
    # The notes are shown wherever the conversation is, so they hold nothing from another scope or project.
    if conversation and Reach.of(conversation).sees(message) and (gist := _gist(message.content, settings.stop_words)):
        title = conversation.title or (_title(gist) if settings.conversations.titles else "")
        await CONVERSATIONS.update(tx, owner, conversation.id, title=title, summary=_rolled(conversation.summary, gist))


async def set_fields(
    tx: Session, owner: Owner, message: Message, stated: Mapping[str, str], settings: Settings
) -> None:
    if not stated:
        return
    thread = "" if settings.working_memory.is_shared(message.project) else message.conversation
    known = await working_memories.get(tx, owner, message.scope, thread)
    older = known is not None and message.created_at < known.updated_at
    fields = {**stated, **known.fields} if known and older else {**(known.fields if known else {}), **stated}
    kept = {name: value for name, value in fields.items() if value.lower() not in _CLEARED}
    await working_memories.put(
        tx, owner, message.scope, thread, kept, known.updated_at if known and older else message.created_at
    )


def stated_fields(text: str, template: Sequence[str], prose: bool) -> dict[str, str]:
    """From "Status: fixed"; with `prose`, also from "the status is now fixed"."""
    names = {aligned(name): name for name in sorted(template, key=len, reverse=True)}
    label = f"(?:{'|'.join(map(re.escape, names))})"
    link = r"\s*[:=]" + (r"| (?:is now|is|changed to|agora e)(?= )" if prose else "")
    form = re.compile(
        rf"(?:^|[,;] )(?:[-*•] )?(?:(?:the|our|current|new|o|a) )*(?P<name>{label})(?:{link})\s*(?P<value>.+?)"
        rf"(?=[,;] {label}:|$)"
    )
    stated = {}
    for sentence in sentences(re.sub(r"(?s)```.*?(?:```|\Z)|\*\*", "", text[:_READ])) if names else ():
        for found in () if _UNREAL.match(aligned(sentence)) else form.finditer(aligned(sentence)):
            value = one_line(sentence[slice(*found.span("value"))]).rstrip(".")
            if 0 < len(value) <= VALUE_LENGTH and not value.endswith("?") and REDACTED not in value:
                stated[names[found["name"]]] = value
    return stated


def _gist(text: str, stop_words: StopWords) -> str:
    """The sentence that says most."""
    short = [one_line(sentence) for sentence in sentences(text[:_READ])[:12] if len(sentence) <= VALUE_LENGTH]
    best = max(short, key=lambda sentence: len(set(terms(sentence, stop_words))), default="")
    return best if len(set(terms(best, stop_words))) >= 2 or not best.isascii() else ""


def _title(gist: str) -> str:
    return gist.rstrip(".") if len(gist) <= TITLE_LENGTH else gist[:TITLE_LENGTH].rsplit(" ", 1)[0] + "…"


def _rolled(summary: str, gist: str) -> str:
    """One line a turn: how the conversation opened, and as much of its end as fits."""
    lines = list(dict.fromkeys([*summary.splitlines(), gist]))
    while len(lines) > 2 and sum(map(len, lines)) > SUMMARY_LENGTH:
        del lines[1]
    return "\n".join(lines)
