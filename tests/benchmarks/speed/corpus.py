"""Seeded talk in English, put together from the sentences and slots of corpus.toml."""

import random
import re
import tomllib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count, cycle, product
from pathlib import Path

from tests.support import memory, message

FILES = (Path(__file__), Path(__file__).with_suffix(".toml"))
_DATA = tomllib.loads(FILES[1].read_text("utf-8"))
_LOCKERS = [
    f"{colour} {animal}"
    for colour, animal in product(
        [
            "amber",
            "black",
            "blue",
            "bronze",
            "coral",
            "cream",
            "golden",
            "green",
            "grey",
            "indigo",
            "ivory",
            "lilac",
            "orange",
            "pink",
            "red",
            "silver",
        ],
        [
            "badger",
            "crane",
            "eagle",
            "falcon",
            "fox",
            "heron",
            "lynx",
            "moose",
            "otter",
            "owl",
            "panda",
            "raven",
            "seal",
            "swan",
            "tiger",
            "whale",
            "wolf",
            "zebra",
        ],
    )
]
_A_CONVERSATION = 20


@dataclass(frozen=True)
class Query:
    text: str
    # What must then be in the prompt, where the answer was planted.
    expects: str = ""


def _said(chance, *kinds):
    return " ".join(_filled(chance, chance.choice(_DATA["sentences"][kind])) for kind in kinds)


def _filled(chance, text):
    return re.sub(r"{(\w+)}", lambda slot: chance.choice(_DATA["slots"][slot[1]]), text)


def _planted(messages):
    """A tiny store has room for only some."""
    return _LOCKERS[: messages // 10]


def _code(locker):
    return str(41_000 + 37 * _LOCKERS.index(locker))


def history(messages, seed, planted=False, **fields):
    """Over the last year. A third of the user's messages tell something about them."""
    chance, now, step = random.Random(seed), datetime.now(UTC), timedelta(days=365) / messages
    lockers = _planted(messages) if planted else []
    plants = dict(zip(chance.sample(range(0, messages, 2), len(lockers)), lockers, strict=True))
    for at in range(messages):
        if at % 2:
            text = _said(chance, *["replies"] * chance.randint(1, 4))
        elif locker := plants.get(at):
            text = f"The code for my {locker} locker is {_code(locker)}."
        else:
            text = _said(chance, chance.choice(("facts", "context", "chatter")), "requests")
        when = (now - timedelta(days=366) + at * step).isoformat()
        role = "assistant" if at % 2 else "user"
        yield message(text, role, f"c{seed}-{at // _A_CONVERSATION}", created_at=when, **fields)


def memories(number, seed):
    chance = random.Random(seed)
    return (memory(_said(chance, "facts", "facts"), source="extracted_from_chat") for _ in range(number))


def in_other_languages():
    chance = random.Random(0)
    for sentence in cycle(_DATA["sentences"]["other_languages"]):
        yield Query(_filled(chance, sentence))


def queries(messages):
    """All differ. Of ten, five set a task, two also state a fact, two look back, and one has a planted answer."""
    chance, seen = random.Random(-1), set()
    lockers = iter(chance.sample(_planted(messages), len(_planted(messages))))
    for at in count():
        if at % 10 == 9 and (locker := next(lockers, None)):
            query = Query(f"What is the code for my {locker} locker?", _code(locker))
        elif at % 5 == 2:
            query = Query(_said(chance, "looking_back"))
        else:
            query = Query(_said(chance, "facts" if at % 5 == 0 else "context", "requests"))
        if query.text not in seen:
            seen.add(query.text)
            yield query
