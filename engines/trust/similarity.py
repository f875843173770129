"""Similarities: weights from the present opinions on co-rated items, whoever rated first."""

from enum import IntEnum

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, Record, Records, record
from engines.compute.blocks import Block, Lesson
from engines.compute.kernels import inlined, kernel
from engines.store.profiles import PROFILE, is_stale, look_up
from engines.trust.co_ratings import CO_RATINGS, learn
from engines.trust.engine import TrustEngine

FULL_SIGNIFICANCE = 50  # Co-rated items.
STRETCH = 256  # Users who are weighed together, while their figures are in the nearest cache.
PLACES = 1e12  # Weights are rounded, so that equal similarities compare equal and zero is zero.
LATEST = record(weight=np.float64, expires=np.int64)  # What a question last found.


class Measure(IntEnum):
    PEARSON = 0
    JACCARD = 1
    COSINE = 2
    CORRELATION = 3


class Similarity(TrustEngine):
    measure: Measure
    least_overlap = 1
    trusts_strangers = False
    hears_later = credits_later = reads_excerpts = True

    def setup(self) -> None:
        scale = self.context.log.scale
        self.sums = self.context.tables.zeros(CO_RATINGS)
        self.profiles = self.context.tables.zeros(PROFILE)
        self.latest = self.context.tables.zeros(LATEST)
        # 1 on a grid. On a continuous scale, coarse enough for sums of products to be exact.
        grain = max(1.0, scale.span_ticks**2 / 2**38)
        self.rule = (int(self.measure), self.least_overlap, grain, -scale.low / scale.tick)

    def weigh(self, block: Block) -> Floats:
        log, opinions = self.context.log, self.context.log.opinions
        said = (opinions.rater, opinions.level, opinions.replaced, opinions.until)
        own = (*self.rule, self.sums, self.profiles, self.latest, *said)
        return _weigh(block.rows, block.pool, block.size, *own, *log.histories)


class Pearson(Similarity):
    """Significance-weighted correlation (Lathia, Hailes and Capra 2008, Eq. 1)."""

    measure = Measure.PEARSON
    least_items = 2  # One rating is its own mean.


class CoRated(Similarity):
    """Items rated by both, over items rated by either."""

    measure = Measure.JACCARD


class Cosine(Similarity):
    """The cosine of raw ratings (the expertise paper's Eq. 2)."""

    class Settings(TrustEngine.Settings):
        least_overlap: int = Field(
            1, ge=1, le=10**9, description="The co-rated items that a rater needs"
        )

    settings: Settings
    measure = Measure.COSINE

    def setup(self) -> None:
        self.least_overlap = self.settings.least_overlap
        super().setup()


@kernel
def _weigh(
    rows: Records,
    pool: Ints,
    size: int,
    measure: int,
    least_overlap: int,
    grain: float,
    zero: float,
    sums: Records,
    profiles: Records,
    latest: Records,
    rater: Ints,
    level: Ints,
    replaced: Ints,
    until: Ints,
    start: Ints,
    length: Ints,
    entry: Records,
    end: int,
) -> Floats:
    """Weigh each row's users, then learn its lesson.

    Each weight is a number over the root of another. Roots are quickest taken together.
    """
    weights, above, below = np.empty(size), np.empty(STRETCH), np.empty(STRETCH)
    users = np.empty(STRETCH, np.uint32)
    needs_profiles = measure in (Measure.PEARSON.value, Measure.JACCARD.value)
    for row in rows:
        position, own_mean, own_count = row.position, row.mean, row.count
        repeats = row.lesson == Lesson.NONE.value  # Questions at one position meet the same users.
        for begin in range(row.first, row.last, STRETCH):
            first, offset = np.uint64(begin), np.uint64(row.offset + begin - row.first)
            named, due = range(np.uint64(min(STRETCH, row.last - begin))), np.uint64(0)
            if repeats:
                for at in named:
                    users[due] = pool[first + at]
                    due += np.uint64(latest[pool[first + at]].expires <= position)
            else:
                for at in named:
                    users[at] = pool[first + at]
            stretch = range(due) if repeats else named
            if needs_profiles:
                for at in stretch:
                    user = users[at]
                    if is_stale(profiles[user], position):
                        look_up(profiles[user], user, position, start, length, entry, end)
            if measure == Measure.PEARSON.value:
                for at in stretch:
                    pair, profile = sums[users[at]], profiles[users[at]]
                    product, below[at] = _angle(pair, own_mean, profile.mean, grain)
                    shared = pair.n if pair.n < FULL_SIGNIFICANCE else float(FULL_SIGNIFICANCE)
                    above[at] = product * shared * (1 / FULL_SIGNIFICANCE)
            else:
                for at in stretch:
                    pair, profile = sums[users[at]], profiles[users[at]]
                    if measure == Measure.JACCARD.value:
                        above[at], below[at] = pair.n, (own_count + profile.count - pair.n) ** 2
                    elif measure == Measure.COSINE.value:
                        product, below[at] = _angle(pair, zero, zero, grain)
                        above[at] = product * (pair.n >= least_overlap)
                    else:
                        count = max(pair.n, 1.0)
                        above[at], below[at] = _angle(pair, pair.x / count, pair.y / count, grain)
            for at in stretch:
                ratio = np.rint(above[at] / np.sqrt(below[at]) * PLACES) * (1 / PLACES)
                weights[offset + at] = ratio if below[at] > 0 else 0.0
            if repeats:
                for at in stretch:
                    latest[users[at]].weight = weights[offset + at]
                    latest[users[at]].expires = position + 1
                for at in named:
                    weights[offset + at] = latest[pool[first + at]].weight
        learn(row, sums, grain, rater, level, replaced, until)
    return weights


@inlined
def _angle(pair: Record, a: float, b: float, grain: float) -> tuple[float, float]:
    """The co-ratings' dot product and the product of their squared norms, from centres a and b."""
    xy = pair.xy * grain - b * pair.x - a * pair.y + pair.n * a * b
    xx = pair.xx * grain - 2 * a * pair.x + pair.n * a * a
    yy = pair.yy * grain - 2 * b * pair.y + pair.n * b * b
    if grain > 1:  # Products were rounded, which must not hide a zero or an exact 1.
        rounding = pair.n * grain
        if min(xx, yy, abs(xy)) <= rounding:
            return 0.0, 1.0
        if (1 - xy * xy / (xx * yy)) * min(xx, yy) < 4 * rounding:
            return (1.0 if xy > 0 else -1.0), 1.0
    return xy, xx * yy
