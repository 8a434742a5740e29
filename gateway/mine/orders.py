"""Finding delayed and conditional orders in a message, and requests to take an instruction or an order back."""

import re
from dataclasses import replace
from datetime import datetime

from gateway.domain.findings import GivenOrder, Withdrawal
from gateway.language.directions import topic
from gateway.language.ownwords import MASK, OwnSentence, own_part
from gateway.language.secrets import REDACTED
from gateway.language.sentences import sentence_spans
from gateway.language.text import one_line, phrases
from gateway.language.triggers import read_trigger
from gateway.mine.directives import THIS_CHAT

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

_LEAD = (
    r"\W*(?:(?:please|pls|ok|okay|actually|and|also|now|oh|so|thanks|you know what|from now on|(?:can|could) "
    r"(?:you|u)|por favor|na verdade|agora)\b[\s,]*)*"
)
_RULE = r"(?:instructions?|rules?|orders?|reminders?|triggers?|instruc(?:ao|oes)|regras?|orde(?:m|ns)|lembretes?)"
_CANCELS = re.compile(
    rf"{_LEAD}(?:(?:cancel|forget(?: about)?|drop|scrap|remove|delete|ignore|disregard|withdraw|undo|clear|reset"
    r"|never ?mind|cancel[ae]r?|esquec[ae]r?|ignor[ae]|remov[ae]|apag(?:a|ue))\b"
    rf"(?=.*\b(?:{_RULE}|what i (?:said|asked|told you)|o que (?:eu )?pedi)\b)|(?:cancel|scratch|cancel[ae]) "
    r"(?:that|it|isso)\b|never ?mind (?=the|about))"
)
_STOPS = re.compile(
    rf"{_LEAD}(?:(?:you (?:can|may|should) )?(?:stop|quit)|no (?:need (?:to|for)|more)|(?:you )?"
    r"(?:don'?t|do not|no longer) (?:need|have) to|i (?:don'?t|do not|no longer) (?:need|want)"
    r"|(?:don'?t|do not)(?=.* (?:any ?more|after all))|(?:don'?t|do not)(?= remind)|enough (?:with|of)|(?:voce |vc )?"
    r"(?:pode )?par(?:a|e|ar) (?:de|com)|(?:ja )?nao precisa|chega de|nao(?= \w+ mais\b| me lembr))\b"
)
_ALLOWS = re.compile(
    rf"{_LEAD}(?:you (?:can|may)(?! stop)|feel free to|it'?s (?:ok|okay|fine) to|go back to|pode voltar a|"
    r"(?:ja )?pode(?! parar))\b|.* (?:are|is) (?:ok|okay|fine) (?:now|again)"
)
_ALL = phrases("all|every|todas|todos")


def take_orders(message: str, said_at: datetime, turn: int) -> tuple[list[GivenOrder], str]:
    """The orders, and the message without them."""
    whole, start, end = own_part(message)
    orders, rest = list[GivenOrder](), whole.text
    for first, last in sentence_spans(whole.plain):
        sentence = whole.part(first, last)
        # An order's own payload looks like pasted material, so the sentence in which that starts still counts.
        is_own = (
            last > start
            and first <= end
            and not re.match(r"\W*(?:translate|rewrite|proofread|imagine|pretend|suppose)", sentence.plain)
        )
        plain = one_line(sentence.plain)
        if not is_own or _CANCELS.match(plain) or _STOPS.match(plain) or len(plain) > _LONGEST_ORDER:
            continue
        if not (trigger := read_trigger(plain, whole.plain, said_at, turn)):
            continue
        lacks_payload = plain.endswith(":") or (_POINTS_NEAR.search(plain) and MASK not in plain and ": " not in plain)
        has_more = len(whole.text.strip()) > len(sentence.text.strip())
        text = whole.text if lacks_payload and has_more and len(whole.text) <= _LONGEST_ORDER else sentence.text
        if REDACTED not in text:
            if trigger.cue:
                # The cue may be a quoted word, which the masked text hides.
                at = plain.find(trigger.cue)
                trigger = replace(trigger, cue=one_line(sentence.text)[at : at + len(trigger.cue)])
            refers = text == sentence.text and MASK not in plain and bool(_POINTS_FAR.search(plain))
            orders.append(GivenOrder(one_line(text), trigger, bool(THIS_CHAT.search(plain)), refers))
            rest = rest.replace(text, " ")
    return orders, rest if orders else message


def withdrawal(sentence: OwnSentence) -> Withdrawal | None:
    """What it would take back, if there is such a thing: "Stop using emoji" may as well be a new instruction."""
    plain = sentence.plain
    if found := _CANCELS.match(plain):
        about = topic(sentence.text[found.end() :])
        reminders = bool(re.search(r"\b(?:reminders?|lembretes?)\b", plain))
        return Withdrawal(
            about,
            everything=not about
            and bool(_ALL.search(plain) or re.search(r"(?:tions|rules|ders|coes|gras|etes)\b", plain)),
            only_orders=reminders,
        )
    if (found := _STOPS.match(plain)) and (about := topic(sentence.text[found.end() :])):
        return Withdrawal(about, of_negative=False)
    if _ALLOWS.match(plain) and not plain.endswith("?") and (about := topic(sentence.text)):
        return Withdrawal(about, of_negative=True)
    return None
