"""Which of a user's projects is meant."""

from collections.abc import Sequence

from gateway.domain.projects import Project
from gateway.language.keywords import is_named

_READ = 2000


def named_in(texts: Sequence[str], known: Sequence[Project]) -> str:
    """The one that the last of these texts to name any names; of "shop" and "shop-api", the longer."""
    for text in reversed(texts) if known else ():
        if named := [one for one in known if is_named(one.name, text[:_READ])]:
            return max(named, key=lambda one: len(one.name)).id
    return ""
