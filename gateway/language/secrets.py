"""Finding keys, passwords and card numbers, so that they are never written down."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain

from gateway.language.pieces import PIECE, matches, paced, piece_starts

REDACTED = "[REDACTED]"

# How each kind of key starts, and its rest.
_KEYS = {
    r"sk[-_]|pk[-_]|rk[-_]": r"(?=[\w-]{0,80}\d|[\w-]{0,80}[A-Z])[\w-]{16,}",
    r"gh[pousr]_|github_pat_|gsk_|hf_|npm_|whsec_|r8_|shpat_|dop_v1_": r"\w{20,}",
    r"glpat-|xox[abeprs]-|xapp-|xai-|pplx-|pypi-|tvly-": r"[\w-]{16,}",
    r"AKIA|ASIA": r"[A-Z0-9]{16}",
    r"AIza": r"[\w-]{30,}",
    r"ya29\.": r"[\w.-]{20,}",
    r"SG\.": r"[\w-]{16,}+\.[\w-]{16,}",
    r"eyJ": r"[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",
    r"-----BEGIN": r"[A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END[A-Z ]{0,60}-----|\Z)",
}
_KEY = "|".join(f"(?:{start}){rest}" for start, rest in _KEYS.items())
_IN_URL = r"://[^\s:/@]{0,100}+:([^\s/]{1,200})@(?=[\w\[])"
_IN_HEADER = r"\b(?:Bearer|Basic) ++(?=[\w.~+/-]{0,60}[\d=]|[\w.~+/-]{24})([\w.~+/-]{12,}=*)"
_PASSWORD_FLAGS = {
    "mysql|mysqldump|mariadb": "-p",
    "sshpass|docker login|mongosh": "-p ?",
    "redis-cli": "-a ",
    "curl": r"(?:-u ?|--user )[^\s:]{0,100}:",
}
_IN_COMMAND = "|".join(
    rf"\b(?:{name})\b(?: [^\s|;&]{{1,200}}+){{0,12}}? {flag}" for name, flag in _PASSWORD_FLAGS.items()
)
# Each pattern with its cue, which starts with plain characters so that `re` can skip to them.
_SHAPES = (
    (re.compile(rf"(?<![\w-])(?:{_KEY})", re.ASCII), re.compile("|".join(_KEYS))),
    (re.compile(_IN_URL), re.compile("://")),
    (re.compile(_IN_HEADER), re.compile("Bearer |Basic ")),
    (re.compile(rf"""(?:{_IN_COMMAND})['"]?([^\s'"`$][^\s'"`]{{0,200}})"""), re.compile("|".join(_PASSWORD_FLAGS))),
)
_CARD = re.compile(r"[2-6](?<![\w.-].)\d{3}(?:[ .-]?\d){9,19}(?!\w)")
_CARD_GAP = re.compile("[ .-]")
_DOUBLED = (0, 2, 4, 6, 8, 1, 3, 5, 7, 9)
_KINDS_OF_KEY = ("api", "access", "secret", "private", "license", "licence", "encryption", "auth", "admin")
_NAME = re.compile(
    rf"""(?:(?<![a-z])|(?P<joined>(?-i:(?<=[a-z])(?=[A-Z]))|(?=passw(?:or)?d)))(?:
        (?P<password>pass(?:word|wd|phrase|code)|pwd?|senha|palavra[ -]passe|contraseña)
      | (?P<number>pin(?:\ (?:code|number))?|cv[vc]2?|security\ code|código\ de\ segurança)
      | (?:{"|".join(_KINDS_OF_KEY)})[ _-]?key
      | chave\ (?:de\ |da\ )?(?:api|acesso|secreta) | (?:access|auth|api)?token | (?:client)?secret | pass
    )(?![a-z])""",
    re.VERBOSE | re.IGNORECASE,
)
# Each name has one of these words, at most so many characters from its start.
_IN_EVERY_NAME = {
    **dict.fromkeys(("pw", "senha", "contraseña", "pin", "cv", "security code", "código de", "chave"), 0),
    "pass": len("palavra "),
    "key": len("encryption "),
    "token": len("access"),
    "secret": len("client"),
}
# What can stand between a secret's name and its value: "for the router is now", '": "', " = ".
_VALUE = re.compile(
    r"""(?:(?P<assigned>\\?["'`*]{0,2}[ \t]*+(?:=>|[:=])\*{0,2}\s{0,8})
       | (?P<linked>(?:[ \t]++[\w'’@.-]{1,2000}){0,6}?(?:['’]s|[ \t]++(?:is|was|to|be|é|e|eh|era|para|pra|es))\b
                    (?:[ \t]++(?:now|still|just|currently|actually|agora))?(?:[ \t]*+:\s{0,8}|[ \t]++))
       | [ \t]++)
       (?:\\?["“`'‘](?P<quoted>[^"”`'’\n\\]{1,200})\\?["”`'’] | (?P<bare>[^\s"`]{1,400}))""",
    re.VERBOSE | re.IGNORECASE,
)
_PHRASE = re.compile(r"(?:[ \t]++[^\s.,;!?]{1,400}+){1,11}")
_CLAUSE_END = re.compile(r"[.,;!]|[ \t]*+(?:$|\n)|[ \t]++(?:and|but|so|if|for|btw|e|mas)\b")
_CODE = re.compile(r"[$<{%*(\[]|[A-Za-z_]++(?:\.[A-Za-z_]++)+\W*$|[A-Za-z_.]++[(\[]|[A-Z]++(?:_[A-Z]++)+$")
# Read backwards: a call or an index that is left open.
_LEFT_OPEN = re.compile(r"\W*[(\[]")
_ODD = re.compile(r"\d|[^\w'’ -]|_|[a-z][A-Z]")
_WORD_REST = re.compile(r"[^\W_]{0,256}")
# Ordinary ways to finish "my password is ...".
_DESCRIPTION = re.compile(
    r"""(?:\w+(?:ed|ing|ly|less|ad[ao]|id[ao])|(?:in)?(?:correct|valid|secure)|wrong|right|weak|strong|safe|short|long
    |old|new|empty|blank|fine|ok|okay|good|bad|gone|lost|stolen|forgotten|unknown|hidden|secret|private|simple|easy|hard
    |different|same|not|too|the|very|what|that|this|it|here|there|in|on|optional|mandatory|unique|important|set|reset
    |null|none|nil|true|false|str|string|text|password|work|use|login|me|you|him|her|them|someone|anyone
    |fraca|forte|curta|longa|incorreta|correta|segura|nova|antiga|obrigatória)""",
    re.VERBOSE | re.IGNORECASE,
)
_MOST_ECHOES = 64
_LONG_SECRET = 1000
# Each place that may hold a secret takes some microseconds. So many are looked at in any text, and one more for so
# many characters. What follows them cannot be vouched for, and is redacted whole.
_NAMES, _CHARACTERS_A_NAME = 50_000, 200
_ECHOES, _CHARACTERS_AN_ECHO = 200_000, 50

Span = tuple[int, int]


def find_secrets(text: str, patterns: Sequence[re.Pattern[str]] = ()) -> set[str]:
    return _found(text, patterns)[1]


def redact(text: str, patterns: Sequence[re.Pattern[str]] = (), known: Iterable[str] = ()) -> str:
    """`text` without its secrets, wherever they recur in it, and without the `known` secrets of other texts."""
    spans, values = _found(text, patterns)
    return _without(text, spans, {*known, *values})


def separated(text: str, patterns: Sequence[re.Pattern[str]] = ()) -> tuple[str, set[str]]:
    """`redact` and `find_secrets` in one reading."""
    spans, values = _found(text, patterns)
    return _without(text, spans, values), values


def without_known(text: str, known: Iterable[str]) -> str:
    """For a text whose own secrets are gone already."""
    return _without(text, [], set(known))


def _found(text: str, patterns: Sequence[re.Pattern[str]]) -> tuple[list[Span], set[str]]:
    """Where the secrets are, and those among them whose echoes will be looked for."""
    spans, values = list[Span](), set[str]()
    named, read_to = _named(text)
    for start, end in chain(_shaped(text, patterns), named):
        _add(spans, start, end)
        values.add(text[start:end])
        if len(values) > 16 * _MOST_ECHOES:
            values = set(_longest(values))
    return [*spans, (read_to, len(text))] if read_to < len(text) else spans, values


def _longest(values: set[str]) -> list[str]:
    return sorted(values, key=lambda value: (len(value), value))[-_MOST_ECHOES:]


def _without(text: str, spans: list[Span], values: set[str]) -> str:
    if not (spans or values):
        return text
    own, shared = _merged(spans), iter(range(_ECHOES + len(text) // _CHARACTERS_AN_ECHO))
    echoes = [
        echo
        for value in _longest(values)
        if len(value) > 2
        # Each has some steps of its own, so that one common value does not cut the text at the next one's first place.
        for echo in _echoes(value, text, own, paced(chain(range(1000), shared)))
    ]
    kept, at = [], 0
    for start, end in _merged(own + echoes) if echoes else own:
        kept.append(text[at:start])
        at = end
    return REDACTED.join([*kept, text[at:]])


def _add(spans: list[Span], start: int, end: int) -> None:
    if spans and spans[-1][0] <= start < spans[-1][1]:
        spans[-1] = spans[-1][0], max(end, spans[-1][1])
    else:
        spans.append((start, end))


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        _add(merged, start, end)
    return merged


def _echoes(value: str, text: str, covered: list[Span], steps: Iterator[int]) -> Iterator[Span]:
    """Where `value` stands as a word of its own, outside the `covered` spans. Once `steps` run out, all the rest."""
    at = text.find(value)
    while at >= 0:
        if next(steps, None) is None:
            yield at, len(text)
            return
        end, last = at + len(value), bisect_right(covered, (at, len(text))) - 1
        if last >= 0 and end <= covered[last][1]:
            onward = covered[last][1] - len(value) + 1
        elif not text[at - 1 : at].isalnum() and not text[end : end + 1].isalnum():
            yield at, (onward := end)
        elif len(value) < _LONG_SECRET and (rest := _WORD_REST.match(text, at)):
            onward = rest.end() + 1
        else:
            # Comparing it again at each of its own characters would take quadratic time.
            onward = end
        at = text.find(value, onward)


def _shaped(text: str, patterns: Sequence[re.Pattern[str]]) -> Iterator[Span]:
    # An operator's pattern may match any length, so it gets the text whole.
    for found in (*(matches(*shape, text) for shape in _SHAPES), *(pattern.finditer(text) for pattern in patterns)):
        for match in found:
            start, end = match.span(1 if match.re.groups else 0)
            if end > start:
                yield start, end
    for match in paced(matches(_CARD, _CARD, text)):
        if length := _card_length(match.group()):
            yield match.start(), match.start() + length


def _named(text: str) -> tuple[list[Span], int]:
    """The values that follow a secret's name, and how far the text was read for them."""
    spans, most = list[Span](), _NAMES + len(text) // _CHARACTERS_A_NAME
    for count, (at, lead) in enumerate(paced(_name_words(text))):
        if count == most:
            # The words of one piece do not come in order.
            return spans, at - at % PIECE
        if (name := _name_at(text, at, lead)) and (span := _value_of(name, text)):
            spans.append(span)
    return spans, len(text)


def _name_at(text: str, at: int, lead: int) -> re.Match[str] | None:
    """Trying _NAME at every place costs 0.2 s a megabyte, so it is tried only near its words."""
    name = _NAME.search(text, max(0, at - lead), at + 32)
    while name and name.end() <= at:
        name = _NAME.search(text, name.end(), at + 32)
    return name if name and name.start() <= at else None


def _name_words(text: str) -> Iterator[tuple[int, int]]:
    for start in piece_starts(len(text)):
        # The one letter whose lower case is longer.
        lower = text[start : start + PIECE + 32].replace("İ", "i").lower()
        for word, lead in _IN_EVERY_NAME.items():
            at = lower.find(word)
            while 0 <= at < PIECE:
                # Data and code are full of other keys.
                if word != "key" or at < lead or lower[at - lead : at].rstrip(" _-").endswith(_KINDS_OF_KEY):
                    yield start + at, lead
                at = lower.find(word, at + 1)


def _card_length(run: str) -> int:
    """How much of a run of digits is a card number; an expiry date may follow it."""
    groups = _CARD_GAP.split(run)
    digits = list(map(int, "".join(groups)))
    for gaps, count in reversed(list(enumerate(accumulate(map(len, groups))))):
        if 13 <= count <= 19:
            luhn = sum(digits[count - 1 :: -2]) + sum(map(_DOUBLED.__getitem__, digits[count - 2 :: -2]))
            if luhn % 10 == 0:
                return count + gaps
    return 0


def _value_of(name: re.Match[str], text: str) -> Span | None:
    at = name.end()
    # "to" and "is" can also come before the real link: "the password to the router is ...".
    for _ in range(3):
        found = _VALUE.match(text, at)
        # The end of a longer name (dbPassword, PGPASSWORD) counts only where it is given a value.
        if not found or (name["joined"] is not None and not found["assigned"]):
            return None
        # As a verb it is followed by other words: "pass the names to ...".
        if name[0].lower() == "pass" and (found["linked"] or "is").split()[0].lower() not in ("is", "was", "for"):
            return None
        if span := _secret_in(found, name, text):
            return span
        if found["assigned"] or not found["linked"]:
            return None
        at = found.end("linked") - 1
    return None


def _secret_in(found: re.Match[str], name: re.Match[str], text: str) -> Span | None:
    start = found.start("quoted" if found["quoted"] else "bare")
    value = found["quoted"] or found["bare"].rstrip(".,;:?)}'’\\")
    span, stated = (start, start + len(value)), bool(found["assigned"] or found["linked"])
    if (
        not value
        or value.startswith(REDACTED[:-1])
        or (not found["quoted"] and (_CODE.match(value) or _LEFT_OPEN.match(value[::-1])))
    ):
        return None
    if name["number"]:
        return span if re.fullmatch(r"\d{3,8}", value.rstrip("!")) else None
    word = value.rstrip("!")
    odd = bool(_ODD.search(word))
    if not name["password"]:
        return span if odd and len(value) >= (8 if stated else 20) and "://" not in value else None
    if not stated:
        return span if len(value) >= 4 and (found["quoted"] or (odd and re.search(r"\d", word))) else None
    if found["quoted"] or (odd and len(value) >= 4):
        return span
    if _DESCRIPTION.fullmatch(word) or len(word) < 4:
        return None
    if name["password"].lower() == "passphrase" and (rest := _PHRASE.match(text, span[1])):
        return start, rest.end()
    return span if found["assigned"] or _CLAUSE_END.match(text, start + len(word)) else None
