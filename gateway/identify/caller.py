"""From a request's headers, URL and body to its caller."""

from typing import get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from gateway.domain.caller import Access, Caller, MemoryStatus, Mode, Owner
from gateway.domain.errors import RequestError
from gateway.domain.prompts import Prompt
from gateway.identify.envelope import Envelope
from gateway.identify.rules import effects_for
from gateway.settings import Settings


def identify(envelope: Envelope, prompt: Prompt, settings: Settings) -> Caller | MemoryStatus:
    """The caller, or why memory stays out of this request."""
    asked, budget, timezone = _access(envelope), _budget(envelope), _timezone(envelope)
    mode = _mode(envelope)
    if asked is Access.OFF:
        return MemoryStatus.OFF
    agent, scope = envelope.id_from("X-Agent-Id"), envelope.id_from("X-Memory-Scope")
    conversation, _ = envelope.first_id(settings.identity.conversation_from)
    user, named_by = envelope.first_id(settings.identity.user_from)
    if not user:
        user, named_by = settings.identity.default_user or "", "identity.default_user"
    if not user:
        return MemoryStatus.NO_USER
    effects = effects_for(settings.rules, envelope, prompt)
    access = asked.within(effects.memory or Access.ON)
    if access is Access.OFF:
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
        project=envelope.first_id(("X-Memory-Project", "/p/"))[0],
        access=access,
        mode=mode or effects.mode or settings.recall.mode,
        budget=recall.budget if budget is None else min(budget, recall.max_budget),
        history_budget=recall.history_budget if budget is None else 0,
        recent_messages=recall.recent_messages,
        guidelines=(*(persona.guidelines if persona else ()), *settings.wording.guidelines),
        placement=effects.placement or settings.prompt.placement,
        timezone=timezone or settings.identity.timezone,
    )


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
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise RequestError("X-Timezone must be an IANA name, such as Europe/Lisbon.") from None
