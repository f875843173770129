"""Significance-weighted correlation (Lathia, Hailes and Capra 2008, Eq. 1).

Its kNN ranks everyone at every event. So a ranking guesses the weight that a neighbour will need,
rules out most users by a bound that is quick to scan for, and weighs only the other *contenders*.
"""

from typing import Any

import numpy as np

from engines.compute.arrays import Floats, Ints, Numbers, Record, Records
from engines.compute.blocks import Block
from engines.compute.excerpts import Excerpt
from engines.compute.kernels import lean_kernel, piece
from engines.compute.top_k import kth_largest, lowest_bit
from engines.store.log import Histories
from engines.store.profiles import look_up
from engines.trust.co_ratings import CoRatings, learn
from engines.trust.similarity import (
    FULL_SIGNIFICANCE,
    Measure,
    Rule,
    Similarity,
    fraction,
    rounded_ratio,
    significance,
)

GROUP = 32  # Users who are scanned together, with a bit for each.
FEW = 4  # A pool of under a quarter of the users is quicker weighed than scanned for.
MARGIN = 0.999  # So that no rounding error rules out a weight that is above the guess.
SLACK = 0.95  # The guess, as a share of the weight that the last ranking needed.
LEAST_GUESS = 1e-6  # Below this, the rounding of weights could exceed the margin.
DOUBT = 2.0**-18  # Over what 32-bit rounding can cost a sum, as a share of its largest term.


class Pearson(Similarity):
    """The correlation around each user's overall mean, scaled down under 50 co-rated items."""

    measure = Measure.PEARSON
    least_items = 2  # One rating is its own mean.

    def rank(self, block: Block, k: int) -> tuple[Block, Numbers]:
        (rows, pool, size), log = block, self.context.log
        few = isinstance(log, Excerpt) or FEW * len(pool) < log.user_capacity
        if few or pool is log.opinions.rater or self.grain:
            return super().rank(block, k)
        users, weights = np.empty(size + 1, np.uint32), np.empty(size + 1)
        room = np.empty(2 * len(pool) + 2), np.empty(log.user_capacity // GROUP + 1, np.uint32)
        size = _rank(
            rows, pool, k, DOUBT * log.scale.span_ticks**2, users, weights, *room, *self._sources(),
        )  # fmt: skip
        return Block(rows, users[:size], size), weights[:size]


@lean_kernel
def _rank(
    rows: Records,
    pool: Ints,
    k: int,
    doubt: float,
    users: Ints,
    weights: Floats,
    work: Floats,
    bits: Ints,
    rule: Rule,
    sums: CoRatings,
    profiles: Records,
    histories: Histories,
    rater: Ints,
    level: Ints,
    replaced: Ints,
    until: Ints,
) -> int:
    """Make each row name its contenders in `users` and weigh those, then learn its lesson."""
    size = joined = beyond = 0
    guess = 0.0
    for row in rows:
        while row.last > row.first:
            for user in pool[joined : row.last]:
                joined, beyond = joined + 1, max(beyond, user + 1)
            # Whole groups have a constant length, and so compile to a few wide instructions.
            whole, rest = beyond // GROUP, beyond % GROUP
            listed = users[size:]

            for group in range(whole):
                bits[group] = _contending(group, GROUP, row.mean, guess, doubt, sums)
            bits[whole] = _contending(whole, rest, row.mean, guess, doubt, sums)
            contenders = listed[: _list(bits[: whole + 1], listed)]
            for user in contenders:
                look_up(profiles[user], user, row.position, histories)
            found = _weigh(row, contenders, guess, weights[size:], work, rule, sums, profiles)

            # One to spare, since the principal itself may be among them.
            needed = max(0.0, kth_largest(work, found, k + 1)[0]) if found > k else 0.0
            guess_held = guess == 0 or needed > guess
            guess = SLACK * needed if needed > LEAST_GUESS else 0.0
            if guess_held:
                if not found:  # A row that named nobody would go by the ranking before it.
                    listed[0], weights[size], found = 0, 0.0, 1
                row.first = row.offset = size
                row.last = size = size + found
                break
        learn(row, sums, None, rater, level, replaced, until)
    return size


@piece
def _weigh(
    row: Record,
    users: Ints,
    guess: float,
    weights: Floats,
    work: Floats,
    rule: Rule,
    sums: CoRatings,
    profiles: Records,
) -> int:
    """Keep at the front the users whose weight reaches the guess, and count them.

    Their weights go into both `weights` and `work`.
    """
    found = 0
    for at in range(len(users)):
        weights[at], work[at] = fraction(row, users[at], profiles[users[at]], rule, sums, None)
    for at in range(len(users)):
        above, below, to = weights[at], work[at], np.uint64(found)
        users[to], weights[to], work[to] = users[at], above, below
        found += above * abs(above) > MARGIN * guess * guess * below
    for at in range(found):
        weights[at] = work[at] = rounded_ratio(weights[at], work[at])
    return found


@piece
def _contending(
    group: int, count: int, mean: float, guess: float, doubt: float, sums: CoRatings
) -> np.uint32:
    """A bit for each user of a group, set unless its weight is below the guess whatever its mean.

    At the mean that suits it best, the squared correlation is (lean² + xy² / yy) / (lean² + xx).
    Here xy, xx and yy are n times the sums around the co-ratings' own means, a negative xy counts
    as 0, and lean is the sum of the principal's deviations from its overall mean.
    """
    real = np.float32  # For twice as many at a time. Each sum is moved by what that may cost it.
    bits, bar = np.uint32(0), real(MARGIN * (guess * FULL_SIGNIFICANCE) ** 2)
    for at in range(np.uint64(count)):
        user = np.uint64(group * GROUP) + at
        n, x, y = real(sums.n[user]), real(sums.x[user]), real(sums.y[user])
        error, lean = n * n * real(doubt), x - n * real(mean)
        xy = _at_least(n * real(sums.xy[user]) - x * y + error, real(0))
        yy = _at_least(n * real(sums.yy[user]) - y * y - error, real(1))
        xx = n * real(sums.xx[user]) - x * x - error
        most = ((lean * lean + error) * yy + xy * xy) * significance(n) * significance(n)
        contends = (n > 0) & (most >= bar * yy * (lean * lean + xx))
        bits = np.uint32(bits | np.uint32(np.uint32(contends) << np.uint32(at)))
    return bits


@piece
def _at_least(value: Any, least: Any) -> Any:
    return value if value > least else least


@piece
def _list(bits: Ints, users: Ints) -> int:
    """List the users whose bits are set, and count them."""
    listed = 0
    for group, left in enumerate(bits):
        while left:
            users[np.uint64(listed)] = np.uint64(group * GROUP) + lowest_bit(left)
            listed, left = listed + 1, np.uint32(left & (left - np.uint32(1)))
    return listed
