"""A second opinion on what is private, from a part's meaning alone. The reader sees too few such parts."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from gateway.models.encoder import WEIGHTS, Tongue
from gateway.models.features import gist
from gateway.models.labels import SENSITIVE
from training import examples
from training.encodings import encoded


def train(tongue: Tongue) -> None:
    every = [*examples.private_matters() * 2, *(one for one in examples.turns() if len(one.text) < 300)]
    every += [card.first for card in examples.cards()]
    every = [one for one in every if one.is_english or tongue != "english"]
    known = encoded(tongue, [one.text for one in examples.private_matters() if one.is_english or tongue != "english"])
    rows, labels, is_tried = [], [], []
    for one in (one for one in every if one.text in known):
        ends = np.array([end for _, end in known[one.text].spans])
        for part in one.parts:
            if (
                part.acts[0] in ("fact", "inside", "task")
                and (inside := (part.start < ends) & (ends <= part.end)).any()
            ):
                rows.append(gist(known[one.text].tokens[inside]))
                labels.append(next((at for at, kind in enumerate(SENSITIVE) if kind in part.labels), 0))
                is_tried.append(one.is_held_out)
    given, wanted, tried = np.array(rows), np.array(labels), np.array(is_tried)
    model = LogisticRegression(C=10, max_iter=300).fit(given[~tried], wanted[~tried])
    found, is_private = model.predict_proba(given[tried])[:, 0] < 0.65, wanted[tried] > 0
    print(f"held-out parts marked: private {found[is_private].mean():.1%}, others {found[~is_private].mean():.1%}")
    np.save(WEIGHTS / f"privacy-{tongue}.npy", np.c_[model.coef_, model.intercept_].astype(np.float16))
