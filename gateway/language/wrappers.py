"""Taking off what apps wrap around a message."""

import re
from collections.abc import Iterator

from gateway.settings.schema import Wrappers


def human_text(part: str, wrappers: Wrappers) -> str:
    """What a person typed in one text part of a user message; empty if nothing."""
    text = part.strip()
    for template in wrappers.templates:
        if text.startswith(template.starts) and template.ends in text:
            text = text.rpartition(template.ends)[2]
    text = without_elements(text, wrappers.app_tags)
    for tag in wrappers.human_tags if "</" in text else ():
        if inside := [text[opened:closing] for _, opened, closing, _ in _elements(text, tag)]:
            text = "\n".join(inside)
    text = text.strip()
    return "" if any(pattern.match(text) for pattern in wrappers.machine_text) else text


def without_elements(text: str, tags: tuple[str, ...]) -> str:
    for tag in tags if "</" in text else ():
        kept, at = [], 0
        for start, _, _, end in _elements(text, tag):
            kept.append(text[at:start])
            at = end
        text = "".join([*kept, text[at:]])
    return text


def _elements(text: str, tag: str) -> Iterator[tuple[int, int, int, int]]:
    """Where each element starts, its content starts and ends, and it ends. One pass, however many are unclosed."""
    closer = f"</{tag}>"
    if closer not in text:
        return
    opener, at = re.compile(rf"<{re.escape(tag)}(?:\s[^<>]{{0,500}})?>"), 0
    while (opened := opener.search(text, at)) and (closing := text.find(closer, opened.end())) >= 0:
        at = closing + len(closer)
        yield opened.start(), opened.end(), closing, at
