"""Similarities: weights from the present opinions on co-rated items, whoever rated first."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from engines.compute.arrays import Floats, Ints, Record, Records, record
from engines.compute.blocks import Block, Lesson
from engines.compute.kernels import lean_kernel, piece
from engines.store.log import Histories
from engines.store.profiles import look_up
from engines.trust.co_ratings import CoRatings, learn
from engines.trust.engine import TrustEngine

FULL_SIGNIFICANCE = 50  # Co-rated items.
STRETCH = 256  # Users who are weighed together, while their figures are in the nearest cache.
PLACES = 1e12  # Weights are rounded, so that equal similarities compare equal and zero is zero.
LATEST = record(weight=np.float64, expires=np.int64)  # Kept for questions at one position.


class Measure(IntEnum):
    PEARSON = 0
    JACCARD = 1
    COSINE = 2
    CORRELATION = 3


class Rule(NamedTuple):
    measure: int
    least_overlap: int
    zero: float  # The level of a rating of 0.


class Similarity(TrustEngine):
    """Keeps sums over co-rated items, and works out a subclass's `measure` from them."""

    measure: Measure
    least_overlap = 1
    trusts_strangers = False
    hears_later = credits_later = reads_excerpts = True

    def setup(self) -> None:
        scale, tables = self.context.log.scale, self.context.tables
        self.sums = CoRatings.blank(self.context)
        self.profiles, self.latest = tables.profiles, tables.zeros(LATEST)
        self.rule = Rule(int(self.measure), self.least_overlap, -scale.low / scale.tick)
        grain = scale.span_ticks**2 / 2**38
        self.grain = grain if grain > 1 else None

    def weigh(self, block: Block) -> Floats:
        weights, room = np.empty(block.size), (np.empty(STRETCH, np.uint32), np.empty(STRETCH))
        _weigh(block.rows, block.pool, weights, self.latest, *room, self.grain, *self._sources())
        return weights

    def _sources(self) -> tuple[Any, ...]:
        """The last arguments of a kernel that weighs and learns."""
        log, opinions = self.context.log, self.context.log.opinions
        said = (opinions.rater, opinions.level, opinions.replaced, opinions.until)
        return self.rule, self.sums, self.profiles, log.histories, *said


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


@lean_kernel
def _weigh(
    rows: Records,
    pool: Ints,
    weights: Floats,
    latest: Records,
    users: Ints,
    below: Floats,
    grain: float | None,
    rule: Rule,
    sums: CoRatings,
    profiles: Records,
    histories: Histories,
    rater: Ints,
    level: Ints,
    replaced: Ints,
    until: Ints,
) -> None:
    """Weigh each row's users, then learn its lesson."""
    reads_profiles = rule.measure in (Measure.PEARSON.value, Measure.JACCARD.value)
    for row in rows:
        position = row.position
        repeats = row.lesson == Lesson.NONE.value  # Questions at one position meet the same users.
        for begin in range(row.first, row.last, STRETCH):
            first, offset = np.uint64(begin), np.uint64(row.offset + begin - row.first)
            named, due = range(np.uint64(min(STRETCH, row.last - begin))), np.uint64(0)
            for at in named:
                users[due] = user = pool[first + at]
                due += np.uint64(not repeats or latest[user].expires <= position)
            for at in range(due if reads_profiles else np.uint64(0)):
                look_up(profiles[users[at]], users[at], position, histories)
            for at in range(due):
                user = users[at]
                weights[offset + at], below[at] = fraction(
                    row, user, profiles[user], rule, sums, grain
                )
            for at in range(due):  # Roots are quickest taken together.
                weights[offset + at] = rounded_ratio(weights[offset + at], below[at])
            if repeats:
                for at in range(due):
                    latest[users[at]].weight = weights[offset + at]
                    latest[users[at]].expires = position + 1
                for at in named:
                    weights[offset + at] = latest[pool[first + at]].weight
        learn(row, sums, grain, rater, level, replaced, until)


@piece
def fraction(
    row: Record, user: int, profile: Record, rule: Rule, sums: CoRatings, grain: float | None
) -> tuple[float, float]:
    """The similarity with a user as two numbers: it is the first over the root of the second."""
    n = float(sums.n[user])
    if rule.measure == Measure.JACCARD.value:
        return n, (row.count + profile.count - n) ** 2
    if rule.measure == Measure.PEARSON.value:
        product, norms = _angle(sums, user, row.mean, profile.mean, grain)
        return product * significance(n) * (1 / FULL_SIGNIFICANCE), norms
    if rule.measure == Measure.COSINE.value:
        product, norms = _angle(sums, user, rule.zero, rule.zero, grain)
        return product * (n >= rule.least_overlap), norms
    return _angle(sums, user, sums.x[user] / max(n, 1.0), sums.y[user] / max(n, 1.0), grain)


@piece
def significance(n: Any) -> Any:
    """The co-rated items that count towards full significance, in the type of n."""
    most = type(n)(FULL_SIGNIFICANCE)
    return n if n < most else most


@piece
def rounded_ratio(above: float, below: float) -> float:
    """The weight that a `fraction` stands for."""
    ratio: float = np.rint(above / np.sqrt(below) * PLACES) * (1 / PLACES)
    return ratio if below > 0 else 0.0


@piece
def _angle(
    sums: CoRatings, user: int, a: float, b: float, grain: float | None
) -> tuple[float, float]:
    """The co-ratings' dot product and the product of their squared norms, from centres a and b."""
    n, x, y = float(sums.n[user]), float(sums.x[user]), float(sums.y[user])
    unit = 1.0 if grain is None else grain
    xy = sums.xy[user] * unit - b * x - a * y + n * a * b
    xx = sums.xx[user] * unit - 2 * a * x + n * a * a
    yy = sums.yy[user] * unit - 2 * b * y + n * b * b
    if grain is not None:  # Products were rounded, which must not hide a zero or an exact 1.
        rounding = n * grain
        if min(xx, yy, abs(xy)) <= rounding:
            return 0.0, 1.0
        if (1 - xy * xy / (xx * yy)) * min(xx, yy) < 4 * rounding:
            return (1.0 if xy > 0 else -1.0), 1.0
    return xy, xx * yy
