"""Lists that are built up over many messages."""

import re

from gateway.language.keywords import stem
from gateway.language.numbers import NUMBER
from gateway.language.text import aligned, phrases

_LONGEST_EDIT = 400
_COUNT = rf"(?!an? |uma? ){NUMBER}"
_LIST = re.compile(
    r"\b(?:(?:my|our|the|that|(?:start|begin|keep) an?) (?:(?:current|whole|full|final|updated|entire|new) )*"
    r"(?P<en>(?:[\w-]+ ){0,2}?)"
    r"(?P<noun>list|cart|basket|playlist|wishlist|watchlist|inventory)\b(?! of| comprehension)"
    r"|(?:minha|nossa|[dn]?a|[dn]?o|meu) (?:lista|carrinho)(?: d[eoa]s? (?P<pt>\w+))?)"
)
_TO_BUY = phrases(
    r"what (?:else )?do (?:i|we) (?:still )?(?:need|have) to buy|o que (?:eu )?(?:preciso|falta|tenho que) comprar"
)
_LEAD = (
    r"\W*(?:(?:please|pls|also|and|oh|ok|okay|actually|now|then|wait|(?:can|could) (?:you|u)|let'?s|por favor|e|ah"
    r"|tambem)\b[\s,]*)*"
)
_CHANGES = (
    r"(?:add|remove|put|take|drop|delete|cross|scratch|strike|swap|replace|change|clear|empty|start|adicion[ae]r?"
    r"|acrescent[ae]r?|colo(?:ca|que)|poe|ponha|bot[ae]|tir[ae]r?|remov[ae]r?|ris(?:ca|que)|tro(?:ca|que)|inclu[ai])"
)
_CHANGES_A_LIST = phrases(rf"{_CHANGES}|added|removed|goes|go|off|need|require|bought|got")
# With no list named, only a short and bare command counts.
_BARE_EDIT = re.compile(
    rf"{_LEAD}(?:(?:add|remove|cross (?:off|out)|scratch|take (?:off|out)|drop|swap|make (?:it|that)(?= {_COUNT})"
    r"|adicion[ae]|acrescent[ae]|tir[ae]|remov[ae]|ris(?:ca|que))(?: [\w'%,-]+){1,7}"
    r"|(?:i|we) (?:don'?t|no longer) need the(?: [\w'-]+){1,3}"
    r"|take(?: [\w'-]+){1,4} off|(?:i|we) (?:also |still )?(?:want to buy|need to (?:buy|get)|need|require|want"
    rf"|preciso de) (?:another |mais )?{_COUNT}(?: [\w'-]+){{1,3}})[.!?\s]*$"
)
_SAME_LIST = {"groceri": "shop", "compra": "shop", "mercado": "shop", "cart": "shop", "basket": "shop", "to-do": "todo"}


def list_named(text: str) -> str | None:
    """The list that it speaks of: empty for just "the list", None for none."""
    found = _LIST.search(aligned(text[:2000]))
    if not found:
        return "shop" if _TO_BUY.fullmatch(aligned(text[:80]).rstrip("?!. ")) else None
    name = (found["en"] or found["pt"] or "").strip() or ("" if found["noun"] in (None, "list") else found["noun"])
    return " ".join(_SAME_LIST.get(stem(word), stem(word)) for word in name.split())


def is_list_edit(text: str) -> bool:
    if len(text) > _LONGEST_EDIT:
        return False
    plain = aligned(text)
    if list_named(text) is None:
        return bool(_BARE_EDIT.match(plain))
    asks = re.match(r"\W*(?:wh|how|is|are|do|did|show|read|o que|qual|quant)", plain)
    return not asks and bool(_CHANGES_A_LIST.search(plain) or ":" in plain)
