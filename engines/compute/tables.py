"""Tables with a row for each user, lent to one principal's engines after another."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engines.compute.arrays import Ints, Numbers, Records
from engines.compute.kernels import brief_kernel, piece
from engines.store.profiles import PROFILE

FEW = 8  # Under an eighth of the rows, wiping them one by one is quicker than wiping all.


class Tables:
    """Lends zeroed tables with a row for each user.

    In a replay they pass from one principal to the next, whose engines ask for the same ones in
    the same order. Only used rows are wiped, so a principal with two ratings does not pay for a
    million strangers.
    """

    def __init__(self, users: int, one_pass: bool = False) -> None:
        self.users = users
        self.one_pass = one_pass  # Whether each borrower makes a single pass over the log.
        self._tables: list[NDArray[Any]] = []
        self._bytes: list[Ints] = []
        self._lent = 0

    @cached_property
    def profiles(self) -> Records:
        """By user, the profile that `look_up` last found. Any principal can use it unwiped."""
        return np.zeros(self.users, PROFILE)

    def zeros(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        """Lend a table to an engine's `setup`. Only rows of users that blocks name may be set."""
        if self._lent == len(self._tables):
            self._tables.append(table := np.zeros(self.users, dtype))
            self._bytes.append(table.view(np.uint8).reshape(self.users, dtype.itemsize))
        self._lent += 1
        return self._tables[self._lent - 1]

    def take_back(self, rows: Records, rater: Ints, pool: Ints) -> None:
        """Wipe the rows of the pool, and of the raters whom these rows of blocks name."""
        if (len(pool) + _raters_named(rows)) * FEW > self.users:
            for table in self._bytes:
                table.fill(0)
        else:
            for table in self._bytes:
                _wipe_named(table, rows, rater, pool)
        self._lent = 0


@piece
def wipe(table: Numbers) -> None:
    """Fill a flat table with zeros."""
    for index in range(len(table)):  # Several times quicker than `fill`.
        table[index] = 0


@brief_kernel
def _raters_named(rows: Records) -> int:
    named = 0
    for row in rows:
        named += row.stop - row.start
    return named


@brief_kernel
def _wipe_named(table: Ints, rows: Records, rater: Ints, pool: Ints) -> None:
    for user in pool:
        wipe(table[user])
    for row in rows:
        for slot in range(row.start, row.stop):
            wipe(table[rater[slot]])
