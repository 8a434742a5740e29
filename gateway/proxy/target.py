"""What a request's URL asks for."""

import re
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

from starlette.types import Scope

from gateway.dialects.dialect import Dialect
from gateway.dialects.paths import COUNTERS, DIALECTS
from gateway.domain.errors import RequestError
from gateway.identify.envelope import BaseUrl
from gateway.settings.schema import Upstream
from gateway.upstream.azure import on_azure, without_version
from gateway.upstream.keys import CHATGPT_ACCOUNT
from gateway.upstream.routes import Provider, provider_for

# On the raw path, where a user's id may hold an encoded slash. The Anthropic SDK doubles /v1.
_PATH = re.compile(r"(?:/u/(?P<user>[^/]+))?(?:/p/(?P<project>[^/]+))?(?:(?P<v1>/v1){1,2}|(?=/openai/))(?P<rest>/.*)")
_AZURE = re.compile(r"(?P<prefix>(?:/openai(?:/v1)?)?(?:/deployments/(?P<deployment>[^/]+))?)(?P<call>/.*)", re.DOTALL)

# On the decoded path, and with any slashes, since a provider may read it so.
_STORED = re.compile(r"/responses/+(?P<id>[^/;]+)(?P<rest>.*)", re.DOTALL)
_NAMES_IDS = re.compile(r"/(?:responses(?:/+(?:compact|input_tokens))?|messages|conversations(?:/+[^/]+/+items)?)/*\Z")


@dataclass(frozen=True, slots=True)
class Target:
    base: BaseUrl
    # The call, still percent-encoded, and what Azure's client puts before it.
    path: str
    prefix: str
    deployment: str
    # The base URL ends in /v1, so all that follows goes on as it is.
    is_under_v1: bool
    query: str
    # None for a call that passes through untouched.
    dialect: Dialect | None
    only_counts: bool
    has_chatgpt_login: bool

    @property
    def response_id(self) -> str:
        """Of the stored response that the call is about."""
        found = _STORED.search(unquote(self.path))
        return found["id"] if found else ""

    @property
    def brings_response(self) -> bool:
        found = _STORED.search(unquote(self.path))
        return bool(found and found["rest"].strip("/") in ("", "cancel"))

    @property
    def body_names_ids(self) -> bool:
        return bool(_NAMES_IDS.search(unquote(self.path)))

    def provider(self, model: str, is_anthropic: bool, settings: Upstream) -> Provider:
        """Its URL is the one that `path` follows."""
        provider = provider_for(model or unquote(self.deployment), is_anthropic, settings, self.has_chatgpt_login)
        if not self.is_under_v1:
            return on_azure(provider, self.prefix)
        if not self.prefix or provider.litellm:
            return provider
        url = urlsplit(provider.url or "")
        return replace(provider, url=url._replace(path=url.path.rstrip("/") + self.prefix).geturl())

    def query_for(self, provider: Provider) -> str:
        if self.is_under_v1 or provider.is_azure:
            return self.query
        return without_version(self.query)

    def at_deployment(self, name: str | None) -> Self:
        if not (name and self.deployment):
            return self
        return replace(self, prefix=self.prefix.removesuffix(self.deployment) + quote(name, safe=""))


def read_target(scope: Scope) -> Target:
    path = scope["raw_path"].decode("latin-1").removeprefix(scope.get("root_path", ""))
    found = _PATH.fullmatch(path)
    parts = found and _AZURE.fullmatch(found["rest"])
    if not found or not parts or ".." in re.split(r"[/\\;]", unquote(found["rest"])):
        raise RequestError(
            "No such route. A client's base URL ends in /v1, /u/{user}/v1 or /u/{user}/p/{project}/v1.",
            404,
            "not_found",
        )
    call = parts["call"].rstrip("/") if scope["method"] == "POST" else ""
    dialect, is_under_v1 = DIALECTS.get(call) or COUNTERS.get(call), bool(found["v1"])
    # Under /v1, another provider's own path may only look like Azure's.
    prefix, deployment = ("", "") if is_under_v1 and not dialect else (parts["prefix"], parts["deployment"] or "")
    base = BaseUrl(*(unquote_to_bytes(found[name] or "") for name in BaseUrl._fields))
    rest, query = found["rest"].removeprefix(prefix), scope["query_string"].decode("latin-1")
    has_login = is_under_v1 and any(name == CHATGPT_ACCOUNT and value for name, value in scope["headers"])
    return Target(base, rest, prefix, deployment, is_under_v1, query, dialect, call in COUNTERS, has_login)
