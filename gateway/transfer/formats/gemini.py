"""Gemini's chats in Google Takeout's My Activity: a row for each prompt, newest first, in the account's language."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from html import unescape

from pydantic import Field

from gateway.language.text import digest
from gateway.transfer.formats.foreign import Foreign, Said, chat_records
from gateway.transfer.records import Record, Time

# Older rows name no conversation, and a pause this long is taken to start one.
_PAUSE = timedelta(minutes=30)
_CONVERSATION = re.compile(r"gemini\.google\.com/(?:u/\d+/)?(?:app(?:/c)?|gem/[\w-]+)/([\w-]{1,100})")
# A title is what the user did, and then their words.
_IN_ENGLISH, _IN_ANOTHER = re.compile(r"Prompted\s"), re.compile(r"[^:\n]{1,30}:\s")
_TAG, _BREAK = re.compile(r"<[^<>]*>"), re.compile(r"<(?:br|/p|/li|/tr|/h\d|/pre|/div)\b[^<>]*>\n?")


class _Link(Foreign):
    url: str = ""


class _Reply(Foreign):
    html: str = ""

    @property
    def text(self) -> str:
        lines = re.sub(r"</t[dh]>\n?", " ", _BREAK.sub("\n", self.html)).replace("<li>", "- ")
        return re.sub(r"\n{3,}", "\n\n", unescape(_TAG.sub("", lines))).strip()


class Activity(Foreign):
    header: str = ""
    products: tuple[str, ...] = ()
    title: str = ""
    time: Time
    url: str = Field(default="", alias="titleUrl")
    details: tuple[_Link, ...] = ()
    replies: tuple[_Reply, ...] = Field(default=(), alias="safeHtmlItem")

    @property
    def is_geminis(self) -> bool:
        return any("Gemini" in name or name == "Bard" for name in self.products or [self.header])

    @property
    def conversation(self) -> str:
        found = _CONVERSATION.search(" ".join([self.url, *(link.url for link in self.details)]))
        return found[1] if found else ""


def conversations(rows: Sequence[Activity]) -> Iterator[Record]:
    chats = defaultdict[str, list[Said]](list)
    unnamed, last_unnamed = "", None
    for row, prompt in _prompts(sorted(rows, key=lambda row: row.time)):
        if not row.conversation:
            if not last_unnamed or row.time - last_unnamed > _PAUSE:
                unnamed = f"{row.time:%Y%m%dT%H%M%S}"
            last_unnamed = row.time
        chat, id = chats[f"gemini-{row.conversation or unnamed}"], digest(str(row.time), " ".join(prompt.split()))
        # Exports that overlap hold the same row twice.
        if not chat or chat[-2].id != id:
            reply = "\n\n".join(dict.fromkeys(one.text for one in row.replies)).strip()
            chat.append(Said(id, chat[-1].id if chat else None, "user", prompt, row.time))
            chat.append(Said(f"{id} reply", id, "assistant", reply, row.time))
    for id, chat in chats.items():
        yield from chat_records("Gemini", id, "", None, chat)


def _prompts(rows: Sequence[Activity]) -> Iterator[tuple[Activity, str]]:
    """Other rows tell of feedback, drafts and settings. Outside English, a prompt is told by having a reply."""
    others = [row for row in rows if not _IN_ENGLISH.match(row.title)]
    is_mixed = len(others) < len(rows)
    answered = Counter(_lead(row) for row in others if row.replies and (_lead(row) or not is_mixed))
    # Where the language's lead has no colon, a title's first colon is the user's own.
    usual = answered.most_common(1)[0][0] if answered else None
    for row in rows:
        if english := _IN_ENGLISH.match(row.title):
            yield row, row.title[english.end() :]
        elif usual and _lead(row) == usual:
            yield row, row.title.removeprefix(usual)
        elif row.replies and usual == "":
            yield row, row.title


def _lead(row: Activity) -> str:
    return found[0] if (found := _IN_ANOTHER.match(row.title)) else ""
