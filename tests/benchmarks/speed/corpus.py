"""Seeded talk, put together from the miner's model-written training sentences."""

import random
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count, product
from pathlib import Path

from tests.support import memory, message

_DATA = Path(__file__).parents[3] / "training/data"
_FACTS = ("constraint", "decision", "event", "fact", "goal", "identity", "preference", "priority")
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
_LOOKING_BACK = (
    "What did I tell you about my {}?",
    "Do you remember what I said about the {}?",
    "When did I last mention the {} to you?",
)
_A_CONVERSATION = 20


@dataclass(frozen=True)
class Query:
    text: str
    # What must then be in the prompt, where the answer was planted.
    expects: str = ""


@cache
def _sentences():
    found = defaultdict(list)
    for file in sorted(_DATA.glob("*.tsv")):
        for line in file.read_text("utf-8").splitlines():
            label, text = line.split("\t")
            found["facts" if label in _FACTS else label].append(text if text[-1] in ".?!" else f"{text}.")
    return found


def _said(chance, *kinds):
    return " ".join(chance.choice(_sentences()[kind]) for kind in kinds)


def _code(locker):
    return str(41_000 + 37 * _LOCKERS.index(locker))


def history(messages, seed, planted=False, **fields):
    """Over the last year. A third of the user's messages tell something about them."""
    chance, now, step = random.Random(seed), datetime.now(UTC), timedelta(days=365) / messages
    plants = dict(zip(chance.sample(range(0, messages, 2), len(_LOCKERS)), _LOCKERS, strict=True)) if planted else {}
    for at in range(messages):
        if at % 2:
            text = _said(chance, *["world"] * chance.randint(1, 4))
        elif locker := plants.get(at):
            text = f"The code for my {locker} locker is {_code(locker)}."
        else:
            text = _said(chance, chance.choice(("facts", "context", "chatter")), "request")
        when = (now - timedelta(days=366) + at * step).isoformat()
        role = "assistant" if at % 2 else "user"
        yield message(text, role, f"c{seed}-{at // _A_CONVERSATION}", created_at=when, **fields)


def memories(number, seed):
    chance = random.Random(seed)
    return (memory(_said(chance, "facts", "facts"), source="extracted_from_chat") for _ in range(number))


def queries():
    """All differ. Of ten, five set a task, two also state a fact, two look back, and one has a planted answer."""
    chance, seen = random.Random(-1), set()
    lockers = iter(chance.sample(_LOCKERS, len(_LOCKERS)))
    for at in count():
        if at % 10 == 9 and (locker := next(lockers, None)):
            query = Query(f"What is the code for my {locker} locker?", _code(locker))
        elif at % 5 == 2:
            query = Query(
                chance.choice(_LOOKING_BACK).format(max(_said(chance, "facts").split(), key=len).strip(".,!"))
            )
        else:
            query = Query(_said(chance, "facts" if at % 5 == 0 else "context", "request"))
        if query.text not in seen:
            seen.add(query.text)
            yield query
