"""Finding the k strongest of many weights, without sorting them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engines.arrays import Floats, Ints, inlined, kernel

SPARE_PLACES = 200  # The shortlist is cut back to k when it has grown by this much.


@inlined
def desk(k: int, longest: int) -> tuple[NDArray[Any], Floats]:
    """A shortlist and working space for `strongest`, given at most `longest` weights."""
    places = min(2 * k + SPARE_PLACES, longest + 1)
    return np.empty(places, np.uint32), np.empty((2, places))


@inlined
def strongest(
    weights: Floats,
    users: Ints,
    until: Ints,
    valid_at: int,
    me: int,
    k: int,
    floor: float,
    seniority: Ints,
    shortlist: Ints,
    work: Floats,
) -> int:
    """List the indices of the k largest weights above `floor`, in order, and count them.

    `me` and ended opinions are passed over. Equal weights go to the senior user.
    """
    bar = np.nextafter(floor, np.inf)
    listed = 0
    for index in range(len(weights)):
        if weights[index] >= bar and users[index] != me:  # noqa: SIM102
            if valid_at == 0 or until[index] >= valid_at:
                shortlist[np.uint64(listed)] = index
                listed += 1
                if listed == len(shortlist):
                    bar = _cut(weights, users, seniority, k, shortlist, listed, work)
                    listed = k
    if listed > k:
        _cut(weights, users, seniority, k, shortlist, listed, work)
    return min(listed, k)


@kernel
def _cut(
    weights: Floats,
    users: Ints,
    seniority: Ints,
    k: int,
    shortlist: Ints,
    listed: int,
    work: Floats,
) -> float:
    """Keep the best k on the shortlist, and return the weakest of their weights."""
    for place in range(listed):
        work[0, place] = weights[shortlist[place]]
    bar, places, tied = _kth_largest(work, listed, k)
    most_junior = np.inf
    if tied > places:
        found = np.uint64(0)
        for place in range(listed):
            work[0, found] = -seniority[users[shortlist[place]]]
            found += np.uint64(weights[shortlist[place]] == bar)
        most_junior = -_kth_largest(work, tied, places)[0]
    kept = np.uint64(0)
    for place in range(listed):
        index = shortlist[kept] = shortlist[place]
        senior = tied == places or seniority[users[index]] <= most_junior
        kept += np.uint64((weights[index] > bar) | ((weights[index] == bar) & senior))
    return bar


@inlined
def _kth_largest(work: Floats, size: int, k: int) -> tuple[float, int, int]:
    """Quickselect on `work[0, :size]`: the value, its places in the top k, and its copies.

    Partitioning has no branch, since a processor could not guess one.
    """
    side = np.uint64(0)
    while True:
        other = np.uint64(1) - side
        a, b, c = work[side, 0], work[side, size // 2], work[side, size - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        above = below = np.uint64(0)
        for place in range(size):
            value = work[side, place]
            work[side, above] = work[other, below] = value
            above += np.uint64(value > pivot)
            below += np.uint64(value < pivot)
        larger, smaller = int(np.int64(above)), int(np.int64(below))
        if k <= larger:
            size = larger
        elif k <= size - smaller:
            return pivot, k - larger, size - smaller - larger
        else:
            k, size, side = k - (size - smaller), smaller, other
