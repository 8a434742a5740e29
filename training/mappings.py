"""The bridge and the needs, two maps of gateway/models/mapping.py."""

import random
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from gateway.models.encoder import WEIGHTS
from gateway.models.mapping import mapped
from training import examples
from training.encodings import encoded, pooled
from training.fitting import by_length, fit

# The later words of a card that are on its matter, and how much they count beside the English texts.
_AKIN, _BY_CARDS = "RSFQ", 0.03


class Map(nn.Module):
    def __init__(self, start: Tensor, hidden: int, dropout: float) -> None:
        super().__init__()
        self.start, self.drop = start, nn.Dropout(dropout)
        self.linear, self.up, self.down = (
            nn.Linear(384, 384, False),
            nn.Linear(384, hidden),
            nn.Linear(hidden, 384, False),
        )
        for layer in (self.linear, self.down):
            nn.init.zeros_(layer.weight)

    def forward(self, vectors: Tensor) -> Tensor:
        changed = self.linear(self.drop(vectors)) + self.down(self.drop(self.up(5 * self.drop(vectors)).relu()))
        return nn.functional.normalize(vectors @ self.start + changed, dim=1)

    def save(self, name: str) -> None:
        parts = {"linear": self.linear.weight + self.start.T, "up": 5 * self.up.weight, "bias": self.up.bias}
        parts |= {"down": self.down.weight}
        np.savez(
            WEIGHTS / f"{name}.npz", allow_pickle=False, **{k: v.detach().half().numpy() for k, v in parts.items()}
        )


def stacked(vectors: Iterable[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.stack(list(vectors)))


def train_bridge() -> None:
    """English texts, which both encoders read, give it the space. Cards in other languages keep it true for those:
    left alone, all short and colloquial texts of one language lie close together.
    """
    cards = [card for card in examples.cards() if not card.first.is_english]
    english = encoded("english", ())
    multilingual = encoded("multilingual", [text for card in cards for text in (card.first.text, *card.texts(_AKIN))])
    texts = sorted(english.keys() & multilingual.keys())
    given, wanted = (stacked(pooled(known[text]) for text in texts) for known in (multilingual, english))
    taught, tried = [at for at in range(len(texts)) if at % 20], list(range(0, len(texts), 20))
    ridge = torch.linalg.solve(given[taught].T @ given[taught] + torch.eye(384), given[taught].T @ wanted[taught])
    model, foreign = Map(ridge, 512, 0.02), defaultdict(list)
    vectors = {text: pooled(multilingual[text]) for card in cards for text in (card.first.text, *card.texts(_AKIN))}
    for card in cards:
        foreign[card.first.is_held_out, card.first.language] += [card] if card.texts(_AKIN) else []
    languages = [ones for (is_held_out, _), ones in foreign.items() if not is_held_out]

    def loss(batch: list[int]) -> Tensor:
        got, goal = model(given[batch]), wanted[batch]
        # It keeps how alike two texts are, too, or all would draw together.
        total = 1 - (got * goal).sum(1).mean() + 30 * (got @ got.T - goal @ goal.T).square().mean()
        [ones] = random.choices(languages, [len(ones) for ones in languages])
        drawn = random.sample(ones, min(48, len(ones)))
        later = model(stacked(vectors[random.choice(card.texts(_AKIN))] for card in drawn))
        alike = later @ model(stacked(vectors[card.first.text] for card in drawn)).T
        strangers = alike[~torch.eye(len(drawn), dtype=torch.bool)]
        apart = (strangers - (goal @ goal.T).median()).square().mean()
        return total + _BY_CARDS * nn.functional.cross_entropy(12 * alike, torch.arange(len(drawn))) + 4 * apart

    def report() -> str:
        firsts, nearest = defaultdict(list), []
        for card in cards:
            firsts[card.first.language].append(card.first.text)
        for card in (card for card in cards if card.first.is_held_out and card.texts(_AKIN)):
            others = model(stacked(vectors[text] for text in (card.first.text, *firsts[card.first.language])))
            alike = model(stacked(vectors[text] for text in card.texts(_AKIN))) @ others.T
            nearest += ((alike > alike[:, :1] + 1e-5).float().mean(1) < 0.03).tolist()
        cosine = (model(given[tried]) * wanted[tried]).sum(1).mean()
        return f"held out: cosine with English {cosine:.3f}; cards among the nearest 3% {np.mean(nearest):.1%}"

    fit(model, lambda: by_length(taught, lambda _: 0, 256), loss, report, 12, rate=1e-3, decay=0.01)
    model.save("bridge")


def train_needs() -> None:
    """Each pair is judged by itself, so that one cosine means the same for every request."""
    cards = [card for card in examples.cards() if card.texts("Q")]
    vectors = {}
    for is_english in (True, False):
        texts = [t for c in cards if c.first.is_english == is_english for t in (c.first.text, *c.texts("QXS"))]
        known = encoded("english" if is_english else "multilingual", texts)
        vectors |= {t: pooled(known[t]) if is_english else mapped("bridge", pooled(known[t])) for t in texts}
    pairs = [(asked, card) for card in cards for asked in card.texts("Q")]
    taught, tried = ([pair for pair in pairs if pair[1].first.is_held_out == side] for side in (False, True))
    model = Map(torch.eye(384), 768, 0.2)

    def loss(batch: list[tuple[str, examples.Card]]) -> Tensor:
        facts = stacked(vectors[random.choice([card.first.text] * 2 + card.texts("S"))] for _, card in batch)
        scores = 20 * (model(stacked(vectors[asked] for asked, _ in batch)) @ facts.T - 0.25)
        idle = [(at, text) for at, (_, card) in enumerate(batch) for text in card.texts("X")]
        against = 20 * ((model(stacked(vectors[t] for _, t in idle)) * facts[[at for at, _ in idle]]).sum(1) - 0.25)
        soft = nn.functional.softplus
        level = soft(-scores.diag()).mean() + 3 * soft(scores).mean() + 0.2 * soft(against).mean()
        return nn.functional.cross_entropy(scores, torch.arange(len(batch))) + level

    def report() -> str:
        asked, facts = stacked(vectors[text] for text, _ in tried), stacked(vectors[c.first.text] for _, c in tried)
        ahead = [(s > s.diag()[:, None]).float().mean(1) for s in (asked @ facts.T, model(asked) @ facts.T)]
        plain, learnt = (f"{(share < 0.05).float().mean():.1%}" for share in ahead)
        return f"held-out facts among the nearest 5%: {plain} by similarity, {learnt} mapped"

    fit(model, lambda: by_length(taught, lambda _: 0, 256), loss, report, 6, rate=1e-3, decay=0.1)
    model.save("needs")
