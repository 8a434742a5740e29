"""Which of a user's projects is meant."""

import re
from collections.abc import Sequence

from gateway.domain.projects import Project
from gateway.language.text import folded

_READ = 2000


def called(name: str, known: Sequence[Project]) -> str:
    """The project with this id, or the only one with this name or path; or else a new one."""
    alike = [one.id for one in known if one.id == name]
    alike = alike or [one.id for one in known if name == one.name or f"{name}/" in one.marks]
    return alike[0] if len(alike) == 1 else name


def named_in(texts: Sequence[str], known: Sequence[Project]) -> str:
    """The one that the last of these texts to name any names; of "shop" and "shop-api", the longer."""
    for text in (folded(text[:_READ]) for text in (reversed(texts) if known else ())):
        if named := [one for one in known if _has_word(text, folded(one.name))]:
            return max(named, key=lambda one: len(one.name)).id
    return ""


def _has_word(text: str, word: str) -> bool:
    return word in text and bool(re.search(rf"(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])", text))
