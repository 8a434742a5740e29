"""What sort of place a person says they live in. All text here is folded."""

import re
from functools import cache
from importlib.resources import files

from gateway.language.text import aligned, phrases

_MORE_COUNTRIES = """uk|us|usa|states|america|england|scotland|wales|holland|brasil|espanha|alemanha|franca|italia
    |inglaterra|irlanda|suica|japao|holanda|belgica|eua|estados unidos|reino unido|mocambique"""
# Those that share their name with a big city are left out.
_REGIONS = phrases(
    r"alabama|alaska|arizona|arkansas|california|colorado|connecticut|delaware|florida|hawaii|idaho|illinois|indiana"
    r"|iowa|kansas|kentucky|louisiana|maine|maryland|massachusetts|michigan|minnesota|mississippi|missouri|montana"
    r"|nebraska|nevada|new (?:jersey|mexico|england|south wales)|\w+ (?:carolina|dakota)|ohio|oklahoma|oregon"
    r"|pennsylvania|tennessee|texas|utah|vermont|virginia|wisconsin|wyoming|ontario|alberta|british columbia"
    r"|queensland|bavaria|catalonia|tuscany|cornwall|(?:\w+ )?\w+shire|bahia|minas(?: gerais)?|parana|ceara|pernambuco"
    r"|goias|santa catarina|rio grande do \w+|algarve|alentejo|europ[ae]|asia|africa"
)
_SPOT = re.compile(
    r"(?:an?|uma?|my|our|the|\d+|downtown|town|centro|interior|apartamento|casa|campus|suburbs?|north|south|east|west)\b"
)
_NO_PLACE = phrases(
    r"team|department|role|position|desk|office|floor|shifts?|plan|tier|version|company|school|management|cloud"
    r"|server|app|equipe|time|setor|cargo|plano|turno|linux|windows|mac(?:os|book)?|android|ios|iphone|ubuntu"
    r"|\w*sql\w*|postgres|aws|azure|gcp|kubernetes|python|rust|\w+script|n?vim|neovim|vs ?code|\w+day|v?\d[\d.]*$"
)


def grain(place: str) -> str:
    """Places of different grains can both hold: a flat, its town, its region and its country."""
    bare = place.removeprefix("the ")
    if bare in _countries():
        return "country"
    return "region" if _REGIONS.fullmatch(bare) else "spot" if _SPOT.match(place) else "town"


def is_place(destination: str) -> bool:
    """One also moves to another team, desk or operating system."""
    return not _NO_PLACE.search(destination)


@cache
def _countries() -> frozenset[str]:
    rows = files("tzdata").joinpath("zoneinfo/iso3166.tab").read_text("utf-8").splitlines()
    names = {aligned(row.partition("\t")[2]).partition(" (")[0] for row in rows if not row.startswith("#")}
    return frozenset(names | {name.strip() for name in _MORE_COUNTRIES.split("|")})
