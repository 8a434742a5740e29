"""The operator's rules, which recognise a kind of call and say what memory does with it."""

from collections.abc import Sequence

from gateway.domain.prompts import Prompt
from gateway.identify.envelope import Envelope
from gateway.settings.schema import Effects, Match, Rule


def effects_for(rules: Sequence[Rule], envelope: Envelope, prompt: Prompt) -> Effects:
    user = next((message.text for message in reversed(prompt.messages) if message.role == "user"), "")
    system, effects = prompt.system_text, Effects()
    for rule in rules:
        if _holds(rule.match, envelope, prompt, system, user):
            changes = {key: value for key, value in rule.set if value is not None}
            if effects.memory and rule.set.memory:
                changes["memory"] = rule.set.memory.within(effects.memory)
            effects = effects.model_copy(update=changes)
    return effects


def _holds(match: Match, envelope: Envelope, prompt: Prompt, system: str, user: str) -> bool:
    for name, expected in match.header.items():
        value = envelope.headers.get(name.lower())
        if value is None or not expected.search(value.decode(errors="replace")):
            return False
    texts = (
        (match.model, prompt.model),
        (match.schema_name, prompt.schema),
        (match.system, system),
        (match.user, user),
    )
    return all(pattern is None or pattern.search(text) for pattern, text in texts)
