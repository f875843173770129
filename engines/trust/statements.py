"""Initial trust from what users say of each other, and MoleTrust."""

from typing import NamedTuple

import numpy as np

from engines.compute.arrays import Floats, Ints, Records
from engines.compute.blocks import Block
from engines.compute.kernels import kernel
from engines.store.log import NEVER

ROUNDING = 1e-12  # A mean of statements that are all at the threshold is at it too.


class ByTruster(NamedTuple):
    """Statements by truster. One holds from the round `since` up to the round `until`."""

    truster: Ints
    trustee: Ints
    value: Floats
    since: Ints
    until: Ints


class Statements:
    """Statements become known in numbered rounds, and a later one replaces a pair's earlier one."""

    def __init__(
        self,
        truster: Ints,
        trustee: Ints,
        value: Floats,
        rounds: Ints,
        depth: int,
        threshold: float,
    ) -> None:
        order = np.lexsort((rounds, trustee, truster))
        truster, trustee, since = (a[order].astype(np.int64) for a in (truster, trustee, rounds))
        replaced = (truster[1:] == truster[:-1]) & (trustee[1:] == trustee[:-1])
        until = np.append(np.where(replaced, since[1:], NEVER), NEVER)
        self.said = ByTruster(truster, trustee, value[order], since, until)
        self.stamps = np.full(rounds.max(initial=0) + 1, NEVER, np.int64)  # Positions, by round.
        self.reach = (depth, threshold)

    def overwrite(self, user: int, joined: int, block: Block, initial: Floats) -> None:
        _look_up(block.rows, block.pool, initial, user, self.said, self.stamps, *self.reach)


@kernel
def _look_up(
    rows: Records,
    pool: Ints,
    initial: Floats,
    me: int,
    said: ByTruster,
    stamps: Ints,
    depth: int,
    threshold: float,
) -> None:
    known = -1
    trust = _propagate(me, said, known, depth, threshold)
    for row in rows:
        latest = int(np.searchsorted(stamps, row.position, side="right")) - 1
        if row.last > row.first and latest != known:
            known, trust = latest, _propagate(me, said, latest, depth, threshold)
        if trust:
            for index, user in enumerate(pool[row.first : row.last]):
                at = row.offset + index
                initial[at] = trust.get(int(np.int64(user)), initial[at])


@kernel
def _propagate(
    me: int, said: ByTruster, known: int, depth: int, threshold: float
) -> dict[int, float]:
    """MoleTrust (Massa and Avesani 2005) over the rounds up to `known`.

    At depth 1 it is the user's own statements.
    """
    trust = {me: 0.0}
    reached = {me: 0}
    level = {me: 1.0}  # Trust in those at one distance, before decay. NaN if it has no source.
    for distance in range(1, depth + 1):
        sums = {me: (0.0, 0.0)}
        del sums[me]
        for author, credit in level.items():
            weight = credit if distance == 1 or credit >= threshold - ROUNDING else 0.0
            first, last = np.searchsorted(said.truster, np.array([author, author + 1]))
            for at in range(first, last):
                user, holds = said.trustee[at], said.since[at] <= known < said.until[at]
                if holds and reached.setdefault(user, distance) == distance:
                    total, norm = sums.get(user, (0.0, 0.0))
                    sums[user] = (total + weight * said.value[at], norm + weight)
        level = {user: total / norm for user, (total, norm) in sums.items()}
        for user, credit in level.items():
            if not np.isnan(credit):
                trust[user] = credit * (depth - distance + 1) / depth
    del trust[me]
    return trust
