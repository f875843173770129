"""The order in which users, or items, first appear in the log."""

import numpy as np

from engines.compute.arrays import Ints, grown
from engines.compute.kernels import piece

NEVER = np.iinfo(np.int32).max  # A position after all others.
JOINED, RANK, WHO, WHEN = range(4)  # The rows of `Arrivals.table`: two by number, two by rank.


class Arrivals:
    """When each user, or each item, had its first event. The earliest has the rank 0."""

    def __init__(self) -> None:
        self.table: Ints = np.zeros((4, 0), np.int32)
        self.count = 0

    @property
    def joined(self) -> Ints:
        """By number: the position of its first event, or NEVER."""
        return self.table[JOINED]  # type: ignore[no-any-return]

    def widen(self, size: int) -> None:
        self.table = np.ascontiguousarray(grown(self.table.T, size, NEVER).T)

    def before(self, position: int) -> tuple[Ints, Ints]:
        """Those present as of the position, oldest first, and when each joined."""
        present = self.table[WHEN, : self.count].searchsorted(np.int32(position))
        return self.table[WHO, :present].view(np.uint32), self.table[WHEN, :present]

    def ranks(self, numbers: Ints, position: int = NEVER) -> Ints:
        """Renumber by order of arrival, which hides who is to come and who was injected.

        Whoever is absent as of the position gets the number that the next arrival will have.
        """
        ranks: Ints = self.table[RANK].take(numbers).astype(np.int64)
        return ranks if position == NEVER else np.minimum(ranks, len(self.before(position)[0]))


@piece
def welcome(arrivals: Ints, number: int, position: int, count: int) -> int:
    """Enter a newcomer in an `Arrivals.table` that holds `count`, and return the new count."""
    arrivals[JOINED, number], arrivals[RANK, number] = position, count
    arrivals[WHO, count], arrivals[WHEN, count] = number, position
    return count + 1
