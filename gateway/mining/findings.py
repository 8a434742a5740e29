"""From a part that tells something to a memory that makes sense alone."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import cast

from gateway.domain.findings import Finding
from gateway.domain.memories import Category
from gateway.domain.messages import Message
from gateway.domain.readings import FORGETTING, NOT_OWN, TELLING, Part
from gateway.language.dating import dated, relative_periods
from gateway.language.keywords import particulars
from gateway.language.markup import prose
from gateway.language.passages import THEN
from gateway.language.secrets import REDACTED
from gateway.language.sentences import ASKING, SHORT_ANSWER, sentences
from gateway.language.text import one_line

LONGEST_MEMORY = 400
# Of a question, or of the request that led to it, where it is kept with an answer.
_LONGEST_LEAD = 160
# Bytes. So short a clause is seldom a whole statement.
_SCRAP = 12
# Bytes. After a taste or a limit, so long a clause of the same kind explains it, and a shorter one names another.
_EXPLAINS = 28
_JOINT = re.compile("^(?:and|but|e|y|et|und) ")
_ENDS = (".", "!", "。", "！", *ASKING)
_STATE_LASTS, _PLAN_LINGERS = timedelta(days=3), timedelta(days=14)
# These two are shown on every request, so a doubt goes the other way.
_SURE_OF = {"constraint": 0.55, "priority": 0.8}
# To store what someone asked to have forgotten is worse than to miss a fact.
_MAY_TAKE_BACK, _BESIDE_FORGETTING = 0.25, 0.7


def findings(
    text: str, parts: Sequence[Part], before: Sequence[Message], threshold: float, at: datetime
) -> list[Finding]:
    """`before` ends with the previous human message and its reply. `at` is in the user's zone."""
    found: dict[int, Finding] = {}
    firsts: dict[int, int] = {}
    least = max(threshold, _BESIDE_FORGETTING * any(part.chance(*FORGETTING) > 0.5 for part in parts))
    for number, part in enumerate(parts):
        answers = _answers(part, parts, before)
        if _tells(part, answers) < least or part.chance(*FORGETTING) > _MAY_TAKE_BACK:
            continue
        first = number
        while first and number - first < 2 and _needs(text, parts[first], parts[first - 1]):
            first -= 1
        if any(one.chance(*NOT_OWN) > 0.5 for one in parts[first:number]) and part.leans:
            continue
        # What is taken in may itself have begun earlier.
        begun = min([first, *(firsts[at] for at in range(first, number) if at in found)])
        first = firsts[number] = begun if part.end - parts[begun].start <= LONGEST_MEMORY else number
        whole = [found.pop(at) for at in range(first, number) if at in found]
        said = _JOINT.sub("", text[parts[first].start : part.end])
        if whole and part.acts["remember"] > 0.5:
            # "Remember that" adds nothing to what it points at.
            found[number] = replace(whole[-1], confidence=0.99, is_dictated=True)
            continue
        own = _finding(said, part, at, whole)
        if answers or parts[first].flags["lean"] > 0.5:
            if not (led := _with_lead(own, part, before, at)):
                continue
            own = led
        found[number] = own
    whole = [one for one in found.values() if one.is_dictated or " " in one.text or not one.text.isascii()]
    return [one for one in whole if len(one.text) <= LONGEST_MEMORY and REDACTED not in one.text]


def of_the_whole(text: str, parts: Sequence[Part], at: datetime) -> Finding:
    """One finding of all the text, whether or not its parts seem to tell anything."""
    main = max(parts, key=lambda part: part.chance(*TELLING))
    return _finding(text, main, at, [_finding(part.text, part, at, ()) for part in parts if part is not main])


def dated_finding(
    text: str, category: Category, confidence: float, said_at: datetime, passing: bool = False
) -> Finding:
    text = as_sentence(text)
    named = relative_periods(text, said_at.date())
    ends = [period.bounds(said_at.tzinfo or UTC)[1] for period in named]
    expires_at = None
    if passing:
        expires_at = max([said_at + _STATE_LASTS, *ends])
    elif category == "event" and any(period.first > said_at.date() for period in named):
        expires_at = max(ends) + _PLAN_LINGERS
    return Finding(dated(text, said_at.date()), category, round(confidence, 2), expires_at)


def as_sentence(text: str) -> str:
    text = (
        one_line(text).strip(" ,;:(–—-，、；：") if not text.rstrip()[-2:-1].isupper() else one_line(text).rstrip(",;")
    )
    return text[0].upper() + text[1:] if text.split(" ", 1)[0].islower() else text


def _tells(part: Part, answers: bool) -> float:
    """With a name in it, a passing detail that answers a question tells something, and so can a question itself."""
    implies = part.acts["past"] * (part.acts["inside"] > 0.1 and bool(particulars(part.text)))
    return part.chance(*TELLING) + implies + answers * part.acts["detail"] * bool(part.names)


def _finding(text: str, part: Part, at: datetime, taken_in: Sequence[Finding]) -> Finding:
    likely = {name: chance for name, chance in part.categories.items() if chance >= _SURE_OF.get(name, 0)}
    category, tells = cast(Category, max(likely, key=likely.__getitem__)), part.chance(*TELLING)
    if taken_in and category != "constraint":
        category = taken_in[0].category
    is_passing, is_dictated = part.acts["state"] > 0.6 * tells and not taken_in, part.acts["remember"] > 0.5
    confidence = 0.99 if is_dictated else min(0.95, 0.45 + tells / 2)
    sensitive = max([part.sensitive, *(one.sensitive for one in taken_in)])
    core = (part.is_core or any(one.core for one in taken_in)) and not sensitive
    found = dated_finding(text, "fact" if is_passing else category, confidence, at, is_passing)
    if part.is_of_the_work and category == "constraint":
        # "Never on Fridays" names no day.
        found = replace(found, text=as_sentence(text))
    changes = max([part.flags["change"], *(one.changes for one in taken_in)])
    found = replace(found, is_personal=part.is_personal and all(one.is_personal for one in taken_in))
    return replace(found, changes=changes, sensitive=sensitive, core=core, is_dictated=is_dictated)


def _needs(text: str, part: Part, previous: Part) -> bool:
    """Whether a part is kept with the one before it. Beside a question a doubt is enough; two facts are best apart."""
    lean, is_told = part.flags["lean"], previous.chance(*TELLING) > 0.5
    # The person goes everywhere, and the work stays.
    if REDACTED in part.text + previous.text or (part.is_personal != previous.is_personal and lean < 0.9):
        return False
    if part.is_of_the_work and previous.is_of_the_work and "\n" not in text[previous.end : part.start]:
        return lean > 0.05
    if previous.chance("chat", "rule", "unrule", "state", *FORGETTING, *NOT_OWN) > 0.5:
        return part.leans
    if previous.text.endswith(_ENDS) or "\n" in text[previous.end : part.start]:
        return lean > (0.6 if is_told else 0.03)
    if is_told and len(part.text.encode()) > _EXPLAINS and all(map(_is_taste_or_limit, (previous, part))):
        return True
    is_brief = part.end - previous.start <= _LONGEST_LEAD
    return len(part.text.encode()) < _SCRAP or lean > (0.002 if is_brief and not is_told else 0.05)


def _is_taste_or_limit(part: Part) -> bool:
    return sum(part.categories[name] for name in ("preference", "constraint", "priority")) > 0.5


def _answers(part: Part, parts: Sequence[Part], before: Sequence[Message]) -> bool:
    if any(one.acts["chat"] <= 0.5 for one in parts if one.start < part.start):
        return False
    was_asked = bool(before) and before[-1].role == "assistant" and before[-1].content.rstrip().endswith(ASKING)
    is_bare = was_asked and len(part.text) <= SHORT_ANSWER and part.chance("answer", "detail") > 0.5
    return is_bare or part.acts["answer"] > 0.35 * max(0.5, part.chance(*TELLING))


def _with_lead(own: Finding, part: Part, before: Sequence[Message], at: datetime) -> Finding | None:
    """An answer with its question, or a fragment with what it refers to. None if it has neither."""
    human, reply = (
        next((one for one in reversed(before[-2:]) if one.role == role and not one.hidden), None)
        for role in ("user", "assistant")
    )
    asked = one_line(prose(human.content)) if human else ""
    if own.is_dictated and part.leans:
        fits = human and 0 < len(asked) <= LONGEST_MEMORY
        return (
            replace(own, text=dated_finding(asked, "fact", 1, at).text, also_from=(human.id,))
            if fits and human
            else None
        )
    said = sentences(reply.content[-1000:]) if reply else []
    question = next((one for one in reversed(said[-3:]) if one.endswith(ASKING)), "")
    question = question or (said[-1] if said and part.leans else "")
    if not reply or not 0 < len(question) <= _LONGEST_LEAD:
        return None if part.flags["lean"] > 0.5 or part.acts["answer"] > 0.8 else own
    # "Which one have you got?" says nothing without the request before it.
    steps = [*([asked] if 0 < len(asked) <= _LONGEST_LEAD and not own.core else []), one_line(question), own.text]
    sensitive = own.sensitive or (human and human.sensitive) or ""
    return replace(
        own, text=THEN.join(steps), also_from=(reply.id,), sensitive=sensitive, core=own.core and not sensitive
    )
