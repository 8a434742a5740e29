"""Whether the answer to a request depends on who asks, from the request's meaning alone."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from gateway.models.encoder import WEIGHTS, Tongue
from gateway.models.features import gist
from training import examples
from training.encodings import encoded

_OF_MATERIAL = {"paste", "role", "hypo", "detail"}


def train(tongue: Tongue) -> None:
    cards = [card for card in examples.cards() if card.first.is_english or tongue != "english"]
    turns = [one for one in examples.turns() if (one.is_english or tongue != "english") and len(one.text) < 300]
    every = [(one, letter == "Q") for card in cards for letter in "QX" for one in card.later.get(letter, ())]
    every += [(one, False) for one in turns if _OF_MATERIAL.intersection(part.acts[0] for part in one.parts)]
    every += [(one, False) for one in examples.impersonal_turns() if one.is_english or tongue != "english"] * 3
    # The multilingual encoder takes long, so it makes do with the English that it has read already.
    known = encoded(tongue, [one.text for one, _ in every if one.is_english == (tongue == "english")])
    every = [(one, depends) for one, depends in every if one.text in known]
    given = np.array([gist(known[one.text].tokens) for one, _ in every])
    wanted, tried = np.array([(depends, one.is_held_out) for one, depends in every]).T
    model = LogisticRegression(C=3, max_iter=300, class_weight="balanced").fit(given[~tried], wanted[~tried])
    print(f"held-out requests right: {model.score(given[tried], wanted[tried]):.1%}")
    np.save(WEIGHTS / f"bearing-{tongue}.npy", np.append(model.coef_[0], model.intercept_).astype(np.float16))
