"""Sums over the items that a principal and each other user have both rated."""

import numpy as np

from engines.arrays import Ints, Record, Records, inlined, record
from engines.blocks import Lesson
from engines.log import NO_LEVEL
from engines.scale import Scale
from engines.trust.engine import TrustEngine

# x is the principal's level and y the other user's. Products are counted in whole grains.
CO_RATINGS = record(**dict.fromkeys(["n", "x", "y", "xy", "xx", "yy"], np.float64))
PLACES = 1e12  # Weights are rounded, so that equal similarities compare equal and zero is zero.


class Similarity(TrustEngine):
    """Weights from the present opinions on co-rated items, whoever rated first."""

    trusts_strangers = False
    hears_later = credits_later = True

    def setup(self) -> None:
        self.sums = self.seat.tables.zeros(CO_RATINGS)
        self.grain = grain_of(self.seat.log.scale)


def grain_of(scale: Scale) -> float:
    """1 on a grid. On a continuous scale, coarse enough for sums of products to be exact."""
    return max(1.0, scale.span_ticks**2 / 2**38)


@inlined
def learn(
    row: Record, sums: Records, grain: float, rater: Ints, level: Ints, replaced: Ints, until: Ints
) -> None:
    if row.lesson != Lesson.NONE.value:
        for slot in range(row.start, row.stop):
            if until[slot] >= row.valid_at:
                pair = sums[rater[slot]]
                _add(pair, 1, row.level, level[slot], grain)
                if row.replaced != NO_LEVEL:
                    _add(pair, -1, row.replaced, level[slot], grain)
                if row.lesson == Lesson.LATER.value and replaced[slot] != NO_LEVEL:
                    _add(pair, -1, row.level, replaced[slot], grain)


@inlined
def _add(pair: Record, sign: int, own: int, other: int, grain: float) -> None:
    x, y, per_grain = float(own), float(other), sign / grain
    pair.n += sign
    pair.x += sign * x
    pair.y += sign * y
    pair.xy += np.rint(x * y * per_grain)
    pair.xx += np.rint(x * x * per_grain)
    pair.yy += np.rint(y * y * per_grain)


@inlined
def angle(pair: Record, own_centre: float, other_centre: float, grain: float) -> float:
    """The cosine between the two users' co-ratings, each measured from its centre."""
    a, b = own_centre, other_centre
    xy = pair.xy * grain - b * pair.x - a * pair.y + pair.n * a * b
    xx = pair.xx * grain - 2 * a * pair.x + pair.n * a * a
    yy = pair.yy * grain - 2 * b * pair.y + pair.n * b * b
    rounding = pair.n * grain if grain > 1 else 0.0
    if min(xx, yy, abs(xy)) <= rounding:
        return 0.0
    cosine = xy / np.sqrt(xx * yy)
    parallel = (1 - abs(cosine)) * min(xx, yy) < 2 * rounding  # As one shared item always is.
    return float(np.sign(cosine) if parallel else cosine)


@inlined
def rounded(weight: float) -> float:
    return float(np.rint(weight * PLACES) * (1 / PLACES))
