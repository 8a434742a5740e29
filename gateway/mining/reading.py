"""What one human message tells, orders and takes back, as the reader sees it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from typing import cast
from zoneinfo import ZoneInfo

from gateway.domain.findings import Directive, Finding, GivenOrder, Reading, Retraction
from gateway.domain.memories import InstructionCategory
from gateway.domain.messages import Message, MessageKind
from gateway.domain.orders import Trigger
from gateway.domain.readings import FORGETTING, TELLING, Part
from gateway.language.lists import is_list_edit, list_named
from gateway.language.markup import prose
from gateway.language.secrets import REDACTED
from gateway.language.sentences import ASKING
from gateway.language.text import one_line
from gateway.mining.findings import LONGEST_MEMORY, findings
from gateway.mining.marks import names_in
from gateway.mining.orders import timed_orders
from gateway.models.local import Models, Purpose
from gateway.settings import Settings

# How sure the reader must be. A mistake costs more with each line.
_OF_A_RULE, _OF_A_RETRACTION, _OF_ALL_RULES, _OF_ALL_FACTS = 0.6, 0.7, 0.7, 0.95
# A rule beside a task is mostly for that task.
_BESIDE_A_TASK = 0.85
# The longer a message, the more chances to misread it, and the more seldom it directs or takes back anything.
_AMID_MUCH, _MUCH = 0.93, 150
_TAKING_BACK = ("forget", "forget-last", "unrule", "unrule-all")
_LONGEST_ORDER, _A_WORD, _A_FEW_WORDS = 600, 7, 25


def said_at(message: Message, settings: Settings) -> datetime:
    return message.created_at.astimezone(ZoneInfo(message.timezone) if message.timezone else settings.identity.timezone)


async def read_parts(models: Models, message: Message, before: Sequence[Message], purpose: Purpose) -> list[Part]:
    """`before` holds the messages that lead to it, oldest first."""
    reply = before[-1].content if before and before[-1].role == "assistant" else ""
    in_role = previous_kind(before) == "role play"
    return await models.read(prose(message.content), purpose, reply, in_role, at_work=bool(message.project))


def previous_kind(before: Sequence[Message]) -> MessageKind:
    return next((one.kind for one in reversed(before) if one.role == "user"), "")


def reading(message: Message, parts: Sequence[Part], before: Sequence[Message], settings: Settings) -> Reading:
    text, at = prose(message.content), said_at(message, settings)
    retractions = list(_retractions(text, parts))
    if previous_kind(before) == "order" and len(text) <= _A_FEW_WORDS and _takes_back(parts):
        return Reading(retractions=[Retraction("last message", of_rules=1)], kind="order")
    if previous_kind(before) == "off the record":
        retractions.append(Retraction("this message"))
    if any(one.reach in ("this message", "next message") for one in retractions):
        announces = any(one.reach == "next message" for one in retractions)
        return Reading(retractions=retractions, kind="off the record" if announces else "")

    # "Remove 2 lemons" needs no list beside it.
    is_listing = any(one.kind == "list edit" for one in before[-4:]) or any(map(str.isdigit, text))
    is_only_an_edit = is_list_edit(text) and len(parts) == 1
    if is_only_an_edit and (parts[0].chance("forget", "cue") < 0.9 if list_named(text) else is_listing):
        return Reading(kind="list edit")

    timed = timed_orders(text, parts, at, message.turn)
    # What an order or a retraction says is neither a fact nor a rule.
    free = [part for part in parts if not any(start < part.end and part.start < end for start, end in timed)]
    orders = [*timed.values(), *(_cued(part) for part in free if part.acts["cue"] >= _OF_A_RULE)]
    directives = list(_directives(text, free))
    is_edit = is_list_edit(message.content) and not retractions
    # A change to a list is no fact by itself: the list is shown whole when it is asked for.
    told = [part for part in free if not (is_edit and (is_list_edit(part.text) or len(free) == 1))]
    found = findings(text, told, before, settings.mining.threshold, at)
    names = names_in(parts)
    found = [replace(one, names=tuple(name for name in names if name.name in one.text)) for one in found]
    kind = _kind(text, parts, found, bool(orders or directives or any(one.of_rules > 0.5 for one in retractions)))
    # "And oat milk too."
    goes_on = previous_kind(before) == "list edit" and len(text) <= _A_FEW_WORDS and not text.endswith(ASKING)
    return Reading(found, directives, orders, retractions, kind or ("list edit" if is_edit or goes_on else ""))


def _kind(text: str, parts: Sequence[Part], found: Sequence[Finding], directs: bool) -> MessageKind:
    if directs and not found and len(text) <= _LONGEST_ORDER:
        return "order"
    return "role play" if not found and any(part.acts["role"] > 0.6 for part in parts) else ""


def _directives(text: str, parts: Sequence[Part]) -> Iterator[Directive]:
    least = _BESIDE_A_TASK if any(part.chance("task", "paste") > 0.7 for part in parts) else _OF_A_RULE
    least = _AMID_MUCH if _is_amid_much(parts, "rule", "cue") else least

    def is_rule(part: Part) -> bool:
        return part.chance("rule", "cue") >= least and part.acts["cue"] < _OF_A_RULE and not _may_withdraw(part)

    for ruling, run in groupby(parts, is_rule):
        for joined in _sentences(text, list(run)) if ruling else ():
            said = one_line(text[joined[0].start : joined[-1].end]).rstrip(",;，")
            if len(said) <= LONGEST_MEMORY and REDACTED not in said:
                yield replace(directive_of(joined[0]), text=said, this_chat=any(one.is_for_this_chat for one in joined))


def _is_amid_much(parts: Sequence[Part], *acts: str) -> bool:
    return sum(len(part.text) for part in parts) > _MUCH and any(part.chance(*acts) < 0.3 for part in parts)


def _takes_back(parts: Sequence[Part]) -> bool:
    """Straight after an order, "never mind" means that order."""
    is_bare = all(not part.topic and part.chance("chat", "unrule", "forget-last") > 0.6 for part in parts)
    return is_bare and any(part.chance("unrule", "forget-last") > 0.05 for part in parts)


def _describes(part: Part) -> bool:
    """It says what it means in several words, so it does not mean just the last message."""
    return part.acts["forget"] > 0.08 and len(part.topic) > _A_WORD


def _may_withdraw(part: Part) -> bool:
    """Such as "no more jokes", which takes back a rule if there is one, and is a rule if not."""
    return part.acts["unrule"] > 0.1 and part.chance("rule", "unrule") >= _BESIDE_A_TASK


def _sentences(text: str, run: Sequence[Part]) -> list[list[Part]]:
    """The clauses of one sentence make one rule, and so does a sentence that leans on the one before."""
    found = [[run[0]]]
    for part in run[1:]:
        ended = found[-1][-1].text.endswith((".", "!", "?", "。", "！")) or "\n" in text[found[-1][-1].end : part.start]
        if ended and not part.leans and len(part.text) > _A_WORD:
            found.append([])
        found[-1].append(part)
    return found


def directive_of(part: Part) -> Directive:
    category = cast(InstructionCategory, part.rule_category)
    return Directive(one_line(part.text), category, part.is_for_this_chat, is_personal=part.is_personal)


def _cued(part: Part) -> GivenOrder:
    """A condition in a language whose grammar we do not read: the model is shown all of it."""
    text = one_line(part.text)
    return GivenOrder(
        text, Trigger(kind="condition", cue=text), part.is_for_this_chat, False, is_personal=part.is_personal
    )


def _retractions(text: str, parts: Sequence[Part]) -> Iterator[Retraction]:
    least = _AMID_MUCH if _is_amid_much(parts, *FORGETTING, "unrule", "unrule-all", "rule") else _OF_A_RETRACTION
    for number, part in enumerate(parts):
        others = [one for one in parts if one is not part and one.chance("chat", *FORGETTING) < 0.5]
        told_before = any(one.chance(*TELLING) > 0.5 for one in parts[:number])
        if part.acts["forget-all"] >= _OF_ALL_FACTS:
            yield Retraction("all facts")
        elif part.acts["unrule-all"] >= _OF_ALL_RULES:
            yield Retraction("all rules", of_rules=1)
        elif part.chance("offrecord", "forget-last") >= _OF_A_RETRACTION and not _describes(part):
            if told_before or (others and part.acts["offrecord"] > part.acts["forget-last"]):
                yield Retraction("this message")
            elif part.acts["forget-last"] > 0.3:
                # Unless the words that it has fit something else.
                yield Retraction("last message", part.text, part.topic * (len(part.topic) > _A_FEW_WORDS // 2), 0.6)
            elif not any(one.chance(*FORGETTING) > 0.5 for one in parts if one is not part):
                yield Retraction("next message")
        elif part.chance(*_TAKING_BACK) + part.acts["offrecord"] * _describes(part) >= least or _may_withdraw(part):
            # What it means may be said just before: "That holiday I mentioned, wipe it."
            start = parts[number - 1].start if number and not part.topic and not told_before else part.start
            of_facts, of_rules = part.chance(*FORGETTING), part.chance("unrule", "unrule-all")
            of_rules = max(of_rules, _OF_A_RETRACTION * _may_withdraw(part))
            otherwise = directive_of(part) if part.acts["rule"] > 0.15 else None
            yield Retraction("described", text[start : part.end], part.topic, of_facts, of_rules, otherwise)
