"""Reading ids from headers, the URL and the body."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from gateway.dialects.fields import value_at
from gateway.domain.errors import RequestError
from gateway.ids import checked_id

# Claude Code's metadata.user_id changes with each conversation, so it names no user.
_PER_SESSION = re.compile(r'_session_[0-9a-f-]{36}$|"session_id": ?"')
_IN_THE_URL = {"/u/": "user", "/p/": "project"}


class BaseUrl(NamedTuple):
    """What /u/{user}/p/{project}/v1 names."""

    user: bytes = b""
    project: bytes = b""


@dataclass(frozen=True, slots=True)
class Envelope:
    """The parts of a request that can name someone. Header names are in lower case."""

    app: str
    headers: Mapping[str, bytes]
    base: BaseUrl
    body: Mapping[str, Any]

    @classmethod
    def of(cls, app: str, headers: Sequence[tuple[bytes, bytes]], base: BaseUrl, body: Mapping[str, Any]) -> Self:
        """Of a repeated header, the first counts."""
        return cls(app, {name.decode("latin-1"): value for name, value in reversed(headers)}, base, body)

    def header(self, name: str) -> str:
        return _decoded(self.headers.get(name.lower(), b""), name).strip(" \t")

    def id_from(self, source: str) -> str:
        kind, _, name = source.rpartition(":")
        if source in _IN_THE_URL:
            label = f"The {_IN_THE_URL[source]} in the URL"
            return checked_id(_decoded(getattr(self.base, _IN_THE_URL[source]), label), label)
        if kind == "header" or (not kind and "-" in name):
            return checked_id(self.header(name), name)
        value = value_at(self.body, *name.split("."))
        # Open WebUI sends the user as an object.
        value = value.get("id") if isinstance(value, dict) else value
        if isinstance(value, str) and _PER_SESSION.search(value[:1000]):
            return ""
        return checked_id(str(value), f"'{name}'") if type(value) in (str, int) and str(value).strip() else ""

    def first_id(self, sources: Sequence[str]) -> tuple[str, str]:
        """The id and its source; both empty if there is none."""
        return next(((found, source) for source in sources if (found := self.id_from(source))), ("", ""))


def _decoded(value: bytes, name: str) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        raise RequestError(f"{name} must be UTF-8 text.") from None
