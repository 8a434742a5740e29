"""From a request's headers, URL and body to its caller."""

from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import get_args
from zoneinfo import ZoneInfo

from gateway.domain.caller import Access, Caller, MemoryStatus, Mode, Owner
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Prompt
from gateway.domain.zones import zone_named
from gateway.identify.envelope import Envelope
from gateway.identify.rules import effects_for
from gateway.identify.signs import Signs
from gateway.identify.tokens import with_signed_user
from gateway.identify.workplace import workplace
from gateway.settings import Settings
from gateway.settings.clients import Client
from gateway.settings.schema import Identity
from gateway.transcript.turns import read_turns


def identify(envelope: Envelope, prompt: Prompt, settings: Settings) -> Caller | MemoryStatus:
    """The caller, or why memory stays out of this request."""
    asked, budget, timezone = _access(envelope), _budget(envelope), _timezone(envelope)
    mode = _mode(envelope)
    if asked is Access.OFF:
        return MemoryStatus.OFF
    agent, scope = envelope.id_from("X-Agent-Id"), envelope.id_from("X-Memory-Scope")
    identity, signs = settings.identity, Signs(envelope, prompt)
    clients = recognised(signs, settings)
    user, named_by = user_of(envelope, clients.values(), identity)
    conversation, _ = envelope.first_id(
        _with_own(identity.conversation_from, (one.conversation_from for one in clients.values()))
    )
    if not user:
        return MemoryStatus.NO_USER
    named, _ = envelope.first_id(("X-Memory-Project", "/p/"))
    place = workplace(named, signs, list(clients.values()) if identity.projects else ())
    effects = effects_for(settings.rules, signs)
    is_housekeeping = _is_housekeeping(signs, prompt, list(clients.values()), settings)
    only_reads = is_housekeeping or any(signs.show(one.read_only) for one in clients.values())
    access = asked.within(effects.memory or Access.ON).within(Access.READ_ONLY if only_reads else Access.ON)
    # With no reply in it, it resends nothing that was added to.
    if access is Access.OFF or (is_housekeeping and all(one.role != "assistant" for one in prompt.messages)):
        return MemoryStatus.SKIPPED
    budget = effects.budget if budget is None else budget
    persona, recall = settings.personas.get(agent), settings.recall
    if persona:
        recall = recall.model_copy(update=persona.model_dump(exclude={"guidelines"}, exclude_none=True))
    return Caller(
        owner=Owner(envelope.app, user),
        named_by=named_by,
        conversation=conversation or None,
        agent=agent,
        scope=scope or effects.scope or "",
        project=place.label,
        access=access,
        mode=mode or effects.mode or settings.recall.mode,
        budget=recall.budget if budget is None else min(budget, recall.max_budget),
        history_budget=recall.history_budget if budget is None else 0,
        recent_messages=recall.recent_messages,
        guidelines=(*(persona.guidelines if persona else ()), *settings.wording.guidelines),
        placement=effects.placement or settings.prompt.placement,
        timezone=timezone or settings.identity.timezone,
        is_housekeeping=is_housekeeping,
        clients=tuple(clients),
        workplace=place,
    )


def recognised(signs: Signs, settings: Settings) -> dict[str, Client]:
    known = settings.clients.items()
    return {name: one for name, one in known if one.enabled and (not one.recognise or signs.show(one.recognise))}


def _is_housekeeping(signs: Signs, prompt: Prompt, clients: Sequence[Client], settings: Settings) -> bool:
    shown = [sign for client in clients for sign in client.housekeeping if signs.show([sign])]
    if not shown or not all(sign.unless_typed for sign in shown):
        return bool(shown)
    messages = prompt.messages
    newest = max((at for at, one in enumerate(messages) if one.role == "user"), default=0)
    since = max((at for at in range(newest) if messages[at].role == "assistant"), default=0)
    return not read_turns(messages[since:], settings.wrappers, [client.wrappers for client in clients])


def user_of(envelope: Envelope, clients: Collection[Client], identity: Identity) -> tuple[str, str]:
    """With where it was named."""
    for token in (one.user_token for one in clients if one.user_token):
        envelope = with_signed_user(envelope, token)
    user, named_by = envelope.first_id(_with_own(identity.user_from, (one.user_from for one in clients)))
    if not user:
        user, named_by = identity.default_user or "", "identity.default_user"
    return identity.user_by_alias.get(user, user), named_by


def _with_own(sources: Sequence[str], own: Iterable[Sequence[str]]) -> list[str]:
    """The operator's first source, which is the gateway's own header, still wins over a client's."""
    return [*sources[:1], *chain(*own), *sources[1:]]


def _access(envelope: Envelope) -> Access:
    try:
        return Access(envelope.header("X-Memory").lower() or "on")
    except ValueError:
        raise RequestError(f"X-Memory must be one of {', '.join(Access)}.") from None


def _mode(envelope: Envelope) -> Mode | None:
    modes: dict[str, Mode] = {mode: mode for mode in get_args(Mode)}
    value = envelope.header("X-Memory-Mode").lower()
    if value and value not in modes:
        raise RequestError(f"X-Memory-Mode must be one of {', '.join(modes)}.")
    return modes.get(value)


def _budget(envelope: Envelope) -> int | None:
    value = envelope.header("X-Memory-Budget")
    if value and not (value.isascii() and value.isdigit() and len(value) < 20):
        raise RequestError("X-Memory-Budget must be a whole number of tokens, 0 or more.")
    return int(value) if value else None


def _timezone(envelope: Envelope) -> ZoneInfo | None:
    name = envelope.header("X-Timezone")
    try:
        return zone_named(name) if name else None
    except ValueError:
        raise RequestError("X-Timezone must be an IANA name, such as Europe/Lisbon.") from None
