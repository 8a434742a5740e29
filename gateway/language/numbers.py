"""Small numbers as people write them, in English and Portuguese. All text here is folded."""

import re

_CARDINALS = (
    """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty""",
    """um|uma dois|duas tres quatro cinco seis sete oito nove dez onze doze treze catorze|quatorze quinze
    dezesseis|dezasseis dezessete|dezassete dezoito dezenove|dezanove vinte""",
)
_ORDINALS = (
    """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""",
    """primeira|primeiro segunda|segundo terceira|terceiro quarta|quarto quinta|quinto sexta|sexto setima|setimo
    oitava|oitavo nona|nono decima|decimo""",
)


def _counted(lists: tuple[str, ...]) -> dict[str, int]:
    return {word: n for words in lists for n, forms in enumerate(words.split(), 1) for word in forms.split("|")}


_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
_TENS |= {"vinte": 20, "trinta": 30, "quarenta": 40, "cinquenta": 50, "sessenta": 60}
_TENS |= {"setenta": 70, "oitenta": 80, "noventa": 90}
_VALUES = _counted(_CARDINALS) | _TENS | {"a couple of": 2, "a couple": 2, "a few": 3, "an": 1, "a": 1}
# As in "the past few days".
_VALUES |= {"couple of": 2, "couple": 2, "few": 3}
DIGITS = {word: str(n) for word, n in _VALUES.items() if word not in ("a", "an", "um", "uma", "couple", "few")}
_PLACES = _counted(_ORDINALS)
_UNITS = "|".join(word for word, value in _counted(_CARDINALS).items() if value < 10)

NUMBER = (
    rf"(?:\d{{1,4}}|(?:{'|'.join(_TENS)})(?:[ -]| e )(?:{_UNITS})|{'|'.join(sorted(_VALUES, key=len, reverse=True))})"
)
ORDINAL = rf"(?:\d{{1,3}}(?:st|nd|rd|th|\.?[ao°])|{'|'.join(_PLACES)})"


def number(text: str) -> int:
    """The value of a match of NUMBER or ORDINAL."""
    if digits := re.match(r"\d+", text):
        return int(digits.group())
    return _VALUES.get(text) or _PLACES.get(text) or sum(_VALUES.get(word, 0) for word in re.split("[ -]", text))


def in_digits(word: str) -> str:
    return DIGITS.get(word, word)
