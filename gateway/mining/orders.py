"""Finding the orders in a message whose turn, time or condition can be worked out. English and Portuguese."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from gateway.domain.findings import GivenOrder
from gateway.domain.readings import NOT_OWN, Part
from gateway.language.markup import MASK, masked
from gateway.language.secrets import REDACTED
from gateway.language.sentences import sentence_spans
from gateway.language.text import one_line, phrases
from gateway.language.triggers import read_trigger

Span = tuple[int, int]
_LONGEST_ORDER = 1000
_THING = (
    r"(?:quote|quotation|phrase|sentence|line|word|words|text|poem|joke|saying|motto|message|code|number|citacao"
    r"|frase|palavra|texto|poema|piada)"
)
_POINTS_NEAR = phrases(
    rf"(?:this|these|that|es[st]a|es[st]e) {_THING}|following|seguinte|(?:say|repeat|add|recite|append|include) "
    r"(?:it|this|that)"
)
_POINTS_FAR = phrases(
    rf"(?:the|that|my|a|o|aquela|aquele) (?:\w+ )?{_THING} (?:by|from|of|about|i|that i|de|d[oa]|que eu)"
    rf"|that {_THING}|(?:say|repeat|add|recite|append|include) (?:it|that)"
)
_JOINT = re.compile(r"(?:,? (?:and|e|then)|;) (?=(?:in|after|at|when|if|every|daqui|em|quando|as) )")


def timed_orders(text: str, parts: Sequence[Part], said_at: datetime, turn: int) -> dict[Span, GivenOrder]:
    """Each by the words that it takes up. The reader has a veto: pasted or withdrawn, a sentence orders nothing."""
    orders, whole = {}, masked(text)
    for first, last in _spans(text, whole, said_at, turn):
        plain, own = one_line(whole[first:last]), [part for part in parts if first < part.end and part.start < last]
        if len(plain) > _LONGEST_ORDER or not (trigger := read_trigger(plain, whole, said_at, turn)):
            continue
        if own and (min(part.chance(*NOT_OWN) for part in own) > 0.8 or own[0].chance("unrule", "forget") > 0.5):
            continue
        lacks_payload = plain.endswith(":") or (_POINTS_NEAR.search(plain) and MASK not in plain and ": " not in plain)
        takes_all = lacks_payload and len(text[first:last].strip()) < len(text) <= _LONGEST_ORDER
        span = (0, len(text)) if takes_all else (first, last)
        if REDACTED in (said := one_line(text[slice(*span)])):
            continue
        if trigger.cue:
            # The cue may be a quoted word, which the masked text hides.
            at = plain.find(trigger.cue)
            trigger = replace(trigger, cue=one_line(text[first:last])[at : at + len(trigger.cue)])
        far = _POINTS_FAR.search(plain)
        # Whole messages hold their own payload, unless it is named by its author.
        by_name = far and far.group().endswith((" by", " from")) and MASK not in whole
        refers = bool(far and MASK not in plain and (not takes_all or by_name))
        here, is_personal = any(part.is_for_this_chat for part in own), any(part.is_personal for part in own)
        orders[span] = GivenOrder(said, trigger, here, refers, is_personal=is_personal)
    return orders


def _spans(text: str, whole: str, said_at: datetime, turn: int) -> Iterator[Span]:
    """Sentences, cut again between two orders."""
    # Masked, but with the capitals that tell an initial from the end of a sentence.
    cased = "".join(plain if plain in (MASK, '"') else own for own, plain in zip(text, whole, strict=False))
    for first, last in sentence_spans(cased):
        for joint in _JOINT.finditer(whole, first, min(last, first + _LONGEST_ORDER)):
            halves = whole[first : joint.start()], whole[joint.end() : last][:_LONGEST_ORDER]
            if all(read_trigger(one_line(half), whole, said_at, turn) for half in halves):
                yield first, joint.start()
                first = joint.end()
        yield first, last
