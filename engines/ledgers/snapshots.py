"""A table of users that is issued again from time to time, and readable as of any position."""

import numpy as np

from engines.compute.arrays import Floats, Ints, Records, count_below, grown
from engines.compute.blocks import Block
from engines.compute.kernels import kernel
from engines.errors import InputError
from engines.store.log import NEVER

FIRST_PERIOD = 1000  # Events between snapshots at first, where the period is left to grow.
MOST_VALUES = 250_000_000


class Snapshots:
    """Each snapshot has a value for each user and, last, one for users who came too late for it."""

    def __init__(self, at_first: float) -> None:
        self.stamps: Ints = np.zeros(1, np.int64)
        self.bounds: Ints = np.arange(2, dtype=np.int64)
        self.values: Floats = np.full(1, at_first)

    def issue(self, position: int, values: Floats) -> None:
        start, stop = int(self.bounds[-1]), int(self.bounds[-1]) + len(values)
        self.values = grown(self.values, stop)
        self.values[start:stop] = values
        self.stamps, self.bounds = np.append(self.stamps, position), np.append(self.bounds, stop)

    def of(self, block: Block, latest: int = NEVER) -> Floats:
        """The value of each user whom the block weighs, as of its row or, if sooner, `latest`."""
        return _look_up(*block, latest, self.stamps, self.bounds, self.values)


@kernel
def _look_up(
    rows: Records, pool: Ints, size: int, latest: int, stamps: Ints, bounds: Ints, values: Floats
) -> Floats:
    found = np.empty(size)
    for row in rows:
        following = count_below(stamps, min(row.position, latest) + 1)
        first, last = bounds[following - 1], bounds[following] - 1
        for index, user in enumerate(pool[row.first : row.last]):
            found[row.offset + index] = values[min(first + user, last)]
    return found


def require_room(refresh: int | None, events: int, users: int) -> None:
    if refresh and events // refresh * users > MOST_VALUES:
        least = -(-events * users // MOST_VALUES)
        raise InputError(
            f"refresh = {refresh:,} would keep over {MOST_VALUES:,} values for these ratings: "
            f"make it {least:,} or more, or leave it out."
        )
