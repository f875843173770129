"""Significance-weighted correlation (Lathia, Hailes and Capra 2008, Eq. 1).

Its kNN ranks everyone at every event. So a ranking guesses the weight that a neighbour will need,
rules out most users by a bound that is quick to scan for, and weighs only the other *contenders*.
"""

import numpy as np

from engines.compute.arrays import Floats, Ints, Numbers, Records
from engines.compute.blocks import Block
from engines.compute.excerpts import Excerpt
from engines.compute.kernels import lean_kernel, piece
from engines.compute.top_k import kth_largest, lowest_bit
from engines.store.log import Histories
from engines.store.profiles import look_up
from engines.trust.co_ratings import CoRatings, learn, moments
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
SLACK = 0.95  # The guess, as a share of the weight that the last ranking needed.
MOST_LEVELS = 1_000  # On a finer scale, the bound could overflow.
DOUBT = 2.0**-18  # Twice what 32-bit rounding can cost a moment, for each squared span in it.
MEAN, POSITION = np.dtype(np.float32), np.dtype(np.int32)


class Pearson(Similarity):
    measure = Measure.PEARSON
    least_items = 2  # One rating is its own mean.

    def setup(self) -> None:
        super().setup()
        log = self.context.log
        self.scans = not isinstance(log, Excerpt) and log.scale.span_ticks <= MOST_LEVELS
        if self.scans:  # Two fields of the profiles, as columns.
            self.means, self.expiries = map(self.context.tables.zeros, (MEAN, POSITION))

    def rank(self, block: Block, k: int) -> tuple[Block, Numbers]:
        (rows, pool, size), log = block, self.context.log
        if not self.scans or pool is log.opinions.rater or FEW * len(pool) < log.user_capacity:
            return super().rank(block, k)
        users, weights = np.empty(size + 1, np.uint32), np.empty(size + 1)
        room = np.empty(2 * len(pool) + 2), np.empty(log.user_capacity // GROUP + 1, np.uint32)
        size = _rank(
            rows, pool, k, DOUBT * log.scale.span_ticks**2, users, weights, *room, self.means,
            self.expiries, *self._sources(),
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
    means: Numbers,
    expiries: Ints,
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
            listed, position = users[size:], row.position

            least = int(guess * (FULL_SIGNIFICANCE - 1))  # With no more items, any mean will do.
            for group in range(whole):
                bits[group] = _stale(group, GROUP, position, least, sums.n, expiries)
            bits[whole] = _stale(whole, rest, position, least, sums.n, expiries)
            for user in listed[: _list(bits[: whole + 1], listed)]:
                look_up(profiles[user], user, position, histories)
                means[user], expiries[user] = profiles[user].mean, profiles[user].expires

            for group in range(whole):
                bits[group] = _contending(group, GROUP, row.mean, guess, doubt, sums, means)
            bits[whole] = _contending(whole, rest, row.mean, guess, doubt, sums, means)
            found = _list(bits[: whole + 1], listed)
            for at, user in enumerate(listed[:found]):
                look_up(profiles[user], user, position, histories)
                above, below = fraction(row, user, profiles[user], rule, sums, None)
                weights[size + at] = work[at] = rounded_ratio(above, below)

            # One to spare, since the principal itself may be among them.
            needed = max(0.0, kth_largest(work, found, k + 1)[0]) if found > k else 0.0
            guess_held, guess = guess == 0 or needed > guess, SLACK * needed
            if guess_held:
                row.first = row.offset = size
                row.last = size = size + _keep(listed, weights[size:], found, needed)
                break
        learn(row, sums, None, rater, level, replaced, until)
    return size


@piece
def _keep(users: Ints, weights: Floats, found: int, needed: float) -> int:
    """Move up the contenders who have the weight needed, and count them.

    If none has, name one of no weight: a row that names nobody goes by the ranking before it.
    """
    kept = 0
    for at in range(found):
        users[kept], weights[kept] = users[at], weights[at]
        kept += weights[at] >= needed
    if not kept:
        users[0], weights[0] = 0, 0.0
    return max(kept, 1)


@piece
def _stale(
    group: int, count: int, position: int, least: int, shared: Numbers, expiries: Ints
) -> np.uint32:
    """A bit for each user of a group, set if it shares over `least` items and its mean is old."""
    bits, now, fewest = np.uint32(0), np.int32(position), shared.dtype.type(least)
    for at in range(np.uint64(count)):
        user = np.uint64(group * GROUP) + at
        bits = _with_bit(bits, at, (expiries[user] <= now) & (shared[user] > fewest))
    return bits


@piece
def _contending(
    group: int, count: int, mean: float, guess: float, doubt: float, sums: CoRatings, means: Numbers
) -> np.uint32:
    """A bit for each user of a group, set unless its weight is surely 0 or below the guess."""
    real = np.float32  # For twice as many at a time.
    bits, bar = np.uint32(0), real(0.999 * (guess * FULL_SIGNIFICANCE) ** 2)
    for at in range(np.uint64(count)):
        user = np.uint64(group * GROUP) + at
        xy, xx, yy = moments(sums, user, real(mean), means[user], None)
        n = real(sums.n[user])
        error = n * real(doubt)
        above, xx = (xy + error) * significance(n), xx - error if xx > error else real(0)
        bits = _with_bit(bits, at, above * abs(above) > bar * xx * (yy - error))
    return bits


@piece
def _with_bit(bits: np.uint32, at: int, is_set: bool) -> np.uint32:
    return np.uint32(bits | np.uint32(np.uint32(is_set) << np.uint32(at)))


@piece
def _list(bits: Ints, users: Ints) -> int:
    """List the users whose bits are set, and count them."""
    listed = 0
    for group, left in enumerate(bits):
        while left:
            users[np.uint64(listed)] = np.uint64(group * GROUP) + lowest_bit(left)
            listed, left = listed + 1, np.uint32(left & (left - np.uint32(1)))
    return listed
