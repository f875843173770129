"""Finding the k strongest of many weights, without sorting them."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import DTypeLike

from engines.compute.arrays import Ints, Numbers
from engines.compute.kernels import piece

WIDTH = 32  # Loops that the processor runs several values at a time like a multiple of this.
BITS = 64  # Weights that are compared with the bar together, a bit for each.
HALVINGS = 6  # Of the range in which a bar is sought.


def scratch(longest: int, dtype: DTypeLike) -> tuple[Ints, Numbers]:
    """A shortlist and working space for `strongest`, given at most `longest` weights of a type."""
    return np.empty(longest + 1, np.uint32), np.empty(2 * longest + 2, dtype)


@piece
def strongest(
    weights: Numbers,
    users: Ints,
    until: Ints,
    valid_at: int,
    me: int,
    k: int,
    floor: float,
    seniority: Ints,
    shortlist: Ints,
    work: Numbers,
) -> int:
    """List the ascending indices of the k largest weights above `floor`, and count them.

    `me` and ended opinions are passed over. Equal weights go to the senior user.
    """
    size, least = len(weights), weights.dtype.type(floor)
    bar = _bar(weights, k, least, work) if size > 4 * k + WIDTH else least
    while True:
        listed = 0
        for start in range(0, size, BITS):
            # With a constant length, the loop compiles to a few wide instructions.
            if size >= BITS:
                back = max(0, start + BITS - size)
                contenders = _exceeding(weights, start - back, BITS, bar) >> np.uint64(back)
            else:
                contenders = _exceeding(weights, 0, size, bar)
            while contenders:
                index = np.uint64(start) + lowest_bit(contenders)
                contenders &= contenders - np.uint64(1)
                shortlist[np.uint64(listed)], work[np.uint64(listed)] = index, weights[index]
                listed += (users[index] != me) & (valid_at == 0 or until[index] >= valid_at)
        if listed >= k or bar == least:
            break
        bar = least  # The bar counted on someone who was passed over.
    if listed > k:
        _cut(weights, users, seniority, k, shortlist, listed, work)
    return min(listed, k)


@piece
def lowest_bit(bits: np.uint64) -> np.uint64:
    return np.uint64(trailing_zeros(bits))  # type: ignore[call-arg]


@piece
def _exceeding(weights: Numbers, start: int, length: int, bar: float) -> np.uint64:
    """A bit for each of these weights, set if it is above the bar."""
    bits = np.uint64(0)
    for index in range(np.uint64(length)):
        bits |= np.uint64(weights[np.uint64(start) + index] > bar) << index
    return bits


@piece
def _bar(weights: Numbers, k: int, floor: float, work: Numbers) -> float:
    """Find a weight that more than k weights exceed, though seldom many more; or else the floor.

    The weights are dealt into a few piles, and the bar is sought among the piles' best.
    """
    piles = np.uint64((k + int(np.sqrt(k * len(weights))) // 8 + WIDTH) // WIDTH * WIDTH)
    for pile in range(piles):
        work[pile] = weights[pile]
    for start in range(piles, np.uint64(len(weights)) - piles + np.uint64(1), piles):
        for pile in range(piles):
            work[pile] = weights[start + pile] if weights[start + pile] > work[pile] else work[pile]
    low = high = floor
    for pile in range(piles):
        high = work[pile] if work[pile] > high else high
    for _ in range(HALVINGS):
        middle, over = weights.dtype.type((low + high) / 2), np.int32(0)
        for pile in range(piles):
            over = np.int32(over + (work[pile] > middle))
        low, high = (middle, high) if over > k else (low, middle)
    return low


@piece
def _cut(
    weights: Numbers,
    users: Ints,
    seniority: Ints,
    k: int,
    shortlist: Ints,
    listed: int,
    work: Numbers,
) -> None:
    """Keep the best k on the shortlist, whose weights are in `work`."""
    bar, places, tied = kth_largest(work, listed, k)
    most_junior = 0
    if tied > places:
        found = 0
        for place in range(listed):
            if weights[shortlist[place]] == bar:
                work[found] = -seniority[users[shortlist[place]]]
                found += 1
        most_junior = -int(kth_largest(work, tied, places)[0])
    kept = np.uint64(0)
    for place in range(listed):
        index = shortlist[kept] = shortlist[place]
        kept += np.uint64(weights[index] >= bar)
        if tied > places and weights[index] == bar:
            kept -= np.uint64(seniority[users[index]] > most_junior)


@piece
def kth_largest(work: Numbers, size: int, k: int) -> tuple[float, int, int]:
    """The kth largest of `work[:size]`, how many of the top k equal it, and how many in all do.

    It is a quickselect that overwrites `work[: 2 * size + 1]`. Partitioning has no branch, since
    a processor could not guess one.
    """
    here, there = np.uint64(0), np.uint64(size + 1)
    while True:
        first, left = np.int64(here), np.uint64(size)
        a, b, c = work[here], work[first + size // 2], work[first + size - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        above, below = here, there
        for place in range(here, here + left):
            value = work[above] = work[below] = work[place]
            above += np.uint64(value > pivot)
            below += np.uint64(value < pivot)
        larger, smaller = int(np.int64(above - here)), int(np.int64(below - there))
        if k <= larger:
            size = larger
        elif k <= size - smaller:
            return pivot, k - larger, size - smaller - larger
        else:
            k, size, here, there = k - (size - smaller), smaller, there, here
