"""In a project a second head reads along. It knows how people talk to a coding agent, and corrects the reader."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from gateway.domain.readings import FORGETTING, TELLING, Part

Subject = Literal["person", "work", "passing", "unclear"]
_CATEGORIES = {"convention": "constraint", "setup": "fact", "decision": "decision"}
# The chances that will do. In doubt a part is kept, and stays in its project.
_LASTS, _OF_THE_PERSON, _PASSES = 0.25, 0.92, 0.7
# From this either head has the last word.
_SURE = 0.9
_LIKELY = 0.75
_OF_THE_TASK = ("task", "detail", "chat", "world")


def subject(chances: Mapping[str, float]) -> Subject:
    if chances["person"] + chances["manner"] >= _OF_THE_PERSON:
        return "person"
    if sum(chances[name] for name in _CATEGORIES) >= _LASTS:
        return "work"
    return "passing" if chances["passing"] >= _PASSES else "unclear"


def _with_second_opinion(part: Part, chances: Mapping[str, float]) -> Subject:
    """The head wavers on a few words. There the reader, which learnt from other data, decides."""
    is_on_tone = part.acts["rule"] >= _SURE and part.rule_category == "communication"
    if (part.is_core and chances["person"] > 0.5) or (is_on_tone and chances["manner"] >= _LIKELY):
        return "person"
    about = subject(chances)
    return "work" if about == "passing" and chances["passing"] < _SURE and part.acts["fact"] >= _LIKELY else about


def corrected(part: Part, chances: Mapping[str, float]) -> Part:
    if (about := _with_second_opinion(part, chances)) == "person":
        # What the reader took for talk about the task.
        act, missed = "rule" if chances["manner"] > chances["person"] else "fact", part.chance(*_OF_THE_TASK)
        gained = {**dict.fromkeys(_OF_THE_TASK, 0.0), act: part.acts[act] + missed}
        is_sure = max(chances["manner"], chances["person"]) >= _SURE
        return replace(part, acts={**part.acts, **gained} if is_sure else part.acts, is_personal=True)
    part = replace(part, flags={**part.flags, "core": 0}, categories={**part.categories, "identity": 0})
    if about == "passing":
        # "Leave the tests alone" is for this task.
        dropped = [act for act in (*TELLING, "rule", "cue") if act != "remember"]
        acts = {**part.acts, "detail": part.chance("detail", *dropped)} | dict.fromkeys(dropped, 0.0)
        return replace(part, acts=acts)
    # "Stop using moment.js" sounds like the end of a rule, and is one itself.
    lifts = part.acts["unrule"] * (chances["convention"] < _LASTS)
    is_no_statement = part.chance(*FORGETTING) > 0.5 or part.chance(*FORGETTING, "later", "paste") + lifts >= _SURE
    if is_no_statement or (about == "unclear" and part.acts["rule"] < 0.5):
        return part
    # A project's rules are memories, so that the nearest to a task can be chosen among many.
    act = "remember" if part.acts["remember"] > 0.5 else "answer" if part.acts["answer"] > 0.5 else "fact"
    passing, category = chances["passing"] / 2, _CATEGORIES[max(_CATEGORIES, key=chances.__getitem__)]
    return replace(
        part,
        acts=dict.fromkeys(part.acts, 0.0) | {act: 1 - passing, "detail": passing},
        categories=dict.fromkeys(part.categories, 0.0) | {category: 1},
        # An invoice service's rules are no one's private money.
        sensitive=part.sensitive * (chances["person"] > 0.1),
        is_of_the_work=True,
    )
