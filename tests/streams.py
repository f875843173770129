"""Small generated streams with ties, re-ratings and several scales."""

import numpy as np
from hypothesis import strategies as st

from trustsim import Scale, Stream

SCALES = [Scale(1, 5, 1), Scale(0.5, 5, 0.5), Scale(0, 1, 1), Scale(0, 100, 1), Scale(-10, 10)]


def generated(seed, scale=SCALES[0], events=120, users=9, items=12):
    rng = np.random.default_rng(seed)
    ratings = scale.snap(rng.uniform(scale.low - scale.step, scale.high + scale.step, events))
    times = rng.integers(events // 3, size=events)
    return Stream.of(
        rng.integers(users, size=events), rng.integers(items, size=events), ratings, times,
        scale=scale,
    )  # fmt: skip


def stream_of(text, scale=SCALES[0]):
    """From events such as "ann a 5, bob a 3"."""
    users, items, ratings = zip(*(event.split() for event in text.split(",")), strict=True)
    return Stream.of(users, items, [float(rating) for rating in ratings], scale=scale)


seeds = st.integers(0, 10**6)
streams = st.builds(generated, seeds, st.sampled_from(SCALES))
