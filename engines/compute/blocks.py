"""Blocks: principals' events and questions, in the form that engines consume.

Each event or question is a row. An engine answers a row, if it `asks`, and then learns from it.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engines.compute.arrays import Floats, Ints, Record, Records, count_below, picked, record
from engines.compute.kernels import brief_kernel, kernel, piece

BLOCK_WEIGHTS = 2**19  # Enough to repay a call from Python, and few enough to stay in cache.


class Lesson(IntEnum):
    """What there is to learn from a row."""

    NONE = 0  # A question.
    OWN = 1  # The principal rates the item, after the raters in `start:stop`.
    LATER = 2  # The raters in `start:stop` rate an item on which the principal has an opinion.


ROW = record(
    user=np.int32,  # The principal.
    me=np.int32,  # The rater to pass over: the principal, or -1 in an excerpt, which omits it.
    position=np.int32,
    item=np.int32,  # -1 if the row asks for trust alone.
    earlier=np.int32,  # How many ratings the item has had.
    start=np.int32,  # `start:stop` are slots of `Opinions`...
    stop=np.int32,
    valid_at=np.int32,  # ...of which those with `until >= valid_at` count. 0 means all.
    first=np.int32,  # `pool[first:last]` are the users to weigh...
    last=np.int32,
    offset=np.int32,  # ...and their weights start here in the block's.
    question=np.int32,  # Which question this is, or -1 for an event.
    level=np.int64,  # The principal's own rating, and the one that it replaces.
    replaced=np.int64,
    divisor=np.float64,  # What its weights are still to be divided by: see `TrustEngine.rank`.
    events=np.int32,  # The principal's events, items and mean level so far.
    count=np.int32,
    mean=np.float64,
    lesson=np.uint8,
    asks=np.bool_,
    revises=np.bool_,  # Whether a LATER row's ratings may include re-ratings.
    opens=np.bool_,  # Whether a new principal takes its turn, for whom engines wipe their tables.
)


class Block(NamedTuple):
    """Rows, the users whom they ask to have weighed, and how many weights that makes.

    The pool is either `Opinions.rater`, so that a row weighs its item's raters, or a list of
    users. If they are everyone, only the first of several rows at one position names any.
    """

    rows: Records
    pool: Ints
    size: int


@piece
def teaches(row: Record, credits_later: bool) -> bool:
    """Whether the row has a lesson for an engine that does, or does not, credit later raters."""
    return bool(
        row.lesson == Lesson.OWN.value or (credits_later and row.lesson != Lesson.NONE.value)
    )


def asking(block: Block) -> Block:
    """The block with only its rows that ask, for an engine that learns nothing."""
    return block._replace(rows=picked(block.rows, block.rows["asks"]))


@brief_kernel
def lay_out(
    rows: Records, weigh_raters: bool, pool_joined: Ints, most: int
) -> list[tuple[int, int, int]]:
    """Name the users whom each row weighs, and cut the rows into blocks of about `most` weights.

    A row that asks names its item's raters, if `weigh_raters`, or else those of the pool who had
    joined by its position. If `pool_joined` is empty too, it keeps the users that it names.
    Return each block's first row, the row after its last, and its number of weights.
    """
    cuts = []
    begin = size = 0
    weighed_at = -1
    for index, row in enumerate(rows):
        if not row.asks:
            continue
        if weigh_raters:
            row.first, row.last = row.start, row.stop
        elif len(pool_joined) and row.position != weighed_at:
            row.last, weighed_at = count_below(pool_joined, row.position), row.position
        if size >= most and row.last > row.first:
            cuts.append((begin, index, size))
            begin, size = index, 0
        row.offset = size
        size += row.last - row.first
    cuts.append((begin, len(rows), size))
    return cuts


@kernel
def silence(block: Block, weights: Floats, silenced: Ints) -> None:
    """Take away the weight of users in quarantine."""
    for row in block.rows:
        for index, user in enumerate(block.pool[row.first : row.last]):
            if silenced[user] <= row.position:
                weights[row.offset + index] = 0
