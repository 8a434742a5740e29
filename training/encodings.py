"""The encoders' output for the data. It takes minutes to make, so it is kept in the cache folder."""

import pickle
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count

import numpy as np

from gateway.models.encoder import Encoded, Tongue, Vector, cache_folder, unit
from gateway.models.english import EnglishEncoder
from gateway.models.multilingual import MultilingualEncoder
from gateway.models.multilingual_build import build


def encoded(tongue: Tongue, texts: Iterable[str]) -> dict[str, Encoded]:
    folder = cache_folder() / "training" / tongue
    folder.mkdir(parents=True, exist_ok=True)
    known = {one.text: one for file in folder.glob("*.pickle") for one in pickle.loads(file.read_bytes())}
    if new := sorted(set(texts) - known.keys()):
        if tongue == "multilingual":
            build()
        encoder = EnglishEncoder() if tongue == "english" else MultilingualEncoder()
        with ThreadPoolExecutor(cpu_count()) as pool:
            made = list(pool.map(encoder.encode, new))
        (folder / f"{len(known)}-{len(new)}.pickle").write_bytes(pickle.dumps(made))
        known |= {one.text: one for one in made}
    return known


def pooled(one: Encoded) -> Vector:
    """In the encoder's own space."""
    return unit(one.tokens[:, one.tokens.shape[1] // 2 :].mean(0, dtype=np.float32))
