"""What the properties share. TEST_EXAMPLES=20 tries twenty times as many examples."""

import os

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

# Those that break line splitters and quoting are made likely.
CHARACTERS = st.characters(codec="utf-8", min_codepoint=1) | st.sampled_from('\n\r\u2028\u2029\x85\x0b\ufeff"\\ :é🎉')
# JSON can also carry NULs and half surrogate pairs.
ANY_TEXT = st.text(CHARACTERS | st.sampled_from("\0\ud83c\udf89"), max_size=12)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT


def examples(count, shrink=True):
    """The same ones on every run. Shrinking takes minutes where each example talks to a gateway."""
    return settings(
        max_examples=count * int(os.environ.get("TEST_EXAMPLES", "1")),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.explicit, Phase.generate, *[Phase.shrink] * shrink],
    )


def json_values(words=()):
    """`words` are likely as keys and as texts."""
    texts = st.sampled_from(words) | ANY_TEXT if words else ANY_TEXT
    return st.recursive(
        SCALARS | texts,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
        max_leaves=5,
    )


def mutate(draw, document, values):
    """Replaces or removes one value, at any depth, in place."""
    holder, key = draw(st.sampled_from(list(_places(document))))
    if draw(st.integers(0, 4)):
        holder[key] = draw(values)
    else:
        del holder[key]


def _places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])
