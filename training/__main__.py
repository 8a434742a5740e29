"""Train the shipped models: python -m training [NAME ...]. With no name, all of them, in this order."""

import random
import sys
from collections.abc import Callable
from functools import partial

import torch

from training import at_work, bearing, comparer, mappings, matters, privacy, reader, tongues

MODELS: dict[str, Callable[[], None]] = {
    "tongues": tongues.train,
    "reader-english": partial(reader.train, "english"),
    "comparer-english": partial(comparer.train, "english"),
    "reader-multilingual": partial(reader.train, "multilingual"),
    "comparer-multilingual": partial(comparer.train, "multilingual"),
    "at-work-english": partial(at_work.train, "english"),
    "at-work-multilingual": partial(at_work.train, "multilingual"),
    "privacy-english": partial(privacy.train, "english"),
    "privacy-multilingual": partial(privacy.train, "multilingual"),
    "bearing-english": partial(bearing.train, "english"),
    "bearing-multilingual": partial(bearing.train, "multilingual"),
    "matters-english": partial(matters.train, "english"),
    "matters-multilingual": partial(matters.train, "multilingual"),
    "bridge": mappings.train_bridge,
    "needs": mappings.train_needs,
}

if unknown := set(sys.argv[1:]) - MODELS.keys():
    sys.exit(f"No such model: {', '.join(unknown)}. There are: {', '.join(MODELS)}.")
torch.set_flush_denormal(True)
for name in sys.argv[1:] or MODELS:
    print(name, flush=True)
    random.seed(0)
    torch.manual_seed(0)
    MODELS[name]()
