"""Questions about the user's own past, which are answered by counting."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from gateway.domain.caller import Caller
from gateway.domain.periods import Period
from gateway.domain.tallies import Tally
from gateway.language.activities import Activity, activity_named, forms
from gateway.language.markup import MASK, masked
from gateway.language.periods import UNIT_DAYS, periods
from gateway.language.sentences import sentence_spans
from gateway.language.text import phrases
from gateway.memory.tallies import tally
from gateway.settings import Settings
from gateway.storage import tallies
from gateway.storage.database import Session

_I_DID = phrases(
    r"(?:did|have|had|was|were) (?:i|we)|(?:i|we)(?:'ve| have| had)? (?:been|done|did|went|ran|swam|spent|\w+ed)"
    r"|am i \w+ing (?:\w+ )?(?:more|less)"
    r"|\w{3,}ei|fiz|fui|tive|corri|comi|bebi|dormi|li|escrevi|sai|assisti|(?!vamos|\w+remos|podemos|temos"
    r"|estamos)\w+[aei]mos"
    r"|in my life|aconteceu comigo|tenho \w+[ai]do|a gente \w+"
    r"(?:ou|ez)|ando \w+ndo"
)
_COUNTS = phrases(
    r"how many (?:times|days)|how often|in a row|streak|consecutive|quantas vezes|quantos dias|com que frequencia"
    r"|seguid[oa]s|consecutiv[oa]s|sequencia|when did i last|the last time|ultima vez"
    r"|how many (?:conversations|chats|messages)|quantas (?:conversas|mensagens)"
)
_LATELY = phrases(r"lately|recently|ultimamente|recentemente")
_LATELY_DAYS = 14
_WHAT_I_DID = phrases(r"(?:what|o ?que|oq)\b.*\b(?:do|done|doing|up to|work\w* on|talk\w* about|fiz|feito|fazendo)")
_SUMMARY = (
    r"(?:summar\w+|sum up|historico|recap\w*|review|overview|rundown|report|look back|resum\w+|balanco"
    r"|retrospectiva|relatorio)"
)
_MY_ACTIVITY = re.compile(
    rf".{{0,20}}?(?:{_SUMMARY}(?: of| d[eoa]s?)?|how (?:did|was|were|have)|como (?:foi|foram)) "
    r"(?:my|(?:[oa]s? )?(?:meus?|minhas?)) (\w+) (?:(?:go|been|in|over|for|from|the|[dn][oa]s?) )*"
)
_HOW_MANY = re.compile(r"\W*(?:how many|quant[oa]s) (\w+) ")
# What leads up to the question is no part of it.
_LEAD = re.compile(
    r"(?:[^,]{0,30}, ){0,2}(?:(?:can|could|would|will|do) (?:you|u) (?:please )?(?:know|remember|recall|check)?"
    r"|(?:voce |vc )?(?:sabe|lembra|consegue|poderia|pode)\b|any idea|i wonder|remind me|me lembr[ae])"
)
_STREAK = phrases(r"my (?:\w+ ){0,3}streak|minha sequencia")
_ASKS = re.compile(
    r"\?|\b(?:how|what|which|when|did i|have i|tell me|show|list|give me|count|qua\w+|o ?que|oq|como|summari[sz]e"
    r"|recap|me "
    r"(?:di[zg]a?|mostr\w+|d[ae]))\b"
)
_MY_PERIOD = re.compile(
    rf"\b(?:{_SUMMARY}(?: (?:of|on|at|for|de))?|how (?:was|has|did|is)|how'?s|como (?:foi|esta|tem sido)) "
    r"(?:my|our|(?:[dn]?[oa] )?(?:meu|minha)|d[oa]) (?:(?:last|past|ultim[oa]) )?(?P<unit>day|week|month|year|dia"
    r"|semana|mes|ano)\b(?! (?:of|d[eoa]|plan|look)|'s)"
    r"|(?:\bmy |^)(?P<ly>dai|week|month)ly (?:summary|recap)(?! (?:of|for|template))"
    r"|\bresumo (?P<al>diario|semanal|mensal)\W*$"
)
_SUMS_UP = re.compile(
    rf"\b(?:{_SUMMARY}|(?:show|list|mostr[ae])(?: me)?(?= (?:my|our|(?:[oa]s? )?minhas?) (?:activ|ativ|conv|chats)))"
    r"(?: (?:of|for|on|d[eoa]s?|[oa]s?))?(?: (?:the|my|our|minhas?|meus?|nossas?))?"
    r"(?: (?:activit\w+|conversations|chats|progress|atividades?|conversas))?(?: (?:for|from|over|in|of|d[eoa]s?"
    r"|n[oa]s?))?(?: the)? $"
)
_NOT_A_RECORD = phrases(
    r"why|por ?que|should|could|would|will|can i|need to|if|ago did|many \w+ ago|days (?:passed|before|after"
    r"|between)|did it take|devo"
    r"|posso|preciso"
)

# Words of the question itself, which name no activity.
_FRAME_WORDS = """
    how many much often times time days day row streak consecutive longest current go went gone going do done doing
    get got up been talk talked discuss discussed chat chatted speak spoke say said tell told ask asked mention
    mentioned happen happened thing things stuff last past total far ever list show give count summary summarize
    summarise recap review overview less compared usual activity activities conversations conversation messages
    accomplish accomplished achieve achieved spend spent manage managed km kilometres kilometers miles hours minutes
    straight kind kinds vezes dias seguidos seguidas consecutivos sequencia frequencia fiz fui fizemos falamos falei
    conversamos conversei disse contei resumo diga diz mostra ultimos ultimas ultima ultimo feito ando tive gente
    nesta neste nessa nesse desta deste maior atual menos oq life out approximately exactly altogether already
    overall log logged record recorded chats conversas mensagens tivemos vez fazendo foi mesmo discussing talking
    saying catch cover covered productive busy everything anything tudo aconteceu comigo historico"""
_FRAME = frozenset(_FRAME_WORDS.split())


@dataclass(frozen=True, slots=True)
class PastQuestion:
    # With none, all of the past.
    periods: tuple[Period, ...]
    activity: Activity | None


def past_question(text: str, today: date, settings: Settings) -> PastQuestion | None:
    plain = masked(text)
    spans = list(sentence_spans(plain))
    return next(
        filter(None, (_read(plain[start:end].strip(), today, settings) for start, end in reversed(spans))), None
    )


async def count(session: Session, caller: Caller, asked: PastQuestion, now: datetime, leaving_out: str) -> list[Tally]:
    zone, named = caller.timezone, asked.periods
    if not named:
        first = await tallies.first_spoke_at(session, caller.owner, caller.reach) or now
        # The first message may tell of the days before it.
        named = (Period(min(first, now).astimezone(zone).date() - timedelta(7), now.astimezone(zone).date()),)
    return [
        await tally(session, caller.owner, caller.reach, period, asked.activity, zone, leaving_out) for period in named
    ]


def _read(plain: str, today: date, settings: Settings) -> PastQuestion | None:
    named = [replace(period, last=min(period.last, today)) for period in periods(plain, today) if period.first <= today]
    if mine := _MY_PERIOD.search(plain):
        days = UNIT_DAYS[(mine["unit"] or mine["ly"] or mine["al"])[:2]]
        return PastQuestion(_readings(named or [Period(today - timedelta(days - 1), today)], today), None)
    if (
        named
        and _SUMS_UP.search(plain[: named[0].span[0]])
        and named[0].relative
        and not plain[named[-1].span[1] :].strip(" .?!")
    ):
        return PastQuestion(_readings(named, today), None)
    of_mine = _MY_ACTIVITY.match(plain)
    if of_mine and named and of_mine.end() == named[0].span[0] and _is_a_kind(of_mine[1], settings):
        return PastQuestion(_readings(named, today), activity_named([of_mine[1]], settings.activities))
    if lead := _LEAD.match(plain):
        plain = " " * lead.end() + plain[lead.end() :]
    # "How many workouts this month?" needs no "I".
    kind = _HOW_MANY.match(plain)
    bare = kind and named and kind.end() == named[0].span[0] and _is_a_kind(kind[1], settings)
    mine_to_count = _I_DID.search(plain) or _STREAK.search(plain) or bare
    if not (_ASKS.search(plain) and mine_to_count) or _NOT_A_RECORD.search(plain):
        return None
    if not named and (lately := _LATELY.search(plain)) and (_WHAT_I_DID.search(plain) or _COUNTS.search(plain)):
        named = [Period(today - timedelta(_LATELY_DAYS - 1), today, lately.span())]
    asking = next((part for part in plain.split(",") if _ASKS.search(part.lstrip()[:25])), None)
    opens_asking = (
        _ASKS.search(plain.lstrip()[:25])
        or (plain.endswith("?") and "," not in plain)
        or (asking and _I_DID.search(asking))
    )
    if not opens_asking or not (named or _COUNTS.search(plain)):
        return None
    if len(named) == 1 and named[0].last < today and plain[: named[0].span[0]].endswith((" than ", " do que ")):
        # "More than last month" sets it against the time since.
        named.append(Period(named[0].last + timedelta(1), today))
    for period in named:
        plain = plain[: period.span[0]] + " " * (period.span[1] - period.span[0]) + plain[period.span[1] :]
    # Asides between commas name no activity.
    core = next((part for part in plain.split(",") if _ASKS.search(part) and _I_DID.search(part)), plain)
    return PastQuestion(_readings(named, today), _activity(core, settings.activities, settings))


def _is_a_kind(word: str, settings: Settings) -> bool:
    return bool(forms(word) & forms(" ".join(settings.activities)))


def _readings(named: Sequence[Period], today: date) -> tuple[Period, ...]:
    """People say "last week" both for the calendar's and for the seven days just gone, so both are counted."""
    monday = today - timedelta(today.weekday() + 7)
    if len(named) == 1 and (named[0].first, named[0].days) == (monday, 7):
        return named[0], Period(today - timedelta(6), today)
    return tuple(named[:2])


def _activity(plain: str, kinds: Mapping[str, Sequence[str]], settings: Settings) -> Activity | None:
    idle = _FRAME | {*settings.stop_words.en.split(), *settings.stop_words.pt.split()}
    plain = re.sub(r"\bwork(?:ed|ing)?[ -]out\b", "workout", plain.replace(MASK, " "))
    words = [word for word in re.findall(r"[^\W\d]+", re.sub(r"\bwork(?:ed|ing)? on\b", "", plain)) if word not in idle]
    words = [word for word in words if not re.fullmatch(r"\w{4,}(?<!i)ly|\w+mente", word)]
    return activity_named(words[:4], kinds) if words else None
