"""Fit the weights of gateway/recall/signals.py: python -m training.fit_recall SET [SET ...]

A set is a file that `memory-gateway eval` reads, or a folder of them, one for each user.
Each set is left out in turn, to show how the weights carry over.
"""

import asyncio
import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import logsumexp

from gateway.domain.caller import DEFAULT_APP, Caller
from gateway.domain.prompts import Prompt
from gateway.evaluation.loading import load_set
from gateway.evaluation.sets import read_set
from gateway.identify.caller import identify
from gateway.identify.envelope import BaseUrl, Envelope
from gateway.recall.candidates import candidates, embed_question
from gateway.recall.question import read_question
from gateway.recall.signals import WEIGHTS, signals
from gateway.rewrite.visible_text import plain
from gateway.settings import Settings

Matrix = NDArray[np.float64]
# A question's candidates: their signals, and which of them are evidence.
Case = tuple[Matrix, NDArray[np.bool_]]
# The weight of length is not fitted: it is the price of the tokens.
_FITTED = [name for name in WEIGHTS if name != "length"]
_SHRINK, _SHOWN = 0.002, 15


async def cases_of(file: Path) -> list[Case]:
    settings, cases, files = Settings(), [], sorted(file.iterdir()) if file.is_dir() else [file]
    async with load_set([one for path in files for one in read_set(path)], settings, progress=False) as loaded:
        for user, probe in loaded.probes:
            caller = identify(
                Envelope(DEFAULT_APP, {"x-user-id": user.encode()}, BaseUrl(), {}), Prompt("", ()), settings
            )
            assert isinstance(caller, Caller)
            state = await loaded.parts.cache.get(caller.owner, caller.reach, {})
            glance = await loaded.parts.models.read(probe.text, "request")
            question = read_question(
                [probe.text], glance, state.speakers, datetime.now(UTC).date(), settings.stop_words
            )
            vector = await embed_question(loaded.parts.embedder, question)
            found = (await candidates(loaded.parts.search, caller, question, vector, settings.recall.memories)).messages
            wanted = np.array([any(plain(text) in plain(one.item.content) for text in probe.evidence) for one in found])
            if wanted.any():
                rows = [[values.get(name, 0) for name in _FITTED] for values in signals(found, question, UTC)]
                cases.append((np.array(rows, dtype=float), wanted))
    return cases


def fitted(sets: list[list[Case]]) -> Matrix:
    """A softmax over each question's candidates. Each set counts the same, whatever its size."""

    def loss(weights: Matrix) -> tuple[float, Matrix]:
        total, slope = _SHRINK * float(weights @ weights), 2 * _SHRINK * weights
        for cases in sets:
            for rows, wanted in cases:
                chances, share = rows @ weights - logsumexp(rows @ weights), 1 / len(cases) / len(sets)
                total -= share * chances[wanted].mean()
                slope = slope + share * (np.exp(chances) @ rows - rows[wanted].mean(axis=0))
        return total, slope

    return np.asarray(minimize(loss, np.ones(len(_FITTED)), jac=True).x)


def found_share(cases: list[Case], weights: Matrix) -> float:
    return float(np.mean([wanted[np.argsort(-rows @ weights)[:_SHOWN]].sum() / wanted.sum() for rows, wanted in cases]))


if __name__ == "__main__":
    sets = {name: asyncio.run(cases_of(Path(name))) for name in sys.argv[1:] or sys.exit(__doc__)}
    shipped, of_all = np.array([WEIGHTS[name] for name in _FITTED]), fitted(list(sets.values()))
    print(f"Of the evidence among the candidates, the share in the best {_SHOWN}:")
    for name, cases in sets.items():
        others = [theirs for other, theirs in sets.items() if other != name]
        left_out = f", left out {found_share(cases, fitted(others)):.1%}" if others else ""
        print(f"  {name}: shipped {found_share(cases, shipped):.1%}, fitted {found_share(cases, of_all):.1%}{left_out}")
    print(*(f'    "{name}": {weight:.2f},' for name, weight in zip(_FITTED, of_all, strict=True)), sep="\n")
