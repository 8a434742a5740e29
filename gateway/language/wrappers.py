"""Taking off what apps wrap around a message."""

import re
from collections.abc import Iterator, Sequence

from gateway.settings.clients import ClientWrappers
from gateway.settings.schema import Wrappers


def typed_in(parts: Sequence[str], wrappers: Wrappers, clients: Sequence[ClientWrappers]) -> str:
    """What a person typed in a user message; empty if nothing."""
    found = []
    for part in parts:
        found.append(_human_text(part, wrappers, clients))
        if any(pattern.match(part.lstrip()) for client in clients for pattern in client.last_part):
            break
    return "\n".join(filter(None, found))


def typed_in_result(tool: str, result: str, clients: Sequence[ClientWrappers]) -> str:
    """Such as the reason for refusing a tool."""
    for form in (form for client in clients for form in client.in_results):
        if form.tool.match(tool) and (start := form.starts.match(result)):
            return "\n".join(found[1] or "" for found in form.words.finditer(result[start.end() :])).strip()
    return ""


def _human_text(text: str, wrappers: Wrappers, clients: Sequence[ClientWrappers]) -> str:
    for client in clients:
        for step in client.replace:
            text = step.find.sub(step.put, text)
        text = without_elements(text, client.tags)
    if any(pattern.match(text.lstrip()) for client in clients for pattern in client.not_typed):
        return ""
    text = text.strip()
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
