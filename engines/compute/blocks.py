"""Blocks: runs of a principal's events and questions, in the form that engines consume.

Each is a row. An engine first answers the row, if it `asks`, and then learns from it.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engines.compute.arrays import (
    Flags,
    Floats,
    Ints,
    Record,
    Records,
    count_below,
    count_near,
    picked,
    record,
)
from engines.compute.kernels import brief_kernel, kernel, piece
from engines.store.log import NO_LEVEL, Histories, Opinions

BLOCK_WEIGHTS = 2**19  # Enough to repay a call from Python, and few enough to stay in cache.


class Lesson(IntEnum):
    NONE = 0  # A question.
    OWN = 1  # The principal rates the item, after the raters in `start:stop`.
    LATER = 2  # The raters in `start:stop` rate an item on which the principal has an opinion.


ROW = record(
    user=np.int32,  # The principal.
    me=np.int32,  # The same, as it would be numbered among the raters, or -1.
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
    revises=np.bool_,  # Whether any of these later ratings may replace an earlier one.
    opens=np.bool_,  # Whether a new principal takes its turn, for whom engines wipe their tables.
)
RUN = record(**dict.fromkeys(["gap", "event", "start", "stop", "user", "position"], np.int32))


class Block(NamedTuple):
    """Rows, the users whom they ask to have weighed, and how many weights that makes.

    The pool is either `Opinions.rater`, so that a row weighs its item's raters, or a list of
    everyone. In that case, of several rows at one position only the first asks for weights.
    """

    rows: Records
    pool: Ints
    size: int


@piece
def teaches(row: Record, credits_later: bool) -> bool:
    return bool(
        row.lesson == Lesson.OWN.value or (credits_later and row.lesson != Lesson.NONE.value)
    )


@brief_kernel
def rows_of(
    users: Ints,
    learnt: int,
    ask_from: int,
    until: int,
    question_ends: Ints,
    positions: Ints,
    items: Ints,
    first_entry: Ints,
    entries: Ints,
    entry: Records,
    start: Ints,
    length: Ints,
    rated_at: Ints,
    rerated: Flags,
) -> tuple[Records, Ints]:
    """Rows for each user's events from `learnt` on and its questions, and the users' bounds.

    A user's rows are in time order, and go on to `until` or its last question. Events from
    `ask_from` up to `until` are predicted. Questions come sorted by user and position.
    """
    spans, bounds = np.empty((len(users), 2), np.int64), np.empty(len(users) + 1, np.int64)
    question = bounds[0] = 0
    for turn, user in enumerate(users):
        own_times = entry[first_entry[user] : first_entry[user] + entries[user]]["position"]
        asked, question = question_ends[turn] - question, question_ends[turn]
        spans[turn, 0] = count_below(own_times, learnt)
        spans[turn, 1] = count_below(own_times, max(until, positions[question - 1] if asked else 0))
        bounds[turn + 1] = bounds[turn] + spans[turn, 1] - spans[turn, 0] + asked

    rows, question = np.zeros(bounds[-1], ROW), 0
    for turn, user in enumerate(users):
        history, event, stop = entry[first_entry[user] :], spans[turn, 0], spans[turn, 1]
        for row in rows[bounds[turn] : bounds[turn + 1]]:
            row.user, row.me, row.events, row.divisor = user, user, event, 1
            if event:
                row.count = history[event - 1].count
                row.mean = history[event - 1].total / row.count
            if event == stop or (
                question < question_ends[turn] and positions[question] <= history[event].position
            ):
                row.position, row.item = positions[question], items[question]
                row.question, row.asks = question, True
                question += 1
                if row.item < 0:
                    continue
                times = rated_at[start[row.item] : start[row.item] + length[row.item]]
                row.earlier = count_below(times, row.position)
            else:
                own = history[event]
                row.position, row.item, row.earlier = own.position, own.item, own.rank
                row.level, row.replaced, row.lesson = own.level, own.replaced, Lesson.OWN.value
                row.question, row.asks = -1, ask_from <= own.position < until
                event += 1
            row.start, row.stop = start[row.item], start[row.item] + row.earlier
            row.valid_at = row.position if rerated[row.item] else 0
    return rows, bounds


@kernel
def with_later_ratings(
    rows: Records,
    bounds: Ints,
    users: Ints,
    learnt: int,
    until: int,
    opinions: Opinions,
    histories: Histories,
    rerated: Flags,
) -> tuple[Records, Ints]:
    """Add rows for what others said, from `learnt` on, of items that each user had rated.

    An item's ratings between two rows that ask share a row. So the order of lessons depends on
    what is asked, and an engine that takes them must add exactly.
    """
    start_of, length, _, _, _, _, position, opinion_until = opinions
    first_entry, entries, entry, _ = histories
    # For the gap before each row, and that after each user's last: the position of the next row
    # that asks, and where the gap's later ratings go.
    deadlines = np.empty(len(rows) + len(users), np.int32)
    places = np.zeros(len(deadlines) + 1, np.int64)
    runs, found = np.empty(0, RUN), 0
    for turn, user in enumerate(users):
        mine, gaps = rows[bounds[turn] : bounds[turn + 1]], bounds[turn] + turn
        deadline = deadlines[gaps : gaps + len(mine) + 1]
        deadline[-1] = last = max(until, mine[-1].position if len(mine) else 0)
        for index in range(len(mine) - 1, -1, -1):
            deadline[index] = mine[index].position if mine[index].asks else deadline[index + 1]
        for event in range(first_entry[user], first_entry[user] + entries[user]):
            own, gap = entry[event], 0
            base = start_of[own.item]
            rated_at = position[base : base + length[own.item]]
            end = min(last, opinion_until[base + own.rank])
            start = own.rank + 1 if own.position >= learnt else count_below(rated_at, learnt)
            if found + len(deadline) > len(runs):
                earlier, runs = runs, np.empty(2 * found + 32 * len(deadline), RUN)
                for index in range(found):
                    runs[index] = earlier[index]
            while start < len(rated_at) and rated_at[start] < end:
                gap += count_near(deadline[gap:], rated_at[start] + 1)
                stop = start + count_near(rated_at[start:], min(end, deadline[gap]))
                run, found = runs[found], found + 1
                run.gap, run.event, run.start, run.stop = (
                    gaps + gap,
                    event,
                    base + start,
                    base + stop,
                )
                run.user, run.position = user, rated_at[start]
                places[gaps + gap + 1] += 1
                start = stop

    merged, merged_bounds = np.zeros(len(rows) + found, ROW), np.zeros_like(bounds)
    for turn in range(len(users)):
        for index in range(bounds[turn], bounds[turn + 1]):
            places[index + turn + 1] += places[index + turn] + 1
            merged[places[index + turn + 1] - 1] = rows[index]
        gap = bounds[turn + 1] + turn
        merged_bounds[turn + 1] = places[gap + 1] = places[gap + 1] + places[gap]
    for run in runs[:found]:
        row, own = merged[places[run.gap]], entry[run.event]
        row.user, row.position, row.item = run.user, run.position, own.item
        row.start, row.stop, row.lesson = run.start, run.stop, Lesson.LATER.value
        row.level, row.replaced, row.revises = own.level, NO_LEVEL, rerated[own.item]
        places[run.gap] += 1
    return merged, merged_bounds


def asking(block: Block) -> Block:
    """The block with only its rows that ask, for an engine that learns nothing."""
    return block._replace(rows=picked(block.rows, block.rows["asks"]))


@brief_kernel
def lay_out(
    rows: Records, weigh_raters: bool, pool_joined: Ints, most: int
) -> list[tuple[int, int, int]]:
    """Cut the rows into blocks of about `most` weights. Return each one's bounds and size.

    Rows weigh their item's raters; or those of a pool who had joined by their position; or else,
    if neither is asked for, whomever they name already.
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
