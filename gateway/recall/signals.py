"""What makes a message likely to hold the answer, beside its own match: its neighbours, its speaker, its date."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta, tzinfo

from gateway.domain.messages import Message
from gateway.domain.periods import Period
from gateway.domain.recall import Candidate, Question
from gateway.language.dating import relative_periods
from gateway.language.keywords import stems
from gateway.language.remembering import remembered
from gateway.language.sentences import ASKING, SHORT_ANSWER
from gateway.memory.search import standings

# Each is a signal's share of the log-odds that a message is evidence. training/fit_recall.py fits them.
WEIGHTS = {
    "meaning": 1.2,
    "keywords": 1.0,
    "words covered": 1.7,
    "follows a match": 0.5,
    "answers a match": 1.7,
    "leads to a match": 0.5,
    "two after a match": 1.1,
    "two before a match": 0.4,
    "conversation": 1.8,
    "speaker": 1.9,
    "said in the period": 1.9,
    "tells of the period": 0.8,
    "tells when": 1.0,
    "opens a conversation": 0.3,
    "tells of the user": 0.5,
    "needed": 1.1,
    "tells a needed fact": 0.4,
    "long": -0.9,
    # A message that costs twice the tokens must be nearly twice as likely.
    "length": -0.8,
}
# Where a request does not ask what was said, what it needs counts for more than what it resembles.
_IF_NOT_ASKED = 8
# A longer message is quoted in part.
USUAL_QUOTE, _LONG = 700, 900
# People tell of a day for about this long after it.
TOLD_WITHIN = timedelta(days=7)


def signals(candidates: Sequence[Candidate[Message]], question: Question, zone: tzinfo) -> list[dict[str, float]]:
    """A signal that cannot apply is left out."""
    needed = standings({one.item.seq: one.need / 20 for one in candidates if one.need > -math.inf})
    dense = standings({one.item.seq: one.similarity for one in candidates if one.similarity})
    worded = standings({one.item.seq: one.keyword for one in candidates}, from_zero=True)
    match = {one.item.id: (dense.get(one.item.seq, 0) + worded[one.item.seq]) / 2 for one in candidates}
    before, after = _neighbours([one.item for one in candidates])
    best_in: dict[str, float] = defaultdict(float)
    for one in candidates:
        best_in[one.item.conversation] = max(best_in[one.item.conversation], match[one.item.id])

    found, asked = [], set(question.terms)
    for one in candidates:
        message, previous, following = one.item, before.get(one.item.id), after.get(one.item.id)
        values = {
            "meaning": dense.get(message.seq, 0),
            "keywords": worded[message.seq],
            "words covered": len(asked.intersection(_stems(message.content[:USUAL_QUOTE]))) / (len(asked) or 1)
            if one.keyword and question.looks_back
            else worded[message.seq] / 2,
            "leads to a match": match[following.id] if following else 0,
            "conversation": best_in[message.conversation],
            "speaker": message.speaker == question.speaker if question.speaker else message.role == question.role,
            "needed": needed.get(message.seq, 0),
            "tells a needed fact": one.standing * (1 if question.looks_back else _IF_NOT_ASKED),
            "tells of the user": message.tells and question.role == "user",
            "long": len(message.content) > _LONG,
            "length": math.log((min(len(message.content), USUAL_QUOTE) + 10) / 100),
        }
        # Between people, a subject runs over several short messages. To an assistant, each is whole.
        if previous and (message.name or question.role == "assistant") and _asks(previous, question):
            values["answers a match"] = match[previous.id]
        if message.name:
            earlier, later = previous and before.get(previous.id), following and after.get(following.id)
            values["follows a match"] = match[previous.id] if previous else 0
            values["two after a match"] = match[earlier.id] if earlier else 0
            values["two before a match"] = match[later.id] if later else 0
            values["opens a conversation"] = message.turn <= 1
        if question.asks_when or question.periods:
            values |= _of_its_date(message, question, zone)
        found.append(values)
    return found


@remembered
def _stems(text: str) -> tuple[str, ...]:
    return tuple(stems(text))


def _of_its_date(message: Message, question: Question, zone: tzinfo) -> dict[str, float]:
    day = message.created_at.astimezone(zone).date()
    told = relative_periods(message.content[:USUAL_QUOTE], day)
    return {
        "said in the period": max((_said_in(period, day) for period in question.periods), default=0),
        "tells of the period": any(_overlap(period, other) for period in question.periods for other in told),
        "tells when": question.asks_when and bool(told),
    }


def short_answers(messages: Sequence[Message]) -> dict[str, str]:
    """The id of each, to the id of the question that it answers."""
    asking = {one.id for one in messages if one.role == "assistant" and one.content.endswith(ASKING)}
    short = (one for one in messages if one.role == "user" and len(one.content) <= SHORT_ANSWER)
    return {
        one.id: one.parent for one in short if one.parent and one.parent in asking and not one.content.endswith(ASKING)
    }


def _neighbours(messages: Sequence[Message]) -> tuple[dict[str, Message], dict[str, Message]]:
    by_id = {message.id: message for message in messages}
    openers = {(message.conversation, message.turn): message for message in messages if message.role == "user"}
    before = {}
    for message in messages:
        # Across a tool loop, a reply follows its turn's human message.
        opener = openers.get((message.conversation, message.turn)) if message.role == "assistant" else None
        if previous := by_id.get(message.parent or "") or opener:
            before[message.id] = previous
    return before, {previous.id: by_id[id] for id, previous in before.items()}


def _asks(previous: Message, question: Question) -> bool:
    return "?" in previous.content or (previous.role == "user" and question.role == "assistant")


def _in_year_of(period: Period, day: date) -> tuple[date, date]:
    shift = timedelta(round((day.year - period.first.year) * 365.25) if period.any_year else 0)
    return period.first + shift, period.last + shift


def _said_in(period: Period, day: date) -> float:
    """A day says more than a year."""
    first, last = _in_year_of(period, day)
    return (1 if first <= day <= last else 0.6 if last < day <= last + TOLD_WITHIN else 0) / math.sqrt(
        math.sqrt(period.days)
    )


def _overlap(asked: Period, told: Period) -> bool:
    first, last = _in_year_of(asked, told.first)
    return told.days <= 31 and told.first <= last and first <= told.last
