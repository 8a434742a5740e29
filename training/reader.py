"""The reader: a two-way LSTM over a turn's token vectors, which cuts it into parts and labels them."""

import random
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss

from gateway.models.encoder import Encoded, Tongue
from gateway.models.features import SHAPES, chunks, context, reader_input
from gateway.models.labels import ACTS, FLAGS, GROUPS, MARKS
from training import examples
from training.encodings import encoded
from training.examples import Example, Span
from training.fitting import Noise, by_length, export, fit, padded
from training.mixing import mixed, with_any_reply

WIDTH, _HIDDEN, _EPOCHS = 768 + SHAPES, 192, 5
_WORD = re.compile(r"[A-Za-zÀ-ÿА-я]+")
_SIZES = [len(group) for group in GROUPS]
_RARE = {"offrecord", "forget-last", "forget-all", "unrule-all", "accept"}
_KEPT = {"fact", "inside", "answer", "remember", "accept", "state"}


class Reader(nn.Module):
    def __init__(self, hidden: int, outputs: int) -> None:
        super().__init__()
        self.noise, self.narrow = Noise(), nn.Linear(WIDTH, hidden)
        self.layers = nn.ModuleList(nn.LSTM(hidden, hidden // 2, batch_first=True, bidirectional=True) for _ in "12")
        self.out, self.direct = nn.Linear(hidden, outputs), nn.Linear(WIDTH, outputs)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = self.noise(tokens)
        state = nn.functional.gelu(self.narrow(tokens))
        for layer in self.layers:
            state = state + layer(self.noise(state))[0]
        return self.out(self.noise(state)) + self.direct(tokens)


class Readers(nn.Module):
    """Each is trained by itself. One alone is sure of things that only its own noise taught it."""

    def __init__(self, count: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.members = nn.ModuleList(Reader(hidden, outputs) for _ in range(count))

    def forward(self, tokens: Tensor) -> Tensor:
        return torch.stack([member(tokens) for member in self.members]).mean(0)


@dataclass(frozen=True)
class _Case:
    example: Example
    rows: NDArray[np.float16]
    # A row for each part: the weight of each token in it; and the labels that it may have, with -1 where unknown.
    members: NDArray[Any]
    labels: NDArray[Any]
    marks: NDArray[Any]


def train(tongue: Tongue) -> None:
    is_english, cards = tongue == "english", examples.cards()
    turns = [one for one in examples.turns() if one.is_english or not is_english]
    later = [one for card in cards for ones in card.later.values() for one in ones if one.share]
    every = [*turns, *examples.clauses(), *examples.names(), *(card.first for card in cards)]
    # The multilingual encoder takes long, and learns least from English that is coarsely labelled.
    every += [one for one in later if is_english or not one.is_english or len(one.text) % 3 == 0]
    every += mixed([one for one in turns if one.is_english == is_english], 0.8)
    every = [one for one in every if one.is_english or not is_english]
    # Short, plain turns are the commonest in use, and the rarest in the data.
    every += [one for one in turns if one.is_english and is_english and len(one.text) < 45]
    texts = [text for one in every for text in (context(one.before), *(one.text[a:b] for a, b in chunks(one.text)))]
    known, model = encoded(tongue, texts), Readers(2 if is_english else 1, _HIDDEN, sum(_SIZES))
    common = _common_words(every)
    replies: dict[str, list[str]] = defaultdict(list)
    for one in turns:
        replies[one.language] += [one.before] if one.before and not _asks(one) else []
    held_out = [_case(one, known, common) for one in turns if one.is_held_out and one.is_english == is_english]

    def batches() -> list[list[Example]]:
        def share(one: Example) -> float:
            return 0 if one.is_held_out else one.share * (1 if is_english else 0.3 if one.is_english else 2)

        drawn = [one for one in every if random.random() < share(one)]
        drawn += 2 * [one for one in drawn if one.is_whole and any(part.acts[0] in _RARE for part in one.parts)]
        drawn = [with_any_reply(one, replies[one.language]) for one in drawn]
        return by_length(drawn, lambda one: _length(one, known), 32)

    def loss(batch: list[Example]) -> Tensor:
        cases = [case for one in batch if len((case := _case(one, known, common)).members)]
        return torch.stack([_loss(member, cases) for member in model.members]).sum()

    fit(model, batches, loss, lambda: _report(model, held_out), _EPOCHS)
    export(model, f"reader-{tongue}", {"tokens": WIDTH})


def _common_words(every: list[Example]) -> set[str]:
    counts = Counter(word for one in every for word in _WORD.findall(one.text[1:]))
    return {word for word, count in counts.items() if word.islower() and count > 1 + 2 * counts[word.title()]}


def _asks(example: Example) -> bool:
    return example.before.rstrip().endswith(("?", "？")) and example.parts[0].acts[0] in ("answer", "detail", "accept")


def _length(example: Example, known: dict[str, Encoded]) -> int:
    texts = [context(example.before), *(example.text[start:end] for start, end in chunks(example.text))]
    return sum(len(known[text].ids) for text in texts if text)


def _case(example: Example, known: dict[str, Encoded], common: set[str]) -> _Case:
    said = [(start, known[example.text[start:end]]) for start, end in chunks(example.text)]
    rows, tokens = reader_input(example.text, said, known[context(example.before)] if example.before else None)
    starts = np.array([token.start if token.end else -1 for token in tokens])
    members, labels, marks = [], [], np.full((len(tokens), len(MARKS)), -1, np.float32)
    for part in example.parts:
        if (inside := (part.start <= starts) & (starts < part.end)).any():
            members.append(inside / inside.sum())
            labels.append(_labels(part, example.is_whole))
            # A lone clause is one part, unless it is long enough to hide a cut.
            marks[inside, 0] = 0 if example.is_whole or (inside.sum() < 9 and not example.names) else -1
            marks[inside.argmax(), 0] = 1
            marks[inside, 1] = 0 if part.acts[0] in ("forget", "unrule") else -1
            marks[inside, 2:] = 0 if example.names else -1
    for word in () if example.names else _WORD.finditer(example.text):
        # Where no names were marked, a common word is still none.
        if word[0].lower() in common and (word[0].islower() or not word.start()):
            marks[(word.start() <= starts) & (starts < word.end()), 2] = 0
    for column, places in enumerate((example.topics, *(example.names or ())), 1):
        for start, end in places:
            marks[(start <= starts) & (starts < end), column] = 1
    if random.random() < 0.2:
        # Many people type no capitals.
        rows[:, -2] = 0
    return _Case(example, rows, np.array(members, np.float32), np.array(labels, np.float32), marks)


def _labels(part: Span, is_whole: bool) -> list[float]:
    row = [float(act in part.acts) for act in ACTS]
    for group in GROUPS[1:3]:
        is_named = part.labels[:1] and part.labels[0] in group and (part.acts == ("rule",)) == (group is GROUPS[2])
        row += [float(name == part.labels[0]) if is_named else 1.0 for name in group]
    private = [name for name in GROUPS[3] if name in part.labels] or [""]
    row += [float(name in private or not is_whole) for name in GROUPS[3]]
    return row + [
        float(flag in part.labels) if is_whole else 0 if flag == "lean" and len(part.acts) < 4 else -1 for flag in FLAGS
    ]


def _loss(model: nn.Module, batch: list[_Case]) -> Tensor:
    scores = model(padded([case.rows for case in batch]))
    parts = torch.cat([torch.from_numpy(c.members) @ its[: len(c.rows)] for c, its in zip(batch, scores, strict=True)])
    *groups, flags, _ = parts.split(_SIZES, 1)
    *allowed, flagged = torch.from_numpy(np.vstack([case.labels for case in batch])).split(_SIZES[:-1], 1)
    total = (binary_loss(flags, flagged.clamp(0), reduction="none") * (flagged >= 0)).sum()
    for group, its, weight in zip(groups, allowed, (0.7, 0.4, 0.3, 0.8), strict=True):
        total += weight * (group.logsumexp(1) - group.masked_fill(its == 0, -1e4).logsumexp(1)).sum()
    # Each token too must know its part's act, or a part that is cut otherwise would be misread.
    owners = padded([(case.members > 0).T @ case.labels[:, : len(ACTS)] for case in batch])
    acts, weights = scores[..., : len(ACTS)], padded([case.members.sum(0) for case in batch])
    total += 0.5 * (weights * (acts.logsumexp(2) - acts.masked_fill(owners == 0, -1e4).logsumexp(2))).sum()
    marks = padded([case.marks + 1 for case in batch]) - 1
    total += 0.5 * (binary_loss(scores[..., -len(MARKS) :], marks.clamp(0), reduction="none") * (marks >= 0)).sum()
    return total / len(batch)


def _report(model: Readers, cases: list[_Case]) -> str:
    counts: Counter[str] = Counter()
    for case in cases:
        scores = torch.from_numpy(case.members) @ model(padded([case.rows]))[0]
        for chances, labels in zip(scores[:, : len(ACTS)].softmax(1).numpy(), case.labels, strict=True):
            act, keeps = ACTS[labels[: len(ACTS)].argmax()], sum(chances[ACTS.index(name)] for name in _KEPT) > 0.4
            counts.update({"parts": 1, "act": ACTS[chances.argmax()] == act, "facts": act in _KEPT})
            counts.update({"kept": keeps and act in _KEPT, "junk": keeps and act not in _KEPT})
    kept, junk = counts["kept"] / counts["facts"], counts["junk"] / (counts["parts"] - counts["facts"])
    right = counts["act"] / counts["parts"]
    return f"of {counts['parts']} held-out parts: act {right:.1%}, facts kept {kept:.1%}, others kept {junk:.1%}"
