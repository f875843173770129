"""Significance-weighted correlation (Lathia, Hailes and Capra 2008, Eq. 1).

Its kNN ranks everyone at every event. So a ranking guesses the weight that a neighbour will need,
rules out most users by a bound that is quick to scan for, and weighs only the other *contenders*.
"""

import numpy as np

from engines.compute.arrays import Floats, Ints, Numbers, Records
from engines.compute.blocks import Block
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
SLACK = 0.95  # The guess, as a share of the weight that the last ranking needed.
MOST_LEVELS = 1_000  # On a finer scale, the bound could overflow.
DOUBT = 2.0**-18  # Twice what 32-bit rounding can cost a moment, for each squared span in it.
MEAN, POSITION = np.dtype(np.float32), np.dtype(np.int32)


class Pearson(Similarity):
    measure = Measure.PEARSON
    least_items = 2  # One rating is its own mean.

    def setup(self) -> None:
        super().setup()
        # Two fields of the profiles, as columns that can be scanned.
        self.means, self.expiries = map(self.context.tables.zeros, (MEAN, POSITION))

    def rank(self, block: Block, k: int) -> tuple[Block, Numbers]:
        (rows, pool, size), log = block, self.context.log
        most_users = pool is not log.opinions.rater and 4 * len(pool) > log.user_capacity
        if not most_users or log.scale.span_ticks > MOST_LEVELS:
            return super().rank(block, k)
        users, weights = np.empty(size + 1, np.uint32), np.empty(size + 1)
        room = np.empty(2 * len(pool) + 2), np.empty(log.user_capacity // GROUP + 1, np.uint32)
        size = _rank(
            rows, pool, k, DOUBT * log.scale.span_ticks**2, users, weights, *room,
            self.means, self.expiries, *self._sources(),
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
    size = seen = end = 0
    guess = 0.0
    for row in rows:
        while row.last > row.first:
            for user in pool[seen : row.last]:
                seen, end = seen + 1, max(end, user + 1)
            # Whoever shares fewer items cannot reach the guess, whatever its mean.
            least, position = int(guess * (FULL_SIGNIFICANCE - 1)), row.position
            listed, groups = users[size:], (end - row.first) // GROUP
            rest = (row.first + groups * GROUP, (end - row.first) % GROUP)
            for group in range(groups):  # With a constant length, each is a few wide instructions.
                first = row.first + group * GROUP
                bits[group] = _stale(first, GROUP, position, least, sums.n, expiries)
            bits[groups] = _stale(*rest, position, least, sums.n, expiries)
            for user in listed[: _list(bits[: groups + 1], row.first, listed)]:
                look_up(profiles[user], user, position, histories)
                means[user], expiries[user] = profiles[user].mean, profiles[user].expires

            for group in range(groups):
                first = row.first + group * GROUP
                bits[group] = _contending(first, GROUP, row.mean, guess, doubt, sums, means)
            bits[groups] = _contending(*rest, row.mean, guess, doubt, sums, means)
            found = _list(bits[: groups + 1], row.first, listed)
            for at, user in enumerate(listed[:found]):
                look_up(profiles[user], user, position, histories)
                above, below = fraction(row, user, profiles[user], rule, sums, None)
                weights[size + at] = work[at] = rounded_ratio(above, below)

            # One to spare, since the principal itself may be among them.
            needed = max(0.0, kth_largest(work, found, k + 1)[0]) if found > k else 0.0
            guess_held, guess = guess == 0 or needed > guess, SLACK * needed
            if guess_held:
                kept = size
                for at in range(size, size + found):
                    users[kept], weights[kept] = users[at], weights[at]
                    kept += weights[at] >= needed
                if not found:  # A row that named nobody would go by the ranking before it.
                    users[size], weights[size] = row.first, 0.0
                row.first = row.offset = size
                row.last = size = max(kept, size + 1)
                break
        learn(row, sums, None, rater, level, replaced, until)
    return size


@piece
def _stale(
    first: int, count: int, position: int, least: int, shared: Numbers, expiries: Ints
) -> np.uint32:
    """A bit for each of these users, set if it shares over `least` items and its mean is old."""
    bits, now, fewest = np.uint32(0), np.int32(position), shared.dtype.type(least)
    for at in range(np.uint64(count)):
        user = np.uint64(first) + at
        bits = _with_bit(bits, at, (expiries[user] <= now) & (shared[user] > fewest))
    return bits


@piece
def _contending(
    first: int, count: int, mean: float, guess: float, doubt: float, sums: CoRatings, means: Numbers
) -> np.uint32:
    """A bit for each of these users, set unless its weight is surely 0 or below the guess."""
    real = np.float32  # For twice as many at a time.
    bits, bar = np.uint32(0), real(0.999 * (guess * FULL_SIGNIFICANCE) ** 2)
    for at in range(np.uint64(count)):
        user = np.uint64(first) + at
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
def _list(bits: Ints, first: int, users: Ints) -> int:
    """List the users whose bits are set, in groups from `first` on, and count them."""
    listed = 0
    for group, left in enumerate(bits):
        while left:
            users[np.uint64(listed)] = np.uint64(first + group * GROUP) + lowest_bit(left)
            listed, left = listed + 1, np.uint32(left & (left - np.uint32(1)))
    return listed
