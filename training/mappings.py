"""The two maps of gateway/models/mapping.py."""

import random
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

from gateway.models.encoder import WEIGHTS
from gateway.models.mapping import mapped
from training import examples
from training.encodings import encoded, pooled
from training.fitting import by_length, fit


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


def _stacked(vectors: Iterable[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.stack(list(vectors)))


def train_bridge() -> None:
    """On English texts, which both encoders read. It keeps how alike two texts are, too, or all would draw together."""
    english, multilingual = encoded("english", ()), encoded("multilingual", ())
    texts = sorted(english.keys() & multilingual.keys())
    given, wanted = (_stacked(pooled(known[text]) for text in texts) for known in (multilingual, english))
    taught, tried = [at for at in range(len(texts)) if at % 20], list(range(0, len(texts), 20))
    ridge = torch.linalg.solve(given[taught].T @ given[taught] + torch.eye(384), given[taught].T @ wanted[taught])
    model = Map(ridge, 512, 0.02)

    def loss(batch: list[int]) -> Tensor:
        got, goal = model(given[batch]), wanted[batch]
        return 1 - (got * goal).sum(1).mean() + 30 * (got @ got.T - goal @ goal.T).square().mean()

    def report() -> str:
        return f"held-out cosine with the English vector: {(model(given[tried]) * wanted[tried]).sum(1).mean():.3f}"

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
        facts = _stacked(vectors[random.choice([card.first.text] * 2 + card.texts("S"))] for _, card in batch)
        scores = 20 * (model(_stacked(vectors[asked] for asked, _ in batch)) @ facts.T - 0.25)
        idle = [(at, text) for at, (_, card) in enumerate(batch) for text in card.texts("X")]
        against = 20 * ((model(_stacked(vectors[t] for _, t in idle)) * facts[[at for at, _ in idle]]).sum(1) - 0.25)
        soft = nn.functional.softplus
        level = soft(-scores.diag()).mean() + 3 * soft(scores).mean() + 0.2 * soft(against).mean()
        return nn.functional.cross_entropy(scores, torch.arange(len(batch))) + level

    def report() -> str:
        asked, facts = _stacked(vectors[text] for text, _ in tried), _stacked(vectors[c.first.text] for _, c in tried)
        ahead = [(s > s.diag()[:, None]).float().mean(1) for s in (asked @ facts.T, model(asked) @ facts.T)]
        plain, learnt = (f"{(share < 0.05).float().mean():.1%}" for share in ahead)
        return f"held-out facts among the nearest 5%: {plain} by similarity, {learnt} mapped"

    fit(model, lambda: by_length(taught, lambda _: 0, 256), loss, report, 6, rate=1e-3, decay=0.1)
    model.save("needs")
