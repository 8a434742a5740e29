"""The comparer: each token of a later text is set against an earlier text's, and the other way round."""

import random
from collections import Counter, defaultdict

import numpy as np
import torch
from torch import Tensor, nn

from gateway.models.encoder import Encoded, Tongue
from gateway.models.features import comparer_input
from gateway.models.labels import RELATIONS
from training import examples
from training.encodings import encoded, pooled
from training.examples import Card
from training.fitting import Noise, by_length, export, fit, padded

_WIDTH, _HIDDEN, _EPOCHS = 768 + 3, 128, 3
# A cosine under which a text drawn by chance is hardly ever on the same matter.
_SURELY_ANOTHER = 0.55
_LABELS = (*RELATIONS, "other", "refers")
# The later text, the earlier one, and one of _LABELS.
Pair = tuple[str, str, str]


class Comparer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.noise, self.narrow = Noise(), nn.Linear(_WIDTH, _HIDDEN)
        self.order = nn.LSTM(_HIDDEN, _HIDDEN // 2, batch_first=True, bidirectional=True)
        self.compare, self.topic = nn.Linear(3 * _HIDDEN + 2, _HIDDEN), nn.Linear(384, _HIDDEN, bias=False)
        self.out = nn.Sequential(nn.Dropout(0.2), nn.Linear(5 * _HIDDEN + 1, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, 4))

    def forward(self, later: Tensor, earlier: Tensor) -> Tensor:
        sides = later, earlier
        real = [(side[..., :1] != 0).float() for side in sides]
        states = [nn.functional.gelu(self.narrow(self.noise(side))) for side in sides]
        states = [state + self.order(state)[0] for state in states]
        words, senses = (_alike(later[..., at : at + 384], earlier[..., at : at + 384]) for at in (0, 384))
        scores = 5 * (words + senses) + states[0] @ states[1].transpose(1, 2) / 16
        found = []
        for own, other in ((0, 1), (1, 0)):
            met = (scores + 100 * (real[other].transpose(1, 2) - 1)).softmax(2) @ states[other]
            nearest = [words.amax(2, True), senses.amax(2, True)]
            compared = self.compare(torch.cat([states[own], states[own] - met, states[own] * met, *nearest], 2))
            compared = compared.relu() * real[own]
            found += [compared.amax(1), compared.sum(1) / real[own].sum(1)]
            scores, words, senses = (matrix.transpose(1, 2) for matrix in (scores, words, senses))
        one, two = (nn.functional.normalize(side[..., 384:768].sum(1), dim=1) for side in sides)
        topics = self.topic(5 * one) * self.topic(5 * two)
        return self.out(torch.cat([*found, topics, 5 * (one * two).sum(1, True)], 1))


def _alike(one: Tensor, other: Tensor) -> Tensor:
    return nn.functional.normalize(one, dim=2) @ nn.functional.normalize(other, dim=2).transpose(1, 2)


def train(tongue: Tongue) -> None:
    cards = [card for card in examples.cards() if card.texts("RSBF") and (card.first.is_english or tongue != "english")]
    known = encoded(tongue, [text for card in cards for text in (card.first.text, *card.texts("RSBFN"))])
    taught = [card for card in cards if not card.first.is_held_out]
    tried = [card for card in cards if card.first.is_held_out and card.first.is_english == (tongue == "english")]
    # Strangers come from the cards too, or their style alone would give them away.
    earlier = defaultdict(list)
    for card in taught:
        earlier[card.first.language] += [card.first.text, *card.texts("S")]
    vectors = {language: np.stack([pooled(known[text]) for text in texts]) for language, texts in earlier.items()}

    def stranger(text: str, language: str, label: str, but: list[str]) -> list[Pair]:
        """The nearest of a few. In a store nearly every pair is such a one, however much it sounds like a change."""
        drawn = np.random.randint(len(earlier[language]), size=random.choice((1, 4, 12, 30)))
        alike = vectors[language][drawn] @ pooled(known[text])
        other = earlier[language][drawn[alike.argmax()]]
        return [(text, other, label)] if alike.max() < _SURELY_ANOTHER and other not in but else []

    def with_strangers(card: Card) -> list[Pair]:
        later = [(text, "apart") for text in card.texts("RB")] + [(text, "other") for text in card.texts("FF")]
        strangers = (
            stranger(text, card.first.language, label, [card.first.text, *card.texts("S")]) for text, label in later
        )
        return [*_own_pairs(card), *(pair for pairs in strangers for pair in pairs)]

    def batches() -> list[list[Pair]]:
        def times(card: Card) -> int:
            """The multilingual one learns mostly from other languages, and both most from the fullest cards."""
            share = (0.6 if tongue == "english" else 0.25 if card.first.is_english else 1.2) * (
                1 + (len(card.texts("R")) > 3)
            )
            return int(share + random.random())

        pairs = [pair for card in taught for _ in range(times(card)) for pair in with_strangers(card)]
        return by_length(pairs, lambda pair: len(known[pair[0]].ids) // 3 * 100 + len(known[pair[1]].ids), 96)

    held_out, model = [pair for card in tried for pair in with_strangers(card)], Comparer()

    def loss(batch: list[Pair]) -> Tensor:
        wanted = torch.tensor([_LABELS.index(label) for _, _, label in batch])
        return nn.functional.cross_entropy(_scores(model, batch, known), wanted)

    def report() -> str:
        chances, counts = _scores(model, held_out, known).softmax(1), Counter[str]()
        for row, (_, _, label) in zip(chances, held_out, strict=True):
            counts.update({label: 1, f"{label} right": int(_LABELS[row.argmax()] == label)})
        return "held-out pairs right: " + ", ".join(
            f"{one} {counts[f'{one} right'] / counts[one]:.1%}" for one in _LABELS
        )

    fit(model, batches, loss, report, _EPOCHS, rate=2e-3)
    export(model, f"comparer-{tongue}", {"later": _WIDTH, "earlier": _WIDTH})


def _own_pairs(card: Card) -> list[Pair]:
    first, same = card.first.text, card.texts("S")
    labels = {"R": "replaces", "B": "apart", "F": "refers", "N": "other"}
    pairs = [(text, first, label) for letter, label in labels.items() for text in card.texts(letter)]
    pairs += [(later, random.choice(same), label) for later, _, label in pairs if same and random.random() < 0.5]
    return pairs + [(*random.sample([first, text], 2), "repeats") for text in same]  # type: ignore[misc]


def _scores(model: Comparer, pairs: list[Pair], known: dict[str, Encoded]) -> Tensor:
    """For _LABELS, of which only those of the pair's own question can win."""
    sides = [(known[later], known[earlier]) for later, earlier, _ in pairs]
    scores = model(padded([comparer_input(a, b) for a, b in sides]), padded([comparer_input(b, a) for a, b in sides]))
    scores = torch.cat([scores[:, :3], torch.zeros(len(pairs), 1), scores[:, 3:]], 1)
    asked = np.array([[(one in RELATIONS) == (label in RELATIONS) for one in _LABELS] for _, _, label in pairs])
    return scores.masked_fill(~torch.from_numpy(asked), -1e4)
