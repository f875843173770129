"""The users whom a principal weighs when it ranks everyone."""

import numpy as np

from engines.compute.arrays import Ints, Records
from engines.compute.kernels import brief_kernel
from engines.store.log import NEVER, Log

SPARSE = 16  # When a user's items are each rated by under a 16th of the users.


def acquaintances(log: Log, user: int) -> tuple[Ints, Ints]:
    """Those who ever rate one of the user's items, oldest first, and when each joined.

    Where they are too many to be worth listing, this gives everyone.
    """
    opinions = log.opinions
    columns = (opinions.start, opinions.length, opinions.rater, log.joined)
    joined = _when_raters_joined(log.history(user), *columns, log.population // SPARSE)
    if not len(joined):
        return log.arrivals(NEVER)
    joined.sort()
    return _distinct(joined, log.user)


@brief_kernel
def _when_raters_joined(
    history: Records, start: Ints, length: Ints, rater: Ints, joined: Ints, most_each: int
) -> Ints:
    """When each rater of these items joined, with repeats. Empty if there are too many raters."""
    total = 0
    for own in history:
        total += length[own.item]
    positions = np.empty(total if total <= most_each * len(history) else 0, np.int32)
    if len(positions):
        for own in history:
            for slot in range(start[own.item], start[own.item] + length[own.item]):
                total -= 1
                positions[total] = joined[rater[slot]]
    return positions


@brief_kernel
def _distinct(joined: Ints, user: Ints) -> tuple[Ints, Ints]:
    """Drop the repeats from sorted positions of joining, and find who joined at each."""
    users, found = np.empty(len(joined), np.uint32), 0
    for position in joined:
        if not found or position != joined[found - 1]:
            users[found], joined[found] = user[position], position
            found += 1
    return users[:found], joined[:found]
