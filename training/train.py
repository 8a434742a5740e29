"""Fit the classifier: python -m training.train"""

import asyncio
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from gateway.index.local_embedder import LocalEmbedder
from gateway.language.ownwords import masked
from gateway.mining.classifier import LABELS, WEIGHTS, features
from gateway.settings import Settings

DATA = Path(__file__).with_name("data")


def read_examples() -> list[tuple[str, str]]:
    lines = (line for file in sorted(DATA.glob("*.tsv")) for line in file.read_text("utf-8").splitlines())
    return [(label, text) for label, _, text in (line.partition("\t") for line in lines)]


async def train(examples: list[tuple[str, str]], file: Path) -> None:
    labels = [LABELS.index(label) for label, _ in examples]
    found = [features(masked(text)) for _, text in examples]
    names = sorted(name for name, count in Counter(name for row in found for name in row).items() if count > 1)
    columns = {name: column for column, name in enumerate(names)}
    rows = [sorted(columns[name] for name in row if name in columns) for row in found]
    values = [len(row) ** -0.5 for row in rows for _ in row]
    starts = np.cumsum([0, *map(len, rows)])
    words = csr_matrix((values, [column for row in rows for column in row], starts), (len(rows), len(names)))
    embedder = LocalEmbedder(Settings().embedding)
    meanings = np.stack([await embedder.embed(text) for _, text in examples])
    embedder.close()
    np.savez_compressed(
        file,
        embedder=embedder.name,
        features=np.frombuffer("\n".join(names).encode(), np.uint8),
        words=_fitted(words, labels, strength=60),
        meaning=_fitted(meanings, labels, strength=30),
    )


def _fitted(inputs: Any, labels: list[int], strength: float) -> Any:
    model = LogisticRegression(C=strength, max_iter=1000).fit(inputs, labels)
    return np.vstack([model.coef_.T, model.intercept_]).round(2).astype(np.float16)


if __name__ == "__main__":
    asyncio.run(train(read_examples(), WEIGHTS))
