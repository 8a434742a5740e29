"""Which of a request's fields go on through litellm, which would drop without a word those that a provider lacks.

Only the APIs' standard fields do: litellm's other arguments could send the call elsewhere (api_base) or fake it
(mock_response).
"""

import logging
from functools import lru_cache
from typing import Any

from gateway.dialects.dialect import Api
from gateway.domain.errors import RequestError
from gateway.upstream.litellm_import import load_litellm
from gateway.upstream.routes import Provider

log = logging.getLogger(__name__)


_Names = dict[Api, frozenset[str]]


def _by_api(every: str = "", openai: str = "", chat: str = "", responses: str = "", messages: str = "") -> _Names:
    names: dict[Api, str] = {"chat": f"{openai} {chat}", "responses": f"{openai} {responses}", "messages": messages}
    return {api: frozenset(f"{every} {own}".split()) for api, own in names.items()}


# litellm has a translation of these for each provider.
_TRANSLATED = _by_api(
    every="stream tool_choice",
    chat="messages stream_options max_tokens max_completion_tokens top_k",
    responses="input instructions max_output_tokens text",
    messages="messages system max_tokens top_k output_config output_format",
)
# Common clients send these two kinds unasked, so a provider that lacks one gets a warning and not a refusal.
# litellm is always given the first kind, which it can sometimes imitate.
_TUNING = _by_api(
    every="temperature top_p tools",
    openai="parallel_tool_calls user",
    chat="stop seed presence_penalty frequency_penalty logit_bias reasoning_effort thinking response_format",
    responses="include reasoning",
    messages="stop_sequences thinking",
)
_HINTS = _by_api(
    every="metadata service_tier",
    openai="store safety_identifier prompt_cache_key prompt_cache_options prompt_cache_retention",
    chat="prediction verbosity",
    responses="context_management stream_options truncation",
    messages="cache_control context_management diagnostics speed",
)
# Without one of these the client would not get what it asked for.
_DEMANDS = _by_api(
    openai="moderation top_logprobs",
    chat="n logprobs audio modalities functions function_call web_search_options",
    responses="access_programs image max_tool_calls prompt storage_routing",
    messages="compaction container inference_geo mcp_servers",
)
# litellm has no way to send these, or takes them as its own (fallbacks), or no later request could follow them up.
_REFUSED = _by_api(
    responses="background background_options",
    messages="billing_policy fallback_credit_token fallbacks resumption server_timeout_minutes",
)
# Values that ask for nothing.
_DEFAULTS = {"n": 1, "logprobs": False, "top_logprobs": 0, "modalities": ["text"], "background": False, "store": False}
# OpenAI takes these, and litellm does not know them or takes them as its own (metadata). They go in extra_body.
_VERBATIM = _by_api(
    openai="metadata", chat="moderation prompt_cache_options", responses="access_programs image storage_routing"
)
_IN_CHAT = {"reasoning": "reasoning_effort", "thinking": "reasoning_effort", "stop_sequences": "stop"}


def arguments(provider: Provider, api: Api, body: dict[str, Any]) -> dict[str, Any]:
    """Raises `RequestError` for a field that must not be lost and would be."""
    if any(body.get(name) for name in ("previous_response_id", "conversation", "thread")):
        raise RequestError("This model's provider keeps no conversations: send the whole history in each request.")
    has = _supported(provider, api) - _REFUSED[api]
    sent = {name: value for name, value in body.items() if value is not None}
    lacked = {name for name in sent.keys() - has if sent[name] not in ([], _DEFAULTS.get(name))}
    if refused := sorted(lacked & (_DEMANDS[api] | _REFUSED[api])):
        raise RequestError(
            f"litellm cannot pass {', '.join(map(repr, refused))} on to this model. "
            "Leave that out, or use a route without litellm.",
            code="unsupported_parameter",
        )
    for name in lacked & (_TUNING[api] | _HINTS[api]):
        _warn_once(provider.litellm.partition("/")[0] if provider.litellm else "", api, name)
    going = _TRANSLATED[api] | _TUNING[api] | (has & (_HINTS[api] | _DEMANDS[api]))
    fields = {name: value for name, value in sent.items() if name in going}
    if verbatim := {name: fields.pop(name) for name in _VERBATIM[api] & fields.keys()}:
        fields["extra_body"] = verbatim
    # On Messages it has one key, and litellm would read any other as a setting.
    if isinstance(metadata := fields.pop("metadata", None), dict) and "user_id" in metadata:
        fields["metadata"] = {"user_id": metadata["user_id"]}
    return fields


def _supported(provider: Provider, api: Api) -> frozenset[str]:
    litellm = load_litellm()
    model, maker, *_ = litellm.get_llm_provider(provider.litellm, api_base=provider.url)
    in_chat = frozenset(litellm.get_supported_openai_params(model, maker) or ())
    verbatim = _VERBATIM[api] if maker in ("openai", "azure") else frozenset()
    if api == "chat":
        return in_chat - _VERBATIM[api] | verbatim
    configs = litellm.utils.ProviderConfigManager
    known = next((one for one in litellm.LlmProviders if one.value == maker), None)
    if api == "responses" and (own := configs.get_provider_responses_api_config(provider=maker, model=model)):
        return frozenset(own.get_supported_openai_params(model)) - _VERBATIM[api] | verbatim
    if api == "messages" and maker == "anthropic":
        return _TUNING[api] | _HINTS[api] | _DEMANDS[api]
    if api == "messages" and known and configs.get_provider_anthropic_messages_config(model=model, provider=known):
        # Claude on another cloud.
        return _TUNING[api] | _HINTS[api]
    # litellm makes a chat completion of the request, and little else comes through that.
    return frozenset(name for name in _TUNING[api] if _IN_CHAT.get(name, name) in in_chat)


@lru_cache(maxsize=1000)
def _warn_once(maker: str, api: Api, name: str) -> None:
    log.warning("litellm does not support the %s field %r for a model of %s, and goes on without it.", api, name, maker)
