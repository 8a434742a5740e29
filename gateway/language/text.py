"""Plain forms of a text: to store, to compare, to count."""

import hashlib
import re
import unicodedata
from functools import partial
from typing import Any

from gateway.language.pieces import PIECE, pieces, piecewise

CJK = "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
_CJK_RUN = re.compile(f"[{CJK}]+")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ACCENT = re.compile("[\u0300-\u036f]")


def storable(text: str) -> str:
    """JSON can carry NULs and half surrogate pairs; databases and tokenisers cannot."""
    return text if text.isascii() and "\0" not in text else piecewise(partial(_UNSTORABLE.sub, "\ufffd"), text)


def all_storable(value: Any) -> Any:
    """Every text in a JSON value."""
    if isinstance(value, dict):
        return {all_storable(key): all_storable(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [all_storable(inner) for inner in value]
    return storable(value) if isinstance(value, str) else value


def one_line(text: str) -> str:
    if len(text) <= PIECE:
        return " ".join(text.split())
    kept, after_space = list[str](), False
    for piece in pieces(text):
        if words := " ".join(piece.split()):
            kept.append(f" {words}" if kept and (after_space or piece[0].isspace()) else words)
        after_space = piece[-1].isspace()
    return "".join(kept)


def unspaced(text: str) -> str:
    return piecewise(lambda piece: "".join(piece.split()), text)


def folded(text: str) -> str:
    """Lower case, no accents, straight apostrophes."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).casefold().replace("’", "'")


def tokens(text: str) -> float:
    """A token is 4 characters, or 1 in CJK scripts."""
    wide = 0 if text.isascii() else sum(len("".join(_CJK_RUN.findall(piece))) for piece in pieces(text))
    return wide + (len(text) - wide) / 4


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def digest(*parts: str) -> str:
    """A short hash that no other way of cutting the same characters into parts shares."""
    hashed = hashlib.blake2b(digest_size=12)
    for part in parts:
        data = part.encode(errors="surrogatepass")
        hashed.update(b"%d:" % len(data))
        hashed.update(data)
    return hashed.hexdigest()


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        plain = folded(chr(code))
        self[code] = plain if len(plain) == 1 else chr(code)
        return self[code]


_FOLDING = _Folding()


def aligned(text: str) -> str:
    """Folded character for character, so that a match in the result has the same place in `text`."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


def phrases(*alternatives: str) -> re.Pattern[str]:
    """A pattern over folded text: any of the alternatives, as whole words."""
    return re.compile(rf"(?<![\w'])(?:{'|'.join(alternatives)})(?![\w'])")
