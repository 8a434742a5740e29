"""A space in which texts on one matter lie together: a fact, its later changes, and a vague description of it."""

import random

import torch
from torch import Tensor, nn

from gateway.models.encoder import Tongue
from training import examples
from training.encodings import encoded, pooled
from training.examples import Card
from training.fitting import by_length, fit
from training.mappings import Map, stacked


def train(tongue: Tongue) -> None:
    cards = [card for card in examples.cards() if card.texts("RBF") and card.first.is_english == (tongue == "english")]
    texts = [text for card in cards for text in (card.first.text, *card.texts("RSB"), *_descriptions(card))]
    known = encoded(tongue, texts)
    vectors, model = {text: pooled(known[text]) for text in texts}, Map(torch.eye(384), 256, 0.15)
    taught, tried = ([card for card in cards if card.first.is_held_out == side] for side in (False, True))

    def scores(batch: list[Card], later: list[list[str]], through: nn.Module) -> tuple[Tensor, Tensor]:
        """Of one later text of each card against all their facts, and the place of its own."""
        facts = stacked(vectors[random.choice([card.first.text] * 2 + card.texts("S"))] for card in batch)
        own = [at for at, ones in enumerate(later) if ones]
        return through(stacked(vectors[random.choice(later[at])] for at in own)) @ through(facts).T, torch.tensor(own)

    def both(batch: list[Card], through: nn.Module) -> list[tuple[Tensor, Tensor]]:
        kinds = [_descriptions(card) for card in batch], [card.texts("RRB") for card in batch]
        return [scores(batch, later, through) for later in kinds if any(later)]

    def loss(batch: list[Card]) -> Tensor:
        return torch.stack([nn.functional.cross_entropy(20 * got, own) for got, own in both(batch, model)]).sum()

    def report() -> str:
        found = [both(tried, through) for through in (nn.Identity(), model)]
        plain, learnt = (
            " and ".join(f"{(got.argmax(1) == own).float().mean():.0%}" for got, own in it) for it in found
        )
        return f"of {len(tried)} held-out facts, nearest to a description and a change: {plain} plain, {learnt} mapped"

    fit(model, lambda: by_length(taught, lambda _: 0, 128), loss, report, 12, rate=1e-3, decay=0.1)
    model.save(f"matters-{tongue}")


def _descriptions(card: Card) -> list[str]:
    """Mostly the words that say what to forget, and sometimes the whole request."""
    asked = card.later.get("F", ())
    return [text for one in asked for text in [*(one.text[start:end] for start, end in one.topics)] * 3 + [one.text]]
