"""The model that tells English from the rest."""

import base64
import random
import sysconfig
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from gateway.models.encoder import WEIGHTS
from gateway.models.tongues import BUCKETS, runs
from training import examples


def train() -> None:
    cards = examples.cards()
    every = [*examples.turns(), *(one for card in cards for ones in card.later.values() for one in ones)]
    taught = [(text, one.is_english) for one in every if not one.is_held_out for text in (one.text, one.before) if text]
    taught += [(text, True) for text in _not_prose()]
    rows = [runs(text[:600]) for text, _ in taught]
    values = np.concatenate([np.full(len(row), len(row) ** -0.5) for row in rows])
    matrix = csr_matrix((values, np.concatenate(rows), np.cumsum([0, *map(len, rows)])), (len(rows), BUCKETS + 1))
    model = LogisticRegression(C=10, max_iter=300).fit(matrix, [not is_english for _, is_english in taught])
    np.save(WEIGHTS / "tongues.npy", np.append(model.coef_[0, :BUCKETS], model.intercept_).astype(np.float16))


def _not_prose() -> list[str]:
    """Code, numbers and noise need no other encoder."""
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    lines = [line for file in files for line in file.read_text("utf-8").splitlines() if line.strip() and line.isascii()]
    code = [" ".join(lines[at : at + random.randint(1, 5)]) for at in random.sample(range(len(lines)), 3000)]
    noise = [random.randbytes(random.randint(2, 80)) for _ in range(600)]
    faces = ["".join(chr(random.randint(0x1F300, 0x1F64F)) for _ in range(random.randint(1, 4))) for _ in range(300)]
    return [*code, *faces, *(base64.b64encode(data).decode() for data in noise), *(data.hex() for data in noise)]
