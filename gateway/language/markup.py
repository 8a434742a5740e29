"""Taking out of a message what is plainly not prose: code, logs, quoted mail, encoded files."""

import re

from gateway.language.text import aligned

MASK = "▒"
_READ_AT_EACH_END = 3000
# Of longer prose only the two ends are read, since that is where a person speaks around a paste.
_LONGEST_PROSE = 1600
_FENCED = re.compile(r'(```|~~~|""").*?(?:\1|\Z)|<([\w-]{1,30})>.{0,3000}?</\2>', re.DOTALL)
_NOT_PROSE = re.compile(
    r"^(?:[ \t]*(?:>|#|//|/\*|--\s|\$ |\||\[\d|(?:[A-Z]{4,7} +)?\d{4}-\d\d-\d\d[ T]\d).*|(?:\t| {4})(?![ \t]*[-*•]).*"
    r"|.*[{};][ \t]*|.*\w\(['\"].*|[ \t]*[\w.]+(?: = .*|\(.*\)))$",
    re.MULTILINE,
)
_DATA_URL = re.compile(r"data:[\w.+/-]{1,80};base64,[A-Za-z0-9+/]*+=*")
_QUOTED = re.compile(
    r"""(?:"[^"]{1,2000}"|“[^”]{1,2000}”|«[^»]{1,2000}»|`[^`\n]{1,200}`
    |(?<![\w'])['‘](?=\w)(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,600}['’](?!\w))""",
    re.VERBOSE,
)


def prose(message: str) -> str:
    if len(message) > 2 * _READ_AT_EACH_END:
        message = f"{message[:_READ_AT_EACH_END]}\n\n{message[-_READ_AT_EACH_END:]}"
    text = _NOT_PROSE.sub("", _FENCED.sub("\n", without_files(message).replace("\r\n", "\n"))).strip()
    if len(text) > _LONGEST_PROSE:
        return (
            f"{text[: _LONGEST_PROSE // 2].rpartition(' ')[0]} …\n\n… {text[-_LONGEST_PROSE // 2 :].partition(' ')[2]}"
        )
    return text


def without_files(text: str) -> str:
    return _DATA_URL.sub("[file]", text) if ";base64," in text else text


def masked(text: str) -> str:
    """Folded, place for place, with what stands between quotation marks masked."""
    return _QUOTED.sub(lambda quote: f'"{MASK * (len(quote.group()) - 2)}"', aligned(text))
