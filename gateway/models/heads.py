"""From the heads' numbers to parts and comparisons. These calls block."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gateway.domain.readings import Comparison, Mark, Part
from gateway.language.sentences import sentence_spans
from gateway.models.at_work import corrected, subject
from gateway.models.encoder import WEIGHTS, Encoded, Tongue, Vector, session
from gateway.models.features import Token, comparer_input, gist, reader_input
from gateway.models.labels import ACTS, AT_WORK, CATEGORIES, FLAGS, GROUPS, RULE_CATEGORIES, SENSITIVE
from gateway.models.mapping import Mapping, mapped

_CUTS = list(accumulate(map(len, GROUPS)))[:-1]
# Each with how much nearer any two texts are by it.
_MATTERS: dict[Tongue, tuple[Mapping, float]] = {
    "english": ("matters-english", 0),
    "multilingual": ("matters-multilingual", 0.13),
}
_STARTS, _TOPIC, _NAME, _RELATION = range(-4, 0)
# Log-odds, for the likeliest of a few tokens. A clause that cannot stand alone is joined again later.
_MAY_START = -2
# Within a URL, an email address, a path or a version. Not "Leeds.What", where only a space is missing.
_IN_AN_ADDRESS = re.compile(r"(?<=[\w/][/@_\\=&#-])|(?<=:/)|(?<=\w[.?:])[a-z\d]", re.ASCII)
# To take something for private costs little: it is still shown where it matters.
_NOT_PRIVATE = 0.65
# Log-odds in favour of role play, once one has begun.
_STILL_PLAYING = 3.5


def read(
    tongue: Tongue, text: str, said: Sequence[tuple[int, Encoded]], before: Encoded | None, in_role: bool, at_work: bool
) -> list[Part]:
    rows, tokens = reader_input(text, said, before)
    is_said, own = [bool(token.end) for token in tokens], len(before.ids) if before else 0
    scores = _scores(f"reader-{tongue}", rows)[is_said]
    scores[:, ACTS.index("role")] += _STILL_PLAYING * in_role
    second = _scores(f"at-work-{tongue}", rows[own:])[is_said[own:]] if at_work else None
    rows, tokens = rows[is_said], [token for token in tokens if token.end]
    cuts = _starts(text, tokens, scores[:, _STARTS]) if second is None else _starts_at_work(text, tokens, second)
    parts = []
    for first, last in pairwise([*cuts, len(tokens)]):
        part = _part(tongue, text, tokens[first:last], scores[first:last], np.append(gist(rows[first:last]), 1))
        parts.append(part if second is None else corrected(part, _at_work(second[first:last])))
    return parts


def compare(tongue: Tongue, later: Encoded, earlier: Encoded) -> Comparison:
    given = {"later": comparer_input(later, earlier), "earlier": comparer_input(earlier, later)}
    [scores] = _head(f"comparer-{tongue}").run(None, {k: v[None].astype(np.float32) for k, v in given.items()})[0]
    apart, repeats, replaces, refers = scores.tolist()
    return Comparison(repeats - max(apart, replaces), replaces - max(apart, repeats), refers)


def matter(tongue: Tongue, one: Encoded, other: Encoded) -> float:
    mapping, usual = _MATTERS[tongue]
    return float(mapped(mapping, gist(one.tokens)) @ mapped(mapping, gist(other.tokens))) - usual


def _starts(text: str, tokens: Sequence[Token], scores: Vector) -> Iterator[int]:
    sentences, last = [start for start, _ in sentence_spans(text)], -1
    for at, (start, _) in enumerate(tokens):
        opens = bool(sentences) and start >= sentences[0]
        sentences = [one for one in sentences if one > start] if opens else sentences
        can_cut = text[start].isalnum() and not (_is_in_a_word(text, start) or _IN_AN_ADDRESS.match(text, start))
        is_likely = scores[at] > 0 or _MAY_START < scores[at] == scores[max(0, at - 3) : at + 4].max()
        if opens or not at or (can_cut and is_likely and start > last):
            yield at
        last = start


def _starts_at_work(text: str, tokens: Sequence[Token], scores: Vector) -> Iterator[int]:
    """A rule keeps its reason, and a command is never cut: within a sentence, only where the subject changes."""
    sentences, before = [start for start, _ in sentence_spans(text)], ("", 0)
    cuts = [at for at in _starts(text, tokens, scores[:, -1]) if not (at and _is_in_code(text, tokens[at].start))]
    for first, last in pairwise([*cuts, len(tokens)]):
        about = subject(_at_work(scores[first:last]))
        if (its := (about, bisect(sentences, tokens[first].start))) != before or about != "work":
            yield first
        before = its


def _at_work(scores: Vector) -> dict[str, float]:
    return dict(zip(AT_WORK, _shares(scores[:, :-1].mean(0)), strict=True))


def _is_in_code(text: str, at: int) -> bool:
    return text[at - 1].isascii() and text[at].isascii() and text[at - 1] not in " \t\r\n,"


def _part(tongue: Tongue, text: str, tokens: Sequence[Token], scores: Vector, meaning: Vector) -> Part:
    acts, categories, rules, sensitive, flags, _ = np.split(scores.mean(0), _CUTS)
    start, end, marked = tokens[0].start, tokens[-1].end, np.flatnonzero(scores[:, _TOPIC] > 0)
    sensitive = 0.4 * sensitive + _linear(f"privacy-{tongue}") @ meaning
    chances = dict(zip(FLAGS, (1 / (1 + np.exp(-flags.clip(-30)))).tolist(), strict=True))
    # An allergy or a diet is near to a diagnosis, but it belongs in the profile, and nothing private does.
    is_private = _shares(sensitive)[0] < _NOT_PRIVATE * (1 - chances["core"]) ** 4
    return Part(
        text=text[start:end],
        start=start,
        acts=dict(zip(ACTS, _shares(acts), strict=True)),
        categories=dict(zip(CATEGORIES, _shares(categories), strict=True)),
        rule_category=RULE_CATEGORIES[rules.argmax()],
        sensitive=SENSITIVE[1 + sensitive[1:].argmax()] if is_private else "",
        flags=chances,
        personal=float(_linear(f"bearing-{tongue}") @ meaning),
        topic=text[tokens[marked[0]].start : tokens[marked[-1]].end] if len(marked) else "",
        names=_marks(text, tokens, scores[:, _NAME]),
        relations=_marks(text, tokens, scores[:, _RELATION]),
    )


def _marks(text: str, tokens: Sequence[Token], scores: Vector) -> tuple[Mark, ...]:
    """Whole words, though only a piece of one was marked."""
    found = {}
    for is_marked, run in groupby(range(len(tokens)), lambda at: scores[at] > 0):
        if is_marked:
            first, *rest = run
            start, end = tokens[first].start, tokens[(rest or [first])[-1]].end
            while _is_in_a_word(text, start):
                start -= 1
            while _is_in_a_word(text, end):
                end += 1
            found[start] = Mark(text[start:end], start, end)
    return tuple(found.values())


def _is_in_a_word(text: str, at: int) -> bool:
    """In a script that spaces its words."""
    return 0 < at < len(text) and text[at - 1 : at + 1].isalnum() and max(text[at - 1 : at + 1]) < "\u0e00"


def _scores(head: str, rows: NDArray[np.float16]) -> Vector:
    return np.asarray(_head(head).run(None, {"tokens": rows[None].astype(np.float32)})[0][0])


def _shares(scores: Vector) -> list[float]:
    odds = np.exp(scores - scores.max())
    return list((odds / odds.sum()).tolist())


@cache
def _linear(name: str) -> Vector:
    return np.asarray(np.load(WEIGHTS / f"{name}.npy"), np.float32)


@cache
def _head(name: str) -> Any:
    return session(WEIGHTS / f"{name}.onnx")
