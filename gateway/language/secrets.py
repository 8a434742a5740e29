"""Finding keys, passwords and card numbers, so that they are never written down."""

import re
from collections.abc import Iterable, Iterator, Sequence

REDACTED = "[REDACTED]"

_SHAPES = re.compile(
    r"""(?<![A-Za-z0-9_-])(?:
        (?:sk|pk|rk)[-_](?=[\w-]{0,80}\d|[\w-]{0,80}[A-Z])[\w-]{16,}
      | (?:gh[pousr]|github_pat|gsk|hf|npm|whsec|r8|shpat|dop_v1)_\w{20,}
      | (?:glpat|xox[abeprs]|xapp|xai|pplx|pypi|tvly)-[\w-]{16,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | AIza[\w-]{30,} | ya29\.[\w.-]{20,} | SG\.[\w-]{16,}\.[\w-]{16,}
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*
      | -----BEGIN[A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END[A-Z ]{0,60}-----|\Z)
    )""",
    re.VERBOSE | re.ASCII,
)
_IN_URL = re.compile(r"://[^\s:/@]{0,100}:([^\s/]{1,200})@(?=[\w\[])")
_IN_HEADER = re.compile(r"\b(?:Bearer|Basic) +(?=[\w.~+/-]{0,60}[\d=]|[\w.~+/-]{24})([\w.~+/-]{12,}=*)")
_CARD = re.compile(r"(?<![\w.-])[2-6]\d{3}(?:[ .-]?\d){9,19}(?!\w)")
_NAME = re.compile(
    r"""(?:(?<![a-z])|(?P<joined>(?-i:(?<=[a-z])(?=[A-Z]))|(?=passw(?:or)?d)))(?:
        (?P<password>pass(?:word|wd|phrase|code)|pwd?|senha|palavra[ -]passe|contraseña)
      | (?P<number>pin(?:\ (?:code|number))?|cv[vc]2?|security\ code|código\ de\ segurança)
      | (?:api|access|secret|private|license|licence|encryption|auth|admin)[ _-]?key
      | chave\ (?:de\ |da\ )?(?:api|acesso|secreta) | (?:access|auth|api)?token | (?:client)?secret | pass
    )(?![a-z])""",
    re.VERBOSE | re.IGNORECASE,
)
_IN_EVERY_NAME = (
    "pass",
    "pw",
    "senha",
    "contraseña",
    "pin",
    "cv",
    "security code",
    "código de",
    "key",
    "chave",
    "token",
    "secret",
)
# What can stand between a secret's name and its value: "for the router is now", '": "', " = ".
_VALUE = re.compile(
    r"""(?:(?P<assigned>\\?["'`*]{0,2}[ \t]*(?:=>|[:=])\*{0,2}\s{0,8})
       | (?P<linked>(?:[ \t]+[\w'’@.-]+){0,6}?(?:['’]s|[ \t]+(?:is|was|to|be|é|e|eh|era|para|pra|es))\b
                    (?:[ \t]+(?:now|still|just|currently|actually|agora))?(?:[ \t]*:\s{0,8}|[ \t]+))
       | [ \t]+)
       (?:\\?["“`'‘](?P<quoted>[^"”`'’\n\\]{1,200})\\?["”`'’] | (?P<bare>[^\s"`]{1,400}))""",
    re.VERBOSE | re.IGNORECASE,
)
_PHRASE = re.compile(r"(?:[ \t]+[^\s.,;!?]+){1,11}")
_CLAUSE_END = re.compile(r"[.,;!]|[ \t]*(?:$|\n)|[ \t]+(?:and|but|so|if|for|btw|e|mas)\b")
_CODE = re.compile(r"^[$<{%*(\[]|[(\[]\W*$|^[A-Za-z_]+(?:\.[A-Za-z_]+)+\W*$|^[A-Za-z_.]+[(\[]|^[A-Z]+(?:_[A-Z]+)+$")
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

Span = tuple[int, int]


def find_secrets(text: str, patterns: Sequence[re.Pattern[str]] = ()) -> set[str]:
    return {text[start:end] for start, end in _spans(text, patterns)}


def redact(text: str, patterns: Sequence[re.Pattern[str]] = (), known: Iterable[str] = ()) -> str:
    """`text` without its secrets, wherever they recur in it, and without the `known` secrets of other texts."""
    spans = list(_spans(text, patterns))
    values = sorted({*known, *(text[start:end] for start, end in spans)}, key=len, reverse=True)
    for value in values[:_MOST_ECHOES]:
        if len(value) > 2 and value in text:
            spans += [echo.span() for echo in re.finditer(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", text)]
    kept, at = [], 0
    for start, end in sorted(spans):
        if start >= at:
            kept += [text[at:start], REDACTED]
        at = max(at, end)
    return "".join([*kept, text[at:]])


def _spans(text: str, patterns: Sequence[re.Pattern[str]]) -> Iterator[Span]:
    for pattern in (_SHAPES, _IN_URL, _IN_HEADER, *patterns):
        for match in pattern.finditer(text):
            start, end = match.span(1 if pattern.groups else 0)
            if end > start:
                yield start, end
    for match in _CARD.finditer(text):
        if length := _card_length(match.group()):
            yield match.start(), match.start() + length
    for name in _names(text):
        if span := _value_of(name, text):
            yield span


def _names(text: str) -> Iterator[re.Match[str]]:
    """_NAME's matches. Trying it at every place costs 0.2 s a megabyte, so it is tried only near its words."""
    lower = text.lower()
    if len(lower) != len(text):
        yield from _NAME.finditer(text)
        return
    for word in _IN_EVERY_NAME:
        at = lower.find(word)
        while at >= 0:
            yield from (
                name for name in _NAME.finditer(text, max(0, at - 12), at + 32) if name.start() <= at < name.end()
            )
            at = lower.find(word, at + 1)


def _card_length(run: str) -> int:
    """How much of a run of digits is a card number; an expiry date may follow it."""
    for group in reversed(list(re.finditer(r"\d+", run))):
        digits = [int(char) for char in run[: group.end()] if char.isdigit()][::-1]
        luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
        if 13 <= len(digits) <= 19 and luhn % 10 == 0:
            return group.end()
    return 0


def _value_of(name: re.Match[str], text: str) -> Span | None:
    at = name.end()
    # "to" and "is" can also come before the real link: "the password to the router is ...".
    for _ in range(3):
        found = _VALUE.match(text, at)
        # The end of a longer name (dbPassword, PGPASSWORD) counts only where it is given a value.
        if not found or (name["joined"] is not None and not found["assigned"]):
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
    if not value or value.startswith(REDACTED[:-1]) or (not found["quoted"] and _CODE.search(value)):
        return None
    if name["number"]:
        return span if re.fullmatch(r"\d{3,8}", value.rstrip("!")) else None
    word = value.rstrip("!")
    odd = bool(re.search(r"\d|[^\w'’ -]|_|[a-z][A-Z]", word))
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
