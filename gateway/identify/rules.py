"""The operator's rules, which recognise a kind of call and say what memory does with it."""

from collections.abc import Sequence

from gateway.identify.signs import Signs
from gateway.settings.schema import Effects, Rule


def effects_for(rules: Sequence[Rule], signs: Signs) -> Effects:
    effects = Effects()
    for rule in rules:
        if signs.match(rule.match):
            changes = {key: value for key, value in rule.set if value is not None}
            if effects.memory and rule.set.memory:
                changes["memory"] = rule.set.memory.within(effects.memory)
            effects = effects.model_copy(update=changes)
    return effects
