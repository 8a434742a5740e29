"""Reading when an order is to be carried out. English and Portuguese; all text here is folded, with quotes masked."""

import re
from datetime import UTC, datetime, time, timedelta

from gateway.domain.orders import Trigger
from gateway.language.numbers import NUMBER, ORDINAL, number
from gateway.language.periods import periods
from gateway.language.text import phrases

_TURN = (
    r"(?:turns?|messages?|msgs?|repl(?:y|ies)|responses?|answers?|statements?|exchanges?|prompts?|questions?|turnos?"
    r"|mensage[mn]s?|respostas?|rodadas?|interac(?:ao|oes)|perguntas?)"
)
_N, _NTH = rf"(?P<n>{NUMBER})", rf"(?P<n>{ORDINAL})"
_POLITE = (
    r"(?:(?:please|pls|plz|then|just|also|and|ok|okay|now|hey|oh|so|always|kindly|(?:can|could|would|will) (?:you|u)"
    r"|i(?: want| need|'d like| would like) you to|(?:that means )?you (?:should|must|have to|will|need to)"
    r"|make sure (?:to|you)"
    r"|remember to|don'?t forget to|be sure to|por favor|entao|e|voce (?:deve|vai)|quero que (?:voce|vc)|pode"
    r"|podes)\b[\s,:]*)*"
)
# What is done later is mostly said. Other verbs count only where the wording leaves no doubt.
_SAY = (
    r"(?:say|tell|remind|ask|add|append|include|insert|recite|mention|repeat|quote|wish|greet|ping|nudge|alert|warn"
    r"|let me know|check (?:in|on|if|whether)|sign|end|finish|(?:reply|respond|answer) (?:only )?with|di(?:ga|z|zer)"
    r"|fal[ae]r?|(?:me )?(?:lembr[ae]r?|avis[ae]r?|pergunt[ae]r?|cont[ae]r?|dig?[az]|cobr[ae])|acrescent[ae]r?"
    r"|adicion[ae]r?|inclu(?:a|i|ir)|repit[ae]|repete|recit[ae]|mencion[ae]|termin[ae])"
)
# Any other verb shows itself by its object: "crack a joke", "cheer me up".
_ANY_VERB = (
    r"(?!(?:i|you|we|it|he|she|they|that|what|who|why|how|where|when|if|is|are|am|was|did|can|could|will|would|should"
    r"|in|on|at|of|to|for|with|from|by|like|about|after|before|and|or|but|then|so|all|not|just|only|eu|que|com|para|pra"
    r"|tenho|tem|isso|ele|ela)\b)"
    r"[a-z]{3,}(?<![^s]s)(?<!ed)(?<!\w\w\wing)(?<!ou)(?= (?:me|an?|the|some|something|uma?)\b| \")"
)
_DO = (
    rf"(?:{_SAY}|{_ANY_VERB}|reply|respond|answer|give|write|send|show|share|use|switch|start|begin|stop|suggest"
    r"|recommend|offer"
    r"|i(?: want|'d like) (?:an?|to hear)|list|summari[sz]e|recap|translate|correct|explain|call|quiz|throw|drop"
    r"|put|make|do|don'?t|never|keep|provide"
    r"|output|print|convert|point|encourage|assume|treat|format|review|include|congratulate|(?:me )?"
    r"(?:respond[ae]r?|escrev[ae]r?|mand[ae]r?|de|da|sugira|sugere|us[ae]|fa[cz]a?|resum[ae]|traduz[a]?"
    r"|corri[jg][ae]|mostr[ae]|expli(?:que|ca)|cham[ae]|indi(?:que|ca)))"
)
_OPENS_SAYING = re.compile(rf"\W*{_POLITE}{_SAY}\b")
_OPENS_DOING = re.compile(rf"\W*{_POLITE}{_DO}\b(?! (?:i|you|we|eu)\b)")
_ONLY_LEAD = re.compile(
    rf"\W*{_POLITE}(?:(?:from now on|going forward|starting now|exactly|in this (?:chat|conversation)"
    rf"|after [^,]{{5,60}},|once|a partir de agora|de agora em diante|nesta conversa)[\s,]*)*{_POLITE}"
)
_REMINDS = phrases(
    r"(?:remind|ping|nudge|alert|wake) me(?! (?:what|how|who|where|which|when|why|again what))|"
    r"(?:set|give me) an? (?:reminder|timer|alarm)|let me know(?= (?:in|at|after) \d)|(?:lembr|avis)[ae]-me|"
    r"(?<!isso )(?<!isto )me (?:lembr[ae]r?|avis[ae]r?|acord[ae])(?! (?:o que|qual|como|quem|onde))"
)
_REMINDED_OF = re.compile(r" (?:to|that|about|of(?! an hour)|que|sobre|para|pra|d[eo]|da(?! (?:manha|tarde|noite))) ")
# The time of the thing itself, not of the reminder: "the plan for tomorrow".
_OWN_TIME = re.compile(r"\b(?:for|of|(?<!depois )de|para|pra) (?:tomorrow|tonight|today|amanha|hoje|next \w+)\b")
_FOR_ME = re.compile(r'"|\b(?:me|say|reply|response|answer|joke|diga|fale|resposta|piada)\b')
# The timing belongs to something that is to be made: "a bot that greets every 3 messages".
_DESCRIBES = re.compile(r"\b(?:that|which|who) \w+s\b|\b(?:script|(?:chat)?bot|function|program|app|loop|funcao)\b")
# "Wait a minute" is an exclamation.
_WAIT = r"(?:wait(?: for)?|count|esper[ae]|aguard[ae])(?! (?:a|one|um) (?:sec|seg|min))"
_THEN = re.compile(r"[\s,]*(?:(?:and |e )?(?:then|depois|ai)\b)?(?:(?:counting|contando) [^,]+,)?")

_EVERY = phrases(
    rf"(?:every|each|a cada|de) (?:{_N}|(?P<nth>{ORDINAL})|(?P<other>other))(?: em {NUMBER})?"
    rf"(?: of (?:my|your))? {_TURN}"
)
_FOR_THE_NEXT = phrases(
    rf"(?:for|during|in each of|in(?= your)|nas|pelas|durante as) (?:the |your |my |suas )?(?:next|proximas) {_N} "
    rf"{_TURN}"
)
# The second of each pair says that the wording can only mean a later turn.
_LATER_TURN = [
    (
        phrases(
            rf"{_N} (?:more )?{_TURN} (?:from (?:now|here|this one)|later|after this(?: one)?|a partir de agora"
            r"|depois dest[ae])"
        ),
        True,
    ),
    (
        phrases(
            rf"(?:after|daqui(?: a)?|depois d(?:e|as)|apos|{_WAIT}|(?:once|after|when) i(?:'ve| have)? sen[dt]"
            r"(?: you)?) "
            rf"(?:(?:the|my|your|as) )?(?:(?:next|another|exactly|mais|proximas) )?{_N} "
            rf"(?:(?:more|new|further|of my|of your) )?{_TURN}"
        ),
        True,
    ),
    (
        phrases(
            r"(?:in|on|to|at|with|of|after|n[ao]|em) (?:the (?:response|reply|answer) to )?"
            rf"(?:(?:the|your|my|sua|tua|minha) )?{_NTH} (?:(?:new|next|following) )?"
            rf"(?:(?!question|pergunta|statement)|(?=\w+ (?:from now|after this))){_TURN}"
            r"(?P<sure> from now| after this(?: one)?| a partir de agora)?"
        ),
        False,
    ),
    (
        phrases(
            rf"(?:in|em|dentro de) (?:exactly |another |about )?(?!(?:an?|uma?) ){_N} (?:more )?{_TURN}(?:'? time)?"
        ),
        False,
    ),
]
_NEXT_TURN = phrases(
    r"(?:(?:in|on|to|with|(?:at the \w+ )?of|after) (?:your|the|my)|n[ao](?: sua| tua)?) (?:(?:very )?next"
    rf"|proxim[ao]) {_TURN}|"
    rf"(?:in )?(?:the|your) {_TURN} (?P<skip>after (?:the )?next)|^next (?:turn|reply|response|message)|"
    r"(?:the )?next time you (?:reply|answer|respond)"
)
_REPLY_SHOULD = re.compile(rf"(?:your|sua) (?:{_NTH}|next|proxima) {_TURN}(?: from now)? (?:should|must|has to|deve)\b")
_LOOKS_BACK = phrases(r"you (?:meant|said|wrote|mentioned|gave)|voce (?:disse|falou|escreveu|quis)")
_ON_TURN = phrases(r"(?:on|at|in|no|when we (?:reach|get to)|quando chegarmos ao) (?:turn|turno) (?P<n>\d{1,4})")
_COUNTS_THIS = phrases(
    r"count\w* (?:\w+ ){0,6}as (?:the |number )?(?:first|1st|one|1)|(?:counting|including) this|this "
    rf"(?:one |{_TURN} )?(?:is|counts as|being) (?:the )?(?:first|1st)|contando (?:com )?es[st][ae]"
)

_SECONDS = {"se": 1, "mi": 60, "m": 60, "h": 3600, "hr": 3600, "ho": 3600, "da": 86400, "di": 86400, "we": 604800}
_CLOCK_UNIT = r"(?:seconds?|secs?|segundos?|minutes?|mins?|minutos?|m|hours?|hrs?|h|horas?|days?|dias?|weeks?|semanas?)"
_AMOUNT = re.compile(
    rf"(?P<n>\d+[.,]\d+|{NUMBER})(?P<early> and a half)? ?(?P<unit>{_CLOCK_UNIT})\b(?P<late> and a half| e meia)?|"
    r"(?P<half>half an hour|meia hora)|(?P<quarter>a quarter of an hour)|(?P<h>\d\d?)h(?P<m>\d\d)"
)
_SPAN = (
    r"(?:half an hour|meia hora|a quarter of an hour|\d\d?h\d\d(?:m|min)?|"
    rf"(?:\d+[.,]\d+|{NUMBER})(?: and a half)? ?{_CLOCK_UNIT}\b(?: and a half| e meia)?)"
)
_DELAY = phrases(
    rf"(?:in|after|daqui a|daqui|dentro de|depois de|apos|em|{_WAIT}|(?<=reminder )for|(?<=timer )for) "
    rf"(?:about |around |exactly |uns |umas )?{_SPAN}(?:(?:,| and| e)? {_SPAN})?(?:'? time| from now| ha(?:ve"
    r"|s) passed)?|"
    rf"{_SPAN} from now|(?:once|when) {_SPAN} (?:ha(?:ve|s) passed|(?:are|is) up)"
)
_CLOCK = phrases(
    r"(?:at|by|around|after|as|ao|pelas|a(?= meia| 1h)|when it(?:'?s| is)|quando (?:for(?:em)?|der)|(?<=alarm )for) "
    r"(?:(?P<noon>noon|midday|meio[- ]dia)|(?P<midnight>midnight|meia[- ]noite)|"
    r"(?P<hour>\d{1,2})(?:[:h.](?P<minute>\d\d)|h| horas| o'clock)? ?(?P<half>[ap]\.?m\.?|in the "
    r"(?:morning|afternoon|evening)|da (?:manha|tarde|noite))?)(?! ?(?:%|percent|km|kg|degrees))"
)
_PARTS_OF_DAY = {"morning": 8, "manha": 8, "afternoon": 13, "tarde": 13, "evening": 18}
_PARTS_OF_DAY |= {"tonight": 19, "night": 19, "noite": 19}
_RECURRING = phrases(
    r"every (?:day|morning|evening|night|week|hour|\w+day|\d+ (?:minutes|hours|days))|daily|todo dia|todos os dias"
    r"|toda (?:manha|noite|semana)"
)

_SPEAKS = (
    r"(?:say|mention|type|write|ask|send|talk|bring up|use|tell|complain|paste|give you|share|sound|seem|greet"
    r"|sign off|message|express|start (?:a|my) message|make a mistake|misspell|swear|disser|diss?er|digo|falar|falo"
    r"|mencionar|menciono|escrever|escrevo|pedir|peco|perguntar|pergunto|mandar|mando|digitar|enviar|reclamar|colar"
    r"|usar|diga|fale|mencione|escreva|pergunte)"
)
_CONDITION = phrases(
    r"(?:whenever|every ?time|each time|any ?time|(?P<once>(?:the )?next time|(?:da|na) proxima vez que)|sempre que"
    r"|toda(?:s as)? vez(?:es)? que|cada vez que)(?: that)?(?= (?:i|i'?m|my|we|someone|eu|\w+[aei]r)\b)",
    r"(?:when|if|should|as soon as|quando|qnd|qdo|se|caso|assim que)"
    rf"(?= (?:i |eu )?(?:ever |just |only |te |lhe )?{_SPEAKS}\b)",
    r"(?:when(?:ever)?|if|(?:every|each|any) ?time)(?= [^,]{1,40} (?:comes? up|(?:is|are) mentioned)\b"
    r"| you (?:see|read|hear) (?:the (?:word|phrase)|me|\"))",
)
# "When I ..." opens many a question too, so any other condition needs a plain order with it.
_ANY_CONDITION = phrases(r"(?:when|if|quando|se)(?= (?:i|i'?m|eu)\b)")
_PLAIN_ORDER = re.compile(
    r'\b(?:(?:say|reply|respond|answer|diga|responda)(?: with| com)? "|(?:remind|tell) me to |me lembr[ae] de '
    r"|(?:tell me|me cont[ae]) (?:a|uma) (?:joke|piada))"
)
_WHETHER = re.compile(r"\b(?:tell me|let me know|check|see|me di(?:ga|z)|me fal[ae]|veja) $")
_CONSEQUENCE = re.compile(
    r"(?:(?<=[,:;\"])|(?= then\b)|(?<!\bi)(?<!\bto)(?<!\byou)(?<!\bu)(?<!\bor)(?<!\band)(?<!\beu)(?<!\bque)(?<!\bde)"
    rf"(?<!\bthe)(?<!\ba)(?<!\bmy)(?<!\bever)(?= {_POLITE}(?:{_SAY}|reply|respond|give me|do \d)\b)) {_POLITE}"
    rf"(?:{_DO}\b(?! (?:i|you|we|eu)\b))| (?:you|u|voce|vc) (?:say|reply|respond|answer|diz|fala|responde)\b"
)
_OUTCOME = phrases(
    r"i (?:get|see|got|feel)|it (?:says|shows|fails|gives|throws|crashes|doesn'?t)|nothing happens|da erro"
    r"|will \w+|won'?t"
)


def read_trigger(sentence: str, message: str, said_at: datetime, turn: int) -> Trigger | None:
    """The trigger of an order that this sentence gives, if it gives one. `said_at` is in the user's zone."""
    if sentence.endswith("?") and not re.search(
        r"\b(?:(?:can|could|would|will) (?:you|u)|pode|podes|ok|okay)\b", sentence
    ):
        return None
    return _by_turn(sentence, message, turn) or _by_condition(sentence) or _by_time(sentence, said_at)


def _commands(sentence: str, span: tuple[int, int], sure: bool) -> bool:
    """Whether the rest of the sentence tells the assistant to do something then, and not how to do it now."""
    before, after = sentence[: span[0]], sentence[span[1] :]
    if _DESCRIBES.search(before) and not _OPENS_SAYING.match(before):
        return False
    if not sure and _LOOKS_BACK.search(sentence):
        return False
    if _ONLY_LEAD.fullmatch(before) or before.rstrip().endswith((",", ";", ":", " and", " e")):
        return bool(_OPENS_DOING.match(_THEN.sub("", after, 1)) or _OPENS_SAYING.match(before))
    opens = _OPENS_DOING if sure else _OPENS_SAYING
    return any(opens.match(clause) for clause in re.split(r"[,;] ", before))


def _by_turn(sentence: str, message: str, turn: int) -> Trigger | None:
    if (found := _EVERY.search(sentence)) and _commands(sentence, found.span(), True):
        every = 2 if found["other"] else number(found["n"] or found["nth"])
        return Trigger(kind="turn", after=every, every=every) if every else None
    if (found := _FOR_THE_NEXT.search(sentence)) and _commands(sentence, found.span(), True):
        return Trigger(kind="turn", after=1, every=1, lasts=number(found["n"]))
    after = 0
    for pattern, sure in _LATER_TURN:
        found = pattern.search(sentence)
        if found and _commands(sentence, found.span(), sure or bool(found.groupdict().get("sure"))):
            after = number(found["n"]) - bool(_COUNTS_THIS.search(message))
            break
    else:
        if (found := _NEXT_TURN.search(sentence)) and _commands(sentence, found.span(), True):
            after = 2 if found["skip"] else 1
        elif found := _REPLY_SHOULD.match(sentence):
            after = number(found["n"] or "1")
        elif (found := _ON_TURN.search(sentence)) and _commands(sentence, found.span(), False):
            after = int(found["n"]) - turn
    return Trigger(kind="turn", after=after) if after > 0 else None


def _by_condition(sentence: str) -> Trigger | None:
    found = _CONDITION.search(sentence) or (_PLAIN_ORDER.search(sentence) and _ANY_CONDITION.search(sentence))
    if not found:
        return None
    # "Tell me if I sound rude" and "If I send it, can you check it?" ask about now.
    if found.group() in ("if", "se") and (
        _WHETHER.search(sentence[: found.start()]) or (sentence.endswith("?") and not _PLAIN_ORDER.search(sentence))
    ):
        return None
    if not _ONLY_LEAD.fullmatch(sentence[: found.start()]):
        # "Tell me a joke whenever I mention rain", but not "Tell me what happens when I type this".
        asks_now = re.search(
            r"\b(?:what|why|how|whether|o que|por que|como|will|would)\b",
            sentence[: found.start()].removeprefix("i would"),
        )
        opens = _OPENS_SAYING if found.group() in ("when", "if", "quando", "se") else _OPENS_DOING
        lead = _ONLY_LEAD.match(sentence)
        commands = opens.match(sentence, lead.end() if lead else 0) or _REMINDS.search(sentence)
        cue = sentence[found.end() :] if commands and not asks_now else ""
    else:
        # The condition's own verb is no command: "when I say ...".
        verb = re.compile(r"\s*(?:(?:i|eu) )?(?:ever )?\S+").match(sentence, found.end())
        then = _CONSEQUENCE.search(sentence, verb.end() if verb else found.end())
        cue = sentence[found.end() : then.start()] if then else ""
    return (
        Trigger(kind="condition", cue=cue.strip(" ,.:"), once=bool(found.groupdict().get("once")))
        if cue and not _OUTCOME.search(cue, 8)
        else None
    )


def _by_time(sentence: str, said_at: datetime) -> Trigger | None:
    reminds = _REMINDS.search(sentence)
    if reminds and (recurring := _RECURRING.search(sentence)):
        return Trigger(kind="condition", cue=recurring.group())
    if reminds:
        # In "Remind me at 2 that the train leaves in 3 hours", the first time is the reminder's.
        payload = _REMINDED_OF.search(sentence, reminds.end())
        head = sentence[: payload.start()] if payload else ""
        sentence = head if _DELAY.search(head) or _moment(head, said_at)[0] else _OWN_TIME.sub("", sentence)
    delay = _DELAY.search(sentence)
    at, span = (said_at.astimezone(UTC) + _length(delay.group()), delay.span()) if delay else _moment(sentence, said_at)
    if at is None or at - said_at.astimezone(UTC) <= timedelta(seconds=1):
        return None
    # "After 20 minutes, add the onions" is a recipe.
    then = _THEN.sub("", sentence[span[1] :], 1)
    fronted = _ONLY_LEAD.fullmatch(sentence[: span[0]]) and _OPENS_DOING.match(then) and _FOR_ME.search(then)
    # "Tell me about Rome in 5 minutes" asks for a short answer, now.
    exact = _OPENS_SAYING.match(sentence) and re.search(
        r'(?:say|tell me|diga) "|ask me|tell me to|check (?:in|on)|from now|daqui', sentence
    )
    # "Tomorrow, tell me ..." may be a plan's first line; a delay or a clock time is not.
    timed = (
        delay
        or _CLOCK.search(sentence)
        or re.search(r"\b(?:ask me|wish me|tell me to|say|diga|me pergunt\w+)\b", sentence)
    )
    return Trigger(kind="time", at=at) if reminds or ((fronted or exact) and timed) else None


def _length(text: str) -> timedelta:
    seconds = 0.0
    for found in _AMOUNT.finditer(text):
        if not found["unit"]:
            seconds += 60 * (
                30 if found["half"] else 15 if found["quarter"] else 60 * int(found["h"]) + int(found["m"])
            )
            continue
        count = float(found["n"].replace(",", ".")) if found["n"][0].isdigit() else number(found["n"])
        unit = _SECONDS["we" if found["unit"].startswith("sem") else found["unit"][:2]]
        seconds += (count + 0.5 * bool(found["early"] or found["late"])) * unit
    return timedelta(seconds=min(seconds, 3e9))


def _moment(sentence: str, said_at: datetime) -> tuple[datetime | None, tuple[int, int]]:
    clock = _CLOCK.search(sentence)
    named = next(iter(periods(sentence, said_at.date(), ahead=True)), None)
    part = next((hour for word, hour in _PARTS_OF_DAY.items() if re.search(rf"\b{word}\b", sentence)), None)
    spans = [span for span in (clock and clock.span(), named and named.span) if span]
    if not spans:
        return None, (0, 0)
    span = min(start for start, _ in spans), max(end for _, end in spans)
    hours, minute = [part or 0], 0
    if clock:
        hour, minute = 12 if clock["noon"] else int(clock["hour"] or 0), int(clock["minute"] or 0)
        half = clock["half"] or ""
        if half.startswith(("a", "in the m", "da m")) or (not half and part == 8):
            hours = [hour % 12]
        elif half or (part and hour < 12):
            hours = [hour % 12 + 12]
        else:
            # A bare "at 5" is the next five o'clock; on another day, the waking one.
            bare = 0 < hour < 12 and not re.search(r"h|\b0\d|^as", clock.group())
            hours = [hour] if not bare else [hour + 12] if named and hour < 7 else [hour, hour + 12]
    if hours[0] > 23 or minute > 59:
        return None, span
    days = [named.first] if named else [said_at.date(), said_at.date() + timedelta(1)]
    shown = [datetime.combine(day, time(hour, minute), said_at.tzinfo) for day in days for hour in hours]
    return next((moment for at in shown for moment in _instants(at) if moment > said_at), None), span


def _instants(shown: datetime) -> tuple[datetime, datetime]:
    """A clock that goes back shows a time twice. In UTC, since times of one zone compare by what the clock shows."""
    first = shown.astimezone(UTC)
    return first, max(first, shown.replace(fold=1).astimezone(UTC))
