"""Sums over the items that a principal and each other user have both rated."""

from typing import Any, NamedTuple

import numpy as np

from engines.compute.arrays import Ints, Numbers, Record
from engines.compute.blocks import teaches
from engines.compute.kernels import piece
from engines.context import Context
from engines.store.log import NO_LEVEL

MOST_SHORT_SPAN = 7  # Up to this many levels, the products of 50 M co-ratings sum in 32 bits.


class CoRatings(NamedTuple):
    """A column for each sum, by user. x is the principal's level and y the other user's.

    On a fine scale, products are counted in whole multiples of a `grain`, so that sums are exact.
    """

    n: Numbers
    x: Numbers
    y: Numbers
    xy: Numbers
    xx: Numbers
    yy: Numbers

    @classmethod
    def blank(cls, context: Context) -> "CoRatings":
        short = context.log.scale.span_ticks <= MOST_SHORT_SPAN
        dtype = np.dtype(np.int32 if short else np.float64)
        return cls(*(context.tables.zeros(dtype) for _ in cls._fields))


@piece
def learn(
    row: Record,
    sums: CoRatings,
    grain: float | None,
    rater: Ints,
    level: Ints,
    replaced: Ints,
    until: Ints,
) -> None:
    """Add the co-ratings that a row brings, and take back those that they replace."""
    own, former, valid_at = row.level, row.replaced, row.valid_at
    slots = range(np.uint64(row.start), np.uint64(row.stop if teaches(row, True) else 0))
    for slot in slots:
        if valid_at == 0 or until[slot] >= valid_at:
            _add(sums, rater[slot], 1, own, level[slot], grain)
    if former != NO_LEVEL or row.revises:
        for slot in slots:
            if row.revises and replaced[slot] != NO_LEVEL:
                _add(sums, rater[slot], -1, own, replaced[slot], grain)
            elif former != NO_LEVEL and (valid_at == 0 or until[slot] >= valid_at):
                _add(sums, rater[slot], -1, former, level[slot], grain)


@piece
def _add(sums: CoRatings, user: int, sign: int, own: int, other: int, grain: float | None) -> None:
    x, y = sums.x.dtype.type(own), sums.x.dtype.type(other)
    sums.n[user] += sign
    sums.x[user] += sign * x
    sums.y[user] += sign * y
    sums.xy[user] += sign * _in_grains(x * y, grain)
    sums.xx[user] += sign * _in_grains(x * x, grain)
    sums.yy[user] += sign * _in_grains(y * y, grain)


@piece
def _in_grains(product: Any, grain: float | None) -> Any:
    if grain is None:
        return product
    return np.rint(product * (1 / grain))
