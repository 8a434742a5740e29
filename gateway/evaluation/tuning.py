"""A search for the ranking weights that do best on a set, judged on questions that it did not see."""

import random
from dataclasses import dataclass, replace

from tqdm import trange

from gateway.domain.errors import GatewayError
from gateway.evaluation.loading import LoadedSet
from gateway.evaluation.scoring import score
from gateway.settings import Settings
from gateway.settings.schema import Ranking, Weights

_FEWEST_QUESTIONS = 4


@dataclass(frozen=True, slots=True)
class Tuned:
    ranking: Ranking
    # Recall before and after, on each half.
    searched: tuple[float, float]
    held_out: tuple[float, float]


async def tune(loaded: LoadedSet, settings: Settings, trials: int, budget: int | None) -> Tuned:
    if len(loaded.probes) < _FEWEST_QUESTIONS:
        raise GatewayError(f"tuning needs at least {_FEWEST_QUESTIONS} questions, and is worth little with under 100")
    # Seeded, so that a run can be repeated.
    chance = random.Random(0)
    probes = chance.sample(list(loaded.probes), len(loaded.probes))
    searched, held_out = replace(loaded, probes=probes[::2]), replace(loaded, probes=probes[1::2])

    async def recall(half: LoadedSet, ranking: Ranking) -> float:
        return (
            await score(half, settings.model_copy(update={"ranking": ranking}), None, budget, progress=False)
        ).recall

    best = settings.ranking
    before = highest = await recall(searched, best)
    for trial in trange(trials, desc="Tuning", unit="trial", leave=False):
        # Far and wide at first, and then near the best.
        tried = _varied(best, chance, reach=1.0 if trial < trials / 2 else 0.3)
        if (got := await recall(searched, tried)) > highest:
            best, highest = tried, got
    return Tuned(best, (before, highest), (await recall(held_out, settings.ranking), await recall(held_out, best)))


def _varied(ranking: Ranking, chance: random.Random, reach: float) -> Ranking:
    """`reach` is how far to go, from 0 to 1, toward a point drawn at random."""
    drawn = {name: chance.gammavariate(0.5, 1) for name, _ in ranking.weights}
    known, total = dict(ranking.weights), sum(drawn.values())
    weights = {
        name: round((1 - reach) * known[name] / sum(known.values()) + reach * drawn[name] / total, 2) for name in known
    }
    relevance = round((1 - reach) * ranking.relevance + reach * chance.uniform(0.2, 1), 2)
    return ranking.model_copy(update={"relevance": relevance, "weights": Weights(**weights)})
