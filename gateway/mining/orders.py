"""Finding delayed and conditional orders in a message, and requests to take an instruction or an order back."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from gateway.domain.findings import GivenOrder, Retraction, Withdrawal
from gateway.language.directions import dimension, topic
from gateway.language.ownwords import MASK, OwnSentence, own_part
from gateway.language.secrets import REDACTED
from gateway.language.sentences import sentence_spans
from gateway.language.text import one_line, phrases
from gateway.language.triggers import read_trigger
from gateway.mining.directives import THIS_CHAT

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

_LEAD = (
    r"\W*(?:(?:please|pls|ok|okay|alright|actually|and|also|now|oh|so|just|hey|thanks|you know what|from now on"
    r"|i(?:'ve)? changed my mind|on second thoughts?|i (?:want|need|'d like) you to|(?:can|could) (?:you|u)|por favor"
    r"|na verdade|agora|mudei de ideia|pensando bem)\b[\s,]*)*"
)
_RULE = r"(?:instructions?|rules?|orders?|reminders?|triggers?|instruc(?:ao|oes)|regras?|orde(?:m|ns)|lembretes?)"
_CANCELS = re.compile(
    rf"{_LEAD}(?:(?:cancel|forget(?: about)?|drop|scrap|remove|delete|ignore|disregard|withdraw|undo|clear|reset"
    r"|never ?mind|i take back|cancel[ae]r?|esquec[ae]r?|ignor[ae]|remov[ae]|apag(?:a|ue)|desconsider[ae])\b"
    rf"(?=.*\b(?:{_RULE}|what i (?:said|asked|told you)|o que (?:eu )?(?:pedi|disse|falei))\b)"
    rf"|(?=(?:the|that|my) [^,]*{_RULE} [^,]*(?:no longer appl|(?:is|are) (?:cancell?ed|over|off))))"
)
_RETRACTS = re.compile(
    rf"{_LEAD}(?:(?:never ?mind|nvm|(?:cancel|scratch|scrap|forget|undo|stop) (?:that|it|(?:the|my) order)"
    r"|i take (?:that|it)"
    r" back|deixa (?:pra|para) la|(?:cancel|esquec)[ae](?: isso)?)[\s,.!]*)+(?:please|pls|thanks|por favor)?\W*$"
)
# These fit many a task too, so they count only for what is in force.
_DROPS = re.compile(
    rf"{_LEAD}(?:(?:drop|skip|lose|scrap|cancel|never ?mind|forget|esquec[ae]|cancel[ae])(?: about)? "
    r"(?:the|that|those|[oa]s?|aquel[ae]|ess[ae])|(?:that'?s )?enough|chega)\b"
)
_FIRST_CLAUSE = re.compile(
    r"[^,;]*?(?=[,;]| (?:and|e) (?=(?:just )?(?:use|answer|reply|speak|respond[ae]?|fal[ae]) )|$)"
)
_OWN_VERB = re.compile(r" (?:\w+ing|\w+[aei]r)\b")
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
_BACK_TO_NORMAL = re.compile(
    rf"{_LEAD}(?:you can |pode )?(?:(?:talk|speak|answer|reply) normally|(?:go )?back to normal|volt\w+ ao normal"
    r"|(?:volt\w+ a )?(?:fal|respond)\w+ normal(?:mente)?)(?: again| now| please)*\W*$"
)
_ALL = phrases("all|every|todas|todos")


def take_orders(message: str, said_at: datetime, turn: int) -> tuple[list[GivenOrder], str]:
    """The orders, and the message without them."""
    whole, start, end = own_part(message)
    orders, rest = list[GivenOrder](), whole.text
    for first, last in _spans(whole, said_at, turn):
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
            far = _POINTS_FAR.search(plain)
            # Whole messages hold their own payload, unless it is named by its author.
            by_name = far and far.group().endswith((" by", " from")) and MASK not in whole.plain
            refers = bool(far and MASK not in plain and (text == sentence.text or by_name))
            orders.append(GivenOrder(one_line(text), trigger, bool(THIS_CHAT.search(plain)), refers))
            rest = rest.replace(text, " ")
    return orders, rest if orders else message


def _spans(whole: OwnSentence, said_at: datetime, turn: int) -> Iterator[tuple[int, int]]:
    """Sentences, cut again between two orders."""
    for first, last in sentence_spans(whole.cased):
        for joint in _JOINT.finditer(whole.plain, first, min(last, first + _LONGEST_ORDER)):
            halves = whole.plain[first : joint.start()], whole.plain[joint.end() : last][:_LONGEST_ORDER]
            if all(read_trigger(one_line(half), whole.plain, said_at, turn) for half in halves):
                yield first, joint.start()
                first = joint.end()
        yield first, last


def apart(sentence: OwnSentence) -> list[OwnSentence]:
    """ "Stop replying in Italian, use Dutch from now on" takes one thing back and gives another."""
    if found := _STOPS.match(sentence.plain) or _CANCELS.match(sentence.plain):
        clause = _FIRST_CLAUSE.match(sentence.plain, found.end())
        rest = re.compile(r"[,; ]*(?:(?:and|e) )?").match(sentence.plain, clause.end()) if clause else None
        if clause and rest and clause.group().strip() and dimension(sentence.text[rest.end() :]):
            return [sentence.part(0, clause.end()), sentence.part(rest.end(), len(sentence.plain))]
    return [sentence]


def withdrawal(sentence: OwnSentence) -> Withdrawal | None:
    """What it would take back, if there is such a thing: "Stop using emoji" may as well be a new instruction."""
    plain = sentence.plain
    if len(plain) > _LONGEST_ORDER:
        return None
    if _RETRACTS.match(plain):
        return Retraction(frozenset())
    if _BACK_TO_NORMAL.match(plain):
        return Withdrawal(frozenset(), of_negative=False)
    if found := _CANCELS.match(plain):
        about = topic(sentence.text[found.end() :])
        reminders = bool(re.search(r"\b(?:reminders?|lembretes?)\b", plain))
        return Withdrawal(
            about,
            everything=not about
            and bool(_ALL.search(plain) or re.search(r"(?:tions|rules|ders|coes|gras|etes)\b", plain)),
            only_orders=reminders,
        )
    if found := _STOPS.match(plain) or _DROPS.match(plain):
        # Neither the verb ("stop adding", for "always include") nor a reason after the comma need match.
        verb = _OWN_VERB.match(plain, found.end())
        starts = (verb.end() if verb else found.end(), found.end())
        about = next(filter(None, (topic(sentence.text[at:].lstrip(", ").split(",")[0]) for at in starts)), frozenset())
        return Withdrawal(about, of_negative=False) if about else None
    if _ALLOWS.match(plain) and not plain.endswith("?") and (about := topic(sentence.text)):
        return Withdrawal(about, of_negative=True)
    return None
