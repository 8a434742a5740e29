"""Reading the data. labels.md gives its format."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from gateway.models.labels import ACTS, AT_WORK, CATEGORIES

DATA = Path(__file__).with_name("data")
_LABELS = re.compile(rf"\{{((?:{'|'.join(sorted((*ACTS, *AT_WORK), key=len, reverse=True))})(?: [a-z]+)*)\}} ?")
_OWN = re.compile(r"(?i)\b(?:my|our|meus?|minhas?|mis?|mon|ma|mes|mein\w*)\b|我的|我家")
_TOLD = ("fact", "inside")
# Data with coarser labels says only that the act is one of these.
_CLAUSE_ACTS = {
    "request": ("task", "past"),
    "context": ("detail", "task"),
    "chatter": ("chat",),
    "unreal": ("role", "hypo", "paste"),
    "world": ("world", "paste"),
    "instruction": ("rule", "cue"),
    "state": ("state",),
}
_CARD_ACTS = {"R": _TOLD, "S": _TOLD, "B": (*_TOLD, "state"), "F": ("forget",), "N": ("forget",)}
_RULE_ACTS = dict.fromkeys("RSB", ("rule", "cue", "later")) | dict.fromkeys("FN", ("unrule",))


Places = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    # One of these.
    acts: tuple[str, ...]
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Example:
    text: str
    parts: tuple[Span, ...]
    language: str
    is_held_out: bool
    before: str = ""
    topics: Places = ()
    # Whether its cuts and all of its labels are known.
    is_whole: bool = False
    # How often it is drawn, from 0 to 1.
    share: float = 1.0
    # Where the names and the relations are, if they were marked.
    names: tuple[Places, Places] | None = None

    @property
    def is_english(self) -> bool:
        return self.language == "en"


@dataclass(frozen=True)
class Card:
    first: Example
    # By letter.
    later: dict[str, list[Example]]

    def texts(self, letters: str) -> list[str]:
        return [one.text for letter in letters for one in self.later.get(letter, ())]


def turns() -> list[Example]:
    return [_example(line, file, _is_held_out(line)) for file, line in _lines("turns/*.txt")]


def impersonal_turns() -> list[Example]:
    return [_example(line, file, _is_held_out(line)) for file, line in _lines("turns/*-impersonal-*.txt")]


def at_work() -> list[Example]:
    return [_example(line, file, _is_held_out(line)) for file, line in _lines("work/*.txt")]


def clauses() -> list[Example]:
    found = []
    for file, line in _lines("clauses/*.tsv"):
        label, text = line.split("\t")
        if label == "request" and _OWN.search(text):
            continue
        part = Span(0, len(text), _CLAUSE_ACTS.get(label, ("fact",)), (label,) if label in CATEGORIES else ())
        found.append(Example(text, (part,), _language(file), False, share=0.6))
    return found


def private_matters() -> list[Example]:
    rows = ((file, line, *line.split("\t")) for file, line in _lines("private/*.tsv"))
    return [
        Example(text, (Span(0, len(text), ("fact",), (label,)),), _language(file), _is_held_out(line))
        for file, line, label, text in rows
    ]


def cards() -> list[Card]:
    found = []
    for file, line in _lines("cards/*.txt"):
        head, *rest = line.split(" | ")
        card = Card(_example(head, file, _is_held_out(line), share=0.4), {})
        acts = _RULE_ACTS if card.first.parts[0].acts[0] in ("rule", "cue", "later") else _CARD_ACTS
        for item in rest:
            text, topics = _unmarked(_LABELS.sub("", item[2:]), 0)
            part = Span(0, len(text), acts.get(item[0], ("task", "past")))
            later = Example(text, (part,), card.first.language, card.first.is_held_out, "", topics, share=0.12)
            # A request that speaks of the user's own things may well hold a fact, and was not labelled for that.
            later = replace(later, share=0) if item[0] in "QX" and _OWN.search(text) else later
            card.later.setdefault(item[0], []).append(later)
        found.append(card)
    return found


def names() -> list[Example]:
    found = []
    for file, line in _lines("names/*.txt"):
        text, marked = "", (list[tuple[int, int]](), list[tuple[int, int]]())
        for at, piece in enumerate(re.split(r"\[\[(.+?)\]\]|\(\((.+?)\)\)", line)):
            if piece and at % 3:
                marked[at % 3 - 1].append((len(text), len(text) + len(piece)))
            text += piece or ""
        whole, places = (Span(0, len(text), ACTS),), (tuple(marked[0]), tuple(marked[1]))
        found.append(Example(text, whole, _language(file), _is_held_out(line), names=places))
    return found


def _language(file: Path) -> str:
    return file.name.partition("-")[0]


def _lines(pattern: str) -> Iterator[tuple[Path, str]]:
    return ((file, line) for file in sorted(DATA.glob(pattern)) for line in file.read_text("utf-8").split("\n") if line)


def _is_held_out(line: str) -> bool:
    return zlib.crc32(line.encode()) % 20 == 0


def _example(line: str, file: Path, is_held_out: bool, share: float = 1.0) -> Example:
    before, *pieces = _LABELS.split(line.replace("\\n", "\n"))
    text, parts, topics = "", [], list[tuple[int, int]]()
    for labels, piece in zip(pieces[::2], pieces[1::2], strict=True):
        (act, *rest), (piece, marked) = labels.split(), _unmarked(piece, len(text))
        parts.append(Span(len(text), len(text) + len(piece), (act,), tuple(rest)))
        text, topics = text + piece, [*topics, *marked]
    before = before.removesuffix(" >> ")
    return Example(text, tuple(parts), _language(file), is_held_out, before, tuple(topics), True, share)


def _unmarked(text: str, offset: int) -> tuple[str, Places]:
    spans = []
    while found := re.search("<<(.+?)>>", text):
        spans.append((offset + found.start(), offset + found.end() - 4))
        text = text[: found.start()] + found[1] + text[found.end() :]
    return text, tuple(spans)
