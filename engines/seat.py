"""A principal's seat in the community: who it is, what it may read, and where it keeps notes."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from engines.arrays import Ints, brief_kernel
from engines.ledgers.ledger import Ledger
from engines.log import Log, Opinions

FEW = 8  # Under an eighth of the users, listing them is quicker than taking everyone.


class Tables:
    """Lends zeroed tables with a row for each user.

    In a replay they pass from one principal to the next and only the used rows are wiped, so a
    principal with two ratings does not pay for a million strangers.
    """

    def __init__(self, users: int) -> None:
        self.users = users
        self.lent: list[NDArray[Any]] = []
        self._spare: defaultdict[object, list[NDArray[Any]]] = defaultdict(list)

    def zeros(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        """The borrower may write only to the rows of users that its blocks name."""
        spare = self._spare[dtype]
        table = spare.pop() if spare else np.zeros(self.users, dtype)
        self.lent.append(table)
        return table

    def take_back(self, used: Ints) -> None:
        reach = int(used.max()) + 1 if len(used) * FEW > self.users else 0
        for table in self.lent:
            if reach:
                table[:reach].view(np.uint8).fill(0)
            else:
                _wipe(table, used)
            self._spare[table.dtype].append(table)
        self.lent.clear()


class Seat(NamedTuple):
    user: int
    log: Log
    ledger: Ledger
    tables: Tables
    seed: int


@brief_kernel
def raters_of(items: Ints, opinions: Opinions, everyone: Ints) -> Ints:
    """The items' raters, with repeats, if they are few. Otherwise `everyone`."""
    total = 0
    for item in items:
        total += opinions.length[item]
    if total * FEW > len(everyone):
        return everyone
    raters = np.empty(total, everyone.dtype)
    for item in items:
        for slot in range(opinions.start[item], opinions.start[item] + opinions.length[item]):
            total -= 1
            raters[total] = opinions.rater[slot]
    return raters


@brief_kernel
def _wipe(table: NDArray[Any], used: Ints) -> None:
    blank = np.zeros(1, table.dtype)[0]
    for user in used:
        table[user] = blank
