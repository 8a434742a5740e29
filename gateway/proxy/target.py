"""What a request's URL asks for."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, unquote_to_bytes

from starlette.types import Scope

from gateway.dialects.dialect import Dialect
from gateway.dialects.paths import COUNTERS, DIALECTS
from gateway.domain.errors import RequestError
from gateway.identify.envelope import BaseUrl

# On the raw path, where a user's id may hold an encoded slash. The Anthropic SDK doubles /v1.
_PATH = re.compile(r"(?:/u/(?P<user>[^/]+))?(?:/p/(?P<project>[^/]+))?(?:/v1){1,2}(?P<rest>/.*)")


@dataclass(frozen=True, slots=True)
class Target:
    base: BaseUrl
    # What follows /v1, still percent-encoded.
    path: str
    query: str
    # None for a call that passes through untouched.
    dialect: Dialect | None
    only_counts: bool


def read_target(scope: Scope) -> Target:
    path = scope["raw_path"].decode("latin-1").removeprefix(scope.get("root_path", ""))
    found = _PATH.fullmatch(path)
    if not found or ".." in re.split(r"[/\\;]", unquote(found["rest"])):
        raise RequestError(
            "No such route. A client's base URL ends in /v1, /u/{user}/v1 or /u/{user}/p/{project}/v1.",
            404,
            "not_found",
        )
    call = found["rest"].rstrip("/") if scope["method"] == "POST" else ""
    base = BaseUrl(*(unquote_to_bytes(found[name] or "") for name in BaseUrl._fields))
    query = scope["query_string"].decode("latin-1")
    return Target(base, found["rest"], query, DIALECTS.get(call) or COUNTERS.get(call), call in COUNTERS)
