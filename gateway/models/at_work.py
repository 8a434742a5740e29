"""In a project a second head reads along. It knows how people talk to a coding agent, and corrects the reader."""

from collections.abc import Mapping
from dataclasses import replace

from gateway.domain.readings import FORGETTING, TELLING, Part

_CATEGORIES = {"convention": "constraint", "setup": "fact", "decision": "decision"}
# The chances that will do. In doubt a part is kept, and stays in its project.
_LASTS, _OF_THE_PERSON, _PASSES = 0.35, 0.6, 0.75
# From this the reader has the last word on a part that asks something of memory, or is not the person's own.
_SURE = 0.9
_ASKED_OF_MEMORY = (*FORGETTING, "unrule", "unrule-all", "later", "paste")


def corrected(part: Part, chances: Mapping[str, float]) -> Part:
    if chances["person"] + chances["manner"] >= _OF_THE_PERSON:
        return replace(part, is_personal=True)
    part = replace(part, flags={**part.flags, "core": 0}, categories={**part.categories, "identity": 0})
    lasts = sum(chances[name] for name in _CATEGORIES)
    if lasts >= _LASTS and part.chance(*_ASKED_OF_MEMORY) < _SURE:
        act = "remember" if part.acts["remember"] > 0.5 else "answer" if part.acts["answer"] > 0.5 else "fact"
        acts = dict.fromkeys(part.acts, 0.0) | {act: (1 + lasts) / 2, "detail": (1 - lasts) / 2}
        categories = dict.fromkeys(part.categories, 0.0) | {_CATEGORIES[max(_CATEGORIES, key=chances.__getitem__)]: 1}
        # An invoice service's rules are no one's private money.
        return replace(part, acts=acts, categories=categories, sensitive=part.sensitive * (chances["person"] > 0.1))
    if chances["passing"] >= _PASSES:
        # "Leave the tests alone" is for this task.
        dropped = [act for act in (*TELLING, "rule", "cue") if act != "remember"]
        acts = {**part.acts, "detail": part.chance("detail", *dropped)} | dict.fromkeys(dropped, 0.0)
        return replace(part, acts=acts)
    return part
