"""The head that tells, in a project, what lasts from what passes, and the work from the person."""

import random
import re
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss

from gateway.models.at_work import subject
from gateway.models.encoder import Encoded, Tongue
from gateway.models.features import chunks, reader_input
from gateway.models.labels import AT_WORK
from training import examples
from training.encodings import encoded
from training.examples import Example, Span
from training.fitting import by_length, export, fit, padded
from training.reader import WIDTH, Readers

_HIDDEN, _MEMBERS, _EPOCHS, _BORROWED = 64, 4, 8, 1800
# How many lines are made by joining others, and the characters that those may have.
_JOINED, _SHORT = 1500, 90
# A word is a name if it is no more often than this in all the data.
_RARE = 4
_WORD = re.compile(r"(?<![\w./-])[A-Za-z]{3,}(?![\w/'-])")


class _Case(NamedTuple):
    rows: NDArray[np.float16]
    # A row for each part, with the weight of each token in it.
    members: NDArray[Any]
    labels: list[int]


def train(tongue: Tongue) -> None:
    own = [one for one in examples.at_work() if one.is_english or tongue != "english"]
    every = [*own, *_borrowed(tongue)[:_BORROWED]]
    every += _renamed([one for one in own if one.is_english and not one.is_held_out], every)
    every += _joined([one for one in every if not one.is_held_out and len(one.text) < _SHORT])
    known = encoded(tongue, [one.text[start:end] for one in every for start, end in chunks(one.text)])
    cases = [_case(one, known) for one in every if not one.is_held_out]
    held_out = [_case(one, known) for one in own if one.is_held_out and one.is_english == (tongue == "english")]
    model = Readers(_MEMBERS, _HIDDEN, len(AT_WORK) + 1)

    def loss(batch: list[_Case]) -> Tensor:
        return torch.stack([_loss(member, batch) for member in model.members]).sum()

    fit(model, lambda: by_length(cases, lambda one: len(one.rows), 32), loss, lambda: _report(model, held_out), _EPOCHS)
    export(model, f"at-work-{tongue}", {"tokens": WIDTH})


def _borrowed(tongue: Tongue) -> list[Example]:
    """People speak of their lives to a coding agent too, and the reader's data has far more of that."""

    def label(part: Span) -> str:
        if part.acts[0] in ("task", "chat", "paste", "past", "forget", "forget-last", "hypo"):
            return "passing"
        if part.acts[0] == "fact" and {"identity", "core", "health", "love"}.intersection(part.labels):
            return "person"
        return "manner" if (part.acts[0], *part.labels) == ("rule", "communication") else ""

    found = [
        replace(one, parts=tuple(replace(part, acts=(label(part),)) for part in one.parts))
        for one in examples.turns()
        if one.is_english == (tongue == "english") and len(one.text) < 200 and all(map(label, one.parts))
        if random.random() < 0.25 or any(label(part) != "passing" for part in one.parts)
    ]
    return random.sample(found, len(found))


def _renamed(own: list[Example], every: list[Example]) -> list[Example]:
    """Tools are called Yarn, Celery and Chef. So short parts are told again, with words from life for their names."""
    counts = Counter(word.lower() for one in every for word in _WORD.findall(one.text))
    lives = (one.text[p.start : p.end] for one in every if one.is_english for p in one.parts if p.acts == ("person",))
    words = sorted({word for text in lives for word in _WORD.findall(text) if counts[word.lower()] <= 3 * _RARE})

    def renamed(text: str) -> str:
        return _WORD.sub(lambda word: random.choice(words) if counts[word[0].lower()] <= _RARE else word[0], text)

    said = [(one, part, one.text[part.start : part.end].strip()) for one in own for part in one.parts]
    # A short line must not come to mean the work, so short ones of the other kinds are told again even unchanged.
    said = [
        one for one in said if one[1].acts != ("passing",) or len(one[0].text) < _SHORT / 3 or random.random() < 0.2
    ]
    said += 2 * [one for one in said if one[1].acts == ("person",)]
    # The shorter the sentence, the more that one word sways it.
    return [
        replace(one, text=text, parts=(replace(part, start=0, end=len(text)),))
        for one, part, old in said
        for _ in range(4 if len(old) < _SHORT / 3 else int(len(old) < _SHORT / 2))
        if (text := renamed(old)) != old or part.acts[0] in ("person", "passing")
    ]


def _joined(short: list[Example]) -> list[Example]:
    """Unrelated lines side by side, so that a part is not taken for what its neighbours are."""
    found = []
    for first in random.choices(short, k=_JOINED):
        text, parts = "", list[Span]()
        for one in (first, *random.choices([one for one in short if one.language == first.language], k=2)):
            parts += [replace(part, start=part.start + len(text), end=part.end + len(text)) for part in one.parts]
            text += one.text.rstrip() + (". " if one.text.rstrip()[-1].isalnum() else " ")
        found.append(replace(first, text=text.rstrip(), parts=tuple(parts)))
    return found


def _case(example: Example, known: dict[str, Encoded]) -> _Case:
    said = [(start, known[example.text[start:end]]) for start, end in chunks(example.text)]
    rows, tokens = reader_input(example.text, said, None)
    starts = np.array([token.start if token.end else -1 for token in tokens])
    parts = [(part, its) for part in example.parts if (its := (part.start <= starts) & (starts < part.end)).any()]
    members = np.array([its / its.sum() for _, its in parts], np.float32)
    return _Case(rows, members, [AT_WORK.index(part.acts[0]) for part, _ in parts])


def _loss(model: nn.Module, batch: list[_Case]) -> Tensor:
    total = torch.zeros(())
    for case, scores in zip(batch, model(padded([case.rows for case in batch])), strict=True):
        members, labels, scores = torch.from_numpy(case.members), torch.tensor(case.labels), scores[: len(case.rows)]
        total = total + nn.functional.cross_entropy(members @ scores[:, :-1], labels, reduction="sum")
        # Each token too, since a part may be cut otherwise.
        total = total - 0.5 * (members * scores[:, :-1].log_softmax(1).T[labels]).sum()
        starts = torch.zeros(len(scores)).index_fill(0, (members > 0).int().argmax(1), 1)
        total = total + 0.5 * binary_loss(scores[:, -1], starts, reduction="sum")
    return total / len(batch)


def _report(model: Readers, cases: list[_Case]) -> str:
    counts: Counter[tuple[str, str]] = Counter()
    for case in cases:
        chances = (torch.from_numpy(case.members) @ model(padded([case.rows]))[0][:, :-1]).softmax(1)
        for its, label in zip(chances, case.labels, strict=True):
            true = subject({name: float(at == label) for at, name in enumerate(AT_WORK)})
            counts[true, subject(dict(zip(AT_WORK, its.tolist(), strict=True)))] += 1
    return ", ".join(f"{true} as {taken} {count}" for (true, taken), count in sorted(counts.items()))
